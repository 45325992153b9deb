"""The stand-in for Collibra."""
