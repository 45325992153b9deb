"""Decides what --watch runs next, when, and on which datasets. It does no I/O and reads no clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto

# Soda may list an update some time after its timestamp.
OVERLAP = timedelta(minutes=2)
MAX_BACKOFF_SECONDS = 300
# A record that always gets a server error is then left to the full syncs.
MAX_DATASET_RETRIES = 3
_TIMESTAMP_PRECISION = timedelta(seconds=1)


class Status(Enum):
    # Also with held changes or rejected records.
    FINISHED = auto()
    FAILED = auto()
    CREDENTIALS_REFUSED = auto()
    INVALID_CONFIG = auto()


@dataclass(frozen=True, slots=True)
class Intervals:
    """In seconds."""

    cycle: float
    full: float


@dataclass(frozen=True, slots=True)
class NextRun:
    """A run to start at a time of the monotonic clock. Without `since`, it is a full sync."""

    at: float
    since: datetime | None = None
    already_synced: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Status
    is_full: bool
    # On the monotonic clock.
    started: float
    ended: float
    # The start on this machine's wall clock.
    started_at: datetime
    # Soda's lastUpdated by dataset id, for every dataset that the run listed.
    listed: Mapping[str, datetime] = field(default_factory=dict)
    # The ids of the datasets with records that failed for a transient reason.
    unfinished: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Window:
    # Soda's latest timestamp, and when it was first seen on the monotonic clock.
    newest: datetime
    seen: float
    # The start of the last run that finished.
    checked: float
    # Soda's lastUpdated by dataset id, for the datasets to skip and for those to try again.
    synced: Mapping[str, datetime]
    pending: Mapping[str, datetime]
    retries: Mapping[str, int]

    @property
    def start(self) -> datetime:
        # The overlap shrinks as time passes. Otherwise every idle cycle would list the datasets of the last scan.
        passed = timedelta(seconds=max(0, self.checked - self.seen))
        start = self.newest + min(passed - OVERLAP, _TIMESTAMP_PRECISION)
        return min([start, *(updated - _TIMESTAMP_PRECISION for updated in self.pending.values())])


@dataclass(frozen=True, kw_only=True)
class State:
    # When each kind of run is due, on the monotonic clock.
    full_at: float
    cycle_at: float
    # None until a full sync has finished.
    window: Window | None = None
    # Consecutive failures of any run, and of full syncs.
    failures: int = 0
    full_failures: int = 0


def next_run(state: State, now: float) -> NextRun:
    cycle_at = max(state.cycle_at, now)
    if state.window is None or state.full_at <= cycle_at:
        return NextRun(max(state.full_at, now))
    return NextRun(cycle_at, state.window.start, state.window.synced)


def after(state: State, run: Outcome, every: Intervals) -> State:
    full_at = run.started + every.full if run.is_full else state.full_at
    full_failures = 0 if run.is_full else state.full_failures
    if run.status is Status.FINISHED:
        window = _advanced(state.window, run)
        return State(full_at=full_at, cycle_at=run.started + every.cycle, window=window, full_failures=full_failures)
    if run.status is Status.INVALID_CONFIG:
        # The cached types may be outdated, so a full sync decides.
        return replace(state, full_at=run.ended)
    if run.status is Status.CREDENTIALS_REFUSED:
        return replace(state, full_at=full_at, cycle_at=full_at)

    failures = state.failures + 1
    retry_at = run.ended + _backoff(every.cycle, failures, MAX_BACKOFF_SECONDS)
    if run.is_full:
        full_failures = state.full_failures + 1
        # A full sync that keeps failing backs off further than the cycles, so that they still get their turn.
        full_at = run.ended + _backoff(every.cycle, full_failures, every.full) if state.window else retry_at
    return replace(state, full_at=full_at, cycle_at=retry_at, failures=failures, full_failures=full_failures)


def _backoff(first: float, failures: int, limit: float) -> float:
    return max(first, min(first * 2.0 ** min(failures - 1, 32), limit))


def _advanced(old: Window | None, run: Outcome) -> Window:
    # A timestamp in the future would hide the updates before it, and so could this machine's clock in its place.
    past = [time for time in run.listed.values() if time <= run.started_at]
    newest, seen = max(past, default=run.started_at), run.ended
    if old and (not past or newest <= old.newest):
        newest, seen = old.newest, old.seen

    kept = None if run.is_full else old
    retries = {each: (kept.retries.get(each, 0) if kept else 0) + 1 for each in run.unfinished}
    pending = {each: time for each, time in run.listed.items() if 0 < retries.get(each, 0) <= MAX_DATASET_RETRIES}
    synced = {
        each: time
        for each, time in {**(kept.synced if kept else {}), **run.listed}.items()
        # A full sync lists checks and datasets side by side, so it may have missed an update during the run.
        if each not in pending and not (run.is_full and time > run.started_at)
    }
    retries = {each: retries[each] for each in pending}
    return Window(newest=newest, seen=seen, checked=run.started, synced=synced, pending=pending, retries=retries)
