"""Collects the rows of each table in the HTML report.

A filter on the page applies to a table if its rows have a key with the filter's name.
"""

from integration.report.html.changes import change_tables
from integration.report.html.checks import check_tables
from integration.report.html.coverage import coverage_tables
from integration.report.html.rows import detail_row
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.result import RunResult


def table_rows(result: RunResult) -> dict[str, list[Json]]:
    """Return the rows of each table, keyed by the id of its section on the page."""
    status = WriteStatus(result)
    return {
        **check_tables(result, status),
        **coverage_tables(result),
        **change_tables(result, status),
        "rejects": [
            {**detail_row(each.check, each.dataset, [each.reason]), "dataset": status.labels_for(each.dataset)}
            for each in result.rejects
        ],
        "leftovers": [
            detail_row(each.name, "", [each.reason], status.asset_url(each.asset_id)) for each in result.plan.leftovers
        ],
        "warnings": [
            {"message": warning.message, "case": case} for warning in result.warnings for case in warning.cases or ("",)
        ],
    }
