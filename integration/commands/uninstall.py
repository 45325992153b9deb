"""--uninstall: deletes one source's managed assets, and takes their checks out of the tables' summaries."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace

from integration.attributes.checks import LINK
from integration.collibra.client import CollibraClient
from integration.collibra.resolve.config import ResolvedConfig, domain_keys
from integration.commands.setup.remains import remains
from integration.config import Config
from integration.errors import ConfigError
from integration.history.access import History
from integration.model import Source
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.execute import Planned, Services, execute, phase
from integration.sync.gather import read_additions
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.match.successors import Succession
from integration.sync.plan.changes import Plan, Removal
from integration.sync.plan.copies import add_copies
from integration.sync.plan.desired import as_it_is
from integration.sync.plan.diff import diff
from integration.sync.plan.guards import hold
from integration.sync.plan.summaries import plan_summaries, tables_with_summary
from integration.sync.record import recall
from integration.sync.result import RunResult
from integration.sync.run import read_and_classify, read_without_source
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress
from integration.util.warnings import RunWarning

_REMOVAL = Removal("delete", "the sync is being uninstalled")
_OUTSIDE_DOMAINS = "Managed assets outside the configured domains stay. Add their domain to the config to delete them"
_UNLINKED = "Leftover assets without a link to Soda stay, because their source is unknown. Add --retire-leftovers"
_NO_SCOPES = "Soda lists no dataset, so its assets cannot be identified. Check what the API key may view."


def uninstall(source: str, config: Config, scope: Scope, cancel: CancelToken, progress: Progress) -> RunResult:
    with ExitStack() as clients:
        services = Services(clients.enter_context(closing(CollibraClient(config, cancel))), None, cancel, progress)
        cloud, resolved = None, list[ResolvedConfig]()
        if source == "cloud":
            cloud = CloudSource(clients.enter_context(closing(SodaClient(config, cancel, progress))))

        def make_plan(history: History) -> Planned:
            plan, catalog = (
                _plan_cloud(cloud, services, config, scope) if cloud else _plan_core(services, config, scope)
            )
            resolved.append(catalog.resolved)
            return Planned(plan, recall(history, catalog, is_whole=True))

        result = execute(make_plan, services, config, scope)
        if result.error or result.has_unwritten_changes:
            return result
        return replace(result, left_for_admin=tuple(remains(services.collibra, *resolved)))


def _plan_cloud(source: Source, services: Services, config: Config, scope: Scope) -> tuple[Plan, Catalog]:
    with phase("Reading both sides"):
        inputs, catalog = read_and_classify(source, services, config, Scope(inspects=True))
    own = [asset for asset in catalog.assets.values() if asset.is_managed]
    plan = _plan_deletions(own, catalog, services.collibra, config, scope, inputs.snapshot.incomplete_reason)
    if not inputs.id_scopes:
        plan = hold(plan, _NO_SCOPES, lambda _: True)
    return plan + Plan(warnings=inputs.warnings, names=inputs.resolved.names), catalog


def _plan_core(services: Services, config: Config, scope: Scope) -> tuple[Plan, Catalog]:
    catalog, findings = read_without_source(services.collibra, config)
    resolved, key = catalog.resolved, f"collibra.attribute_types.{LINK}"
    if LINK not in resolved.attributes or key in resolved.warnings:
        message = (
            "--uninstall core needs a valid, assigned type here, because only links tell Soda Cloud's assets apart."
        )
        raise ConfigError(config.error_message(key, message))
    own = [asset for asset in catalog.assets.values() if asset.is_core]
    return _plan_deletions(own, catalog, services.collibra, config, scope) + findings, catalog


def _plan_deletions(
    assets: Iterable[CheckAsset],
    catalog: Catalog,
    collibra: CollibraClient,
    config: Config,
    scope: Scope,
    incomplete_reason: str | None = None,
) -> Plan:
    errors = catalog.resolved.errors
    if invalid := [config.error_message(key, errors[key]) for key in domain_keys(config) if key in errors]:
        raise ConfigError(invalid)
    desired, warnings = [], []
    for asset in assets:
        if not catalog.is_in_domains(asset):
            warnings += [RunWarning(_OUTSIDE_DOMAINS, asset.name)] if asset.check_key else []
        elif asset.check_key or scope.retire_leftovers:
            desired.append(replace(as_it_is(asset, config.collibra.general.naming_delimiter), removal=_REMOVAL))
        else:
            warnings.append(RunWarning(_UNLINKED, asset.name))
    plan = diff(desired, catalog.assets, catalog.accounts) + Plan(warnings=tuple(warnings))
    no_successors = {change.asset_id: Succession() for change in plan.changes}
    evidence = read_additions(no_successors, catalog, collibra)
    plan = add_copies(plan, evidence, catalog)
    # An earlier run may have deleted a table's checks and failed on its summary.
    plan += plan_summaries(plan, catalog, tables_with_summary(catalog))
    reason = _reason_to_hold(plan, incomplete_reason or evidence.failure, scope.allow_removals)
    return hold(plan, reason, lambda _: True) if reason else plan


def _reason_to_hold(plan: Plan, read_failure: str | None, allowed: int | None) -> str | None:
    if read_failure:
        return f"{read_failure}, so nothing is written. Run again."
    count = sum(change.is_removal for change in plan.changes)
    if not plan.changes or (allowed is not None and count <= allowed):
        return None
    return (
        f"--uninstall would delete {count:,} assets and change {len(plan.changes) - count:,} table summaries."
        f" Nothing is written. If this is right, run with --allow-removals {count}."
    )
