"""The one source of time, so that tests can replace it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

_offset = timedelta()


def now() -> datetime:
    return datetime.now(UTC) + _offset


@contextmanager
def moved_by(offset: timedelta) -> Iterator[None]:
    """For the demo, which plays several weeks in a few seconds."""
    global _offset
    _offset = offset
    try:
        yield
    finally:
        _offset = timedelta()


def monotonic() -> float:
    return time.monotonic()


def sleep(seconds: float) -> None:
    time.sleep(seconds)
