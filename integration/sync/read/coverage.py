"""Reads the critical columns, their tables and owners, and the check assets that are on them."""

from collections.abc import Collection, Iterable

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Group, Person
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
from integration.model import Dataset
from integration.sync.coverage import CriticalColumns
from integration.sync.inputs import Matches
from integration.sync.match.tables import tables_with_datasets
from integration.util.warnings import RunWarning

_NO_COLUMNS = "Settings under critical_columns that no column in Collibra meets"


def read_critical_columns(
    reader: CheckAssetReader, datasets: Iterable[Dataset], matches: Matches, config: Config
) -> tuple[CriticalColumns | None, list[RunWarning]]:
    """The check assets are added to `reader`. A failure here does not stop the sync."""
    criteria = reader.resolved.critical_criteria
    listed = dict(reader.assets)
    try:
        return _read(reader, criteria, datasets, matches, config) if criteria else (None, [])
    except ServiceError as error:
        reader.assets = listed  # The contents of the added assets may be incomplete.
        return None, [RunWarning(f"The coverage of critical columns is not measured: {error}")]


def _read(
    reader: CheckAssetReader, criteria: CriticalCriteria, datasets: Iterable[Dataset], matches: Matches, config: Config
) -> tuple[CriticalColumns, list[RunWarning]]:
    client, resolved = reader.client, reader.resolved
    marked = read_marked_assets(client, criteria, resolved.column_types)
    names = {asset_id: name for assets in marked.values() for asset_id, name in assets.items()}
    found = list(map(catalog_asset, read_assets_among(client, resolved.column_types, names)))
    table_of = read_table_of_each(client, resolved, found, matches.known_tables)
    columns = {column.id: column for column in found if in_source(column, table_of.get(column.id))}
    unmet = (key for key, assets in marked.items() if columns.keys().isdisjoint(assets))
    warnings = [RunWarning(_NO_COLUMNS, f"{key}: {getattr(config.critical_columns, key)}") for key in unmet]

    tables = {table_of[each] for each in columns if each in table_of}
    known = TablesByName({*tables, *matches.known_tables.by_id.values()}, matches.known_tables.delimiter)
    with_datasets = tables_with_datasets(known.by_id.values(), datasets, matches.tables, config)
    checked = {table_of[each].id for each in reader.read_related(columns.keys()) if each in table_of}

    # A table that this source does not have is in Soda if a sync of another source has a check on it.
    others = [table for table in tables if table.id not in with_datasets | checked]
    parents = {table.id: table for table in others}
    for table_id, of_table in read_columns_of(client, resolved, others, known).items():
        parents.update((column.id, parents[table_id]) for column in of_table if column.id not in columns)
    reader.read_related(parents.keys())

    owners, owner_warnings = _read_owners(client, resolved, tables, config)
    critical = CriticalColumns(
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
