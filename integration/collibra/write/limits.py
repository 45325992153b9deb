"""The state that the threads of a bulk writer share: the request budget, the failure counts and the asset locks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from integration.collibra.write.items import Category, Step, Write
from integration.errors import ServiceError, TransientError

EXTRA_REQUESTS = 500
FAILURES_BEFORE_STOPPING = 5


class RequestBudget:
    """The requests that a run may spend on finding the bad records in failed calls."""

    def __init__(self) -> None:
        self._left = EXTRA_REQUESTS
        self._lock = threading.Lock()

    def spend(self, requests: int = 1) -> bool:
        """Count the requests, and return whether the budget covers them."""
        with self._lock:
            self._left -= requests
            return self._left >= 0


class FailureCounts:
    def __init__(self) -> None:
        # The categories that get no more requests, each with its last error.
        self.stopped: dict[Category, ServiceError] = {}
        # The categories with a failed call, each with the number of single records in a row that got a 403 or a 5xx.
        self._failing: dict[Category, int] = {}
        self._accepted_steps: set[Step] = set()
        self._server_errors: dict[Step, ServiceError] = {}
        self._lock = threading.Lock()

    def is_failing(self, write: Write) -> bool:
        return write.category in self._failing

    def record_success(self, writes: list[Write]) -> None:
        with self._lock:
            for category in {write.category for write in writes}:
                self._accepted_steps.add(category.step)
                if category in self._failing:
                    self._failing[category] = 0

    def clear(self, writes: list[Write]) -> None:
        """These writes were accepted without splitting, so their categories need no call of their own."""
        with self._lock:
            for category in {write.category for write in writes}:
                self._failing.pop(category, None)

    def record_failure(self, writes: list[Write], error: ServiceError) -> None:
        is_server_error = isinstance(error, TransientError)
        category = writes[0].category
        with self._lock:
            # A call with several types does not show which of them is failing.
            if all(write.type == category.type for write in writes):
                for write in writes:
                    self._failing.setdefault(write.category, 0)
            # A 500 for a single record, or any 5xx for a single value, may be caused by its content.
            may_be_content = len(writes) == 1 and (error.status == 500 or category.step.resource == "attributes")
            if is_server_error and not may_be_content:
                self._server_errors[category.step] = error
            if len(writes) == 1 and (is_server_error or error.status == 403):
                self._failing[category] += 1
                if self._failing[category] >= FAILURES_BEFORE_STOPPING:
                    self.stopped.setdefault(category, error)

    def outage(self) -> ServiceError | None:
        """A 5xx that stopped a category, or that occurred in a step in which no request was accepted."""
        for error in self.stopped.values():
            if isinstance(error, TransientError):
                return error
        for step, error in self._server_errors.items():
            if step not in self._accepted_steps:
                return error
        return None


class AssetLocks:
    """Collibra asks that concurrent calls do not touch the same asset."""

    def __init__(self) -> None:
        self._locked: set[str] = set()
        self._released = threading.Condition()

    @contextmanager
    def hold(self, writes: list[Write]) -> Iterator[None]:
        assets = {write.asset for write in writes} | {write.other for write in writes if write.other}
        with self._released:
            self._released.wait_for(lambda: self._locked.isdisjoint(assets))
            self._locked |= assets
        try:
            yield
        finally:
            with self._released:
                self._locked -= assets
                self._released.notify_all()
