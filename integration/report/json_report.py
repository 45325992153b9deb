"""The result as JSON. This is a stored format: docs/reports.md describes it."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO

from integration.collibra.client import asset_url
from integration.collibra.downstream import Affected
from integration.history.records import Transition
from integration.model import Reject
from integration.report.write_status import WriteStatus
from integration.sync.match.selection import SkippedDataset
from integration.sync.plan.changes import AssetChange, DatasetUpdate, PlannedCheck, Suggestion
from integration.sync.result import ExitCode, RunResult

FORMAT_VERSION = 1
FIELD_LABELS = {
    "name": "Full name",
    "displayName": "Name",
    "domainId": "Domain",
    "statusId": "Status",
    "typeId": "Type",
}

Json = dict[str, Any]


def summary(result: RunResult) -> Json:
    return {
        "version": FORMAT_VERSION,
        "run_id": result.run_id,
        "source": result.scope.source,
        "dry_run": result.scope.dry_run,
        "started": result.started.isoformat(timespec="seconds"),
        "seconds": round(result.seconds, 3),
        "exit_code": int(result.exit_code),
        "ok": result.exit_code is ExitCode.IN_SYNC,
        "error": str(result.error) if result.error else None,
        "counts": result.counts(),
        "requests": {name: result.requests[name] for name in ("soda", "collibra", "writes")},
    }


def write_json(result: RunResult, file: BinaryIO) -> None:
    """Each check and change gets its entry only while it is encoded, because all of them may not fit in memory."""
    status = WriteStatus(result)

    def entry(record: PlannedCheck | AssetChange) -> Json:
        return (
            _check_entry(record, status)
            if isinstance(record, PlannedCheck)
            else change_entry(record, result.plan.names)
        )

    # json.dumps would hold every token of an indented document as a string of its own.
    tokens = json.JSONEncoder(indent=1, default=entry).iterencode(_document(result, status))
    while text := "".join(islice(tokens, 10_000)):
        file.write(text.encode())
    file.write(b"\n")


def _document(result: RunResult, status: WriteStatus) -> Json:
    plan = result.plan
    return {
        **summary(result),
        "selection": {"datasets": list(result.scope.datasets), "datasources": list(result.scope.datasources)},
        "since": time_entry(result.scope.since),
        "transitions": [_transition_entry(each, status) for each in result.transitions],
        "notifications": {
            "recipients": list(result.notifications.recipients),
            "failures": list(result.notifications.failures),
            "oldest_undelivered": time_entry(result.notifications.oldest_undelivered),
        },
        "downstream": [_affected_entry(each, result.collibra_url) for each in result.downstream],
        "downstream_gap": result.downstream_gap or None,
        "disabled": [asdict(each) for each in result.disabled],
        "warnings": [{"message": each.message, "cases": list(each.cases)} for each in result.warnings],
        "checks": plan.checks,
        "coverage": _coverage_entry(result),
        "skipped_datasets": list(map(_skipped_entry, result.skipped)),
        "changes": result.changes,
        "dataset_updates": list(map(DatasetUpdate.entry, result.updates)),
        "unwritten": list(status.unwritten.values()),
        "unwritten_dataset_updates": list(map(DatasetUpdate.entry, status.unwritten_updates())),
        "unconfirmed_dataset_updates": list(map(DatasetUpdate.entry, result.unconfirmed_updates)),
        "held": [
            {
                "reason": hold.reason,
                "changes": hold.changes,
                "dataset_updates": list(map(DatasetUpdate.entry, hold.updates)),
            }
            for hold in plan.holds
        ],
        "leftovers": [asdict(leftover) for leftover in plan.leftovers],
        "suggestions": list(map(_suggestion_entry, plan.suggestions)),
        "rejects": list(map(_record, result.rejects)),
        "not_attempted": list(map(_record, result.not_attempted)),
        "rejects_file": result.rejects_file,
    }


def _transition_entry(transition: Transition, status: WriteStatus) -> Json:
    return {
        "kind": transition.kind,
        "status": transition.status,
        "dataset": transition.dataset or None,
        "check": transition.check,
        "column": transition.column,
        "table": transition.table_name or None,
        "table_id": transition.table_id or None,
        "failing_since": time_entry(transition.failing_since),
        "rows": {"failed": transition.failed_rows, "loaded": transition.loaded_rows},
        "asset_id": transition.asset_id,
        "collibra_url": status.asset_url(transition.asset_id),
        "soda_url": transition.soda_url,
    }


def _affected_entry(affected: Affected, collibra_url: str) -> Json:
    asset = affected.asset
    return {
        "name": asset.name,
        "full_name": asset.full_name,
        "type": asset.type_name,
        "asset_id": asset.id,
        "collibra_url": asset_url(collibra_url, asset.id),
        "table": affected.table_name,
        "table_id": affected.table_id,
        "columns": list(affected.columns),
    }


def _coverage_entry(result: RunResult) -> Json | None:
    coverage = result.coverage
    if coverage is None:
        return None
    uncovered = [
        {
            "column": each.column.name,
            "table": each.table.name if each.table else None,
            "domain": each.column.domain_name,
            "owners": list(each.owners),
            "reason": each.reason,
            "asset_id": each.column.id,
            "collibra_url": asset_url(result.collibra_url, each.column.id),
        }
        for each in coverage.uncovered
    ]
    return {"critical": coverage.critical, "covered": coverage.covered, "uncovered": uncovered}


def _skipped_entry(skipped: SkippedDataset) -> Json:
    return {
        "dataset_id": skipped.dataset.id,
        "dataset": skipped.dataset.qualified_name,
        "datasource": skipped.dataset.datasource,
        "reason": skipped.reason,
        "key": skipped.key or None,
    }


def _suggestion_entry(suggestion: Suggestion) -> Json:
    return {
        "datasource": suggestion.datasource,
        "dataset": suggestion.dataset,
        "candidates": [asdict(each) for each in suggestion.candidates],
        "datasets": list(suggestion.datasets),
        "linked": False,
    }


def _record(record: Reject) -> Json:
    return {"kind": record.kind, "dataset": record.dataset, "check": record.check, "reason": record.message}


def action_of(change: AssetChange) -> str:
    """The reports call the update of a table's summary "summarise"."""
    return "summarise" if change.kind == "table" else change.action


