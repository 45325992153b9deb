"""The simulator of Soda Cloud."""
