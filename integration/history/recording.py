"""Reads and writes the rows of one run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from hashlib import sha256
from itertools import count
from sys import intern
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.engine import Connection

from integration.history.database import execute_for_each, in_parts, next_id
from integration.history.figures import LONGEST_WITHOUT_GAP
from integration.history.records import (
    STATE_FIELDS,
    AddedOwner,
    Change,
    CheckState,
    Observation,
    Recalled,
    Run,
    RunOutcome,
    SodaChanges,
    Standing,
    Transition,
    changes_of,
    time_of,
)
from integration.history.schema import added_owners, changes, checks, dataset_updates, owner_lists, runs
from integration.util.json_values import Json


def recall(connection: Connection, tenant: str, filters: int, keys: Collection[str] | None, now: datetime) -> Recalled:
    """`keys` has the keys of checks and the ids of assets. With None, the result has every check."""
    adopted_id = func.nullif(checks.c.asset_id, checks.c.key)
    columns = (checks.c.run, checks.c.status, checks.c.failing_since, checks.c.last_run, checks.c.fingerprint)
    queries = [select(checks.c.key, adopted_id, *columns).where(checks.c.tenant == tenant)]
    if keys is not None:
        by = (checks.c.key, checks.c.asset_id)
        queries = [queries[0].where(column.in_(part)) for part in in_parts(keys) for column in by]
    standings, adopted_keys = {}, {}
    elsewhere = _runs_of_other_deployments(connection, tenant, filters, now) if keys is None else ()
    for key, asset_id, run, status, since, ran, names in (row for each in queries for row in connection.execute(each)):
        standings[intern(key)] = Standing(intern(status), since, ran, names, run in elsewhere)
        if asset_id:
            adopted_keys[asset_id] = key
    added = defaultdict(list)
    for _, dataset, owner in connection.execute(select(added_owners).where(added_owners.c.tenant == tenant)):
        added[dataset].append(owner)
    return Recalled(standings, adopted_keys, dict(added))


def _runs_of_other_deployments(connection: Connection, tenant: str, filters: int, now: datetime) -> set[int]:
    """Other filters that were in use after these ones are not merely an earlier version of this config."""
    first = connection.execute(select(func.min(runs.c.id)).where(runs.c.filters == filters)).scalar()
    is_other = (runs.c.tenant == tenant, runs.c.source == "cloud", runs.c.filters != filters)
    is_recent = runs.c.started > now - LONGEST_WITHOUT_GAP
    in_use = select(runs.c.filters).where(*is_other, is_recent, runs.c.id > (first or next_id(connection, runs)))
    return set(connection.execute(select(runs.c.id).where(runs.c.filters.in_(in_use))).scalars())


def state_of(row: Any, owners: tuple[str, ...] = ()) -> CheckState:
    """`row` starts with the columns of the table of checks."""
    values: dict[str, Any] = dict(zip(STATE_FIELDS, row, strict=False), owners=owners)
    return CheckState(**values)


def insert_checks(connection: Connection, rows: Sequence[Json]) -> None:
    """Each row has its owners themselves, which are stored apart."""
    ids = {each: sha256(ascii(each).encode()).hexdigest()[:20] for each in {row["owners"] for row in rows}}
    stored = set(connection.execute(select(owner_lists.c.id).where(owner_lists.c.id.in_(ids.values()))).scalars())
    new_lists = [{"id": key, "owners": owners} for owners, key in ids.items() if key not in stored]
    execute_for_each(connection, owner_lists.insert(), new_lists)
    execute_for_each(connection, checks.insert(), [row | {"owners": ids[row["owners"]]} for row in rows])


def read_owner_lists(connection: Connection, ids: Iterable[str]) -> dict[str, tuple[str, ...]]:
    queries = (select(owner_lists).where(owner_lists.c.id.in_(part)) for part in in_parts(set(ids)))
    found = (row for query in queries for row in connection.execute(query))
    return defaultdict(tuple, {row.id: tuple(map(intern, row.owners)) for row in found})


def add_run(connection: Connection, run: Run, is_full: bool) -> int:
    number = next_id(connection, runs)
    connection.execute(runs.insert().values(id=number, is_full=is_full, **asdict(run)))
    return number


def end_run(connection: Connection, number: int, outcome: RunOutcome) -> None:
    connection.execute(runs.update().where(runs.c.id == number).values(outcome=outcome))


def record_checks(
    connection: Connection, run: Run, number: int, observations: Iterable[Observation], now: datetime
) -> list[Transition]:
    """Compares with the rows as they are under the lock, so that two processes never record one change twice."""
    check_ids, change_ids = count(next_id(connection, checks)), count(next_id(connection, changes))
    transitions: list[Transition] = []
    for part in in_parts(observations):
        check_rows, change_rows, replaced = [], [], []
        for row, state, found in _compare(connection, run, part, now):
            check_id = row.id if row else next(check_ids)
            replaced += [row.id] if row else []
            check_rows.append(
                state.values()
                | {
                    "id": check_id,
                    "tenant": run.tenant,
                    "run": row.run if row and not found else number,
                    "seen_at": run.started,
                    "opened_at": ((row and row.opened_at) or now) if state.failing_since else None,
                    "fingerprint": state.fingerprint,
                }
            )
            for change in found:
                change_rows.append({"id": next(change_ids), "check_id": check_id, "run": number, **_row(change, now)})
            transitions += Transition.all_of(state, found)
        # PostgreSQL's driver sends many inserts at once, but updates one by one.
        if replaced:
            connection.execute(checks.delete().where(checks.c.id.in_(replaced)))
        insert_checks(connection, check_rows)
        execute_for_each(connection, changes.insert(), change_rows)
    return transitions


def preview_checks(
    connection: Connection, run: Run, observations: Iterable[Observation], now: datetime
) -> list[Transition]:
    compared = (each for part in in_parts(observations) for each in _compare(connection, run, part, now))
    return [each for _, state, found in compared for each in Transition.all_of(state, found)]


def record_soda_changes(connection: Connection, tenant: str, number: int, soda: SodaChanges) -> None:
    """The outcome of a run replaces its intent."""
    connection.execute(dataset_updates.delete().where(dataset_updates.c.run == number))
    entries = [
        {"run": number, "dataset_id": entry["dataset_id"], "is_confirmed": is_confirmed, "entry": entry}
        for is_confirmed, found in ((True, soda.confirmed), (False, soda.unconfirmed))
        for entry in found
    ]
    execute_for_each(connection, dataset_updates.insert(), entries)

    def rows(owners: Iterable[AddedOwner]) -> list[Json]:
        return [{"tenant": tenant, "dataset_id": dataset, "owner_id": owner} for dataset, owner in owners]

    is_row = [column == bindparam(column.name) for column in added_owners.c]
    execute_for_each(connection, added_owners.delete().where(*is_row), rows({*soda.added, *soda.dropped}))
    execute_for_each(connection, added_owners.insert(), rows(soda.added))


def _compare(
    connection: Connection, run: Run, observations: Sequence[Observation], now: datetime
) -> Iterator[tuple[Any, CheckState, list[Change]]]:
    """Each check's row, if it has one, with its new state and its changes."""
    query = select(checks, runs.c.outcome).join(runs, runs.c.id == checks.c.run).where(checks.c.tenant == run.tenant)
    keys = [each.state.key for each in observations]
    stored = {row.key: row for row in connection.execute(query.where(checks.c.key.in_(keys)))}
    owners = read_owner_lists(connection, (row.owners for row in stored.values()))
    for seen in observations:
        if (row := stored.get(seen.state.key)) is None:
            yield None, *changes_of(seen, None, now)
        elif not _is_outdated(seen, row, run, now):
            recorded = Standing(row.status, row.failing_since, row.last_run, is_written=row.outcome == "written")
            yield row, *changes_of(_completed(seen, row, owners[row.owners]), recorded, now)


