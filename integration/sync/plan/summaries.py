"""The summary of its checks that each table should show.

It is computed from the check assets as the guarded plan leaves them, so every source arrives at the same values.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.summary_attributes import SUMMARY_ATTRIBUTES, CheckSummary
from integration.model import Ownership
from integration.sync.inputs import Inputs
from integration.sync.match.stored_results import is_retired, result_in
from integration.sync.plan.changes import AssetChange, Plan
from integration.sync.plan.desired import DesiredAsset, DesiredValue
from integration.sync.plan.diff import diff_asset
from integration.sync.plan.values import uses_percent


@dataclass(frozen=True, slots=True)
class _PlannedAsset:
    # By attribute type.
    values: dict[str, Any]
    # The ids of its tables and columns.
    subjects: set[str]


def with_table_summaries(plan: Plan, inputs: Inputs, config: Config) -> Plan:
    resolved = inputs.resolved
    if not resolved.table_summary:
        return plan
    table_of = dict(inputs.table_summaries.table_of)
    table_of.update((table.id, table.id) for table in inputs.table_summaries.tables)
    table_of.update((each.id, table) for (table, _), columns in inputs.matches.columns.items() for each in columns)
    checks: defaultdict[str, list[CheckSummary]] = defaultdict(list)
    percent = uses_percent(inputs, config)
    for asset in _planned_assets(plan, inputs, config):
        for table_id in {table_of[subject] for subject in asset.subjects if subject in table_of}:
            result = result_in(asset.values, resolved, percent)
            checks[table_id].append(CheckSummary(passed=result.passed, score=result.score, last_run=result.last_run))

    changes, warnings = [], []
    for table in inputs.table_summaries.tables:
        change, conflicts = diff_asset(
            _describe_table(table, checks[table.id], resolved), table, inputs.current.accounts
        )
        warnings += conflicts
        if change:
            changes.append(replace(change, action="summarise"))
    return replace(plan, changes=(*plan.changes, *changes), warnings=(*plan.warnings, *warnings))


def _describe_table(table: ExistingAsset, checks: Sequence[CheckSummary], resolved: ResolvedConfig) -> DesiredAsset:
    values = []
    for key, attribute in resolved.table_summary.items():
        value = SUMMARY_ATTRIBUTES[key].value(checks) if checks else None
        values.append(DesiredValue(type=attribute, value=attribute.encode(value), ownership=Ownership.OWN_ACCOUNT))
    return DesiredAsset(
        id=table.id,
        type=table.type,
        domain=table.domain,
        dataset=table.name,
        label="Table summary",
        values=tuple(values),
    )


def _planned_assets(plan: Plan, inputs: Inputs, config: Config) -> Iterator[_PlannedAsset]:
    changes = {change.asset_id: change for change in plan.changes}
    existing = inputs.current.by_id()
    assets: dict[str, ExistingAsset | None] = {
        asset.id: asset for asset in inputs.current.all_checks if not is_retired(asset, inputs.resolved, config)
    }
    assets.update((row.asset_id, existing.get(row.asset_id)) for row in plan.checks)
    for asset_id, asset in assets.items():
        change = changes.get(asset_id)
        if not (change and change.is_removal):
            yield _after_change(asset, change, inputs)


def _after_change(asset: ExistingAsset | None, change: AssetChange | None, inputs: Inputs) -> _PlannedAsset:
    values, relations = {}, {}
    uses = inputs.resolved.subject_uses()
    if asset:
        values = {each.id: (each.type, each.value) for each in sorted(asset.values, reverse=True)}
        relations = {each.id: each.other for each in asset.relations if (each.type, each.own_end) in uses}
    is_relinked = change is not None and any(each.is_to_subject for each in change.relations)
    if asset and not is_relinked:
        # If it has only the relation of an earlier config, its table is listed under its own id.
        relations[asset.id] = asset.id
    for value in change.values if change else ():
        values[value.id or value.type.id] = (value.type.id, value.new)
    for relation in change.relations if change else ():
        if relation.id:
            relations.pop(relation.id, None)
        elif relation.kind in ("table", "column"):
            relations[relation.other] = relation.other
    by_type = {type_id: value for type_id, value in values.values() if value is not None}
    return _PlannedAsset(values=by_type, subjects=set(relations.values()))