def change_entry(change: AssetChange, names: Mapping[str, str]) -> Json:
    return {
        "action": action_of(change),
        "asset_id": change.asset_id,
        "dataset": change.dataset,
        "check": change.check,
        "column": change.column or None,
        "dates_only": change.action == "update" and change.dates_only,
        "reason": change.removal.reason if change.removal else None,
        "successor": change.removal.successor if change.removal else None,
        "additions": [asdict(each) for each in change.removal.additions] if change.removal else [],
        "tags": list(change.tags),
        "fields": [
            {"name": FIELD_LABELS[name], "old": names.get(old, old) if old else old, "new": names.get(new, new)}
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


def time_entry(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds") if time else None


def _check_entry(row: PlannedCheck, status: WriteStatus) -> Json:
    check, rows = row.check, row.check.rows
    return {
        "id": check.id,
        "name": check.name,
        "dataset_id": check.dataset.id,
        "dataset": check.dataset.qualified_name,
        "datasource": check.dataset.datasource,
        "column": check.column,
        "status": check.status,
        "result": check.passed,
        "last_run": time_entry(check.last_run),
        "failing_since": time_entry(check.failing_since),
        "value": check.value,
        "score": row.score,
        "stale": row.is_stale,
        "rows": {"loaded": rows.loaded, "failed": rows.failed, "passed": rows.passed, "fraction": rows.fraction},
        "soda_url": check.url,
        "asset_id": row.asset_id,
        "collibra_url": status.asset_url(row.asset_id),
        "state": status.state(row),
        "adopted": row.adopted,
        "linked_to": row.subject,
        "not_linked": [each.reason for each in row.unlinked],
    }
