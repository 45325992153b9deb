"""The history's records, and the one rule that says what happened to a check. Nothing here does I/O."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from integration.model import VERDICTS
from integration.util.json_values import Json

REMOVED = "removed"
# In the order in which they are listed.
TransitionKind = Literal["failing", "recovered", "lost", "removed"]
# What a change of state does to the number of open failures. "found" is a failure that was open when first recorded.
Event = Literal["found", "started", "fixed", "removed", ""]


# "partial" is a run with rejected or held changes.
RunOutcome = Literal["written", "partial", "failed"]
# The id of a dataset, and that of one of its owners.
AddedOwner = tuple[str, str]


class Standing(NamedTuple):
    """As much of a check's last state as a plan needs. A run holds one for every check."""

    status: str
    # Set while a failure is open, which it is until the check passes or is removed.
    failing_since: datetime | None = None
    last_run: datetime | None = None
    fingerprint: int = 0
    # Whether a deployment with other filters recorded it, and still runs beside this one.
    is_synced_elsewhere: bool = False
    # Whether the run that recorded it is known to have written it to Collibra.
    is_written: bool = False

    @property
    def is_open(self) -> bool:
        return self.failing_since is not None or VERDICTS.get(self.status) is False


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckState:
    key: str
    asset_id: str
    # "fail", "warn", "pass", "removed", or why there is no result, such as "stale" or "notEvaluated".
    status: str
    # Why it was removed.
    reason: str = ""
    failing_since: datetime | None = None
    last_run: datetime | None = None
    check: str
    # The qualified name. It is empty if neither the run nor the asset's name tells.
    dataset: str
    dataset_name: str = ""
    datasource: str = ""
    column: str | None = None
    column_id: str = ""
    table_id: str = ""
    table_name: str = ""
    # The table's domain, and not that of the check's asset.
    domain_id: str = ""
    domain: str = ""
    owners: tuple[str, ...] = ()
    failed_rows: int | None = None
    loaded_rows: int | None = None
    definition: str | None = None
    soda_url: str | None = None

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in STATE_FIELDS}

    @property
    def fingerprint(self) -> int:
        return fingerprint(
            self.asset_id,
            self.check,
            self.dataset,
            self.datasource,
            self.column,
            self.table_name,
            self.domain,
            self.owners,
        )


STATE_FIELDS = tuple(each.name for each in fields(CheckState))


@dataclass(frozen=True, kw_only=True, slots=True)
class Transition(CheckState):
    kind: TransitionKind
    # For a failure that ends, when it began.
    failed_since: datetime | None = None

    @classmethod
    def all_of(cls, state: CheckState, changes: Iterable["Change"]) -> Iterator["Transition"]:
        return (cls(kind=each.kind, failed_since=each.failed_since, **state.values()) for each in changes if each.kind)

    @property
    def details(self) -> str:
        if self.kind != "failing" or self.failed_rows is None:
            return self.reason or self.status
        of_all = "" if self.loaded_rows is None else f" of {self.loaded_rows:,}"
        return f"{self.status}, failed rows: {self.failed_rows:,}{of_all}"

    def __str__(self) -> str:
        check = f"{self.check} [column {self.column}]" if self.column else self.check
        place = self.table_name or self.dataset
        return " ".join(f"{': '.join(filter(None, (self.kind, place, check)))} ({self.details})".split())


class Observation(NamedTuple):
    """A check as a run finds it."""

    state: CheckState
    # What its asset showed before the run. None without an asset, or if the assets do not show results.
    shown: Standing | None
    # Whether nothing is known of its past, as in a first load, so that a failure is no news.
    is_baseline: bool = False
    # Whether the run knows the check itself, and not only its asset. Otherwise the recorded names stay.
    is_complete: bool = True
    has_owners: bool = True
    # A pass that is too old to show still ends the failure before it.
    has_stale_pass: bool = False


