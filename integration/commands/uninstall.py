"""--uninstall: deletes one source's managed assets, and takes their checks out of the tables' summaries."""

from contextlib import closing
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.config import Config
from integration.model import Source
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, classify
from integration.sync.match.successors import Succession
from integration.sync.options import Options
from integration.sync.plan.changes import Plan, Removal
from integration.sync.plan.copies import RemovalEvidence, add_copies
from integration.sync.plan.desired import as_it_is
from integration.sync.plan.diff import diff
from integration.sync.plan.guards import hold
from integration.sync.plan.summaries import plan_summaries
from integration.sync.read.inputs import read
from integration.sync.read.removals import read_additions
from integration.sync.result import RunResult
from integration.sync.run import Planned, Services, execute, phase
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress
from integration.util.warnings import RunWarning

_REMOVAL = Removal("delete", "the sync is being uninstalled")
_OUTSIDE_DOMAINS = "Managed assets outside the configured domains stay. Add their domain to the config to delete them"
_UNLINKED = "Leftover assets without a link to Soda stay, because their source is unknown. Add --retire-leftovers"
_NO_SCOPES = (
    "The source names no dataset, so its assets cannot be identified."
    " Check what the API key may view, or give a scan result that has checks."
)


def uninstall(
    scans: Source | None, config: Config, options: Options, cancel: CancelToken, progress: Progress
) -> RunResult:
    """Without `scans`, the source is Soda Cloud, which is only read."""
    if scans is None:
        with closing(SodaClient(config, cancel, progress)) as soda:
            return uninstall(CloudSource(soda), config, options, cancel, progress)
    with closing(CollibraClient(config, cancel)) as collibra:
        services = Services(collibra, None, cancel, progress)
        result = execute(lambda: _plan(scans, collibra, config, options), services, config, options)
    return replace(result, source="uninstall", lists_all_checks=False)


def _plan(source: Source, collibra: CollibraClient, config: Config, options: Options) -> Planned:
    with phase("Reading both sides"):
        inputs = read(source, collibra, None, config, options, reads_all=True)
    catalog = classify(inputs.current, inputs.known_checks, inputs.rules)
    plan = _plan_deletions(catalog, options.retire_leftovers, config.collibra.general.naming_delimiter)
    no_successors = {change.asset_id: Succession() for change in plan.changes}
    evidence = read_additions(RemovalEvidence(), no_successors, catalog, collibra)
    plan = add_copies(plan, evidence, catalog)
    # An earlier run may have deleted a table's checks and failed on its summary.
    plan += plan_summaries(plan, catalog, [table.id for table in catalog.state.tables.values() if table.values])
    if reason := _reason_to_hold(plan, inputs, evidence):
        plan = hold(plan, reason, lambda _: True)
    return Planned(plan + Plan(warnings=inputs.warnings, names=inputs.resolved.names), catalog)


def _plan_deletions(catalog: Catalog, with_unlinked: bool, delimiter: str) -> Plan:
    desired, warnings = [], []
    for asset in (each for each in catalog.assets.values() if each.is_managed):
        if not catalog.is_in_domains(asset):
            warnings += [RunWarning(_OUTSIDE_DOMAINS, asset.name)] if asset.check_key else []
        elif asset.check_key or with_unlinked:
            desired.append(replace(as_it_is(asset, delimiter), removal=_REMOVAL))
        else:
            warnings.append(RunWarning(_UNLINKED, asset.name))
    return diff(desired, catalog.assets, catalog.accounts) + Plan(warnings=tuple(warnings))


def _reason_to_hold(plan: Plan, inputs: Inputs, evidence: RemovalEvidence) -> str | None:
    if not inputs.scopes:
        return _NO_SCOPES
    if cause := (inputs.capabilities.removes and inputs.snapshot.incomplete_reason) or evidence.failure:
        return f"{cause}, so nothing is written. Run again."
    count, allowed = sum(change.is_removal for change in plan.changes), inputs.options.allow_removals
    if not plan.changes or (allowed is not None and count <= allowed):
        return None
    return (
        f"--uninstall would delete {count:,} assets and change {len(plan.changes) - count:,} table summaries."
        " Nothing is written. See the assets, and what others added to them, with --dry-run."
        f" If this is right, run with --allow-removals {count}."
    )
