"""The rows of each list on the stewards' page, worded and in order."""

from collections import Counter, defaultdict

from integration.collibra.rich_text import is_web_url
from integration.report.json_report import Json, change_entry, update_entry
from integration.report.preview import from_to, one_line
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import AssetChange, CheckRow, DatasetUpdate
from integration.sync.result import RunResult

_RESULTS = ("fail", "warn", "none", "pass")
_DONE = {"delete": "Deleted", "retire": "Retired", "update": "Changed", "create": "New"}
_NOT_DONE = {"delete": "To delete", "retire": "To retire", "update": "To change", "create": "To add"}
_CAVEATS = {
    "planned": "Not written yet",
    "partial": "Partly written",
    "unwritten": "Not written",
    "held": "Held",
}


def lists(result: RunResult) -> dict[str, list[Json]]:
    plan, status = result.plan, WriteStatus(result)
    checks = sorted((_check(row, status) for row in sorted(plan.checks, key=_by_failed_rows)), key=_by_result)
    landed = [change for change in result.changes if change.action != "update" or not change.dates_only]
    held = [change for hold in plan.holds for change in hold.changes]
    return {
        "datasets": _datasets(plan.checks, status),
        "checks": checks,
        "changes": _changes(landed, result, status, _NOT_DONE if result.dry_run else _DONE)
        + [_update(update, status) for update in result.updates],
        "held": _changes(held, result, status, _NOT_DONE),
        "unwritten": _changes(list(status.unwritten.values()), result, status, _NOT_DONE)
        + [_update(update, status) for update in status.unwritten_updates()],
        "rejects": [_note(each.check, each.dataset, [each.reason]) for each in result.rejects],
        "unlinked": [
            _note(row.check.name, status.label(row.check.dataset), list(row.unlinked), status.asset_url(row.asset_id))
            for row in plan.checks
            if row.unlinked
        ],
        "leftovers": [_note(each.name, "", [each.reason], status.asset_url(each.asset_id)) for each in plan.leftovers],
        "warnings": [
            {"message": notice.message, "case": case} for notice in result.warnings for case in notice.cases or ("",)
        ],
    }


def _result(row: CheckRow) -> str:
    return "none" if row.check.passed is None else row.check.status


def _by_result(check: Json) -> int:
    return _RESULTS.index(check["result"])


def _by_failed_rows(row: CheckRow) -> int:
    return -(row.check.rows.failed or 0) if row.check.passed is False else 0


def _check(row: CheckRow, status: WriteStatus) -> Json:
    check, rows = row.check, row.check.rows
    return {
        "name": check.name,
        "dataset": status.label(check.dataset),
        "column": check.column,
        "result": _result(row),
        "status": check.status if check.passed is None else None,
        "failed": None if rows.failed is None else f"{rows.failed:,}",
        "loaded": None if rows.loaded is None else f"{rows.loaded:,}",
        "passing": _passing(rows.fraction, rows.failed),
        "ran": check.last_run and check.last_run.date().isoformat(),
        "caveat": _CAVEATS.get(status.state(row)),
        "soda": _web(check.url),
        "collibra": _web(status.asset_url(row.asset_id)),
    }


def _passing(fraction: float | None, failed: int | None) -> str | None:
    if fraction is None:
        return None
    # One bad row in a million rounds to 100%, which beside "Fail" reads as a mistake.
    return ">99.99%" if fraction == 1 and failed else f"{round(fraction * 100, 2):g}%"


def _datasets(checks: tuple[CheckRow, ...], status: WriteStatus) -> list[Json]:
    results: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in checks:
        results[status.label(row.check.dataset)][_result(row)] += 1
    worst_first = sorted(results, key=lambda name: ([-results[name][each] for each in _RESULTS[:-1]], name))
    return [{"name": name, "counts": {each: results[name][each] for each in _RESULTS}} for name in worst_first]


def _changes(changes: list[AssetChange], result: RunResult, status: WriteStatus, words: dict[str, str]) -> list[Json]:
    rows, order = [], list(words)
    for change in sorted(changes, key=lambda each: order.index(each.action)):
        lines = _details(change_entry(change, result.plan.names))
        note = _note(change.check, status.dataset_of(change), lines, status.asset_url(change.asset_id))
        rows.append({**note, "action": words[change.action]})
    return rows


def _details(entry: Json) -> list[str]:
    if entry["action"] == "create":
        # A new asset's values are those of its check, which the page has already.
        lines = [f"Domain: {each['new']}" for each in entry["fields"] if each["name"] == "Domain"]
    else:
        renamed = any(each["name"] == "Name" for each in entry["fields"])
        parts = [each for each in entry["fields"] if not (renamed and each["name"] == "Full name")]
        parts += sorted(entry["attributes"], key=lambda each: each["new"] is None)
        lines = [f"{each['name']}: {from_to(each['old'], each['new'])}" for each in parts]
    for each in entry["relations"]:
        lines.append((f"Link to {each['kind']} " if each["action"] == "add" else "Unlink from ") + each["name"])
    return lines


def _update(update: DatasetUpdate, status: WriteStatus) -> Json:
    entry = update_entry(update)
    lines = [f"{each['name']}: {from_to(each['old'], each['new'])}" for each in entry["attributes"]]
    if owners := entry["owners"]:
        lines.insert(0, f"Owners: {one_line(owners['old'], None) or '(none)'} → {one_line(owners['new'], None)}")
    return {**_note("", status.label(update.dataset), lines), "action": "In Soda", "soda": _web(update.dataset.url)}


def _note(name: str, dataset: str, lines: list[str], collibra: str | None = None) -> Json:
    return {"name": name, "dataset": dataset, "lines": lines, "collibra": _web(collibra)}


def _web(url: str | None) -> str | None:
    return url if url and is_web_url(url) else None
