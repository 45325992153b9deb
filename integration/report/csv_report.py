"""The checks as CSV for spreadsheets. The page's download has the same columns and cells."""

import csv
import io
from collections.abc import Mapping
from datetime import UTC, timedelta

from integration.failed_rows.csv_file import escape_formulas
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import CheckRow
from integration.sync.result import RunResult

COLUMNS = (
    "Result",
    "Check",
    "Dataset",
    "Column",
    "Data source",
    "Domain",
    "Dimensions",
    "Owners in Soda",
    "Rows failed",
    "Rows tested",
    "Score (%)",
    "Measured value",
    "Freshness (days)",
    "Last run (UTC)",
    "Stale",
    "Linked to",
    "Missing links",
    "Soda URL",
    "Collibra URL",
)
# By status, worst first. None stands for every status that is not a result.
_RESULTS = {"fail": "Fail", "warn": "Warn", None: "No result", "pass": "Pass"}
_DAY_IN_MILLISECONDS = timedelta(days=1) / timedelta(milliseconds=1)


def csv_text(result: RunResult) -> str:
    """Starts with a byte order mark, without which Excel does not read the file as UTF-8."""
    status = WriteStatus(result)
    rows = (cells(row, status, result.plan.names) for row in sorted(result.plan.checks, key=worst_first))
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows((COLUMNS, *rows))
    # A lone surrogate in a name cannot be saved as UTF-8.
    return "\ufeff" + text.getvalue().encode(errors="replace").decode()


def cells(row: CheckRow, status: WriteStatus, names: Mapping[str, str]) -> list[str]:
    """One check's cells in the order of COLUMNS, safe for spreadsheets but not quoted. `names` is the plan's."""
    check = row.check
    days = round(check.value / _DAY_IN_MILLISECONDS, 4) if check.is_duration and check.value is not None else None
    values = (
        _RESULTS[_verdict(row)],
        check.name,
        status.label(check.dataset),
        check.column,
        check.dataset.datasource,
        names.get(row.domain, row.domain),
        ", ".join(row.dimensions),
        ", ".join(sorted(owner.label for owner in check.dataset.owners)),
        check.rows.failed,
        check.rows.loaded,
        row.score,
        None if check.is_duration else check.value,
        days,
        f"{check.last_run.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if check.last_run else None,
        "Yes" if row.is_stale else "No",
        row.subject,
        " ".join(each.reason for each in row.unlinked),
        check.url,
        status.asset_url(row.asset_id),
    )
    return list(map(_cell, values))


def worst_first(row: CheckRow) -> tuple[int, int]:
    """Sort by result, and checks that did not pass by their number of failed rows."""
    failed_rows = row.check.rows.failed if row.check.passed is False else None
    return list(_RESULTS).index(_verdict(row)), -(failed_rows or 0)


def _verdict(row: CheckRow) -> str | None:
    return None if row.check.passed is None else row.check.status


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return escape_formulas(value) if isinstance(value, str) else str(value).removesuffix(".0")
