"""The readers. They may fetch more than a run needs, and leave every decision to match/ and plan/."""
