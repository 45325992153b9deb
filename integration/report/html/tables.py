"""Collects the rows of each table in the HTML report.

A filter on the page applies to a table if its rows have a key with the filter's name.
"""

from integration.history.figures import GROUPINGS
from integration.history.records import Transition, result_of
from integration.report.html.changes import change_tables
from integration.report.html.checks import check_tables
from integration.report.html.coverage import coverage_tables
from integration.report.html.downstream import downstream_tables
from integration.report.html.rollups import GROUP_FILTERS, rollup_tables
from integration.report.html.rows import DatasetLabels, LazyRows, Rows, detail_row, location, web_url
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.result import RunResult

# By the value of the page's filter.
TRANSITION_LABELS = {
    "failing": "Started failing",
    "warning": "Started warning",
    "recovered": "Recovered",
    "lost": "Lost its result",
    "removed": "Removed while failing",
}


def table_rows(result: RunResult, status: WriteStatus) -> dict[str, Rows]:
    """Return the rows of each table, keyed by the id of its section on the page."""
    datasets = DatasetLabels(result.plan.checks, status)
    checks = check_tables(result, status)
    return {
        "transitions": LazyRows(result.transitions, lambda each: _transition_row(each, status)),
        **checks,
        **rollup_tables(result.plan, status, [row["name"] for row in checks["datasets"]]),
        **downstream_tables(result, datasets),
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


def transition_filter(transition: Transition) -> str:
    """A key of TRANSITION_LABELS."""
    return "warning" if transition.status == "warn" else transition.kind


def _transition_row(transition: Transition, status: WriteStatus) -> Json:
    place = location(transition.dataset, transition.column)
    # Other rows get these from their dataset, which may have left the run together with a removed check.
    groups = {key: GROUPINGS[by](transition) for by, key in GROUP_FILTERS.items() if transition.kind == "removed"}
    label = "Reason" if transition.kind == "removed" else "Status"
    return {
        **groups,
        **detail_row(transition.check, place, [], status.asset_url(transition.asset_id)),
        "action": TRANSITION_LABELS[transition_filter(transition)],
        "transition": transition_filter(transition),
        # The action already says what the status alone would.
        "note": None if transition.details in ("fail", "warn", "pass") else f"{label}: {transition.details}",
        "table": transition.table_name or None,
        "outcome": "none" if transition.kind in ("lost", "removed") else result_of(transition.status),
        "dataset": status.labels_for(transition.dataset),
        "soda": web_url(transition.soda_url),
    }
