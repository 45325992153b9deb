"""When to send a request, and when to send it again."""

import logging
import random
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from email.utils import parsedate_to_datetime

from tenacity import RetryCallState

from integration.context import Context
from integration.errors import ServiceError
from integration.util import clock
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)
# Shown by default: a silent wait looks like a hang.
progress = logging.getLogger("integration.progress")

_LONGEST_BACK_OFF = 30.0
_NOTICEABLE_SECONDS = 4


class RateLimitError(ServiceError):
    def __init__(self, message: str, retry_after: str | None) -> None:
        super().__init__(message, 429)
        self.retry_after = _seconds(retry_after)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or an HTTP date."""
    text = (retry_after or "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - clock.now()).total_seconds())


def back_off(first: float, attempt: int) -> float:
    return min(first * 2.0 ** min(attempt, 16), max(first, _LONGEST_BACK_OFF)) * random.uniform(1, 1.25)


class RateLimiter:
    """A sliding window that allows bursts.

    A request holds its place until a window after its reply, since the server may have counted it that late.
    """

    def __init__(self, name: str, limit: int, seconds: float, cancel: CancelToken) -> None:
        self._name = name
        self._limit = limit
        self._seconds = seconds
        self._cancel = cancel
        self._in_flight = 0
        self._freed_at: deque[float] = deque()
        self._announced_until = float("-inf")
        self._lock = threading.Lock()

    @contextmanager
    def place(self) -> Iterator[None]:
        while (wait := self._take()) > 0:
            log.debug("Rate limit prevention: waiting %.1f s before %s", wait, self._name)
            self._announce(wait)
            self._cancel.sleep(wait)
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1
                self._freed_at.append(clock.monotonic() + self._seconds)

    def _announce(self, wait: float) -> None:
        """Once for all the threads that wait together."""
        with self._lock:
            if wait > _NOTICEABLE_SECONDS and clock.monotonic() >= self._announced_until:
                self._announced_until = clock.monotonic() + wait
                progress.info("Waiting up to %.0f s for Soda's limit on %s", wait, self._name)

    def _take(self) -> float:
        """Take a place and return 0, or return how long to wait for one."""
        with self._lock:
            now = clock.monotonic()
            while self._freed_at and self._freed_at[0] <= now:
                self._freed_at.popleft()
            if self._in_flight + len(self._freed_at) < self._limit:
                self._in_flight += 1
                return 0
            return self._freed_at[0] - now if self._freed_at else self._seconds


class Patience:
    """The retry policy of one request: faults have a count, and 429s have a time budget."""

    def __init__(self, context: Context) -> None:
        self._http = context.config.http
        self._tuning = context.tuning
        self._faults = 0
        self._rate_limits = 0
        self._rate_limited_seconds = 0.0

    def wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, RateLimitError):
            seconds = error.retry_after
            # A server that keeps saying "now" must still use up the budget.
            if seconds is None or (not seconds and self._rate_limits):
                seconds = back_off(self._tuning.rate_limit_delay, self._rate_limits)
            self._rate_limits += 1
            self._rate_limited_seconds += seconds
        else:
            seconds = back_off(self._http.retry_delay_seconds, self._faults)
            self._faults += 1
        (progress if seconds > _NOTICEABLE_SECONDS else log).info(
            "%s (next try in %.1f s, if any is left)", error, seconds
        )
        return seconds

    def exhausted(self, _state: RetryCallState) -> bool:
        return (
            self._faults > self._tuning.max_retries or self._rate_limited_seconds > self._http.rate_limit_wait_seconds
        )
