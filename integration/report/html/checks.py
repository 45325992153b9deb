"""Builds the HTML report's rows for checks, for their scores by group, and for their missing links."""

import gzip
import io
import json
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from integration.attributes.tables import CheckSummary, mean_score, table_score, table_status
from integration.history.figures import domain_labels
from integration.model import STALE, Check, as_percent
from integration.report.csv_report import RESULTS, csv_rows, result_of, worst_first
from integration.report.html.rows import LazyRows, Rows, detail_row, location, web_url
from integration.report.json_report import Json
from integration.report.measured_value import measured_value
from integration.report.text import in_words
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import PlannedCheck
from integration.sync.result import RunResult

_Filters = Callable[[PlannedCheck], Json]

_NO_DIMENSION = "(no dimension)"
_WRITE_STATUS_LABELS = {
    "planned": "Not written yet",
    "partial": "Partly written",
    "unwritten": "Not written",
    "held": "Held",
}


def check_tables(result: RunResult, status: WriteStatus) -> dict[str, Rows]:
    checks = worst_first(result.plan.checks)
    filters = _filter_values(checks, result.plan.names, status)

    def unlinked_rows(has_subject: bool) -> Rows:
        rows = [row for row in result.plan.checks if row.unlinked and (row.subject is not None) == has_subject]
        return LazyRows(rows, lambda row: _unlinked_row(row, status) | filters(row))

    domains = _group_rows(checks, filters, "domain")
    return {
        # One domain's row would only repeat the totals.
        "domains": domains if len(domains) > 1 else [],
        "dimensions": _group_rows(checks, filters, "dimension"),
        "datasets": _group_rows(checks, filters, "dataset"),
        "checks": LazyRows(checks, lambda row: _check_row(row, status, result.started) | filters(row)),
        "unlinked": unlinked_rows(has_subject=False),
        "partly_linked": unlinked_rows(has_subject=True),
    }


def _summary(row: PlannedCheck) -> CheckSummary:
    check = row.check
    return CheckSummary(
        passed=check.passed,
        score=row.score,
        last_run=check.last_run,
        is_warning=check.status == "warn",
        is_stale=row.is_stale,
    )


def compressed_csv(result: RunResult, status: WriteStatus) -> str:
    """The CSV report's cells, in the order of the page's checks. Uncompressed, they would nearly double the page."""
    content = io.BytesIO()
    with gzip.GzipFile(fileobj=content, mode="wb", compresslevel=6, mtime=0) as file:
        for number, row in enumerate(csv_rows(result, status)):
            file.write(f"{',' if number else '['}{json.dumps(row)}".encode())
        file.write(b"]")
    return b64encode(content.getvalue()).decode()


def _filter_values(checks: Sequence[PlannedCheck], names: Mapping[str, str], status: WriteStatus) -> _Filters:
    """What each of the page's filters compares."""
    domains = domain_labels({row.domain: names.get(row.domain, row.domain) for row in checks})
    spellings = {name.casefold(): name for name in sorted({n for row in checks for n in row.dimensions}, reverse=True)}
    return lambda row: {
        "result": result_of(row),
        "dataset": status.label(row.check.dataset),
        "domain": domains[row.domain],
        "dimension": sorted({spellings[name.casefold()] for name in row.dimensions}) or [_NO_DIMENSION],
        "stale": row.is_stale,
        "unlinked": row.subject is None,
    }


def _group_rows(checks: Sequence[PlannedCheck], filters: _Filters, key: str) -> list[Json]:
    """The score and results for each value of the filter `key`."""
    groups: defaultdict[str, list[PlannedCheck]] = defaultdict(list)
    for row in checks:
        value = filters(row)[key]
        for name in value if isinstance(value, list) else [value]:
            groups[name].append(row)
    rows = []
    for name, members in groups.items():
        counts = Counter(map(result_of, members))
        summaries = list(map(_summary, members))
        group: Json = {
            "name": name,
            "score": _percentage((table_score if key == "dataset" else mean_score)(summaries)),
            "scored": sum(row.score is not None for row in members),
            "counts": {each: counts[each] for each in RESULTS},
            key: name,
        }
        if key == "dataset":
            group["status"] = table_status(summaries)
        rows.append(group)
    return sorted(rows, key=lambda row: ([-row["counts"][each] for each in RESULTS if each != "pass"], row["name"]))


def _check_row(row: PlannedCheck, status: WriteStatus, now: datetime) -> Json:
    check, rows = row.check, row.check.rows
    state = status.state(row)
    is_current = state == "planned" and status.changes_dates_only(row)
    return {
        "name": check.name,
        "location": location(status.label(check.dataset), check.column),
        "status": in_words(check.status).capitalize() if check.passed is None else None,
        "failed": None if rows.failed is None else f"{rows.failed:,}",
        "loaded": None if rows.loaded is None else f"{rows.loaded:,}",
        "passing": _percentage(as_percent(rows.fraction)),
        "note": _row_count_note(check),
        "ran": check.last_run.astimezone(UTC).date().isoformat() if check.last_run else None,
        "age": _age(check.last_run, now) if check.last_run else None,
        "since": check.failing_since.astimezone(UTC).date().isoformat() if check.failing_since else None,
        "write_status": None if is_current else _WRITE_STATUS_LABELS.get(state),
        "soda": web_url(check.url),
        "collibra": web_url(status.asset_url(row.asset_id)),
    }


def _percentage(percent: float | None) -> str | None:
    return None if percent is None else f"{round(percent, 2):g}%"


def _row_count_note(check: Check) -> str | None:
    """Why a row count or the passing share is empty, and what the check measured instead."""
    rows = check.rows
    if check.is_duration and check.value is not None:
        return f"Measured value: {measured_value(check)}"
    if None not in (rows.loaded, rows.failed, rows.fraction):
        return None
    if check.status == STALE:
        return "No row counts: the result is too old. Ask the dataset's owner to run its scan."
    if check.passed is None:
        return "No row counts: the check has no result. Its page in Soda says why."
    if rows.loaded is None and rows.failed is None:
        note = "Soda gives no row counts for this check."
    elif rows.loaded is None or rows.failed is None:
        note = f"Soda gives no count of {'tested' if rows.loaded is None else 'failed'} rows."
    elif rows.failed > rows.loaded:
        note = "No passing share: the two counts are of different things."
    else:
        note = "No passing share: no row was tested."
    return note if check.value is None else f"{note} Measured value: {measured_value(check)}"


def _age(last_run: datetime, now: datetime) -> str:
    days = (now.astimezone(UTC).date() - last_run.astimezone(UTC).date()).days
    if days < 1:
        return "under a day old"
    return "1 day old" if days == 1 else f"{days:,} days old"


def _unlinked_row(row: PlannedCheck, status: WriteStatus) -> Json:
    check = row.check
    place = location(status.label(check.dataset), check.column)
    steps = list(dict.fromkeys(each.hint for each in row.unlinked))
    return {
        **detail_row(check.name, place, [each.reason for each in row.unlinked], status.asset_url(row.asset_id)),
        "steps": steps,
        "soda": web_url(check.url),
    }
