"""The state that the threads of a bulk writer share: the request budget, the failure counts and the asset locks."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from integration.collibra.write.items import BulkCall, Category, Write
from integration.errors import ServiceError, TransientError

EXTRA_REQUESTS = 500
FAILURES_BEFORE_STOPPING = 5
# The replies to a record that is invalid, or whose type is not assigned.
INVALID_STATUSES = (400, 422)

# For a write whose type is known to be unassigned, what identifies the assignment that it needs. Otherwise None.
MissingAssignment = Callable[[Write], Hashable | None]


class UnassignedTypeError(ServiceError):
    """Collibra refuses a type that is known to be unassigned."""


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
        self._accepted_steps: set[BulkCall] = set()
        self._server_errors: dict[BulkCall, ServiceError] = {}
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


class UnassignedRefusals:
    """Learns whether Collibra refuses the unassigned types. That depends on settings that its API does not show."""

    def __init__(self, missing_assignment: MissingAssignment) -> None:
        self._missing_assignment = missing_assignment
        self._accepted: set[Hashable] = set()
        self._refusals: Counter[Hashable] = Counter()
        self._stopped: dict[Hashable, UnassignedTypeError] = {}
        self._lock = threading.Lock()

    def is_suspect(self, write: Write) -> bool:
        """Whether its type is unassigned, and Collibra has accepted no such write."""
        assignment = self._missing_assignment(write)
        return assignment is not None and assignment not in self._accepted

    def stopped_by(self, write: Write) -> UnassignedTypeError | None:
        return self._stopped.get(self._missing_assignment(write)) if self._stopped else None

    def record_success(self, writes: list[Write]) -> None:
        with self._lock:
            self._accepted.update(map(self._missing_assignment, writes))

    def record_rejection(self, write: Write, error: ServiceError) -> None:
        """One refusal is not enough to stop a type, because the record's content may have caused it."""
        with self._lock:
            if error.status in INVALID_STATUSES and self.is_suspect(write):
                assignment = self._missing_assignment(write)
                self._refusals[assignment] += 1
                if self._refusals[assignment] >= FAILURES_BEFORE_STOPPING:
                    self._stopped[assignment] = UnassignedTypeError(error.reason, error.status)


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
