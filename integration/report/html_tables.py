"""Builds the sorted, formatted rows of each table in the HTML report."""

from collections import Counter, defaultdict

from integration.collibra.rich_text import is_web_url
from integration.report.json_report import Json, change_entry, update_entry
from integration.report.preview import addition_lines, from_to, owners_from_to
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import AssetChange, CheckRow, DatasetUpdate
from integration.sync.result import RunResult

_RESULTS = ("fail", "warn", "none", "pass")
_APPLIED_LABELS = {
    "delete": "Deleted",
    "retire": "Retired",
    "update": "Changed",
    "create": "New",
    "summarise": "On table",
}
_PENDING_LABELS = {
    "delete": "To delete",
    "retire": "To retire",
    "update": "To change",
    "create": "To add",
    "summarise": "On table",
}
_WRITE_STATUS_LABELS = {
    "planned": "Not written yet",
    "partial": "Partly written",
    "unwritten": "Not written",
    "held": "Held",
}


def table_rows(result: RunResult) -> dict[str, list[Json]]:
    """Return the rows of each table, keyed by the id of its section on the page."""
    plan = result.plan
    status = WriteStatus(result)
    applied = [change for change in result.changes if change.action != "update" or not change.dates_only]
    held = [change for hold in plan.holds for change in hold.changes]

    applied_labels = _PENDING_LABELS if result.dry_run else _APPLIED_LABELS
    change_rows = _change_rows(applied, result, status, applied_labels)
    change_rows += [_update_row(update, status) for update in result.updates]
    unwritten_rows = _change_rows(list(status.unwritten.values()), result, status, _PENDING_LABELS)
    unwritten_rows += [_update_row(update, status) for update in status.unwritten_updates()]

    return {
        "datasets": _dataset_rows(plan.checks, status),
        "checks": [_check_row(row, status) for row in sorted(plan.checks, key=_worst_first)],
        "changes": change_rows,
        "held": _change_rows(held, result, status, _PENDING_LABELS),
        "unwritten": unwritten_rows,
        "rejects": [_detail_row(each.check, each.dataset, [each.reason]) for each in result.rejects],
        "unlinked": [_unlinked_row(row, status) for row in plan.checks if row.unlinked],
        "leftovers": [
            _detail_row(each.name, "", [each.reason], status.asset_url(each.asset_id)) for each in plan.leftovers
        ],
        "warnings": [
            {"message": warning.message, "case": case} for warning in result.warnings for case in warning.cases or ("",)
        ],
    }


def _result(row: CheckRow) -> str:
    return "none" if row.check.passed is None else row.check.status


def _worst_first(row: CheckRow) -> tuple[int, int]:
    """Sort by result, and checks that did not pass by their number of failed rows."""
    failed_rows = 0
    if row.check.passed is False:
        failed_rows = row.check.rows.failed or 0
    return _RESULTS.index(_result(row)), -failed_rows


def _unlinked_row(row: CheckRow, status: WriteStatus) -> Json:
    return _detail_row(
        name=row.check.name,
        dataset=status.label(row.check.dataset),
        lines=list(row.unlinked),
        collibra_url=status.asset_url(row.asset_id),
    )


def _check_row(row: CheckRow, status: WriteStatus) -> Json:
    check, rows = row.check, row.check.rows
    return {
        "name": check.name,
        "dataset": status.label(check.dataset),
        "column": check.column,
        "result": _result(row),
        "status": check.status if check.passed is None else None,
        "failed": None if rows.failed is None else f"{rows.failed:,}",
        "loaded": None if rows.loaded is None else f"{rows.loaded:,}",
        "passing": _passing_percentage(rows.fraction, rows.failed),
        "ran": check.last_run.date().isoformat() if check.last_run else None,
        "stale": row.is_stale,
        "write_status": _WRITE_STATUS_LABELS.get(status.state(row)),
        "soda": _web_url_or_none(check.url),
        "collibra": _web_url_or_none(status.asset_url(row.asset_id)),
    }


def _passing_percentage(fraction: float | None, failed: int | None) -> str | None:
    if fraction is None:
        return None
    if fraction == 1 and failed:
        # One failed row in a million rounds to 100%, which would look wrong next to "Fail".
        return ">99.99%"
    return f"{round(fraction * 100, 2):g}%"


def _dataset_rows(checks: tuple[CheckRow, ...], status: WriteStatus) -> list[Json]:
    results: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in checks:
        results[status.label(row.check.dataset)][_result(row)] += 1
    worst_first = sorted(results, key=lambda name: ([-results[name][each] for each in _RESULTS[:-1]], name))
    return [{"name": name, "counts": {each: results[name][each] for each in _RESULTS}} for name in worst_first]


def _change_rows(
    changes: list[AssetChange], result: RunResult, status: WriteStatus, labels: dict[str, str]
) -> list[Json]:
    action_order = list(labels)
    rows = []
    for change in sorted(changes, key=lambda each: action_order.index(each.action)):
        lines = _change_details(change_entry(change, result.plan.names))
        row = _detail_row(change.check, status.dataset_of(change), lines, status.asset_url(change.asset_id))
        rows.append({**row, "action": labels[change.action]})
    return rows


def _change_details(entry: Json) -> list[str]:
    if entry["action"] == "create":
        # A new asset's values are already shown in the table of checks.
        lines = [f"Domain: {each['new']}" for each in entry["fields"] if each["name"] == "Domain"]
    else:
        renamed = any(each["name"] == "Name" for each in entry["fields"])
        parts = [each for each in entry["fields"] if not (renamed and each["name"] == "Full name")]
        parts += sorted(entry["attributes"], key=lambda each: each["new"] is None)
        lines = [f"{each['name']}: {from_to(each['old'], each['new'])}" for each in parts]
    for each in entry["relations"]:
        if each["action"] == "add":
            lines.append(f"Link to {each['kind']} {each['name']}")
        else:
            lines.append(f"Unlink from {each['name']}")
    return [*lines, *addition_lines(entry)]


def _update_row(update: DatasetUpdate, status: WriteStatus) -> Json:
    entry = update_entry(update)
    lines = [f"{each['name']}: {from_to(each['old'], each['new'])}" for each in entry["attributes"]]
    if owners := entry["owners"]:
        lines.insert(0, f"Owners: {owners_from_to(owners)}")
    return {
        **_detail_row("", status.label(update.dataset), lines),
        "action": "In Soda",
        "soda": _web_url_or_none(update.dataset.url),
    }


def _detail_row(name: str, dataset: str, lines: list[str], collibra_url: str | None = None) -> Json:
    return {"name": name, "dataset": dataset, "lines": lines, "collibra": _web_url_or_none(collibra_url)}


def _web_url_or_none(url: str | None) -> str | None:
    return url if url and is_web_url(url) else None
