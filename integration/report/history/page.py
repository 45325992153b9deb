"""A period as one HTML page, with a chart of the failing checks and a timeline for each check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import BinaryIO

from integration.collibra.client import asset_url
from integration.history.figures import GROUPINGS, CheckPeriod
from integration.history.queries import Period, RecordedChange
from integration.history.records import REMOVED, result_of
from integration.report.csv_report import RESULTS
from integration.report.history.summary import COUNT_LABELS, GROUP_COLUMNS, Summary, group_cells, notes, time_to_fix
from integration.report.html.render import render
from integration.report.html.rollups import GROUP_FILTERS
from integration.report.html.rows import detail_row, location, web_url
from integration.report.json_report import Json

# A timeline's state is one number: its start in seconds times this, plus the position of its result. See cells.js.
_STATE_FACTOR = 8
_RESULTS = (*RESULTS, REMOVED)


def write_page(summary: Summary, changes: Iterable[RecordedChange], file: BinaryIO) -> None:
    """`changes` includes those before the period, which tell the state at its start."""
    period = summary.period
    start = int(max(period.start, period.recording_began or period.start).timestamp())
    groups = {
        f"{key}s": [
            {"name": name, key: name, "figures": list(zip(GROUP_COLUMNS, group_cells(figures), strict=True))}
            for name, figures in summary.groups[by].items()
        ]
        for by, key in GROUP_FILTERS.items()
    }
    runs = [
        detail_row(each.run_id, f"{each.started:%Y-%m-%d %H:%M} UTC", [f"Datasets: {each.datasets:,} ({each.source})"])
        for each in period.soda_runs
    ]
    render(
        "history.html",
        file,
        period=period,
        span=summary.span,
        start=start,
        end=int(period.end.timestamp()),
        gaps=[(int(gap.start.timestamp()) - start, int(gap.end.timestamp()) - start) for gap in period.gaps],
        is_complete=summary.is_complete,
        notes=list(notes(summary)),
        counts=summary.total.counts,
        labels=COUNT_LABELS,
        columns=list(GROUP_COLUMNS),
        time_to_fix=time_to_fix(summary.total),
        days=list(_days(period)),
        highest=max((1, *(count for _, count in period.failing_by_day))),
        data={**groups, "timelines": _timelines(period, start, changes), "soda_runs": runs},
    )


def _days(period: Period) -> Iterator[Json]:
    for day, count in period.failing_by_day:
        is_gap = any(gap.start < day and min(day + timedelta(days=1), period.end) <= gap.end for gap in period.gaps)
        yield {"date": f"{day:%Y-%m-%d}", "count": count, "is_gap": is_gap}


def _timelines(period: Period, start: int, changes: Iterable[RecordedChange]) -> list[Json]:
    states: defaultdict[int, list[int]] = defaultdict(list)
    positions = {result: position for position, result in enumerate(_RESULTS)}
    for check_id, recorded_at, status, *_ in changes:
        position = positions[result_of(status)]
        if recorded_at < start:
            states[check_id] = [] if status == REMOVED else [position]
        else:
            states[check_id].append((recorded_at - start) * _STATE_FACTOR + position)
    shown = [(period.checks[check_id], found) for check_id, found in states.items() if found]
    shown.sort(key=lambda item: (item[0].failing_since or period.end + timedelta(days=1), -len(item[1])))
    return [_timeline_row(check, found, period.tenant) for check, found in shown]


def _timeline_row(check: CheckPeriod, states: list[int], tenant: str) -> Json:
    result = _RESULTS[states[-1] % _STATE_FACTOR]
    return {
        "name": check.check,
        "location": location(
            f"{check.dataset} ({check.datasource})" if check.datasource else check.dataset, check.column
        ),
        "table": check.table_name,
        "result": "none" if result == REMOVED else result,
        "status": "Removed" if result == REMOVED else None,
        "since": check.failing_since and f"{check.failing_since:%Y-%m-%d}",
        "states": states,
        "collibra": web_url(asset_url(tenant, check.asset_id)),
        **{key: GROUPINGS[by](check) for by, key in GROUP_FILTERS.items()},
    }
