"""Reads everything that the planner needs from the source and from Collibra, concurrently."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, CurrentState
from integration.collibra.read.catalog import match_columns, search_tables
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.read.named_assets import match_named_assets
from integration.collibra.read.table_summaries import read_table_summaries
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig, resolve_config
from integration.config import Config
from integration.config.builtin_attributes import SAMPLE
from integration.failed_rows.links import sample_links
from integration.model import Link, Snapshot, Source
from integration.soda.cloud.client import SodaClient
from integration.sync import validation
from integration.sync.inputs import Inputs, Matches, WriteBackInputs
from integration.sync.match.near_tables import near_name_searches
from integration.sync.match.selection import (
    Selection,
    assign_domains,
    select,
    without_empty,
    without_unmatched,
)
from integration.sync.match.tables import shared_tables, unused_settings
from integration.sync.options import Options
from integration.sync.plan.named_relations import names_to_match
from integration.sync.read.assets import read_current
from integration.sync.read.tables import read_table_matches
from integration.sync.read.write_back import read_write_back
from integration.util import clock
from integration.util.concurrency import Once
from integration.util.warnings import RunWarning


@dataclass(frozen=True, slots=True)
class _SourceSide:
    """The source's checks, and what Collibra has for their datasets."""

    snapshot: Snapshot
    selection: Selection
    matches: Matches
    write_back: WriteBackInputs


def read(source: Source, collibra: CollibraClient, soda: SodaClient | None, config: Config, options: Options) -> Inputs:
    """`soda` is the client for the write-back, if the source supports one."""
    now = clock.now()
    resolve = Once(lambda: _resolve(collibra, config, options))

    def read_and_select() -> tuple[Snapshot, Selection]:
        snapshot = source.read()
        return snapshot, select(snapshot, source.capabilities, config, options)

    read_source = Once(read_and_select)
    current_state = Once(lambda: read_current(collibra, config, resolve(), options, source, read_source))

    def read_source_side() -> _SourceSide:
        snapshot, selection = read_source()
        write_back_client = soda if source.capabilities.writes_back else None
        return _read_source_side(snapshot, selection, collibra, write_back_client, resolve(), current_state, config)

    side, current = collibra.tasks.together(read_source_side, current_state)
    resolved, selection = resolve(), side.selection
    with_checks = [dataset for dataset in selection.datasets if dataset.id in selection.checks]
    domains, domain_warnings = assign_domains(with_checks, config)
    validation.require_domains(resolved, domains, with_checks, config)
    samples, sample_warnings = _read_sample_links(side.snapshot, resolved, config)
    tables = set(filter(None, map(side.matches.table_of, with_checks)))
    summaries = read_table_summaries(collibra, resolved, current, tables, config.collibra.general.naming_delimiter)
    sees_all_datasets = source.capabilities.lists_all_checks and not options.narrowed
    warnings = (
        *validation.config_warnings(resolved, config),
        *side.snapshot.warnings,
        *selection.warnings,
        *current.warnings,
        *domain_warnings,
        *sample_warnings,
        *shared_tables(with_checks, side.matches.tables),
        *(unused_settings(side.snapshot.datasets, config) if sees_all_datasets else ()),
    )
    return Inputs(
        now=now,
        options=options,
        capabilities=source.capabilities,
        resolved=resolved,
        snapshot=side.snapshot,
        current=current,
        datasets=selection.datasets,
        checks=[check for checks in selection.checks.values() for check in checks],
        skipped=selection.skipped,
        skipped_checks=selection.skipped_checks,
        domains=domains,
        matches=side.matches,
        write_back=side.write_back,
        table_summaries=summaries,
        samples=samples,
        warnings=warnings,
    )


def _resolve(collibra: CollibraClient, config: Config, options: Options) -> ResolvedConfig:
    retires = config.removal.retires or (options.retire_leftovers and config.removal.on_removed == "keep")
    resolved = resolve_config(config, read_configured_metamodel(collibra, config, retires), retires)
    validation.require_types(resolved, config)
    if options.expire_stale:
        validation.require_expiry_settings(resolved, config)
    return resolved


def _read_source_side(
    snapshot: Snapshot,
    selection: Selection,
    collibra: CollibraClient,
    soda: SodaClient | None,
    resolved: ResolvedConfig,
    current_state: Callable[[], CurrentState],
    config: Config,
) -> _SourceSide:
    has_write_back = soda is not None and bool(resolved.owner_role or resolved.table_metadata)
    if not (has_write_back and config.owners.all_datasets):
        selection = without_empty(selection)

    found, named_assets = collibra.tasks.together(
        lambda: read_table_matches(collibra, resolved, config, selection, current_state),
        lambda: _match_named_assets(collibra, selection, resolved),
    )
    tables, known_tables = found
    with_checks = (dataset for dataset in selection.datasets if dataset.id in selection.checks)
    near_tables = search_tables(collibra, resolved, near_name_searches(with_checks, tables))
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        selection = without_unmatched(selection, tables)
    matches = Matches(tables=tables, named_assets=named_assets, near_tables=near_tables)

    def read_for_write_back() -> WriteBackInputs:
        if soda is None or not has_write_back:
            return WriteBackInputs()
        matched = set(filter(None, map(matches.confirmed_table_of, selection.datasets)))
        return read_write_back(collibra, soda, resolved, config, matched, snapshot.datasets)

    def read_columns() -> dict[tuple[str, str], list[CatalogAsset]]:
        if not resolved.column_relation:
            return {}
        wanted = _checked_columns(selection, matches)
        return match_columns(collibra, resolved, wanted, known_tables, config.collibra.general.naming_delimiter)

    columns, write_back = collibra.tasks.together(read_columns, read_for_write_back)
    return _SourceSide(snapshot, selection, replace(matches, columns=columns), write_back)


def _match_named_assets(
    collibra: CollibraClient, selection: Selection, resolved: ResolvedConfig
) -> dict[str, dict[str, list[CatalogAsset]]]:
    def match(relation: AttributeRelation) -> tuple[str, dict[str, list[CatalogAsset]]]:
        names = names_to_match(chain.from_iterable(selection.checks.values()), relation)
        return relation.key, match_named_assets(collibra, relation, names, resolved.check_type)

    return dict(collibra.tasks.map(match, resolved.attribute_relations))


def _checked_columns(selection: Selection, matches: Matches) -> set[tuple[CatalogAsset, str]]:
    wanted: set[tuple[CatalogAsset, str]] = set()
    for dataset in selection.datasets:
        if table := matches.table_of(dataset):
            wanted.update((table, check.column) for check in selection.checks.get(dataset.id, ()) if check.column)
    return wanted


def _read_sample_links(
    snapshot: Snapshot, resolved: ResolvedConfig, config: Config
) -> tuple[Mapping[str, Link] | None, list[RunWarning]]:
    if not config.failed_rows.location or SAMPLE not in resolved.attributes:
        return None, []
    return sample_links(config.failed_rows, snapshot.checks)
