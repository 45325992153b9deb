"""The retry policy for every request, write and paginated listing."""

import logging
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from random import Random
from typing import TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from integration.config.schema import Http, Tuning
from integration.errors import InconsistentListingError, ServiceError, SignInError, TransientError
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
        self.retry_after = parse_retry_after(retry_after)


class RetryPolicy:
    """Exponential backoff with jitter. Errors are limited by count, and 429 replies by total waiting time."""

    def __init__(self, http: Http, tuning: Tuning, cancel: CancelToken) -> None:
        self._http = http
        self._tuning = tuning
        self._cancel = cancel
        self._jitter = Random(clock.now().timestamp())
        # A run reports only its first error, and none for a failure that only rejects records.
        self.met_outage = self.met_refused_credentials = False
        cancel.on_reset(self._forget_run)

    def _forget_run(self) -> None:
        self.met_outage = self.met_refused_credentials = False

    def run(self, attempt: Callable[[], T], retry_on: tuple[type[ServiceError], ...]) -> T:
        """Call `attempt` until it succeeds. Raises its last error when the retries are used up."""
        limit = self._http.rate_limit_wait_seconds
        # tenacity's own total restarts after each error, but the limit is for the whole operation.
        rate_limited_seconds = 0.0

        def sleep_after_rate_limit(seconds: float) -> None:
            nonlocal rate_limited_seconds
            rate_limited_seconds += seconds
            self._cancel.sleep(seconds)

        retry_rate_limits = Retrying(
            retry=retry_if_exception_type(retry_on) & retry_if_exception_type(RateLimitError),
            wait=_logged(self._wait_after_rate_limit),
            stop=lambda state: rate_limited_seconds + state.upcoming_sleep > limit,
            sleep=sleep_after_rate_limit,
            reraise=True,
        )
        retry_errors = Retrying(
            retry=retry_if_exception_type(retry_on) & retry_if_not_exception_type(RateLimitError),
            wait=_logged(self._wait_after_error),
            stop=stop_after_attempt(self._tuning.max_retries + 1),
            sleep=self._cancel.sleep,
            reraise=True,
        )
        try:
            # Errors are the outer loop, so that a 429 does not reset their count.
            return retry_errors(lambda: retry_rate_limits(attempt))
        except SignInError:
            self.met_refused_credentials = True
            raise
        except (TransientError, InconsistentListingError):
            self.met_outage = True
            raise
        except RateLimitError as error:
            self.met_outage = True
            hint = f"The wait would exceed {limit:g} s (http.rate_limit_wait_seconds). Raise that, or run again later."
            raise ServiceError(f"{error} {hint}", error.status) from None

    def _wait_after_error(self, state: RetryCallState) -> float:
        if isinstance(_error_of(state), InconsistentListingError):
            # The service is healthy, so there is nothing to wait for.
            return 0.0
        return self._backoff(self._http.retry_delay_seconds, state)

    def _wait_after_rate_limit(self, state: RetryCallState) -> float:
        error = _error_of(state)
        assert isinstance(error, RateLimitError)
        # A server that keeps answering "Retry-After: 0" must still use up the time budget.
        repeats_zero = error.retry_after == 0 and state.attempt_number > 1
        if error.retry_after is None or repeats_zero:
            return self._backoff(self._tuning.rate_limit_delay, state)
        return error.retry_after

    def _backoff(self, first_wait: float, state: RetryCallState) -> float:
        exponential = wait_exponential(multiplier=first_wait, max=max(first_wait, _MAX_BACKOFF_SECONDS))
        # tenacity's jitter uses the global random generator, which would make the waits irreproducible.
        return exponential(state) * self._jitter.uniform(1, 1.25)


def _logged(wait: Callable[[RetryCallState], float]) -> Callable[[RetryCallState], float]:
    """Log each failure with its wait. tenacity's `before_sleep` would omit the last failure."""

    def logged_wait(state: RetryCallState) -> float:
        seconds = wait(state)
        logger = progress_log if seconds > ANNOUNCED_WAIT_SECONDS else log
        logger.info("%s (next try in %.1f s, if any is left)", _error_of(state), seconds)
        return seconds

    return logged_wait


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def parse_retry_after(header: str | None) -> float | None:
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
