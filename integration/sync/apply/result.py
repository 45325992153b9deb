"""What a writer returns."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from integration.model import Reject

T = TypeVar("T")


class WriteResult(Struct, Generic[T], frozen=True):
    applied: tuple[T, ...] = ()
    rejected: tuple[Reject, ...] = ()
    # The records that a limit left out. Those that `error` kept from being sent are not listed.
    not_attempted: tuple[Reject, ...] = ()
    warnings: tuple[str, ...] = ()
    error: Exception | None = None


def merge(results: Sequence[WriteResult[T]]) -> WriteResult[T]:
    """Combine the results. Each warning is kept once, and only the first error."""
    return WriteResult(
        applied=tuple(each for result in results for each in result.applied),
        rejected=tuple(each for result in results for each in result.rejected),
        not_attempted=tuple(each for result in results for each in result.not_attempted),
        warnings=tuple(dict.fromkeys(each for result in results for each in result.warnings)),
        error=next((result.error for result in results if result.error), None),
    )
