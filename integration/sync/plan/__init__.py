"""The planner: pure functions from what was read to what should change. Nothing here sends a request."""
