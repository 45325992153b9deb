"""Limits the bytes that concurrent requests hold in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ByteBudget:
    def __init__(self, total: int) -> None:
        self._available = total
        self._released = threading.Condition()

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        """Wait until `size` bytes are available. A small request does not queue behind a large one that waits."""
        with self._released:
            self._released.wait_for(lambda: self._available >= size)
            self._available -= size
        try:
            yield
        finally:
            with self._released:
                self._available += size
                self._released.notify_all()
