"""The stand-in for Soda Cloud."""
