"""Tries to reach the recipients of one channel, in a few rounds."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt, wait_exponential

from integration.config.schema import Http
from integration.errors import Cancelled
from integration.notify.causes import TIMED_OUT, Failure
from integration.util.concurrency import CancelToken, Tasks

_ROUNDS = 3
# A longer wait is left to a later run, so that it delays no sync.
_MAX_WAIT_SECONDS = 30
# Mail providers allow an account only a few connections at once.
_WORKERS = 3
# After this many in a row, the other recipients are not tried in that round, since each would meet the same fault.
_MAX_SERVER_FAILURES = 3
# One message takes several replies, each with its own timeout.
_TIMEOUTS_PER_MESSAGE = 3
# A cancelled run waits this long for a message in flight, because giving it up could repeat it.
_GRACE_SECONDS = 5
_POLL_SECONDS = 0.2
_CANCELLED = Failure("The run was stopped")


def attempt_all(
    addresses: Sequence[str],
    send: Callable[[str], Failure | None],
    on_accepted: Callable[[str], None],
    http: Http,
    cancel: CancelToken,
) -> dict[str, Failure]:
    """Returns the last failure of each address that did not accept its message."""
    failures: dict[str, Failure] = {}
    remaining, server_failures = list(addresses), list[Failure]()

    def attempt(address: str) -> None:
        if cancel.reason and not address.isdecimal():
            failure: Failure | None = _CANCELLED  # Role holders can be thousands, so they wait for the next run.
        elif len(server_failures) >= _MAX_SERVER_FAILURES:
            failure = server_failures[-1]
        else:
            failure = _within_limit(lambda: send(address), http, cancel)
            server_failures[:] = [*server_failures, failure] if failure and not failure.is_refusal else []
        if failure:
            failures[address] = failure
        else:
            failures.pop(address, None)
            on_accepted(address)

    def one_round() -> bool:
        server_failures.clear()
        Tasks(min(_WORKERS, http.max_workers), CancelToken()).map(attempt, remaining)
        remaining[:] = (address for address in remaining if address in failures and failures[address].is_transient)
        return bool(remaining)

    def wait(state: RetryCallState) -> float:
        backoff = wait_exponential(multiplier=http.retry_delay_seconds, max=longest)(state)
        return max([backoff, *(failures[address].retry_after or 0 for address in remaining)])

    longest = min(_MAX_WAIT_SECONDS, http.rate_limit_wait_seconds)
    with suppress(Cancelled):
        Retrying(
            retry=retry_if_result(bool),
            wait=wait,
            stop=lambda state: stop_after_attempt(_ROUNDS)(state) or state.upcoming_sleep > longest,
            sleep=cancel.sleep,
            retry_error_callback=lambda _state: None,
        )(one_round)
    return failures


def _within_limit(send: Callable[[], Failure | None], http: Http, cancel: CancelToken) -> Failure | None:
    """A timeout restarts with each byte, so a server that answers very slowly needs this limit too."""
    outcome: list[Failure | None] = []
    done = threading.Event()

    def work() -> None:
        outcome.append(send())
        done.set()

    threading.Thread(target=work, daemon=True).start()
    deadline = time.monotonic() + max(60, _TIMEOUTS_PER_MESSAGE * http.timeout_seconds)
    while not done.wait(_POLL_SECONDS):
        try:
            cancel.raise_if_cancelled()
        except Cancelled:
            return outcome[0] if done.wait(_GRACE_SECONDS) else _CANCELLED
        if time.monotonic() > deadline:
            return TIMED_OUT
    return outcome[0]
