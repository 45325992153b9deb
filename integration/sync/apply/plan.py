"""Applies a plan to Collibra and Soda concurrently, and merges the writers' results."""

from dataclasses import dataclass
from datetime import datetime

from integration.collibra.client import CollibraClient
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.write.items import BulkCall, Write
from integration.collibra.write.limits import MissingAssignment
from integration.model import Reject
from integration.soda.cloud.client import SodaClient
from integration.sync.apply.collibra import write_assets
from integration.sync.apply.result import NotAttempted, WriteResult
from integration.sync.apply.soda import write_datasets
from integration.sync.inputs import Matches
from integration.sync.plan.changes import AssetChange, DatasetUpdate, Plan
from integration.util import clock
from integration.util.progress import Progress
from integration.util.warnings import RunWarning


@dataclass(frozen=True, kw_only=True, slots=True)
class Applied:
    changes: tuple[AssetChange, ...] = ()
    updates: tuple[DatasetUpdate, ...] = ()
    unconfirmed_updates: tuple[DatasetUpdate, ...] = ()
    rejected: tuple[Reject, ...] = ()
    not_attempted: tuple[NotAttempted, ...] = ()
    failed_owner_updates: int = 0
    warnings: tuple[RunWarning, ...] = ()
    error: Exception | None = None


def preview(plan: Plan) -> Applied:
    """What `apply` would return if every write succeeded."""
    return _merge(plan, WriteResult(applied=plan.changes), WriteResult(applied=plan.updates))


def apply(
    plan: Plan,
    accounts: frozenset[str],
    collibra: CollibraClient,
    soda: SodaClient | None,
    batch_size: int,
    progress: Progress,
    missing_assignment: MissingAssignment | None,
) -> Applied:
    seed = _seed(clock.now())

    def write_to_collibra() -> WriteResult[AssetChange]:
        return write_assets(
            plan.changes,
            collibra,
            accounts=accounts,
            names=plan.names,
            batch_size=batch_size,
            seed=seed,
            progress=lambda done: progress("Collibra assets", done, len(plan.changes)),
            missing_assignment=missing_assignment,
        )

    def write_to_soda() -> WriteResult[DatasetUpdate]:
        if soda is None:
            return WriteResult()
        total = len(plan.updates)
        return write_datasets(
            plan.updates, soda, seed=seed, progress=lambda done: progress("Soda dataset updates", done, total)
        )

    return _merge(plan, *collibra.tasks.together(write_to_collibra, write_to_soda))


def _seed(now: datetime) -> float:
    """The order of writes differs from run to run, so that the same failures do not always use up the budgets."""
    return now.timestamp()


def _merge(plan: Plan, assets: WriteResult[AssetChange], datasets: WriteResult[DatasetUpdate]) -> Applied:
    planned_owner_updates = sum(update.owners is not None for update in plan.updates)
    applied_owner_updates = sum(update.owners is not None for update in datasets.applied)
    return Applied(
        changes=tuple(sorted(assets.applied, key=lambda change: (change.dataset, change.check, change.asset_id))),
        updates=tuple(sorted(datasets.applied, key=lambda update: (update.dataset.qualified_name, update.dataset.id))),
        unconfirmed_updates=tuple(sorted(datasets.unconfirmed, key=lambda update: update.dataset.id)),
        rejected=assets.rejected + datasets.rejected,
        not_attempted=tuple(sorted(assets.not_attempted + datasets.not_attempted, key=Reject.sort_key)),
        failed_owner_updates=planned_owner_updates - applied_owner_updates,
        warnings=tuple(map(RunWarning, assets.warnings + datasets.warnings)),
        error=assets.error or datasets.error,
    )


class UnassignedTypes:
    def __init__(self, resolved: ResolvedConfig, matches: Matches) -> None:
        self._resolved = resolved
        self._types = {type_id for _, type_id in resolved.unassigned}
        self._columns = {column.id for candidates in matches.columns.values() for column in candidates}

    def missing_assignment(self, write: Write) -> tuple[str, str] | None:
        """The asset type and the attribute or relation type, if a tenant that validates would refuse the write."""
        if write.type not in self._types or write.step not in (BulkCall.CREATE_VALUES, BulkCall.CREATE_RELATIONS):
            return None
        resolved, (change, part) = self._resolved, write.origin
        ends = [resolved.table_types if change.kind == "table" else (change.asset_type,)]
        if write.other and part.is_to_subject:
            ends.append(resolved.column_types if write.other in self._columns else resolved.table_types)
        elif write.other:
            named = (each.asset_type for each in resolved.attribute_relations if each.use.type == write.type)
            ends.append(tuple(named))
        for asset_types in ends:
            # The asset at that end may have any of the configured asset types.
            if asset_types and all((each, write.type) in resolved.unassigned for each in asset_types):
                return asset_types[0], write.type
        return None
