"""Reads the critical columns, their tables and owners, and the check assets that are on them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, CurrentState, Group, Person
from integration.collibra.names import TablesByName, in_source
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.read.catalog import catalog_asset, read_assets_among
from integration.collibra.read.columns import read_columns_of, read_table_of_each
from integration.collibra.read.critical_columns import read_marked_assets
from integration.collibra.read.owners import read_owners
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.critical_criteria import CriticalCriteria
from integration.config import Config
from integration.errors import ServiceError
from integration.sync.read.results import MarkedColumns
from integration.util.warnings import RunWarning

_NO_COLUMNS = "Settings under critical_columns that no column in Collibra meets"


# Gives the ids of those tables that a dataset of the source fits.
TablesWithDatasets = Callable[[Iterable[CatalogAsset]], frozenset[str]]


def read_critical_columns(
    reader: CheckAssetReader,
    state: CurrentState,
    known_tables: TablesByName,
    with_datasets: TablesWithDatasets,
    config: Config,
    warnings: list[RunWarning],
) -> tuple[MarkedColumns | None, CurrentState]:
    """The state gains the check assets on these columns. A failure only adds to `warnings`."""
    criteria = reader.resolved.critical_criteria
    if criteria is None:
        return None, state
    try:
        critical, found_warnings = _read(reader, criteria, known_tables, with_datasets, config)
    except ServiceError as error:
        warnings.append(RunWarning(f"The coverage of critical columns is not measured: {error}"))
        return None, state
    warnings += found_warnings
    return critical, replace(state, check_assets=dict(reader.assets), table_of={**critical.table_of, **state.table_of})


def _read(
    reader: CheckAssetReader,
    criteria: CriticalCriteria,
    known_tables: TablesByName,
    tables_with_datasets: TablesWithDatasets,
    config: Config,
) -> tuple[MarkedColumns, list[RunWarning]]:
    client, resolved = reader.client, reader.resolved
    marked = read_marked_assets(client, criteria, resolved.column_types)
    names = {asset_id: name for assets in marked.values() for asset_id, name in assets.items()}
    found = list(map(catalog_asset, read_assets_among(client, resolved.column_types, names)))
    table_of = read_table_of_each(client, resolved, found, known_tables)
    columns = {column.id: column for column in found if in_source(column, table_of.get(column.id))}
    unmet = (key for key, assets in marked.items() if columns.keys().isdisjoint(assets))
    warnings = [RunWarning(_NO_COLUMNS, f"{key}: {getattr(config.critical_columns, key)}") for key in unmet]

    tables = {table_of[each] for each in columns if each in table_of}
    known = TablesByName({*tables, *known_tables.by_id.values()}, known_tables.delimiter)
    with_datasets = tables_with_datasets(known.by_id.values())

    # A table that this source does not have is in Soda if a sync of another source has a check on it.
    others = [table for table in tables if table.id not in with_datasets]
    parents = {table.id: table for table in others}
    for table_id, of_table in read_columns_of(client, resolved, others, known).items():
        parents.update((column.id, parents[table_id]) for column in of_table if column.id not in columns)
    reader.read_related(columns.keys() | parents.keys())

    owners, owner_warnings = _read_owners(client, resolved, tables, config)
    critical = MarkedColumns(
        columns=tuple(columns.values()), table_of=table_of | parents, tables_with_datasets=with_datasets, owners=owners
    )
    return critical, warnings + owner_warnings


def _read_owners(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset], config: Config
) -> tuple[dict[str, set[Person | Group]], list[RunWarning]]:
    """Without `owner_role_id` no owners go to Soda, but the report still names those with the built-in role."""
    try:
        return read_owners(client, config, resolved.owner_role or builtin_ids.OWNER.id, tables), []
    except ServiceError as error:
        return {}, [RunWarning(f"The owners of critical columns are not shown: {error}")]
