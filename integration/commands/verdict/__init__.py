"""The verdict of --test-collibra: where the checks will show, and what the Collibra admin has to change."""
