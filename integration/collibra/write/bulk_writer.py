"""Sends bulk calls to Collibra. A call is all or nothing, so a failed one is split until its bad records are found."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from random import Random
from typing import NamedTuple

from integration.collibra.client import CollibraClient
from integration.collibra.write.items import BulkCall, Write, chunks, grouped
from integration.collibra.write.limits import (
    INVALID_STATUSES,
    AssetLocks,
    FailureCounts,
    MissingAssignment,
    RequestBudget,
    UnassignedRefusals,
)
from integration.errors import ClientError, ServiceError, TransientError

log = logging.getLogger(__name__)

MAX_ITEMS_PER_CALL = 1000
_VERBS = {"POST": "created", "PATCH": "updated", "DELETE": "deleted"}
# The replies to a write that another run has already made.
_CONFLICT_STATUSES = {"POST": (400, 409, 422), "PATCH": (), "DELETE": (400, 404)}


@dataclass
class BulkResult:
    """What became of one batch's writes. Only that batch's thread uses it."""

    applied: list[Write] = field(default_factory=list)
    rejected: list[tuple[Write, ServiceError]] = field(default_factory=list)
    # Each with the error that stopped its category, or with None if the budget was used up.
    not_attempted: list[tuple[Write, ServiceError | None]] = field(default_factory=list)
    # Assets that another run is writing to.
    concurrent_assets: set[str] = field(default_factory=set)
    # Assets with a write that got no reply, and that Collibra may still apply late.
    unanswered_assets: set[str] = field(default_factory=set)

    def possible_duplicates(self) -> list[Write]:
        assets = self.concurrent_assets | self.unanswered_assets
        posts = [write for write in self.applied if write.asset in assets and write.step.method == "POST"]
        return [write for write in posts if write.step.resource in ("attributes", "relations")]


class _Failure(NamedTuple):
    writes: list[Write]
    error: ServiceError


class BulkWriter:
    """One per run, shared by its threads. `are_applied` reads whether Collibra already has each of some writes."""

    def __init__(
        self,
        client: CollibraClient,
        are_applied: Callable[[list[Write]], list[bool]],
        seed: float,
        missing_assignment: MissingAssignment | None = None,
    ) -> None:
        self.failures = FailureCounts()
        self._unassigned = UnassignedRefusals(missing_assignment or (lambda _: None))
        self._suspects_lock = threading.Lock()
        self._budget = RequestBudget()
        self._locks = AssetLocks()
        self._client = client
        self._are_applied = are_applied
        self._seed = seed

    def write(self, writes: list[Write], result: BulkResult) -> None:
        """Send writes of one step, and add each to `result`, which stays valid if this raises."""
        is_tags = bool(writes) and writes[0].step is BulkCall.ADD_TAGS
        for chunk in chunks(writes, 1 if is_tags else MAX_ITEMS_PER_CALL):
            pending = self._without_stopped(chunk, result)
            is_concurrent = any(write.asset in result.concurrent_assets for write in pending)
            if is_concurrent and pending[0].step.method == "POST":
                pending = self._without_applied(pending, result)
            # Failing categories go in a call of their own, so the others are written even with no budget left.
            parts = grouped(pending, self.failures.is_failing)
            parts.sort(key=lambda part: self.failures.is_failing(part[0]))
            for number, part in enumerate(parts):
                skipped_before = len(result.not_attempted)
                if failure := self._send(part, result, is_extra=number > 0):
                    self._isolate(failure, result)
                elif len(result.not_attempted) == skipped_before:
                    self.failures.clear(part)

    def _isolate(self, first: _Failure, result: BulkResult) -> None:
        """Split a failed call until each of its writes is applied, rejected or not attempted."""
        # The order differs between runs, so that a limit does not leave out the same records every time.
        Random(self._seed).shuffle(first.writes)
        stack = [first]
        while stack:
            failure = stack.pop()
            writes, error = failure
            is_single = len(writes) == 1
            is_conflict = error.status in _CONFLICT_STATUSES[writes[0].step.method]
            # Reading one record is enough to notice another run, and costs one request.
            if is_conflict and (is_single or failure is first) and self._was_written_concurrently(writes[0], result):
                unresolved = writes[1:] + [write for other in stack for write in other.writes]
                # The parts that were accepted before this one may duplicate the other run's writes too.
                result.concurrent_assets.update(write.asset for write in first.writes)
                stack.clear()
                parts = [self._without_applied(unresolved, result)]
            elif is_single:
                result.rejected.append((writes[0], error))
                self._unassigned.record_rejection(writes[0], error)
                parts = []
            elif error.status in INVALID_STATUSES and any(map(self._unassigned.is_suspect, writes)):
                parts = [self._send_suspects(writes, result)]
            else:
                parts = _split(writes, error)
            failures = [self._send(part, result, is_extra=True) for part in parts]
            stack += [each for each in reversed(failures) if each]

    def _send_suspects(self, writes: list[Write], result: BulkResult) -> list[Write]:
        """Send the writes of each unassigned type singly, until it is accepted or stopped. Returns the other writes."""
        others = []
        # The other batches wait for the answer, so that they need not ask too.
        with self._suspects_lock:
            for write in writes:
                if not self._unassigned.is_suspect(write):
                    others.append(write)
                elif failure := self._send([write], result, is_extra=True):
                    self._isolate(failure, result)
        return others

    def _was_written_concurrently(self, write: Write, result: BulkResult) -> bool:
        return self._budget.spend() and not self._without_applied([write], result)

    def _send(self, writes: list[Write], result: BulkResult, is_extra: bool) -> _Failure | None:
        writes = self._without_stopped(writes, result)
        if not writes:
            return None
        if is_extra and not self._budget.spend():
            result.not_attempted += [(write, None) for write in writes]
            return None
        failure = self._send_with_retries(writes, result, is_extra)
        if failure is None:
            self.failures.record_success(writes)
            self._unassigned.record_success(writes)
            return None
        if isinstance(failure.error, TransientError) and failure.error.status is None:
            # A connection that keeps failing is not caused by a record.
            raise failure.error
        self.failures.record_failure(failure.writes, failure.error)
        return failure

    def _send_with_retries(self, writes: list[Write], result: BulkResult, is_extra: bool) -> _Failure | None:
        """The transport retries a PATCH. A POST or DELETE is repeated only for the writes that a read shows missing."""
        is_idempotent = writes[0].step.method == "PATCH"
        attempts = 0

        def drop_applied() -> None:
            nonlocal writes
            if is_extra:
                # A read takes up to a count and one request per asset. It is needed even with no budget left.
                self._budget.spend(len({write.asset for write in writes}) + 1)
            writes = self._without_applied(writes, result)
            result.unanswered_assets.update(write.asset for write in writes)

        def attempt() -> _Failure | None:
            nonlocal attempts
            attempts += 1
            if attempts > 1:
                drop_applied()
            try:
                if writes:
                    self._call(writes, result)
            except TransientError as error:
                # A part that gets a 5xx is split again, which serves as its retry.
                will_be_split = is_extra and len(writes) > 1 and error.status is not None
                if not (is_idempotent or will_be_split):
                    raise
                return _Failure(writes, error)
            return None

        try:
            failure = self._client.retry.run(attempt, (TransientError,))
        except (ClientError, TransientError) as error:
            failure = _Failure(writes, error)
        if failure is None or is_idempotent or isinstance(failure.error, ClientError):
            return failure
        drop_applied()
        return _Failure(writes, failure.error) if writes else None

    def _call(self, writes: list[Write], result: BulkResult) -> None:
        step = writes[0].step
        with self._locks.hold(writes):
            if step is BulkCall.ADD_TAGS:
                self._client.write(step.method, f"/assets/{writes[0].asset}/tags", writes[0].item)
            else:
                self._client.write(step.method, f"/{step.resource}/bulk", [write.item for write in writes])
        log.debug("Successfully %s %d %s", _VERBS[step.method], len(writes), step.resource)
        result.applied += writes

    def _without_stopped(self, writes: list[Write], result: BulkResult) -> list[Write]:
        remaining = []
        for write in writes:
            if error := self.failures.stopped.get(write.category) or self._unassigned.stopped_by(write):
                result.not_attempted.append((write, error))
            else:
                remaining.append(write)
        return remaining

    def _without_applied(self, writes: list[Write], result: BulkResult) -> list[Write]:
        if not writes:
            return []
        try:
            answers = self._are_applied(writes)
        except (ClientError, TransientError) as error:
            # A failed read ends the run. It must not be retried as a write, or reported as a refused record.
            raise ServiceError(str(error), error.status) from error
        result.applied += [write for write, is_applied in zip(writes, answers, strict=True) if is_applied]
        return [write for write, is_applied in zip(writes, answers, strict=True) if not is_applied]


def _split(writes: list[Write], error: ServiceError) -> list[list[Write]]:
    """Split by type, or else in half. Permissions are granted by domain, so a 403 is split by domain first."""
    keys = ("domain", "type") if error.status == 403 else ("type",)
    for key in keys:
        groups = grouped(writes, attrgetter(key))
        if len(groups) > 1:
            return groups
    middle = len(writes) // 2
    return [writes[:middle], writes[middle:]]
