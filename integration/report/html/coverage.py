"""Builds the HTML report's rows for the coverage of critical columns."""

from collections import Counter

from integration.collibra.client import asset_url
from integration.history.figures import NO_OWNER, domain_labels
from integration.report.html.rows import DatasetLabels, detail_row
from integration.report.json_report import Json
from integration.sync.coverage import CriticalColumn, Reason
from integration.sync.result import RunResult

_EXPLANATIONS: dict[Reason | None, tuple[str, str]] = {
    "table not in Soda": ("Its table is not in Soda.", "add the table to Soda, with a check on this column"),
    "no check": ("No synced check is linked to it.", "add a check on this column, or to have its dataset synced"),
    "only stale checks": ("None of its checks has a current result.", "run or repair its checks"),
}


def coverage_tables(result: RunResult, datasets: DatasetLabels) -> dict[str, list[Json]]:
    if result.coverage is None:
        return {}
    columns, uncovered = result.coverage.columns, result.coverage.uncovered
    labels = domain_labels({each.column.domain: each.column.domain_name for each in columns})
    critical = Counter(labels[each.column.domain] for each in columns)
    lacking = Counter(labels[each.column.domain] for each in uncovered)
    return {
        "coverage": [
            {
                "name": name,
                "column_domain": name,
                "counts": {"fail": lacking[name], "pass": critical[name] - lacking[name]},
            }
            for name in sorted(critical, key=lambda name: (-lacking[name], name))
        ],
        "uncovered": [
            {
                **_uncovered_row(each, labels[each.column.domain], result.collibra_url),
                "dataset": datasets.of_table(each.table.id) if each.table else [],
            }
            for each in uncovered
        ],
    }


def _uncovered_row(critical: CriticalColumn, domain: str, base_url: str) -> Json:
    why, action = _EXPLANATIONS[critical.reason]
    owners = ", ".join(critical.owners) or "your Collibra admin to name the table's owner, and then the owner"
    return {
        **detail_row(critical.column.name, domain, [why], asset_url(base_url, critical.column.id)),
        "steps": [f"Ask {owners} to {action}."],
        "column_domain": domain,
        # The column's table may not be in Soda, so there may be no dataset to take these from.
        "table_domain": domain,
        "owner": [each.lower() if "@" in each else each for each in critical.owners] or [NO_OWNER],
    }
