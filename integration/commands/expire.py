"""--expire-stale: clears the old results of every source's assets, without reading Soda."""

from contextlib import closing
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.collibra.names import TablesByName
from integration.collibra.read.columns import read_table_of_each
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.whole_catalog import read_without_source
from integration.config import Config
from integration.config.builtin_attributes import LAST_RUN
from integration.errors import ConfigError
from integration.sync.execute import Planned, Services, execute
from integration.sync.match.classify import Catalog
from integration.sync.options import Options
from integration.sync.plan.changes import Plan
from integration.sync.plan.checks.values import stale_values
from integration.sync.plan.desired import as_it_is
from integration.sync.plan.diff import diff
from integration.sync.plan.summaries import plan_summaries
from integration.sync.result import RunResult
from integration.util.concurrency import CancelToken
from integration.util.optional_reads import read_optional
from integration.util.progress import Progress
from integration.util.warnings import RunWarning

_NO_DATE = "Assets with a result but no last-run date cannot expire. They get the date when their check is next synced"


def expire_results(config: Config, options: Options, cancel: CancelToken, progress: Progress) -> RunResult:
    with closing(CollibraClient(config, cancel)) as collibra:
        result = execute(lambda: _plan(collibra, config), Services(collibra, None, cancel, progress), config, options)
    return replace(result, source="expiry", lists_all_checks=False)


def _plan(collibra: CollibraClient, config: Config) -> Planned:
    catalog, findings = read_without_source(collibra, config)
    _require_settings(catalog.rules.resolved, config)
    plan = _plan_expiry(catalog, config.collibra.general.naming_delimiter)
    plan += plan_summaries(plan, catalog) + findings
    return Planned(plan, _with_tables(catalog, plan, collibra, config.collibra.general.naming_delimiter))


def _with_tables(catalog: Catalog, plan: Plan, collibra: CollibraClient, delimiter: str) -> Catalog:
    """A transition names its table, and without table summaries no table has been read."""
    resolved = catalog.rules.resolved
    expired = (catalog.assets[change.asset_id] for change in plan.changes if change.kind == "check")
    subjects = {CatalogAsset(each.other, each.other_name) for asset in expired for each in catalog.subjects_of(asset)}
    if resolved.table_summary or not subjects:
        return catalog
    no_tables = TablesByName((), delimiter)
    table_of = read_optional(lambda: read_table_of_each(collibra, resolved, list(subjects), no_tables), None)
    return replace(catalog, state=replace(catalog.state, table_of=table_of or {}))


def _plan_expiry(catalog: Catalog, delimiter: str) -> Plan:
    values = stale_values(catalog.rules.resolved)
    expired, warnings = [], []
    for asset in filter(catalog.is_in_domains, catalog.counted()):
        result = catalog.result_of(asset)
        if result.is_stale:
            expired.append(replace(as_it_is(asset, delimiter), values=values))
        elif result.last_run is None and not result.is_empty:
            warnings.append(RunWarning(_NO_DATE, asset.name))
    plan = diff(expired, catalog.assets, catalog.all_accounts)
    return plan + Plan(expired_count=len(expired), warnings=tuple(warnings))


def _require_settings(resolved: ResolvedConfig, config: Config) -> None:
    errors = {}
    if not config.results.stale_after_days:
        errors["results.stale_after_days"] = "This is missing. --expire-stale needs the number of days."
    if LAST_RUN not in resolved.attributes:
        key = f"collibra.attribute_types.{LAST_RUN}"
        errors[key] = f"{resolved.errors.get(key, 'This is missing.')} --expire-stale goes by this date."
    if errors:
        raise ConfigError(config.error_message(key, message) for key, message in errors.items())
