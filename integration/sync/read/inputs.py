"""Reads everything that the planner needs from the source and from Collibra, concurrently."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from integration.attributes.checks import SAMPLE
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, CurrentState
from integration.collibra.names import TablesByName
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.read.catalog import read_full_names, read_tables_named, search_tables
from integration.collibra.read.columns import match_columns
from integration.collibra.read.named_assets import match_named_assets
from integration.collibra.read.tables import read_summaries
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.fields import is_uuid
from integration.failed_rows.links import sample_links
from integration.model import Dataset, Link, Snapshot, Source
from integration.soda.cloud.client import SodaClient
from integration.sync.inputs import Inputs, Matches, WriteBackInputs, known_checks
from integration.sync.match.classify import Rules, sync_accounts
from integration.sync.match.near_tables import near_name_searches
from integration.sync.match.selection import Selection, excluded_by_source, select, without_empty
from integration.sync.match.tables import mapped_tables, match_tables, with_shared_tables
from integration.sync.options import Options
from integration.sync.plan.checks.named_relations import names_to_match
from integration.sync.read.assets import read_all_assets, read_assets_by_dataset
from integration.sync.read.coverage import read_critical_columns
from integration.sync.read.narrowed import complete_state, read_tables_of_assets
from integration.sync.read.write_back import read_write_back
from integration.sync.resolve import config_warnings, resolve
from integration.util import clock
from integration.util.concurrency import Once
from integration.util.optional_reads import read_optional
from integration.util.warnings import RunWarning

log = logging.getLogger(__name__)


def read(
    source: Source, collibra: CollibraClient, soda: SodaClient | None, config: Config, options: Options, reads_all: bool
) -> Inputs:
    """`soda` is the client for the write-back, if the source has one. `reads_all` asks for every check asset."""
    now = clock.now()
    read_rules = Once(lambda: Rules.of(config, resolve(collibra, config), now))
    read_snapshot = Once(source.read)
    selected = Once(lambda: select(read_snapshot(), source.capabilities, config, options))

    @Once
    def read_source_side() -> tuple[Selection, Matches, WriteBackInputs]:
        selection, resolved = selected(), read_rules().resolved
        if options.defers_guarded_changes:
            # Without the role, no owners are read and no change of them is planned.
            resolved = replace(resolved, owner_role="")
        return _read_matches(source, selection, collibra, soda, resolved, config)

    def read_check_assets() -> tuple[CheckAssetReader, CurrentState | None]:
        """The state is None if all check assets were read."""
        rules, capabilities = read_rules(), source.capabilities
        new_reader = partial(CheckAssetReader, collibra, rules.resolved, config.collibra.previous_accounts)
        reader = new_reader()
        # An asset to remove may have any name.
        if not (reads_all or (capabilities.removes and not options.narrowed) or read_snapshot().unfinished_scopes):
            known = known_checks(read_snapshot(), selected(), source.scopes(), capabilities)

            def read_own() -> tuple[CheckAssetReader, CurrentState | None]:
                catalog = read_assets_by_dataset(reader, rules, known, options.narrowed, config)
                return reader, complete_state(reader, catalog, read_source_side()[1]) if catalog else None

            # A failed read may have left incomplete contents.
            reader, state = read_optional(read_own, None) or (new_reader(), None)
            if state:
                return reader, state
            log.info("Reading all check assets, because that costs less or those of the datasets are not enough")
        read_all_assets(reader, reads_links=capabilities.lists_all_checks or bool(rules.resolved.table_summary))
        return reader, None

    (selection, matches, write_back), (reader, own) = collibra.tasks.together(read_source_side, read_check_assets)
    rules, snapshot = read_rules(), read_snapshot()
    critical, coverage_warnings = None, list[RunWarning]()
    if not options.narrowed:
        critical, coverage_warnings = read_critical_columns(reader, snapshot.datasets, matches, config)
    samples, sample_warnings = _read_sample_links(snapshot, rules.resolved, config)
    # The coverage may have added assets.
    current = replace(own, check_assets=dict(reader.assets)) if own else read_summarised_tables(reader, matches)
    return Inputs(
        options=options,
        capabilities=source.capabilities,
        rules=rules,
        snapshot=snapshot,
        scopes=source.scopes(),
        selection=selection,
        current=replace(current, table_of={**(critical.table_of if critical else {}), **current.table_of}),
        matches=matches,
        write_back=write_back,
        critical_columns=critical,
        samples=samples,
        warnings=(*config_warnings(rules.resolved, config), *reader.warnings, *coverage_warnings, *sample_warnings),
    )


def read_tables(
    collibra: CollibraClient, resolved: ResolvedConfig, config: Config, datasets: Collection[Dataset]
) -> Matches:
    """Reads every table that has the name of a dataset or of a mapping's target, and matches the datasets to them."""
    delimiter = config.collibra.general.naming_delimiter
    mapped = mapped_tables(datasets, config)
    targets = {table for _, table in mapped.values()}
    names = [dataset.path[-1] for dataset in datasets if dataset.path]
    names += [each for each in sorted(targets) if not is_uuid(each)]
    names += read_full_names(collibra, filter(is_uuid, targets))
    tables = read_tables_named(collibra, resolved, names, delimiter)
    return Matches(tables=match_tables(datasets, mapped, tables, config), known_tables=TablesByName(tables, delimiter))


