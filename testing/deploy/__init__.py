"""What the deployment checks in testing/ share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class CheckFailed(Exception):
    """A check found an error, or could not run."""
