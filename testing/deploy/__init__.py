"""What the deployment checks in testing/ share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BANNER = "INTEGRATION COMPLETED SUCCESSFULLY"


class CheckFailed(Exception):
    """A check found a fault, or could not be made."""
