"""Keeps a run's rejected records, and judges whether there are too many."""

import json
from collections.abc import Iterable
from typing import Any

from integration.config.schema import Rejects
from integration.storage import StorageError, Store
from integration.sync.result import RunResult
from integration.util.warnings import Notices

FORMAT_VERSION = 1
_FOLDER = "_rejectedrows"


def account_for_rejects(result: RunResult, settings: Rejects, notices: Notices) -> None:
    if not result.rejects:
        return
    result.rejects.sort(key=lambda each: (each.dataset, each.check, each.reason))
    records = max(len(result.plan.checks) + len(result.plan.updates), 1)
    share = 100 * len(result.rejects) / records if settings.reject_type == "percentage" else len(result.rejects)
    result.rejects_tolerated = share <= settings.reject_value and all(each.tolerable for each in result.rejects)
    if settings.location and not result.dry_run:
        try:
            result.rejects_file = _keep(result, settings.location)
        except StorageError as error:
            notices.warn(f"The rejected records are not kept. {error}")
            result.rejects_tolerated = False


def _keep(result: RunResult, location: str) -> str:
    data = _lines({"kind": each.kind, "record": each.record} for each in result.rejects)
    reasons = _lines(
        {
            "version": FORMAT_VERSION,
            "kind": each.kind,
            "dataset": each.dataset,
            "check": each.check,
            "reason": each.reason,
        }
        for each in result.rejects
    )
    store = Store("rejects.location", location, _FOLDER)
    return store.write(result.started, f"{result.run_id}_0", "jsonl", data, reasons)


def _lines(records: Iterable[Any]) -> bytes:
    return "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
