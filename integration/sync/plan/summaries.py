"""The summary of its checks that each table should show.

It is computed from the check assets as the guarded plan leaves them, so every source arrives at the same values.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from integration.attributes.tables import SUMMARY_ATTRIBUTES, CheckSummary
from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import InvalidValue
from integration.model import Ownership, Reject
from integration.sync.match.classify import Catalog
from integration.sync.plan.changes import Plan
from integration.sync.plan.desired import DesiredAsset, DesiredValue
from integration.sync.plan.diff import diff
from integration.sync.plan.future import state_after

_LABEL = "Table summary"


def plan_summaries(plan: Plan, catalog: Catalog, own_tables: Iterable[str] | None = None) -> Plan:
    """`own_tables` has the tables of a run's datasets, or is None if the run covers every table."""
    resolved = catalog.resolved
    if not resolved.table_summary:
        return Plan()
    future = state_after(catalog, plan.changes)
    checks: defaultdict[str, list[CheckSummary]] = defaultdict(list)
    in_domains = set()
    for asset in future.counted():
        result, tables = asset.result, future.tables_of(asset)
        if future.is_in_domains(asset):
            in_domains |= tables
        summary = CheckSummary(
            passed=result.passed,
            score=result.score,
            last_run=result.last_run,
            is_warning=result.is_warning,
            is_stale=result.is_stale,
        )
        for table_id in tables:
            checks[table_id].append(summary)

    if own_tables is None:
        chosen = in_domains | tables_with_summary(catalog) | _affected_tables(Plan(changes=plan.changes), catalog)
    else:
        chosen = {*own_tables, *_affected_tables(plan, catalog), *_affected_tables(plan, future)}
    existing = catalog.state.tables
    # A table that loses its last check loses the summary too, whoever wrote it last.
    left = _affected_tables(Plan(changes=plan.changes), catalog)
    desired = (
        _describe_table(existing[each], checks[each], bool(checks[each]) or each in left, resolved)
        for each in sorted(chosen & existing.keys())
    )
    # Whichever source's sync wrote a summary, the next one must be able to update it.
    return diff(desired, existing, catalog.all_accounts)


def tables_with_summary(catalog: Catalog) -> set[str]:
    """The tables on which a sync wrote a value of the summary's types. A steward's value is not a summary."""
    tables = catalog.state.tables.values()
    return {table.id for table in tables if any(value.author in catalog.all_accounts for value in table.values)}


def _affected_tables(plan: Plan, catalog: Catalog) -> set[str]:
    asset_ids = {row.asset_id for row in plan.checks} | {change.asset_id for change in plan.changes}
    assets = (catalog.assets[each] for each in asset_ids & catalog.assets.keys())
    return {table for asset in assets if asset.counts for table in catalog.tables_of(asset)}


def _describe_table(
    table: ExistingAsset, checks: Sequence[CheckSummary], is_ours: bool, resolved: ResolvedConfig
) -> DesiredAsset:
    ownership = Ownership.ALWAYS if is_ours else Ownership.OWN_ACCOUNT
    values, rejects = [], []
    for key, attribute in resolved.table_summary.items():
        value = SUMMARY_ATTRIBUTES[key].value(checks) if checks else None
        try:
            encoded = attribute.encode(value)
        except InvalidValue as error:
            # A selection without this option gets no status, which is better than an outdated one.
            encoded = None
            record = {"assetId": table.id, "typeId": attribute.id, "value": value}
            reason = f"{attribute.name}: {error}."
            rejects.append(Reject(kind="value", dataset=table.name, check=_LABEL, reason=reason, record=record))
        values.append(DesiredValue(type=attribute, value=encoded, ownership=ownership))
    return DesiredAsset(
        kind="table",
        id=table.id,
        type=table.type,
        domain=table.domain,
        dataset=table.name,
        label=_LABEL,
        values=tuple(values),
        rejects=tuple(rejects),
    )
