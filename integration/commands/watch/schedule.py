"""Decides what --watch runs next, when, and on which datasets. It does no I/O and reads no clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Self

FULL_EVERY = timedelta(hours=1)
# Each cycle lists the datasets, which Soda allows ten times a minute.
SHORTEST_CYCLE = timedelta(seconds=6)
# Soda may list a result this long after its timestamp.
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

    @classmethod
    def of(cls, cycle: timedelta, full: timedelta | None) -> Self:
        return cls(cycle.total_seconds(), (full or FULL_EVERY).total_seconds())


@dataclass(frozen=True, slots=True)
class NextRun:
    """A run to start at a time of the monotonic clock. Without `since`, it is a full sync."""

    at: float
    since: datetime | None = None
    settled: Mapping[str, datetime] = field(default_factory=dict)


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


@dataclass(frozen=True, slots=True)
class Update:
    """A dataset's `lastUpdated`. Every cycle reads its checks again until it is settled."""

    time: datetime
    # When a run first listed it, on the monotonic clock.
    seen: float
    is_settled: bool
    # The consecutive runs in which a record of the dataset failed for a transient reason.
    failures: int = 0


@dataclass(frozen=True, kw_only=True)
class Window:
    # Soda's latest timestamp.
    newest: datetime
    # By dataset id.
    updates: Mapping[str, Update]

    @property
    def start(self) -> datetime:
        unsettled = (each.time for each in self.updates.values() if not each.is_settled)
        return min([self.newest - OVERLAP, *unsettled]) - _TIMESTAMP_PRECISION

    @property
    def settled(self) -> dict[str, datetime]:
        return {dataset: each.time for dataset, each in self.updates.items() if each.is_settled}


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
    return NextRun(cycle_at, state.window.start, state.window.settled)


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
    newest = max([*past, old.newest] if old else past, default=run.started_at)
    earlier = old.updates if old else {}
    updates = {dataset: _update(earlier.get(dataset), time, dataset, run) for dataset, time in run.listed.items()}
    # Only a full sync that listed the datasets shows which ones are gone.
    return Window(newest=newest, updates=updates if run.is_full and updates else {**earlier, **updates})


def _update(earlier: Update | None, time: datetime, dataset: str, run: Outcome) -> Update:
    """A result may be listed after its dataset's timestamp, so a run must have started a whole overlap later."""
    if earlier is None or earlier.time != time:
        # The first full sync lists every dataset, and most were updated long ago. Only this machine's clock can tell
        # which, so it gets a margin, and is not asked about a timestamp that has changed between two runs.
        is_old = earlier is None and run.is_full and time < run.started_at - 2 * OVERLAP
        earlier = Update(time, seen=run.ended, is_settled=is_old)
    failures = earlier.failures + 1 if dataset in run.unfinished else 0
    has_waited = earlier.is_settled or run.started - earlier.seen >= OVERLAP.total_seconds()
    is_retried = 0 < failures <= MAX_DATASET_RETRIES
    return Update(time, earlier.seen, is_settled=has_waited and not is_retried, failures=failures)
