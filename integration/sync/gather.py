"""The reads that depend on a decision. Each function here calls a rule, and then fetches what it asks for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from integration.attributes.checks import SAMPLE
from integration.collibra.client import CollibraClient
from integration.collibra.model import COPYABLE_KINDS, CatalogAsset
from integration.collibra.names import TablesByName
from integration.collibra.packed_contents import PackedAssets
from integration.collibra.read.attachments import read_full_contents, read_type_details
from integration.collibra.read.catalog import read_full_names, read_tables_named, search_tables
from integration.collibra.read.columns import match_columns, sweep_columns
from integration.collibra.read.metamodel import read_statuses
from integration.collibra.read.named_assets import match_named_assets
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.fields import is_uuid
from integration.errors import ServiceError
from integration.failed_rows.links import sample_links
from integration.model import Dataset, Source
from integration.sync.execute import Services
from integration.sync.inputs import Inputs, Matches
from integration.sync.match.classify import Catalog
from integration.sync.match.near_tables import near_name_searches
from integration.sync.match.selection import Selection, excluded_by_source, selected_datasets, without_empty
from integration.sync.match.successors import Succession, plan_successions
from integration.sync.match.tables import mapped_tables, match_tables, with_shared_tables
from integration.sync.plan.changes import Plan
from integration.sync.plan.checks.named_relations import names_to_match
from integration.sync.plan.copies import RemovalEvidence, has_copyable
from integration.sync.plan.removals import without_unknown_statuses
from integration.sync.read.results import WriteBackInputs
from integration.sync.read.write_back import read_write_back
from integration.sync.resolve import config_warnings
from integration.sync.scope import Scope
from integration.util.optional_reads import read_optional


def match_datasets(
    source: Source,
    read_selection: Callable[[], Selection],
    services: Services,
    resolved: ResolvedConfig,
    config: Config,
    scope: Scope,
) -> Inputs:
    """The tables, columns and named assets of the selected checks, and what the write-back needs."""
    collibra, soda = services.collibra, services.soda

    def sweep_while_waiting() -> PackedAssets | None:
        awaited = source.awaited_datasets() if resolved.column_relation and not scope.is_narrowed else ()
        return sweep_columns(collibra, resolved, selected_datasets(awaited, scope, config)) if awaited else None

    selection, swept = collibra.tasks.together(read_selection, sweep_while_waiting)
    snapshot = source.read()
    owner_role = resolved.owner_role if scope.writes_owners else ""
    writes_back = soda is not None and bool(owner_role or resolved.table_metadata)
    if not (writes_back and config.owners.all_datasets):
        selection = without_empty(selection)

    def match_named(relation: AttributeRelation) -> tuple[str, dict[str, list[CatalogAsset]]]:
        names = names_to_match(selection.all_checks(), relation)
        return relation.key, match_named_assets(collibra, relation, names, resolved.check_type)

    matches, named_assets = collibra.tasks.together(
        lambda: match_to_tables(collibra, resolved, config, selection.datasets),
        lambda: dict(collibra.tasks.map(match_named, resolved.attribute_relations)),
    )
    rivals = (*selection.datasets, *(source.namesakes(selection.datasets) if writes_back else ()))
    included = [dataset for dataset in rivals if not excluded_by_source(dataset, config)]
    matches = replace(matches, tables=with_shared_tables(matches.tables, included, matches.known_tables, config))
    near_tables = search_tables(collibra, resolved, near_name_searches(selection.with_checks(), matches.tables))

    def read_columns() -> dict[tuple[str, str], list[CatalogAsset]]:
        checks = (check for check in selection.all_checks() if resolved.column_relation)
        wanted = {(table, each.column) for each in checks if each.column and (table := matches.table_of(each.dataset))}
        return match_columns(collibra, resolved, wanted, matches.known_tables, swept)

    def read_for_write_back() -> WriteBackInputs:
        if soda is None or not writes_back:
            return WriteBackInputs()
        tables = set(filter(None, map(matches.confirmed_table_of, selection.datasets)))
        return read_write_back(
            collibra, soda, replace(resolved, owner_role=owner_role), config, tables, snapshot.datasets
        )

    columns, write_back = collibra.tasks.together(read_columns, read_for_write_back)
    has_samples = config.failed_rows.location and SAMPLE in resolved.attributes
    samples, sample_warnings = sample_links(config.failed_rows, snapshot.checks) if has_samples else (None, [])
    return Inputs(
        scope=scope,
        resolved=resolved,
        snapshot=snapshot,
        id_scopes=source.scopes(),
        selection=selection,
        matches=replace(matches, columns=columns, named_assets=named_assets, near_tables=near_tables),
        write_back=write_back,
        samples=samples,
        warnings=(*config_warnings(resolved, config), *sample_warnings),
    )


def match_to_tables(
    collibra: CollibraClient, resolved: ResolvedConfig, config: Config, datasets: Collection[Dataset]
) -> Matches:
    """Reads every table that has the name of a dataset or of a mapping's target, and matches the datasets to them."""
    mapped = mapped_tables(datasets, config)
    targets = {table for _, table in mapped.values()}
    names = [dataset.path[-1] for dataset in datasets if dataset.path]
    names += [each for each in sorted(targets) if not is_uuid(each)]
    names += read_full_names(collibra, filter(is_uuid, targets))
    tables = read_tables_named(collibra, resolved, names, resolved.delimiter)
    known = TablesByName(tables, resolved.delimiter)
    return Matches(tables=match_tables(datasets, mapped, tables, config), known_tables=known)


def confirm_removals(
    plan: Plan, inputs: Inputs, catalog: Catalog, source: Source, collibra: CollibraClient
) -> tuple[Plan, RemovalEvidence]:
    """Pagination can skip a check, so an asset is removed only if a second listing does not have its check either."""
    failure = None
    if not inputs.snapshot.incomplete_reason and any(each.removal and each.removal.absent_key for each in plan.changes):
        keys = source.recheck_existing_keys()
        failure = "Soda's second listing of checks was incomplete" if keys is None else None
        confirmed = (each for each in plan.changes if not (each.removal and each.removal.absent_key in (keys or ())))
        plan = replace(plan, changes=tuple(confirmed))
    evidence = read_additions(plan_successions(plan, inputs.matches.table_of, catalog), catalog, collibra)
    return plan, replace(evidence, failure=failure or evidence.failure)


def confirm_statuses(plan: Plan, collibra: CollibraClient) -> Plan:
    """Names the statuses that the plan sets, and does without any that the tenant lacks."""
    if not any(each.name == "statusId" for change in (*plan.changes, *plan.held_changes) for each in change.fields):
        return plan
    statuses: dict[str, str] = read_optional(lambda: read_statuses(collibra), {})
    return without_unknown_statuses(plan, statuses) + Plan(names=statuses) if statuses else plan


def read_additions(successions: Mapping[str, Succession], catalog: Catalog, client: CollibraClient) -> RemovalEvidence:
    """What others added to the assets to remove. If this fails, the run's other changes still go ahead."""
    if not successions:
        return RemovalEvidence()
    try:
        contents = read_full_contents(client, list(successions))
        successors = {
            each.successor.asset_id
            for old, each in successions.items()
            if each.successor and has_copyable(contents[old], catalog.resolved)
        }
        contents |= read_full_contents(client, successors & catalog.assets.keys(), COPYABLE_KINDS)
        return RemovalEvidence(contents=contents, successions=successions, types=read_type_details(client))
    except ServiceError as error:
        return RemovalEvidence(failure=f"What others added to the assets to remove could not be read ({error})")
