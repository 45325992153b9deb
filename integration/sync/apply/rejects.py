"""Stores a run's rejected records, and decides whether they are within the configured tolerance."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from integration.config.schema import Rejects
from integration.model import Reject
from integration.storage import StorageError, Store
from integration.sync.plan.changes import Plan
from integration.util.warnings import RunWarning

FORMAT_VERSION = 1
_FOLDER = "_rejectedrows"


@dataclass(frozen=True, slots=True)
class Rejected:
    records: tuple[Reject, ...] = ()
    tolerated: bool = False
    # The path of the stored records under rejects.location.
    file: str | None = None
    warnings: tuple[RunWarning, ...] = ()


def handle_rejects(
    plan: Plan, refused: Sequence[Reject], settings: Rejects, dry_run: bool, run_id: str, started: datetime
) -> Rejected:
    """`refused` has the records that a service refused. The plan has those that were never sent."""
    records = tuple(sorted((*plan.rejects, *refused), key=Reject.sort_key))
    if not records:
        return Rejected()
    tolerated = are_tolerated(records, len(plan.checks) + len(plan.updates), settings)
    if dry_run or not settings.location:
        return Rejected(records, tolerated)
    try:
        return Rejected(records, tolerated, file=_store(records, settings.location, run_id, started))
    except StorageError as error:
        return Rejected(records, tolerated=False, warnings=(RunWarning(f"The rejected records are not kept. {error}"),))


def are_tolerated(records: Sequence[Reject], total: int, settings: Rejects) -> bool:
    if not all(record.tolerable for record in records):
        return False
    if settings.reject_type == "percentage":
        return 100 * len(records) / max(total, 1) <= settings.reject_value
    return len(records) <= settings.reject_value


def _store(records: Sequence[Reject], location: str, run_id: str, started: datetime) -> str:
    data = _lines({"kind": each.kind, "record": each.record} for each in records)
    reasons = _lines(
        {
            "version": FORMAT_VERSION,
            "kind": each.kind,
            "dataset": each.dataset,
            "check": each.check,
            "reason": each.message,
        }
        for each in records
    )
    return Store("rejects.location", location, _FOLDER).write(started, f"{run_id}_0", "jsonl", data, reasons)


def _lines(records: Iterable[Any]) -> bytes:
    return "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