def read_summarised_tables(reader: CheckAssetReader, matches: Matches) -> CurrentState:
    """The reader's assets and, for table summaries, the tables that checks are or will be on, or that have one."""
    client, resolved, state = reader.client, reader.resolved, reader.state()
    if not resolved.table_summary:
        return state
    table_of = read_tables_of_assets(reader, state.check_assets.values(), matches, matches.table_by_subject())
    summarised = read_summaries(client, resolved, set(table_of.values()), sync_accounts(state), state.check_assets)
    return replace(state, tables=summarised, table_of=table_of)


def _read_matches(
    source: Source,
    selection: Selection,
    collibra: CollibraClient,
    soda: SodaClient | None,
    resolved: ResolvedConfig,
    config: Config,
) -> tuple[Selection, Matches, WriteBackInputs]:
    has_write_back = soda is not None and bool(resolved.owner_role or resolved.table_metadata)
    if not (has_write_back and config.owners.all_datasets):
        selection = without_empty(selection)

    def match_named(relation: AttributeRelation) -> tuple[str, dict[str, list[CatalogAsset]]]:
        names = names_to_match(selection.all_checks(), relation)
        return relation.key, match_named_assets(collibra, relation, names, resolved.check_type)

    matches, named_assets = collibra.tasks.together(
        lambda: read_tables(collibra, resolved, config, selection.datasets),
        lambda: dict(collibra.tasks.map(match_named, resolved.attribute_relations)),
    )
    others = source.namesakes(selection.datasets) if has_write_back else selection.datasets
    others = [each for each in (*selection.datasets, *others) if not excluded_by_source(each, config)]
    matches = replace(matches, tables=with_shared_tables(matches.tables, others, matches.known_tables, config))
    near_tables = search_tables(collibra, resolved, near_name_searches(selection.with_checks(), matches.tables))

    def read_for_write_back() -> WriteBackInputs:
        if soda is None or not has_write_back:
            return WriteBackInputs()
        matched = set(filter(None, map(matches.confirmed_table_of, selection.datasets)))
        return read_write_back(collibra, soda, resolved, config, matched, source.read().datasets)

    def read_columns() -> dict[tuple[str, str], list[CatalogAsset]]:
        checks = (check for check in selection.all_checks() if resolved.column_relation)
        wanted = {(table, each.column) for each in checks if each.column and (table := matches.table_of(each.dataset))}
        return match_columns(collibra, resolved, wanted, matches.known_tables)

    columns, write_back = collibra.tasks.together(read_columns, read_for_write_back)
    return selection, replace(matches, columns=columns, named_assets=named_assets, near_tables=near_tables), write_back


def _read_sample_links(
    snapshot: Snapshot, resolved: ResolvedConfig, config: Config
) -> tuple[Mapping[str, Link] | None, list[RunWarning]]:
    if not config.failed_rows.location or SAMPLE not in resolved.attributes:
        return None, []
    return sample_links(config.failed_rows, snapshot.checks)
