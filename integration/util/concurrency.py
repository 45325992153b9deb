"""Thread pools and cancellation."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

from integration.errors import Cancelled
from integration.util import clock

A = TypeVar("A")
B = TypeVar("B")

_POLL_SECONDS = 0.2


class CancelToken:
    """Asks all threads to start no new request. It takes no lock, so a signal handler may set it."""

    def __init__(self, parent: "CancelToken | None" = None) -> None:
        self._parent = parent
        self._reason: str | None = None
        self._failure: str | None = None
        self._on_reset: list[Callable[[], None]] = []

    @property
    def reason(self) -> str | None:
        return self._failure or self._reason or (self._parent.reason if self._parent else None)

    def on_reset(self, forget: Callable[[], None]) -> None:
        """Register how to drop state that belongs to one run."""
        self._on_reset.append(forget)

    def reset(self) -> None:
        """Prepare the token, and the clients that hold it, for another run. No run may be in progress."""
        self._reason = self._failure = None
        for forget in self._on_reset:
            forget()

    def cancel(self, reason: str) -> None:
        self._reason = self.reason or reason

    def abort(self, failure: str) -> None:
        """Cancels the work beside a call that has failed. Unlike a request to stop, `resume` takes this back."""
        self._failure = self.reason or failure

    def resume(self) -> None:
        self._failure = None

    def raise_if_cancelled(self) -> None:
        if self.reason:
            raise Cancelled(self.reason)

    def sleep(self, seconds: float) -> None:
        end = clock.monotonic() + seconds
        while (left := end - clock.monotonic()) > 0:
            self.raise_if_cancelled()
            clock.sleep(min(left, _POLL_SECONDS))


class Tasks:
    """Runs calls in threads. The connection pools, not the threads, bound what a service sees."""

    def __init__(self, workers: int, cancel: CancelToken) -> None:
        self._workers = workers
        self._cancel = cancel

    def map(self, work: Callable[[A], B], items: Iterable[A], workers: int | None = None) -> list[B]:
        """Do all the work. After a failure no further item starts, and calls in flight finish."""
        items = list(items)
        workers = min(workers or self._workers, len(items))
        if workers <= 1:
            return [work(item) for item in items]
        results: dict[int, B] = {}
        failures: list[BaseException] = []
        # The threads share one iterator, because a future for each item costs more than many items do.
        pending = enumerate(items)

        def work_until_done() -> None:
            try:
                for index, item in pending:
                    if failures:
                        return
                    results[index] = work(item)
            except BaseException as error:  # noqa: BLE001 - raised in the caller's thread
                failures.append(error)

        with ThreadPoolExecutor(workers) as pool:
            self._run_in_threads(pool, work_until_done, workers)
        if failures:
            raise next((error for error in failures if not isinstance(error, Cancelled)), failures[0])
        return [results[index] for index in range(len(items))]

    def _run_in_threads(self, pool: ThreadPoolExecutor, work: Callable[[], None], count: int) -> None:
        try:
            futures = [pool.submit(work) for _ in range(count)]
            # Python runs a signal's handler only when the main thread wakes, and a signal does not always wake it.
            while wait(futures, _POLL_SECONDS).not_done:
                pass
        except KeyboardInterrupt:
            self._cancel.cancel("Interrupted.")
            raise

    def together(self, first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
        """Run calls that are all required, so the failure of one cancels the others."""

        def required(call: Callable[[], Any]) -> Any:
            try:
                return call()
            except Exception as error:
                self._cancel.abort(str(error) or type(error).__name__)
                raise

        first_result, second_result = self.map(required, (first, second))
        return first_result, second_result


class Once(Generic[A]):
    """A value that the first thread to need it computes, and the others wait for."""

    def __init__(self, compute: Callable[[], A]) -> None:
        self._compute = compute
        self._lock = threading.Lock()
        self._value: tuple[A] | None = None
        self._error: Exception | None = None

    def __call__(self) -> A:
        with self._lock:
            if self._error:
                raise self._error
            try:
                self._value = self._value or (self._compute(),)
            except Exception as error:
                self._error = error
                raise
            return self._value[0]
