"""All that one run found and did. Every report is a view of it."""

import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from integration.errors import ConfigError
from integration.model import Reject
from integration.sync.plan.changes import AssetChange, DatasetUpdate, Plan, tally
from integration.util import clock
from integration.util.warnings import WarningGroup

OPERATIONS = (
    "checks_created",
    "checks_updated",
    "attributes_created",
    "attributes_updated",
    "dimension_relations_created",
    "table_relations_created",
    "column_relations_created",
)
CHANGES = (
    *OPERATIONS,
    "checks_deleted",
    "checks_retired",
    "attributes_deleted",
    "relations_deleted",
    "owners_synchronized",
    "datasets_with_new_owners",
    "dataset_attributes_updated",
)


class ExitCode(IntEnum):
    IN_SYNC = 0
    FAILED = 1
    BAD_USAGE = 2
    NEEDS_ATTENTION = 3


@dataclass
class RunResult:
    """Filled as the run goes, so that a failed run still tells what it did."""

    source: str = "cloud"
    dry_run: bool = False
    collibra_url: str = ""
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: datetime = field(default_factory=lambda: clock.now())
    seconds: float = 0.0
    plan: Plan = field(default_factory=Plan)
    # What landed; in a dry run, what would.
    changes: list[AssetChange] = field(default_factory=list)
    updates: list[DatasetUpdate] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    rejects_tolerated: bool = False
    rejects_file: str | None = None
    warnings: tuple[WarningGroup, ...] = ()
    requests: Counter[str] = field(default_factory=Counter)
    error: Exception | None = None
    # Whether the caller chose only some datasets or data sources.
    narrowed: bool = False

    @property
    def exit_code(self) -> ExitCode:
        if self.error:
            return ExitCode.BAD_USAGE if isinstance(self.error, ConfigError) else ExitCode.FAILED
        if self.plan.holds or (self.rejects and not self.rejects_tolerated):
            return ExitCode.NEEDS_ATTENTION
        return ExitCode.IN_SYNC

    def counts(self) -> dict[str, int]:
        plan, done = self.plan, tally(self.changes, self.updates)
        held = [change for hold in plan.holds for change in hold.changes]
        touched = {change.asset_id for change in (*plan.changes, *held)}
        return {
            "datasets_processed": plan.datasets_processed,
            "datasets_skipped": plan.datasets_skipped,
            "checks": len(plan.checks),
            "checks_unchanged": sum(row.asset_id not in touched for row in plan.checks),
            "checks_adopted": sum(row.adopted for row in plan.checks),
            **{name: done[name] for name in CHANGES},
            "total_operations": sum(done[name] for name in OPERATIONS),
            "ownership_sync_failures": plan.ownership_failures,
            "leftovers": len(plan.leftovers),
            "held": len(held),
            "rejected": len(self.rejects),
        }
