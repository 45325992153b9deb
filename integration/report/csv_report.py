"""The checks as CSV for spreadsheets. The page's download has the same columns and cells."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import BinaryIO

from integration.failed_rows.csv_file import escape_after_commas, escape_formulas
from integration.model import Owner
from integration.report.measured_value import MILLISECONDS
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import PlannedCheck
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
    "Failing in Soda",
    "Linked to",
    "Missing links",
    "Soda URL",
    "Collibra URL",
    "Failing since (UTC)",
)
# The positions of the columns whose numbers can have decimals.
DECIMAL_COLUMNS = tuple(map(COLUMNS.index, ("Score (%)", "Measured value", "Freshness (days)")))
# The label of each result, worst first.
RESULTS = {"fail": "Fail", "warn": "Warn", "none": "No result", "pass": "Pass"}


def write_csv(result: RunResult, file: BinaryIO, uses_semicolons: bool) -> None:
    rows = csv_rows(result, WriteStatus(result))
    write_lines(map(line_format(uses_semicolons), map(_with_decimal_commas, rows) if uses_semicolons else rows), file)


def line_format(uses_semicolons: bool, ends_line: bool = True) -> Callable[[Iterable[str]], str]:
    """Returns a function that quotes and joins the cells of a line, or the first cells of one."""
    separator = ";" if uses_semicolons else ","
    end = "\r\n" if ends_line else separator
    # writerow returns what the file's write returns.
    writer = csv.writer(SimpleNamespace(write=str), delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="")
    return lambda cells: writer.writerow(map(escape_after_commas, cells) if uses_semicolons else cells) + end


def write_lines(lines: Iterable[str], file: BinaryIO) -> None:
    """Starts with a byte order mark, without which Excel does not read the file as UTF-8."""
    file.write(codecs.BOM_UTF8)
    # A lone surrogate in a name cannot be saved as UTF-8.
    file.writelines(line.encode(errors="replace") for line in lines)


def _with_decimal_commas(row: Sequence[str]) -> list[str]:
    return [text.replace(".", ",") if column in DECIMAL_COLUMNS else text for column, text in enumerate(row)]


def csv_rows(result: RunResult, status: WriteStatus) -> Iterator[Sequence[str]]:
    """The header, and then the checks in the order of `worst_first`. Cells are safe for spreadsheets but not quoted."""
    applied = () if result.scope.dry_run else result.updates
    new_owners = {update.dataset.id: update.owners for update in applied if update.owners is not None}
    yield COLUMNS
    for row in worst_first(result.plan.checks):
        dataset = row.check.dataset
        yield _cells(row, new_owners.get(dataset.id, dataset.owners), status, result.plan.names)


def worst_first(rows: Iterable[PlannedCheck]) -> list[PlannedCheck]:
    """Sort by result. Within one, the most failed rows come first."""

    def rank(row: PlannedCheck) -> tuple[int, int]:
        failed_rows = row.check.rows.failed if row.check.passed is False else None
        return list(RESULTS).index(result_of(row)), -(failed_rows or 0)

    return sorted(rows, key=rank)


def result_of(row: PlannedCheck) -> str:
    """A key of RESULTS."""
    return "none" if row.check.passed is None else row.check.status


def _cells(row: PlannedCheck, owners: Iterable[Owner], status: WriteStatus, names: Mapping[str, str]) -> list[str]:
    check = row.check
    days = round(check.value / MILLISECONDS["day"], 4) if check.is_duration and check.value is not None else None
    values = (
        RESULTS[result_of(row)],
        check.name,
        status.label(check.dataset),
        check.column,
        check.dataset.datasource,
        names.get(row.domain, row.domain),
        ", ".join(row.dimensions),
        ", ".join(sorted(owner.label for owner in owners)),
        check.rows.failed,
        check.rows.loaded,
        row.score,
        None if check.is_duration else check.value,
        days,
        check.last_run,
        "Yes" if row.is_stale else "No",
        "Yes" if row.is_failing else "No",
        row.subject,
        " ".join(each.reason for each in row.unlinked),
        check.url,
        status.asset_url(row.asset_id),
        check.failing_since,
    )
    return list(map(cell, values))


def cell(value: str | float | datetime | None) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    if value is None:
        return ""
    return escape_formulas(value) if isinstance(value, str) else str(value).removesuffix(".0")
