"""The steps of a sync: what it reads, and how that becomes a plan. execute.py applies the plan.

Each run uses one of two readers for the check assets in Collibra:

- `read_whole_catalog` is for a full Soda Cloud sync, --prune, --explain, --uninstall and --expire-stale.
- `read_some_tables` is for a Soda Core scan, --dataset, --datasource, --since and a cycle of --watch. If such a run has
  so many checks that listing every asset costs less, it uses the first reader instead.

A run with a source also reads the tables and columns that its checks name (`match_datasets`). --expire-stale and
--uninstall core have no source, and read only Collibra (`read_without_source`).
"""

from dataclasses import replace
from functools import partial

from integration.collibra.client import CollibraClient
from integration.collibra.model import CurrentState
from integration.collibra.names import KnownTables, TablesByName
from integration.collibra.read.assets import CheckAssetReader
from integration.config import Config
from integration.history.access import History
from integration.model import Snapshot, Source
from integration.notify.channels import unused_patterns
from integration.sync.execute import Planned, Services, execute, phase
from integration.sync.gather import confirm_removals, confirm_statuses, match_datasets
from integration.sync.inputs import Inputs
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Catalog, classify
from integration.sync.match.selection import Selection, select, with_domains, without_unmatched
from integration.sync.match.stored_results import Staleness
from integration.sync.match.suggestions import suggest
from integration.sync.match.tables import match_warnings, tables_with_datasets, unused_settings
from integration.sync.plan.changes import Plan
from integration.sync.plan.checks.describe import describe_checks
from integration.sync.plan.checks.named_relations import unused_attribute_warnings
from integration.sync.plan.checks.relations import datasets_to_unlink, datasets_with_kept_links
from integration.sync.plan.copies import add_copies
from integration.sync.plan.diff import diff
from integration.sync.plan.expiry import plan_expiry
from integration.sync.plan.future import state_after
from integration.sync.plan.guards import guard, guard_owners
from integration.sync.plan.removals import plan_dropped_core_checks, plan_unused_assets
from integration.sync.plan.summaries import plan_summaries
from integration.sync.plan.write_back import owners_by_dataset, plan_write_back
from integration.sync.read.coverage import read_critical_columns
from integration.sync.read.some_tables import WantedAssets, is_most_of_catalog, read_some_tables
from integration.sync.read.whole_catalog import read_whole_catalog
from integration.sync.record import recall
from integration.sync.resolve import config_warnings, require_domains, resolve
from integration.sync.result import RunResult
from integration.sync.scope import Scope
from integration.util import clock
from integration.util.concurrency import Once


def run(source: Source, services: Services, config: Config, scope: Scope) -> RunResult:
    def make_plan(history: History) -> Planned:
        # A run of recent changes reads Soda first, so that it need not ask Collibra if there are none.
        if scope.since and not (selection := select(source.read(), scope, config)).datasets:
            return Planned(Plan(rejects=source.read().rejects), snapshot=source.read(), selection=selection)
        return plan_sync(source, services, history, config, scope)

    return execute(make_plan, services, config, scope)


def plan_sync(source: Source, services: Services, history: History, config: Config, scope: Scope) -> Planned:
    with phase("Reading both sides"):
        inputs, catalog = read_and_classify(source, services, config, scope)
        catalog = recall(history, catalog, is_whole=scope.reads_whole_catalog)

    with phase("Planning"):
        inputs = replace(inputs, selection=_final_selection(inputs, catalog, config))
        plan = diff(describe_checks(inputs, catalog, config), catalog.assets, catalog.accounts)
        plan += plan_unused_assets(inputs, catalog, config)

        plan, evidence = confirm_removals(plan, inputs, catalog, source, services.collibra)
        plan = guard(add_copies(plan, evidence, catalog), evidence, inputs, catalog, config.removal)
        if scope.covers_source:
            plan += plan_dropped_core_checks(catalog, config, scope.allow_removals)
        plan = confirm_statuses(plan + plan_expiry(plan, inputs, catalog), services.collibra)

        summaries = plan_summaries(plan, catalog, None if scope.covers_source else inputs.table_ids())
        plan += summaries + plan_write_back(inputs, state_after(catalog, summaries.changes), catalog.recalled, config)
        plan = guard_owners(plan, config, scope.allow_owner_changes)
        plan += _findings(plan, inputs, catalog, config) + Plan(owners=owners_by_dataset(plan, inputs))
        return Planned(plan, catalog, inputs, inputs.snapshot, inputs.selection)


