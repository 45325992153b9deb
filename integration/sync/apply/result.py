"""What a writer returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from integration.model import Reject

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class NotAttempted(Reject):
    # What follows "because" in the reason. Many records share it.
    cause: str
    # The run's warning about this cause, if it has one.
    warning: str | None = None

    @classmethod
    def of(cls, record: Reject, cause: str, warning: str | None = None) -> "NotAttempted":
        reason = f"{record.reason}, because {cause}"
        return cls(
            record.kind, record.dataset, record.check, reason, record.record, False, cause=cause, warning=warning
        )


@dataclass(frozen=True)
class WriteResult(Generic[T]):
    applied: tuple[T, ...] = ()
    # Sent without a definite reply, so that they may have been applied.
    unconfirmed: tuple[T, ...] = ()
    rejected: tuple[Reject, ...] = ()
    # The records that a limit left out. Those that `error` kept from being sent are not listed.
    not_attempted: tuple[NotAttempted, ...] = ()
    warnings: tuple[str, ...] = ()
    error: Exception | None = None


def merge(results: Sequence[WriteResult[T]]) -> WriteResult[T]:
    """Combine the results. Each warning is kept once, and only the first error."""
    return WriteResult(
        applied=tuple(each for result in results for each in result.applied),
        unconfirmed=tuple(each for result in results for each in result.unconfirmed),
        rejected=tuple(each for result in results for each in result.rejected),
        not_attempted=tuple(each for result in results for each in result.not_attempted),
        warnings=tuple(dict.fromkeys(each for result in results for each in result.warnings)),
        error=next((result.error for result in results if result.error), None),
    )
