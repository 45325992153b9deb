"""Tells people about transitions, at least once, through the outbox in the history."""
