"""The result of one run. Every report is a view of it."""

import uuid
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from integration.collibra.downstream import Affected
from integration.collibra.resolve.config import ResolvedConfig
from integration.config.schema import Results
from integration.errors import ConfigError
from integration.history.records import Transition
from integration.model import Reject
from integration.notify.result import Notifications
from integration.sync.apply.result import NotAttempted
from integration.sync.coverage import Coverage
from integration.sync.match.selection import SkippedDataset
from integration.sync.plan.changes import AssetChange, DatasetUpdate, Plan, count_changes
from integration.sync.scope import Scope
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
    "other_relations_created",
)
CHANGES = (
    *OPERATIONS,
    "checks_deleted",
    "checks_retired",
    "attributes_deleted",
    "relations_deleted",
    "table_summaries_updated",
    "owners_synchronized",
    "datasets_with_new_owners",
    "dataset_attributes_updated",
)


class ExitCode(IntEnum):
    IN_SYNC = 0
    FAILED = 1
    BAD_USAGE = 2
    NEEDS_ATTENTION = 3


@dataclass(frozen=True, slots=True)
class DisabledPart:
    """A part of the sync that is off because of an invalid id in the config."""

    name: str
    key: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class RunResult:
    scope: Scope = field(default_factory=Scope)
    disabled: tuple[DisabledPart, ...] = ()
    stale_after_days: int = Results().stale_after_days
    collibra_url: str = ""
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: datetime = field(default_factory=lambda: clock.now())
    seconds: float = 0.0
    datasets_processed: int = 0
    # By id, Soda's `lastUpdated` of each dataset that the run listed and that has one.
    dataset_updated_at: Mapping[str, datetime] = field(default_factory=dict)
    skipped: tuple[SkippedDataset, ...] = ()
    plan: Plan = field(default_factory=Plan)
    # None unless the coverage of critical columns was measured.
    coverage: Coverage | None = None
    # What was applied or, in a dry run, would be.
    changes: tuple[AssetChange, ...] = ()
    updates: tuple[DatasetUpdate, ...] = ()
    # Sent to Soda without a definite reply.
    unconfirmed_updates: tuple[DatasetUpdate, ...] = ()
    # Whether the history has this run.
    is_recorded: bool = False
    transitions: tuple[Transition, ...] = ()
    notifications: Notifications = field(default_factory=Notifications)
    rejects: tuple[Reject, ...] = ()
    rejects_tolerated: bool = False
    rejects_file: str | None = None
    # Records that were not sent, because the failures before them had used up a limit.
    not_attempted: tuple[NotAttempted, ...] = ()
    ownership_failures: int = 0
    warnings: tuple[WarningGroup, ...] = ()
    resolved: ResolvedConfig = field(default_factory=ResolvedConfig)
    # The assets that use failing tables. The gap says why there may be more, and with_downstream sets both.
    downstream: tuple[Affected, ...] = ()
    lookup_gap: str = "The lookup is turned off, or Collibra has none of the relation types that it follows."
    # After an uninstall, what only a Collibra admin can remove.
    left_for_admin: tuple[str, ...] = ()
    requests: Counter[str] = field(default_factory=Counter)
    error: Exception | None = None

    @property
    def downstream_gap(self) -> str:
        """Why `downstream` may be incomplete, or empty if it is not."""
        return "The run failed." if self.error else self.lookup_gap

    @property
    def datasets_skipped(self) -> int:
        return len(self.skipped)

    @property
    def has_unwritten_changes(self) -> bool:
        """Tolerated rejects do not count."""
        return bool(self.plan.holds or self.not_attempted or (self.rejects and not self.rejects_tolerated))

    @property
    def exit_code(self) -> ExitCode:
        if isinstance(self.error, ConfigError):
            return ExitCode.BAD_USAGE
        if self.error:
            return ExitCode.FAILED
        if (
            self.has_unwritten_changes
            or self.notifications.failures
            or any(each.needs_attention for each in self.warnings)
        ):
            return ExitCode.NEEDS_ATTENTION
        return ExitCode.IN_SYNC

    @property
    def has_all_checks(self) -> bool:
        """A narrowed run, a run that failed before its plan and a scan without checks must not silence an alert."""
        return not self.scope.is_narrowed and (bool(self.plan.checks) or (self.scope.is_cloud and not self.error))

    @property
    def is_full_success(self) -> bool:
        return self.exit_code is ExitCode.IN_SYNC and self.has_all_checks

    def counts(self) -> dict[str, int]:
        plan = self.plan
        applied = count_changes(self.changes, self.updates)
        held = plan.held_changes
        changed = {change.asset_id for change in (*plan.changes, *held)}
        return {
            "datasets_processed": self.datasets_processed,
            "datasets_skipped": self.datasets_skipped,
            "checks": len(plan.checks),
            "checks_unchanged": sum(row.asset_id not in changed for row in plan.checks),
            "checks_adopted": sum(row.adopted for row in plan.checks),
            "checks_failing": sum(row.is_failing for row in plan.checks),
            "checks_failing_stale": sum(row.is_failing and row.is_stale for row in plan.checks),
            "checks_stale": sum(row.is_stale for row in plan.checks) + plan.expired_count,
            "checks_unlinked": sum(row.subject is None for row in plan.checks),
            "checks_excluded": plan.excluded_count,
            **{name: applied[name] for name in CHANGES},
            "total_operations": sum(applied[name] for name in OPERATIONS),
            "ownership_sync_failures": self.ownership_failures,
            "leftovers": len(plan.leftovers),
            "held": len(held) + len(plan.held_updates),
            "rejected": len(self.rejects),
            "not_attempted": len(self.not_attempted),
        }
