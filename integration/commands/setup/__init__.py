"""--setup: creates what the sync needs in Collibra. It never changes or deletes anything."""
