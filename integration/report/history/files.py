"""A period as JSON, and its changes as CSV. Both are stored formats: docs/history.md describes them."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import BinaryIO

from integration.collibra.client import asset_url
from integration.history.figures import CheckPeriod, Figures
from integration.history.queries import RecordedChange
from integration.report.csv_report import cell, line_format, write_lines
from integration.report.history.summary import Summary
from integration.report.json_report import Json, time_entry

FORMAT_VERSION = 1

_CHANGE_COLUMNS = ("Recorded (UTC)", "Change", "Status", "Scan (UTC)", "Failing since (UTC)", "Rows failed", "Run")
_CHECK_COLUMNS = ("Check", "Dataset", "Column", "Data source", "Table", "Table's domain", "Owners", "Collibra URL")
_EVENTS = {
    "found": "Failing when first recorded",
    "started": "Started failing",
    "fixed": "Fixed",
    "removed": "Removed while failing",
    "": "",
}


def write_json(summary: Summary, file: BinaryIO) -> None:
    period = summary.period
    document = {
        "version": FORMAT_VERSION,
        "collibra_url": period.tenant,
        "period": {"start": time_entry(period.start), "end": time_entry(period.end)},
        "selection": {"datasets": summary.scope.datasets, "datasources": summary.scope.datasources},
        "recording_began": time_entry(period.recording_began),
        "runs": {
            outcome or "unfinished": period.outcomes[outcome] for outcome in ("written", "partial", "failed", None)
        },
        "gaps": [
            {"source": gap.source, "start": time_entry(gap.start), "end": time_entry(gap.end)} for gap in period.gaps
        ],
        **_figures_entry(summary.total),
        **{
            f"by_{by}": [{by: name, **_figures_entry(figures)} for name, figures in groups.items()]
            for by, groups in summary.groups.items()
        },
        "failing_by_day": {f"{day:%Y-%m-%d}": count for day, count in period.failing_by_day},
        "soda_runs": [each._asdict() | {"started": time_entry(each.started)} for each in period.soda_runs],
        "open_failures": [_failure_entry(check, period.tenant) for check in summary.open_failures],
    }
    file.write(json.dumps(document, indent=1).encode() + b"\n")


def write_csv(summary: Summary, changes: Iterable[RecordedChange], file: BinaryIO, uses_semicolons: bool) -> None:
    write_lines(_lines(summary, changes, uses_semicolons), file)


def _figures_entry(figures: Figures) -> Json:
    return {
        "counts": figures.counts,
        "seconds_to_fix": {"median": figures.median_seconds_to_fix, "longest": figures.longest_seconds_to_fix},
        "oldest_failure": time_entry(figures.oldest_failure),
    }


def _failure_entry(check: CheckPeriod, tenant: str) -> Json:
    return {
        "check": check.check,
        "dataset": check.dataset or None,
        "datasource": check.datasource or None,
        "column": check.column,
        "table": check.table_name or None,
        "domain": check.domain or None,
        "owners": check.owners,
        "failing_since": time_entry(check.failing_since),
        "asset_id": check.asset_id,
        "collibra_url": asset_url(tenant, check.asset_id),
    }


def _lines(summary: Summary, changes: Iterable[RecordedChange], uses_semicolons: bool) -> Iterator[str]:
    """A check's own cells are most of a line, so they are formatted once for all its changes."""
    period, escaped = summary.period, lru_cache(4096)(cell)
    line_start, line_end = line_format(uses_semicolons, ends_line=False), line_format(uses_semicolons)

    def check_cells(check: CheckPeriod) -> tuple[str, ...]:
        names = (check.check, check.dataset, check.column, check.datasource, check.table_name, check.domain)
        return (*map(escaped, (*names, ", ".join(check.owners))), asset_url(period.tenant, check.asset_id))

    @lru_cache(4096)
    def time(seconds: int | None) -> str:
        return cell(None if seconds is None else datetime.fromtimestamp(seconds, UTC))

    checks = {check_id: line_end(check_cells(check)) for check_id, check in period.checks.items()}
    yield line_end(_CHANGE_COLUMNS + _CHECK_COLUMNS)
    for check_id, recorded_at, status, event, last_run, failing_since, failed_rows, run_id in changes:
        times = time(last_run), time(failing_since)
        cells = (time(recorded_at), _EVENTS[event], escaped(status), *times, escaped(failed_rows), run_id)
        yield line_start(cells) + checks[check_id]
