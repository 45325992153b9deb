"""The callback through which long steps report their progress."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, task: str, done: int, total: int | None) -> None:
        """`done` more items of `task` are finished."""


def no_progress(task: str, done: int, total: int | None) -> None:
    """Discard the report."""
