"""Reads columns: those that checks name, all that a table has, and the table of each."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sized

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, RelationEnd, StoredRelation
from integration.collibra.names import (
    ColumnsByName,
    TablesByName,
    full_column_paths,
    in_source,
    is_column_name,
    lower_case,
    split_column_name,
)
from integration.collibra.packed_contents import PackedAssets
from integration.collibra.read.catalog import catalog_asset, read_assets_among, read_tables_among, read_tables_called
from integration.collibra.read.contents import read_relations
from integration.collibra.read.sweep import LONGEST_SEARCH, is_sweep_cheaper, read_matching
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.rows import AssetRow
from integration.errors import ClientError
from integration.util.optional_reads import read_optional


def sweep_columns(client: CollibraClient, resolved: ResolvedConfig, tables: Sized) -> PackedAssets | None:
    """Every column, if that is the cheaper way to read those of so many tables and the listing succeeds."""
    query = {"typeIds": list(resolved.column_types)}
    if not is_sweep_cheaper(client, "/assets", query, tables):
        return None
    return read_optional(lambda: PackedAssets(client.pages("/assets", query, AssetRow)), None)


def match_columns(
    client: CollibraClient,
    resolved: ResolvedConfig,
    wanted: Iterable[tuple[CatalogAsset, str]],
    known: TablesByName,
    swept: PackedAssets | None = None,
) -> dict[tuple[str, str], list[CatalogAsset]]:
    """The candidates by the table's id and the column as Soda spells it. Several are an ambiguous match."""
    delimiter = known.delimiter
    pairs = dict.fromkeys(wanted)
    paths = {lower_case(path) for table, column in pairs for path in full_column_paths(table, column, delimiter)}

    def is_wanted(name: str) -> bool:
        return lower_case(split_column_name(name, delimiter)) in paths

    tables = {table for table, _ in pairs}
    columns = _by_name(swept.named(is_wanted)) if swept else _read_columns(client, resolved, tables, is_wanted)
    found = ColumnsByName(columns, known)
    return {(table.id, column): found.named(table, column) for table, column in pairs}


def read_columns_below(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset], delimiter: str
) -> list[CatalogAsset]:
    """Every column whose full name is below that of one of the tables, whatever its domain and status."""
    wanted = TablesByName(tables, delimiter)
    return _read_columns(client, resolved, tables, lambda name: bool(wanted.of(CatalogAsset("", name))))


def read_columns_of(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset], known: TablesByName
) -> dict[str, list[CatalogAsset]]:
    """The columns that still exist in the source, by table id and sorted by name."""
    found: defaultdict[str, list[CatalogAsset]] = defaultdict(list)
    for column in read_columns_below(client, resolved, tables, known.delimiter):
        for table in known.of(column):
            if in_source(column, table):
                found[table.id].append(column)
    # Columns in another domain may still belong to a table of the same name that was not read.
    return {
        table.id: [each for each in found[table.id] if each.domain == table.domain] or found[table.id]
        for table in tables
    }


def read_possible_columns(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset], delimiter: str
) -> set[str]:
    """The ids of the columns that `read_table_of_each` may assign to these tables, by name or by relation."""
    named = read_columns_below(client, resolved, tables, delimiter)
    parts = _read_parts(client, {table.id for table in tables}, "target")
    return {column.id for column in named} | {each.other for each in parts}


def read_table_of_each(
    client: CollibraClient, resolved: ResolvedConfig, subjects: Collection[CatalogAsset], known: TablesByName
) -> dict[str, CatalogAsset]:
    """By id, the table that each subject is, or is a column of. A subject's domain is empty if it is not known."""
    tables = {each.id: known.by_id[each.id] for each in subjects if each.id in known.by_id}
    unknown = [each.name for each in subjects if each.id not in tables and not known.of(each)]
    known = _with_tables_above(client, resolved, unknown, known)
    tables.update((each.id, known.by_id[each.id]) for each in subjects if each.id in known.by_id)
    columns = {each.id: each for each in subjects if each.id not in tables}
    ambiguous = {each.id: each.name for each in columns.values() if not each.domain and len(known.of(each)) > 1}
    for row in read_assets_among(client, resolved.column_types, ambiguous):
        columns[row["id"]] = catalog_asset(row)
    rest = {}
    for column in columns.values():
        candidates = known.of(column)
        if len(candidates) == 1:
            tables[column.id] = candidates[0]
        # A table in another domain is only a fallback, because one that was not read may have the same name.
        if len(candidates) != 1 or column.domain not in ("", candidates[0].domain):
            rest[column.id] = column.name
    return tables | _read_tables_by_relation(client, resolved, rest)


def _with_tables_above(
    client: CollibraClient, resolved: ResolvedConfig, names: Collection[str], known: TablesByName
) -> TablesByName:
    """Adds the table that each full name is or starts with, so that no answer depends on what a run read before."""
    delimiter = known.delimiter.strip()
    # By full name, the next start of it to try.
    starts = {name: name.rpartition(delimiter)[0].strip() if is_column_name(name) else name for name in names}
    searched = {""}
    while starts:
        found = read_tables_called(client, resolved, set(starts.values()) - searched)
        searched.update(starts.values())
        known = TablesByName((*known.by_id.values(), *found), known.delimiter)
        table_names = {table.name for table in known.by_id.values()}
        starts = {
            name: start.rpartition(delimiter)[0].strip()
            for name, start in starts.items()
            if start and start not in table_names
        }
    return known


def _read_tables_by_relation(
    client: CollibraClient, resolved: ResolvedConfig, subjects: dict[str, str]
) -> dict[str, CatalogAsset]:
    parents = {each.asset: (each.other, each.other_name) for each in _read_parts(client, subjects, "source")}
    tables = read_tables_among(client, resolved, dict(parents.values()))
    return {subject: tables[table] for subject, (table, _) in parents.items() if table in tables}


def _read_parts(client: CollibraClient, assets: Collection[str], own_end: RelationEnd) -> list[StoredRelation]:
    try:
        return read_relations(client, assets, builtin_ids.COLUMN_PART_OF_TABLE.id, own_end)
    except ClientError:
        return []  # Without this relation type, only names tell which table a column is in.


def _read_columns(
    client: CollibraClient, resolved: ResolvedConfig, tables: Iterable[CatalogAsset], is_wanted: Callable[[str], bool]
) -> list[CatalogAsset]:
    """The columns whose full name starts with a table's and is wanted, sorted by name."""

    def keep(row: AssetRow) -> CatalogAsset | None:
        texts = (row.id, row.name, row.domain.id, row.domain.name, row.status.name)
        return CatalogAsset(*map(sys.intern, texts)) if is_wanted(row.name) else None

    names = sorted({table.name[:LONGEST_SEARCH] for table in tables})
    targets = [{"name": name, "nameMatchMode": "START"} for name in names]
    columns = read_matching(
        client, "/assets", {"typeIds": list(resolved.column_types)}, targets, keep, row_type=AssetRow
    )
    return _by_name(columns)


def _by_name(columns: Iterable[CatalogAsset]) -> list[CatalogAsset]:
    return sorted(set(columns), key=lambda each: (each.name, each.id))
