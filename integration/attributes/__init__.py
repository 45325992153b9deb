"""What the sync writes on checks and tables. The config, its validation, --init and the planner read these tables."""
