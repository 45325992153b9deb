"""What a run's notifications came to."""

from dataclasses import dataclass
from datetime import datetime

from integration.util.warnings import RunWarning


@dataclass(frozen=True)
class Notifications:
    # Everyone for whom there was a message, whether or not it was sent. No name holds a secret.
    recipients: tuple[str, ...] = ()
    # A sentence for each message that is not delivered.
    failures: tuple[str, ...] = ()
    # When the oldest of those was queued.
    oldest_undelivered: datetime | None = None
    warnings: tuple[RunWarning, ...] = ()
    # Whether a later run tries the failed ones again.
    are_kept: bool = False

    def __add__(self, other: "Notifications") -> "Notifications":
        return Notifications(
            tuple(dict.fromkeys(self.recipients + other.recipients)),
            self.failures + other.failures,
            min(filter(None, (self.oldest_undelivered, other.oldest_undelivered)), default=None),
            self.warnings + other.warnings,
            self.are_kept or other.are_kept,
        )
