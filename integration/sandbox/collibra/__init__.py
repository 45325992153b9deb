"""The simulator of Collibra."""
