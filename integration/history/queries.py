"""Reads the history of a period, and the changes that a run made in Soda."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, func, select, type_coerce
from sqlalchemy.engine import Connection

from integration.history.database import next_id
from integration.history.figures import DAY_SECONDS, CheckPeriod, domain_labels, failing_by_day, gaps
from integration.history.recording import read_owner_lists
from integration.history.schema import changes, checks, dataset_updates, runs
from integration.util.json_values import Json

_ROWS_AT_ONCE = 2000


class Gap(NamedTuple):
    source: str
    start: datetime
    end: datetime


class SodaRun(NamedTuple):
    run_id: str
    source: str
    started: datetime
    datasets: int


# The check's id, when it was recorded, the status, the event, the last run, failing since, the failed rows and the run.
# These are plain rows with times in seconds since 1970, because a period can have a million.
RecordedChange = tuple[int, int, str, str, int | None, int | None, int | None, str]


@dataclass(frozen=True, kw_only=True)
class Period:
    tenant: str
    # Both are included.
    start: datetime
    end: datetime
    recording_began: datetime | None = None
    # How many runs had each outcome. One that was killed, or is still running, has None.
    outcomes: Counter[str | None]
    gaps: Sequence[Gap] = ()
    soda_runs: Sequence[SodaRun] = ()
    # Changes that are recorded while the reports are written are left out of all of them.
    last_change: int = 0
    # By the id of their rows.
    checks: Mapping[int, CheckPeriod]
    failing_by_day: Sequence[tuple[datetime, int]] = ()


def read_tenants(connection: Connection) -> list[str]:
    return sorted(connection.execute(select(runs.c.tenant).distinct()).scalars())


def read_period(
    connection: Connection, tenant: str, start: datetime, end: datetime, choose: Callable[[list[Any]], list[Any]]
) -> Period:
    """`choose` narrows the rows of the tenant's checks."""
    last_change = next_id(connection, changes) - 1
    names = ("asset_id", "check", "dataset", "datasource", "column", "table_name")
    others = ("domain", "domain_id", "dataset_name", "id")
    query = select(*(checks.c[name] for name in (*names, *others, "owners"))).where(checks.c.tenant == tenant)
    rows = choose(list(connection.execute(query)))
    domains = domain_labels({row.domain_id: row.domain for row in rows})
    owners = read_owner_lists(connection, (row.owners for row in rows))
    chosen = {row.id: CheckPeriod(*row[: len(names)], domains[row.domain_id], owners[row.owners]) for row in rows}  # type: ignore[call-arg]
    change_by_day, at_start = _count_changes(connection, chosen, start, end, last_change)

    query = (
        select(runs.c.started, runs.c.source, runs.c.is_full, runs.c.outcome)
        .where(runs.c.tenant == tenant)
        .order_by(runs.c.started)
    )
    all_runs = connection.execute(query).all()
    began = all_runs[0].started if all_runs else None
    found = [
        Gap(source, *gap)
        for source in ("cloud", "core")
        for gap in _gaps_between([each for each in all_runs if each.source == source], start, end)
    ]
    return Period(
        tenant=tenant,
        start=start,
        end=end,
        recording_began=began,
        outcomes=Counter(each.outcome for each in all_runs if start.replace(microsecond=0) <= each.started <= end),
        gaps=sorted(found, key=lambda gap: gap.start),
        soda_runs=_read_soda_runs(connection, tenant, start, end),
        checks=chosen,
        last_change=last_change,
        failing_by_day=list(failing_by_day(at_start, change_by_day, max(start, began), end)) if began else [],
    )


