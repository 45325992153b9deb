"""Reads the critical columns, their tables and owners, and the checks that are linked to them."""

from collections.abc import Collection

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Group, Person, StoredRelation
from integration.collibra.names import in_source
from integration.collibra.read.assets import read_linked_checks, read_links
from integration.collibra.read.catalog import catalog_asset, read_assets_among
from integration.collibra.read.columns import read_columns_of, read_table_of_each
from integration.collibra.read.critical_columns import read_marked_assets
from integration.collibra.read.owners import read_owners
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.critical_criteria import CriticalCriteria
from integration.config import Config, builtin_ids
from integration.errors import ClientError, ServiceError
from integration.identity import derived_prefix
from integration.sync.coverage import CoverageInputs, tables_with_datasets
from integration.sync.inputs import Inputs
from integration.sync.plan.changes import CheckRow
from integration.util.warnings import RunWarning

_NO_COLUMNS = "Settings under critical_columns that no column in Collibra meets"


def read_coverage(
    client: CollibraClient, inputs: Inputs, rows: Collection[CheckRow], config: Config
) -> tuple[CoverageInputs | None, list[RunWarning]]:
    """`rows` has the run's own checks. A failure here does not stop the sync."""
    criteria, options = inputs.resolved.critical_criteria, inputs.options
    if criteria is None or options.narrowed or options.expire_stale or options.keep_inputs:
        return None, []
    try:
        return _read(client, criteria, inputs, {row.asset_id for row in rows}, config)
    except ServiceError as error:
        return None, [RunWarning(f"The coverage of critical columns is not measured: {error}")]


def _read(
    client: CollibraClient, criteria: CriticalCriteria, inputs: Inputs, planned: Collection[str], config: Config
) -> tuple[CoverageInputs, list[RunWarning]]:
    resolved, delimiter = inputs.resolved, config.collibra.general.naming_delimiter
    marked = read_marked_assets(client, criteria, resolved.column_types)
    names = {asset_id: name for assets in marked.values() for asset_id, name in assets.items()}
    found = map(catalog_asset, read_assets_among(client, resolved.column_types, names))
    columns = {column.id: column for column in found if in_source(column)}
    unmet = (key for key, assets in marked.items() if columns.keys().isdisjoint(assets))
    warnings = [RunWarning(_NO_COLUMNS, f"{key}: {getattr(config.critical_columns, key)}") for key in unmet]

    known_tables = {table for match in inputs.matches.tables.values() for table in match.same_name}
    known_tables.update(filter(None, map(inputs.matches.table_of, inputs.datasets)))
    table_of = read_table_of_each(client, resolved, columns.values(), known_tables, delimiter)
    tables = set(table_of.values())
    in_soda = tables_with_datasets(tables | known_tables, inputs, config)

    # A table that this source does not have is in Soda if a sync of another source has linked a check to it.
    links = read_links(client, resolved, columns.keys())
    in_soda.update(table_of[each].id for each in _checked(links, inputs) if each in table_of)
    others = [table for table in tables if table.id not in in_soda]
    parents = {table.id: table.id for table in others}
    for table_id, of_table in read_columns_of(client, resolved, others, tables | known_tables, delimiter).items():
        parents.update((column.id, table_id) for column in of_table if column.id not in columns)
    in_soda.update(parents[each] for each in _checked(read_links(client, resolved, parents.keys()), inputs))

    owners, owner_warnings = _read_owners(client, resolved, tables, config)
    coverage = CoverageInputs(
        columns=tuple(columns.values()),
        table_of=table_of,
        tables_in_soda=frozenset(in_soda),
        owners=owners,
        links=links,
        other_checks=read_linked_checks(client, resolved, (link for link in links if link.other not in planned)),
    )
    return coverage, warnings + owner_warnings


def _checked(links: Collection[StoredRelation], inputs: Inputs) -> set[str]:
    """The ids of the tables and columns that the sync has linked a check to."""
    return {link.asset for link in links if derived_prefix(link.other) or link.author in inputs.current.accounts}


def _read_owners(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset], config: Config
) -> tuple[dict[str, set[Person | Group]], list[RunWarning]]:
    """Without `owner_role_id` no owners go to Soda, but the report still names those with the built-in role."""
    try:
        return read_owners(client, config, resolved.owner_role or builtin_ids.OWNER.id, tables), []
    except ClientError as error:
        return {}, [RunWarning(f"The owners of critical columns are not shown: {error}")]