def _is_outdated(seen: Observation, row: Any, run: Run, now: datetime) -> bool:
    """Whether another process has recorded newer data since this run began."""
    ran = seen.state.last_run
    if seen.is_complete and ran and row.last_run and ran.replace(microsecond=0) != row.last_run:
        return bool(ran < row.last_run <= now and (run.source == "core" or run.started < row.seen_at <= now))
    return bool(run.started < row.seen_at <= now)


def _completed(seen: Observation, row: Any, owners: tuple[str, ...]) -> Observation:
    """What the run does not know stays as it is recorded."""
    if seen.is_complete and seen.has_owners:
        return seen
    if seen.is_complete:
        return seen._replace(state=replace(seen.state, owners=owners))
    known = {"status": seen.state.status, "reason": seen.state.reason}
    unknown = dict.fromkeys(("failing_since", "failed_rows", "loaded_rows"))
    return seen._replace(state=replace(state_of(row, owners), **known, **unknown))  # type: ignore[arg-type]


def _row(change: Change, now: datetime) -> Json:
    state, open_seconds = change.state, None
    if change.failed_since:
        ended = (
            time_of(state.last_run, Standing("", None, change.failed_since), now) if change.event == "fixed" else now
        )
        open_seconds = max(0, int((ended - change.failed_since).total_seconds()))
    return {
        "recorded_at": now,
        "last_run": state.last_run,
        "failing_since": state.failing_since or change.failed_since,
        "status": state.status,
        "event": change.event,
        "transition": change.kind,
        "failed_rows": state.failed_rows,
        "open_seconds": open_seconds,
    }
