"""The steps of a sync."""

from dataclasses import replace

from integration.config import Config
from integration.model import Source
from integration.sync.execute import Planned, Services, execute, phase
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, classify
from integration.sync.match.selection import Selection, select, with_domains, without_unmatched
from integration.sync.match.successors import plan_successions
from integration.sync.match.suggestions import suggest
from integration.sync.match.tables import match_warnings, unused_settings
from integration.sync.notify.recipients import unused_patterns
from integration.sync.options import Options
from integration.sync.plan.changes import Plan
from integration.sync.plan.checks.describe import describe_checks
from integration.sync.plan.checks.named_relations import unused_attribute_warnings
from integration.sync.plan.checks.relations import datasets_to_unlink, datasets_with_kept_links
from integration.sync.plan.copies import add_copies, without_unconfirmed
from integration.sync.plan.diff import diff
from integration.sync.plan.expiry import plan_expiry
from integration.sync.plan.future import state_after
from integration.sync.plan.guards import guard, guard_owners
from integration.sync.plan.removals import plan_dropped_core_checks, plan_unused_assets
from integration.sync.plan.summaries import plan_summaries
from integration.sync.plan.write_back import plan_write_back
from integration.sync.read.inputs import read
from integration.sync.read.removals import list_again, read_additions
from integration.sync.resolve import require_domains
from integration.sync.result import RunResult
from integration.util.concurrency import Once


def run(source: Source, services: Services, config: Config, options: Options) -> RunResult:
    selection = Once(lambda: select(source.read(), source.capabilities, config, options))

    def is_idle() -> bool:
        """A run of recent changes reads the source first, so that it need not ask Collibra if there are none."""
        return options.since is not None and not selection().datasets

    def make_plan() -> Planned:
        if is_idle():
            return Planned(Plan(rejects=source.read().rejects))
        return plan_sync(source, services, config, options)

    result = execute(make_plan, services, config, options)
    if not result.error and is_idle():
        result = replace(result, skipped=selection().skipped, dataset_updated_at=source.read().updated_at)
    return replace(result, source=source.name, lists_all_checks=source.capabilities.lists_all_checks)


def plan_sync(source: Source, services: Services, config: Config, options: Options, reads_all: bool = False) -> Planned:
    with phase("Reading both sides"):
        inputs = read(source, services.collibra, services.soda, config, options, reads_all)
    with phase("Planning"):
        catalog = classify(inputs.current, inputs.known_checks, inputs.rules)
        inputs = replace(inputs, selection=_final_selection(inputs, catalog, config))
        plan = diff(describe_checks(inputs, catalog, config), catalog.assets, catalog.accounts)
        plan += plan_unused_assets(inputs, catalog, config)

        evidence = list_again(plan, source, inputs.snapshot)
        plan = without_unconfirmed(plan, evidence.listed_again)
        successions = plan_successions(plan, inputs.matches.table_of, catalog, config.collibra.general.naming_delimiter)
        evidence = read_additions(evidence, successions, catalog, services.collibra)
        plan = guard(add_copies(plan, evidence, catalog), evidence, inputs, catalog, config.removal)

        if inputs.covers_source:
            plan += plan_dropped_core_checks(catalog, config, options.allow_removals)
        plan += plan_expiry(plan, inputs, catalog, config.collibra.general.naming_delimiter)

        summaries = plan_summaries(plan, catalog, None if inputs.covers_source else inputs.table_ids())
        plan += summaries + plan_write_back(inputs, state_after(catalog, summaries.changes), config)
        if not options.defers_guarded_changes:
            plan = guard_owners(plan, config, options.allow_owner_changes)
        return Planned(plan + _findings(plan, inputs, catalog, config), catalog, inputs)


def _final_selection(inputs: Inputs, catalog: Catalog, config: Config) -> Selection:
    selection = inputs.selection
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        delimiter = config.collibra.general.naming_delimiter
        kept = datasets_with_kept_links(selection.all_checks(), catalog, delimiter)
        kept |= datasets_to_unlink(selection.all_checks(), inputs.matches, catalog)
        selection = without_unmatched(selection, inputs.matches.tables, kept)
    selection = with_domains(selection, config, inputs.resolved.domain_ids)
    require_domains(inputs.resolved, selection, config)
    return selection


def _findings(plan: Plan, inputs: Inputs, catalog: Catalog, config: Config) -> Plan:
    """What the run reports without changing it."""
    warnings = (
        *inputs.warnings,
        *inputs.snapshot.warnings,
        *inputs.selection.warnings,
        *catalog.warnings,
        *unused_attribute_warnings(inputs),
        *match_warnings(inputs.selection.with_checks(), inputs.matches.tables),
        *(unused_settings(inputs.snapshot.datasets, config) if inputs.covers_source else ()),
        *(unused_patterns(inputs.selection.datasets, config.notify) if inputs.covers_source else ()),
    )
    rejects = inputs.snapshot.rejects + inputs.write_back.rejects
    suggestions = suggest(inputs, plan.checks, config)
    return Plan(suggestions=suggestions, warnings=warnings, rejects=rejects, names=inputs.resolved.names)
