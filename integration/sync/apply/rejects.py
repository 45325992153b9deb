"""Keeps a run's rejected records, and judges whether there are too many."""

import json
from collections.abc import Iterable
from typing import Any

from integration.config.schema import Rejects
from integration.storage import StorageError, Store
from integration.sync.result import Outcome
from integration.util.warnings import Notices

FORMAT_VERSION = 1
_FOLDER = "_rejectedrows"


def account_for_rejects(outcome: Outcome, settings: Rejects, notices: Notices) -> None:
    if not outcome.rejects:
        return
    outcome.rejects.sort(key=lambda each: (each.dataset, each.check, each.reason))
    records = max(len(outcome.plan.checks) + len(outcome.plan.updates), 1)
    share = 100 * len(outcome.rejects) / records if settings.reject_type == "percentage" else len(outcome.rejects)
    outcome.rejects_tolerated = share <= settings.reject_value and all(each.tolerable for each in outcome.rejects)
    if settings.location and not outcome.dry_run:
        try:
            outcome.rejects_file = _keep(outcome, settings.location)
        except StorageError as error:
            notices.warn(f"The rejected records are not kept. {error}")
            outcome.rejects_tolerated = False


def _keep(outcome: Outcome, location: str) -> str:
    data = _lines({"kind": each.kind, "record": each.record} for each in outcome.rejects)
    reasons = _lines(
        {
            "version": FORMAT_VERSION,
            "kind": each.kind,
            "dataset": each.dataset,
            "check": each.check,
            "reason": each.reason,
        }
        for each in outcome.rejects
    )
    store = Store("rejects.location", location, _FOLDER)
    return store.write(outcome.started, f"{outcome.run_id}_0", "jsonl", data, reasons)


def _lines(records: Iterable[Any]) -> bytes:
    return "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