def read_and_classify(source: Source, services: Services, config: Config, scope: Scope) -> tuple[Inputs, Catalog]:
    """Reads the source with its tables and columns, and at the same time the check assets."""
    collibra, staleness = services.collibra, Staleness(clock.now(), config.results.stale_after_days)
    # Both threads need these values. The first to ask computes one, and the other waits for it.
    resolved = Once(lambda: resolve(collibra, config))
    selection = Once(lambda: select(source.read(), scope, config))
    read_inputs = Once(lambda: match_datasets(source, selection, services, resolved(), config, scope))

    def read_check_assets() -> tuple[CheckAssetReader, CurrentState]:
        reader = CheckAssetReader(collibra, resolved(), config.collibra.previous_accounts)
        known_tables = Once(lambda: read_inputs().known_tables())
        if scope.reads_whole_catalog or is_most_of_catalog(reader, list(selection().all_checks())):
            return reader, read_whole_catalog(reader, known_tables)
        return reader, read_some_tables(reader, _wanted_assets(source.read(), selection(), config, scope), known_tables)

    inputs, check_assets = collibra.tasks.together(read_inputs, read_check_assets)
    reader, state = check_assets
    warnings = list(reader.warnings)
    # A full sync or a whole scan also reads the critical columns and their check assets, to measure coverage.
    if not (scope.is_narrowed or scope.inspects):
        with_datasets = partial(tables_with_datasets, inputs.snapshot.datasets, inputs.matches.tables, config)
        critical, state = read_critical_columns(
            reader, state, inputs.matches.known_tables, with_datasets, config, warnings
        )
        inputs = replace(inputs, critical_columns=critical)
    inputs = replace(inputs, warnings=(*inputs.warnings, *warnings))
    return inputs, classify(state, inputs.known_checks, resolved(), staleness)


def read_without_source(collibra: CollibraClient, config: Config) -> tuple[Catalog, Plan]:
    """For the commands that do not read Soda. The plan has only the warnings and names for the reports."""
    with phase("Reading Collibra"):
        resolved = resolve(collibra, config)
        reader = CheckAssetReader(collibra, resolved, config.collibra.previous_accounts)
        state = read_whole_catalog(reader, lambda: KnownTables(TablesByName((), resolved.delimiter)))
    catalog = classify(state, KnownChecks(), resolved, Staleness(clock.now(), config.results.stale_after_days))
    return catalog, Plan(warnings=(*config_warnings(resolved, config), *reader.warnings), names=resolved.names)


def _wanted_assets(snapshot: Snapshot, selection: Selection, config: Config, scope: Scope) -> WantedAssets:
    checks = list(selection.all_checks())
    # A scan's datasets that the config excludes may have assets to retire.
    datasets = selection.with_checks() if scope.is_narrowed else snapshot.datasets
    starts = {dataset.qualified_name.strip() + config.collibra.general.naming_delimiter for dataset in datasets}
    # A scan with errors may have left out whole tables, whose assets then lose their passes.
    starts.update(".".join((each[1], *each[3:])) for each in snapshot.unfinished_scopes)
    return WantedAssets(
        checks=checks,
        ids=snapshot.unreadable_keys,
        name_starts=starts,
        other_datasets={reject.dataset for reject in snapshot.rejects if reject.dataset},
        may_be_from_script=scope.is_cloud,
    )


def _final_selection(inputs: Inputs, catalog: Catalog, config: Config) -> Selection:
    selection = inputs.selection
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        kept = datasets_with_kept_links(selection.all_checks(), catalog)
        kept |= datasets_to_unlink(selection.all_checks(), inputs.matches, catalog)
        selection = without_unmatched(selection, inputs.matches.tables, kept)
    selection = with_domains(selection, config, inputs.resolved.domain_ids)
    require_domains(inputs.resolved, selection, config)
    return selection


def _findings(plan: Plan, inputs: Inputs, catalog: Catalog, config: Config) -> Plan:
    """What the run reports without changing it."""
    warnings = [*inputs.warnings, *inputs.snapshot.warnings, *inputs.selection.warnings, *catalog.warnings]
    warnings += match_warnings(inputs.selection.with_checks(), inputs.matches.tables)
    # Only a run with every check can tell that a setting matches nothing.
    if inputs.scope.covers_source:
        warnings += unused_attribute_warnings(inputs)
        warnings += unused_settings(inputs.snapshot.datasets, config)
        warnings += unused_patterns(inputs.selection.datasets, config.notify)
    rejects = inputs.snapshot.rejects + inputs.write_back.rejects
    suggestions = suggest(inputs, plan.checks, config)
    return Plan(suggestions=suggestions, warnings=tuple(warnings), rejects=rejects, names=inputs.resolved.names)
