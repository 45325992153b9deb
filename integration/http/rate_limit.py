"""Client-side rate limiting, so that a run stays within a service's documented limits."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from integration.http.retry import ANNOUNCED_WAIT_SECONDS, progress_log
from integration.util import clock
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)


class RateLimiter:
    """A sliding window that allows bursts.

    A request keeps its slot for a full window after its reply, because the server may have counted it that late.
    """

    def __init__(self, route: str, limit: int, seconds: float, cancel: CancelToken) -> None:
        self._route = route
        self._limit = limit
        self._seconds = seconds
        self._cancel = cancel
        self._in_flight = 0
        self._expiries: deque[float] = deque()
        self._announced_until = float("-inf")
        self._lock = threading.Lock()

    @contextmanager
    def slot(self) -> Iterator[None]:
        while (wait := self._try_acquire()) > 0:
            log.debug("Rate limit prevention: waiting %.1f s before %s", wait, self._route)
            self._announce(wait)
            self._cancel.sleep(wait)
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1
                self._expiries.append(clock.monotonic() + self._seconds)

    def _announce(self, wait: float) -> None:
        """Log a long wait once for all the threads that share it."""
        with self._lock:
            if wait > ANNOUNCED_WAIT_SECONDS and clock.monotonic() >= self._announced_until:
                self._announced_until = clock.monotonic() + wait
                progress_log.info("Waiting up to %.0f s for Soda's limit on %s", wait, self._route)

    def _try_acquire(self) -> float:
        """Take a slot and return 0, or return the seconds to wait for one."""
        with self._lock:
            now = clock.monotonic()
            while self._expiries and self._expiries[0] <= now:
                self._expiries.popleft()
            if self._in_flight + len(self._expiries) < self._limit:
                self._in_flight += 1
                return 0
            if self._expiries:
                return self._expiries[0] - now
            return self._seconds
