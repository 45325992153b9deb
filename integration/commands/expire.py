"""--expire-stale: clears old passes of every source, and retires dropped Soda Core checks, without reading Soda."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from integration.attributes.checks import LAST_RUN, LAST_SYNC
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.collibra.names import TablesByName
from integration.collibra.read.columns import read_table_of_each
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.errors import ConfigError
from integration.history.access import History
from integration.sync.execute import Planned, Services, execute
from integration.sync.gather import confirm_statuses
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.plan.changes import Plan
from integration.sync.plan.diff import diff
from integration.sync.plan.expiry import expirable_assets, expired
from integration.sync.plan.removals import plan_dropped_core_checks
from integration.sync.plan.summaries import plan_summaries
from integration.sync.record import recall
from integration.sync.result import RunResult
from integration.sync.run import read_without_source
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.optional_reads import read_optional
from integration.util.progress import Progress
from integration.util.warnings import RunWarning

_NO_DATE = "Assets with a result but no date cannot expire. They get one when their check is next synced"


def expire_results(config: Config, scope: Scope, cancel: CancelToken, progress: Progress) -> RunResult:
    with closing(CollibraClient(config, cancel)) as collibra:
        services = Services(collibra, None, cancel, progress)
        return execute(lambda history: _plan(collibra, history, config, scope), services, config, scope)


def _plan(collibra: CollibraClient, history: History, config: Config, scope: Scope) -> Planned:
    catalog, findings = read_without_source(collibra, config)
    catalog = recall(history, catalog, is_whole=True)
    _require_settings(catalog.resolved, config)
    plan = confirm_statuses(plan_dropped_core_checks(catalog, config, scope.allow_removals), collibra)
    plan += _plan_expiry(expirable_assets(plan, catalog), catalog)
    plan += plan_summaries(plan, catalog) + findings
    return Planned(plan, _with_tables(catalog, plan, collibra, config.collibra.general.naming_delimiter))


def _with_tables(catalog: Catalog, plan: Plan, collibra: CollibraClient, delimiter: str) -> Catalog:
    """A transition names its table, and without table summaries no table has been read."""
    resolved = catalog.resolved
    changed = (catalog.assets[change.asset_id] for change in plan.changes if change.kind == "check")
    subjects = {CatalogAsset(each.other, each.other_name) for asset in changed for each in catalog.subjects_of(asset)}
    if resolved.table_summary or not subjects:
        return catalog
    no_tables = TablesByName((), delimiter)
    table_of = read_optional(lambda: read_table_of_each(collibra, resolved, list(subjects), no_tables), None)
    return replace(catalog, state=replace(catalog.state, table_of=table_of or {}))


def _plan_expiry(assets: Iterable[CheckAsset], catalog: Catalog) -> Plan:
    stale, warnings = [], []
    for asset in assets:
        result = asset.result
        if result.is_stale:
            stale.append(expired(asset, catalog))
        elif not (result.last_run or result.last_sync) and not result.is_empty:
            warnings.append(RunWarning(_NO_DATE, asset.name))
    plan = diff(stale, catalog.assets, catalog.all_accounts)
    return plan + Plan(expired_count=len(stale), warnings=tuple(warnings))


def _require_settings(resolved: ResolvedConfig, config: Config) -> None:
    if resolved.attributes.keys().isdisjoint((LAST_RUN, LAST_SYNC)):
        key = f"collibra.attribute_types.{LAST_RUN}"
        reason = resolved.errors.get(key, "This is missing.")
        raise ConfigError(config.error_message(key, f"{reason} --expire-stale needs this date or the last-sync date."))
