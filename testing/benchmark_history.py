"""Fills a history with a million changes of state, for the benchmark of --history."""

import random
import uuid
from datetime import timedelta

from integration.history import schema
from integration.history.database import Database, in_parts
from integration.history.recording import insert_checks
from integration.history.records import CheckState
from integration.util import clock

CHECKS = 100_000
CHANGES_PER_CHECK = 10
DAYS = 360


def fill_history(url, tenant):
    """Each check fails and recovers in turn, on random days. Returns how many failures were fixed."""
    chance, first_day = random.Random(0), clock.now() - timedelta(days=DAYS)
    times = [first_day + timedelta(days=day) for day in range(DAYS)]
    checks_by_day = [[] for _ in times]
    for check in range(1, CHECKS + 1):
        for day in chance.sample(range(DAYS), CHANGES_PER_CHECK):
            checks_by_day[day].append(check)
    failing_since, change_id, fixed = {}, 0, 0
    with Database.open(url, may_create=True).write() as connection:
        for part in in_parts(range(1, CHECKS + 1)):
            insert_checks(connection, [_check(number, tenant, first_day) for number in part])
        for run, (time, checks) in enumerate(zip(times, checks_by_day, strict=True), 1):
            values = {"run_id": f"{run:032x}", "tenant": tenant, "source": "cloud", "outcome": "written"}
            connection.execute(schema.runs.insert().values(id=run, started=time, is_full=True, filters=0, **values))
            rows = []
            for check in checks:
                since, change_id = failing_since.pop(check, None), change_id + 1
                fixed += bool(since)
                if not since:
                    failing_since[check] = time
                rows.append(_change(time, since) | {"id": change_id, "check_id": check, "run": run})
            connection.execute(schema.changes.insert(), rows)
    return fixed


def _check(number, tenant, time):
    key, table = str(uuid.UUID(int=number)), number // 10
    state = CheckState(
        key=key,
        asset_id=key,
        status="pass",
        check=f"No missing values in column_{number % 10}",
        dataset=f"warehouse.public.table_{table}",
        dataset_name=f"table_{table}",
        datasource="warehouse",
        table_name=f"dwh>warehouse>public>table_{table}",
        domain_id=f"domain-{table % 50}",
        domain=f"Domain {table % 50}",
        owners=(f"owner{table % 500}@shop.example",),
    )
    return state.values() | {"id": number, "tenant": tenant, "run": 1, "seen_at": time, "fingerprint": 0}


def _change(time, failing_since):
    return {
        "recorded_at": time,
        "last_run": time,
        "failing_since": failing_since or time,
        "status": "pass" if failing_since else "fail",
        "event": "fixed" if failing_since else "started",
        "open_seconds": failing_since and int((time - failing_since).total_seconds()),
    }
