"""Collects the rows of each table in the HTML report.

A filter on the page applies to a table if its rows have a key with the filter's name.
"""

from integration.history.records import Transition
from integration.report.html.changes import change_tables
from integration.report.html.checks import check_tables
from integration.report.html.coverage import coverage_tables
from integration.report.html.rows import DatasetLabels, LazyRows, Rows, detail_row, location, web_url
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.result import RunResult

_TRANSITION_LABELS = {
    "failing": "Started failing",
    "recovered": "Recovered",
    "lost": "Lost its result",
    "removed": "Removed while failing",
}


def table_rows(result: RunResult, status: WriteStatus) -> dict[str, Rows]:
    """Return the rows of each table, keyed by the id of its section on the page."""
    datasets = DatasetLabels(result.plan.checks, status)
    return {
        "transitions": LazyRows(result.transitions, lambda each: _transition_row(each, status)),
        **check_tables(result, status),
        **coverage_tables(result, datasets),
        **change_tables(result, status, datasets),
        "rejects": [
            {**detail_row(each.check, each.dataset, [each.message]), "dataset": datasets.of_name(each.dataset)}
            for each in result.rejects
        ],
        "leftovers": [
            detail_row(each.name, "", [each.reason], status.asset_url(each.asset_id)) for each in result.plan.leftovers
        ],
        "warnings": [
            {"message": warning.message, "case": case} for warning in result.warnings for case in warning.cases or ("",)
        ],
    }


def _transition_row(transition: Transition, status: WriteStatus) -> Json:
    place = location(transition.dataset, transition.column)
    return {
        **detail_row(transition.check, place, [], status.asset_url(transition.asset_id)),
        "action": "Started warning" if transition.status == "warn" else _TRANSITION_LABELS[transition.kind],
        # The action already says what the status alone would.
        "note": None if transition.details in ("fail", "warn", "pass") else f"Status: {transition.details}",
        "table": transition.table_name or None,
        "outcome": "none" if transition.kind in ("lost", "removed") else transition.status,
        "dataset": status.labels_for(transition.dataset),
        "soda": web_url(transition.soda_url),
    }