def read_changes(connection: Connection, period: Period, with_earlier: bool = False) -> Iterator[RecordedChange]:
    """The changes of the period's checks, in the order in which they were recorded."""
    recorded_at, *times = map(_seconds, (changes.c.recorded_at, changes.c.last_run, changes.c.failing_since))
    columns = (changes.c.check_id, recorded_at, changes.c.status, changes.c.event, *times, changes.c.failed_rows)
    query = select(*columns, runs.c.run_id)
    query = query.join(runs, runs.c.id == changes.c.run).where(changes.c.recorded_at <= period.end)
    query = query if with_earlier else query.where(changes.c.recorded_at >= period.start)
    return (row for row in _streamed(connection, query, period.last_change) if row[0] in period.checks)


def read_dataset_updates(connection: Connection, tenant: str, run_id: str) -> list[Json] | None:
    """The run's confirmed and unconfirmed updates. None if the tenant has no such run."""
    run = connection.execute(select(runs.c.id).where(runs.c.run_id == run_id, runs.c.tenant == tenant)).scalar()
    query = select(dataset_updates.c.entry).where(dataset_updates.c.run == run).order_by(dataset_updates.c.dataset_id)
    return None if run is None else list(connection.execute(query).scalars())


def _count_changes(
    connection: Connection, chosen: Mapping[int, CheckPeriod], start: datetime, end: datetime, last_change: int
) -> tuple[Counter[int], int]:
    """Fills in the checks. Returns how the number of open failures changed on each day, and what it was before."""
    columns = (
        changes.c.check_id,
        _seconds(changes.c.recorded_at),
        changes.c.event,
        _seconds(changes.c.failing_since),
        changes.c.open_seconds,
    )
    query = select(*columns).where(changes.c.event != "", changes.c.recorded_at <= end)
    first_second, change_by_day, before = int(start.timestamp()), Counter[int](), 0
    open_since: dict[int, int | None] = {}
    for check_id, recorded_at, event, since, open_seconds in _streamed(connection, query, last_change):
        if (check := chosen.get(check_id)) is None:
            continue
        step = 1 if event in ("found", "started") else -1
        open_since[check_id] = (since or recorded_at) if step > 0 else None
        if recorded_at < first_second:
            check.failing_at_start += step
            before += step
            continue
        change_by_day[recorded_at // DAY_SECONDS] += step
        if event == "found":
            check.failing_at_start += 1
        elif event == "started":
            check.started_failing += 1
        elif event == "removed":
            check.removed_while_failing += 1
        else:
            check.fixed += 1
            if open_seconds is not None:
                check.seconds_to_fix.append(open_seconds)
    for check_id, since in open_since.items():
        chosen[check_id].failing_since = None if since is None else datetime.fromtimestamp(since, UTC)
    return change_by_day, before


def _gaps_between(of_source: Sequence[Any], start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    """Narrowed runs count only where there is no full one, as when each pipeline syncs its own datasets."""
    past = [each for each in of_source if each.started <= end]
    counted = [each for each in past if each.is_full] or [each for each in past if each.outcome != "failed"]
    is_scheduled = any(each.is_full and each.source == "cloud" for each in counted)
    return gaps([each.started for each in counted], start, end, is_scheduled)


def _read_soda_runs(connection: Connection, tenant: str, start: datetime, end: datetime) -> list[SodaRun]:
    columns = (runs.c.run_id, runs.c.source, runs.c.started)
    query = select(*columns, func.count(dataset_updates.c.dataset_id.distinct())).join(
        dataset_updates, dataset_updates.c.run == runs.c.id
    )
    query = query.where(runs.c.tenant == tenant, runs.c.started.between(start, end)).group_by(runs.c.id, *columns)
    return [SodaRun(*row) for row in connection.execute(query.order_by(runs.c.id.desc()))]


def _seconds(column: Any) -> Any:
    return type_coerce(column, BigInteger)


def _streamed(connection: Connection, query: Any, last_change: int) -> Iterator[Any]:
    """The changes in order. Between two parts, an SQLite file is free for writers."""
    for first in range(1, last_change + 1, _ROWS_AT_ONCE):
        part = changes.c.id.between(first, min(first + _ROWS_AT_ONCE - 1, last_change))
        yield from connection.execute(query.where(part).order_by(changes.c.id)).all()
