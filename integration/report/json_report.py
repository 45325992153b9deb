"""The result as JSON. This is a stored format: docs/reports.md describes it."""

from collections.abc import Mapping
from typing import Any

from integration.report.write_status import Ledger
from integration.sync.plan.changes import AssetChange, CheckRow, DatasetUpdate
from integration.sync.result import Exit, Outcome

FORMAT_VERSION = 1

Json = dict[str, Any]


def summary(outcome: Outcome) -> Json:
    return {
        "version": FORMAT_VERSION,
        "run_id": outcome.run_id,
        "source": outcome.source,
        "dry_run": outcome.dry_run,
        "started": outcome.started.isoformat(timespec="seconds"),
        "seconds": round(outcome.seconds, 3),
        "exit_code": int(outcome.exit_code),
        "ok": outcome.exit_code is Exit.IN_SYNC,
        "error": str(outcome.error) if outcome.error else None,
        "counts": outcome.counts(),
        "requests": {name: outcome.requests[name] for name in ("soda", "collibra", "writes")},
    }


def document(outcome: Outcome) -> Json:
    plan, ledger = outcome.plan, Ledger(outcome)
    return {
        **summary(outcome),
        "warnings": [{"message": each.message, "cases": list(each.cases)} for each in outcome.warnings],
        "checks": [_check(row, ledger) for row in plan.checks],
        "changes": [change_entry(change, plan.names) for change in outcome.changes],
        "dataset_updates": list(map(update_entry, outcome.updates)),
        "unwritten": [change_entry(change, plan.names) for change in ledger.unwritten.values()],
        "unwritten_dataset_updates": list(map(update_entry, ledger.unwritten_updates())),
        "held": [
            {"reason": hold.reason, "changes": [change_entry(change, plan.names) for change in hold.changes]}
            for hold in plan.holds
        ],
        "leftovers": [leftover._asdict() for leftover in plan.leftovers],
        "rejects": [
            {"kind": each.kind, "dataset": each.dataset, "check": each.check, "reason": each.reason}
            for each in outcome.rejects
        ],
        "rejects_file": outcome.rejects_file,
    }


def change_entry(change: AssetChange, names: Mapping[str, str]) -> Json:
    labels = {"name": "Full name", "displayName": "Name", "domainId": "Domain", "statusId": "Status"}
    return {
        "action": change.action,
        "asset_id": change.asset_id,
        "dataset": change.dataset,
        "check": change.check,
        "dates_only": change.action == "update" and change.dates_only,
        "fields": [
            {"name": labels[name], "old": old and names.get(old, old), "new": names.get(new, new)}
            for name, old, new in change.fields
        ],
        "attributes": [
            {"name": each.type.name, "old": each.type.plain(each.old), "new": each.type.plain(each.new)}
            for each in change.values
        ],
        "relations": [
            {"action": "remove" if each.id else "add", "kind": each.kind, "name": each.other_name}
            for each in change.relations
        ],
    }


def update_entry(update: DatasetUpdate) -> Json:
    old, new = (sorted(owner.label for owner in owners or ()) for owners in (update.dataset.owners, update.owners))
    return {
        "dataset_id": update.dataset.id,
        "dataset": update.dataset.qualified_name,
        "owners": {"old": old, "new": new} if new else None,
        "attributes": [each._asdict() for each in update.attributes],
    }


def _check(row: CheckRow, ledger: Ledger) -> Json:
    check = row.check
    return {
        "id": check.id,
        "name": check.name,
        "dataset_id": check.dataset.id,
        "dataset": check.dataset.qualified_name,
        "datasource": check.dataset.datasource,
        "column": check.column,
        "status": check.status,
        "result": check.passed,
        "last_run": check.last_run and check.last_run.isoformat(timespec="seconds"),
        "value": check.value,
        "rows": check.rows._asdict(),
        "soda_url": check.url,
        "asset_id": row.asset_id,
        "collibra_url": ledger.asset_url(row.asset_id),
        "state": ledger.state(row),
        "adopted": row.adopted,
        "linked_to": row.subject,
        "not_linked": list(row.unlinked),
    }
