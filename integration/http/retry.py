"""The retry policy for every request, write and paginated listing."""

import logging
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from random import Random
from typing import TypeVar

from integration.config.schema import Http, Tuning
from integration.errors import InconsistentListingError, ServiceError
from integration.util import clock
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)
# This logger is shown by default, because a silent wait looks like a hang.
progress_log = logging.getLogger("integration.progress")
T = TypeVar("T")

ANNOUNCED_WAIT_SECONDS = 4
_MAX_BACKOFF_SECONDS = 30.0


class RateLimitError(ServiceError):
    """A 429 reply."""

    def __init__(self, message: str, retry_after: str | None) -> None:
        super().__init__(message, 429)
        self.retry_after = _parse_retry_after(retry_after)


class RetryPolicy:
    """Exponential backoff with jitter. Errors are limited by count, and 429 replies by total waiting time."""

    def __init__(self, http: Http, tuning: Tuning, cancel: CancelToken) -> None:
        self._http = http
        self._tuning = tuning
        self._cancel = cancel
        self._jitter = Random(clock.now().timestamp())

    def run(self, attempt: Callable[[], T], retry_on: tuple[type[ServiceError], ...]) -> T:
        """Call `attempt` until it succeeds. Raises its last error when the retries are used up."""
        state = _RetryState(self._http, self._tuning, self._jitter)
        try:
            while True:
                try:
                    return attempt()
                except retry_on as failure:
                    seconds = state.next_wait(failure)
                    if state.is_exhausted():
                        raise
                self._cancel.sleep(seconds)
        except RateLimitError as error:
            limit = self._http.rate_limit_wait_seconds
            hint = f"The wait would exceed {limit:g} s (http.rate_limit_wait_seconds). Raise that, or run again later."
            raise ServiceError(f"{error} {hint}", error.status) from None


class _RetryState:
    """The retries that one operation has used."""

    def __init__(self, http: Http, tuning: Tuning, jitter: Random) -> None:
        self._http = http
        self._tuning = tuning
        self._jitter = jitter
        self._errors = 0
        self._rate_limits = 0
        self._rate_limited_seconds = 0.0

    def next_wait(self, error: ServiceError) -> float:
        if isinstance(error, RateLimitError):
            seconds = self._rate_limit_wait(error.retry_after)
            self._rate_limits += 1
            self._rate_limited_seconds += seconds
        elif isinstance(error, InconsistentListingError):
            # The service is healthy, so there is nothing to wait for.
            seconds = 0.0
            self._errors += 1
        else:
            seconds = self._backoff(self._http.retry_delay_seconds, self._errors)
            self._errors += 1
        logger = progress_log if seconds > ANNOUNCED_WAIT_SECONDS else log
        logger.info("%s (next try in %.1f s, if any is left)", error, seconds)
        return seconds

    def is_exhausted(self) -> bool:
        if self._errors > self._tuning.max_retries:
            return True
        return self._rate_limited_seconds > self._http.rate_limit_wait_seconds

    def _rate_limit_wait(self, retry_after: float | None) -> float:
        # A server that keeps answering "Retry-After: 0" must still use up the time budget.
        repeats_zero = retry_after == 0 and self._rate_limits > 0
        if retry_after is None or repeats_zero:
            return self._backoff(self._tuning.rate_limit_delay, self._rate_limits)
        return retry_after

    def _backoff(self, first_wait: float, attempt: int) -> float:
        doubled = first_wait * 2.0 ** min(attempt, 16)
        longest = max(first_wait, _MAX_BACKOFF_SECONDS)
        return min(doubled, longest) * self._jitter.uniform(1, 1.25)


def _parse_retry_after(header: str | None) -> float | None:
    """Retry-After is a number of seconds or an HTTP date."""
    text = (header or "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return max(0.0, (moment - clock.now()).total_seconds())