@dataclass(frozen=True, slots=True)
class Recalled:
    """What a plan needs from the history."""

    standings: Mapping[str, Standing] = field(default_factory=dict)
    # By the id of each asset of Soda's script, the key of its check.
    adopted_keys: Mapping[str, str] = field(default_factory=dict)
    # By dataset id, the ids of the owners whom the sync added.
    added_owners: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, slots=True)
class Run:
    run_id: str
    tenant: str
    source: str
    started: datetime
    filters: int


@dataclass(frozen=True, kw_only=True, slots=True)
class SodaChanges:
    # The entries of the JSON report. An update is unconfirmed if Soda may or may not have applied it.
    confirmed: Sequence[Json] = ()
    unconfirmed: Sequence[Json] = ()
    # The owners that from now on count as added by the sync, and those that no longer do.
    added: Collection[AddedOwner] = ()
    dropped: Collection[AddedOwner] = ()


class Change(NamedTuple):
    state: CheckState
    event: Event
    kind: TransitionKind | None
    # For a failure that ends, when it began.
    failed_since: datetime | None = None


def fingerprint(*names: object) -> int:
    """Tells whether a check's names have changed, without a run having to load them."""
    return zlib.crc32(ascii(names).encode())


def result_of(status: str) -> str:
    """The status without the reasons for having no result, between which a check can change unrecorded."""
    return status if status in VERDICTS or status == REMOVED else "none"


def time_of(last_run: datetime | None, before: Standing | None, now: datetime) -> datetime:
    """When a new result came about: at its scan, unless that time cannot be right."""
    is_plausible = last_run and last_run <= now and not (before and before.last_run and last_run < before.last_run)
    return (last_run if last_run and is_plausible else now).replace(microsecond=0)


def failing_since(status: str, last_run: datetime | None, before: Standing | None, now: datetime) -> datetime | None:
    if status in ("pass", REMOVED):
        return None
    if before and before.is_open:
        return before.failing_since or time_of(before.last_run or last_run, None, now)
    return time_of(last_run, before, now) if status in VERDICTS else None


def changes_of(seen: Observation, recorded: Standing | None, now: datetime) -> tuple[CheckState, list[Change]]:
    """The state to record, and the changes since the record. Without one, the first is what the asset showed."""
    before, state, changes = recorded or seen.shown, seen.state, []
    was_open = before is not None and before.is_open
    status = "pass" if seen.has_stale_pass and was_open else state.status
    if not state.failing_since and (since := failing_since(status, state.last_run, before, now)):
        state = replace(state, failing_since=since)
    if seen.is_baseline and (before is None or before.status == REMOVED != state.status):
        return state, [Change(state, "found" if state.failing_since else "", None)]
    if before and result_of(before.status) == result_of(state.status) and was_open == bool(state.failing_since):
        return state, [] if recorded else [Change(state, "found" if was_open else "", None)]
    if before and not recorded:
        since = failing_since(before.status, before.last_run, before, now)
        shown = replace(state, status=before.status, last_run=before.last_run, failing_since=since, failed_rows=None)
        changes.append(Change(shown, "found" if was_open else "", None))

    kind = transition_kind(before, status)
    if recorded and recorded.is_written and kind in ("failing", "lost") and _is_already_shown(recorded, seen):
        kind = None  # A run without this history wrote the result, and has reported it.
    if before and was_open and not state.failing_since:
        changes.append(Change(state, "fixed" if status == "pass" else "removed", kind, before.failing_since))
    else:
        changes.append(Change(state, "started" if state.failing_since and not was_open else "", kind))
    return state, changes


def transition_kind(before: Standing | None, status: str) -> TransitionKind | None:
    old, new = result_of(before.status) if before else "none", result_of(status)
    if old == new:
        return None
    if new in ("pass", REMOVED):
        return None if not (before and before.is_open) else "recovered" if new == "pass" else "removed"
    if new == "none":
        return "lost" if old != REMOVED else None
    return None if old == "fail" else "failing"


def _is_already_shown(recorded: Standing, seen: Observation) -> bool:
    results = [VERDICTS.get(each.status) for each in (recorded, seen.shown or recorded, seen.state)]
    return results[0] != results[1] == results[2]
