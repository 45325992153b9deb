"""Reads columns as the catalog has them, whether or not a check names them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.collibra.names import Path, in_source, split_column_name, split_name
from integration.collibra.read.catalog import LONGEST_SEARCH, catalog_asset, read_tables_of
from integration.collibra.read.lookup import look_up
from integration.collibra.resolve.config import ResolvedConfig
from integration.util.json_values import Json


class TablesByName:
    """Finds the tables that a column's full name starts with."""

    def __init__(self, tables: Iterable[CatalogAsset], delimiter: str) -> None:
        self._delimiter = delimiter
        self._by_path: defaultdict[Path, list[CatalogAsset]] = defaultdict(list)
        for table in tables:
            self._by_path[split_name(table.name, delimiter)].append(table)

    def of(self, column_name: str) -> list[CatalogAsset]:
        """Several tables have the same full name, in different domains."""
        path = split_column_name(column_name, self._delimiter)
        prefixes = (path[:length] for length in range(len(path) - 1, 0, -1))
        return next((self._by_path[prefix] for prefix in prefixes if prefix in self._by_path), [])


def read_columns_of(
    client: CollibraClient,
    resolved: ResolvedConfig,
    tables: Collection[CatalogAsset],
    known_tables: Iterable[CatalogAsset],
    delimiter: str,
) -> dict[str, list[CatalogAsset]]:
    """The columns that still exist in the source, by table id and sorted by name."""
    by_name = TablesByName(tables, delimiter)

    def keep(row: Json) -> CatalogAsset | None:
        return catalog_asset(row) if by_name.of(str(row.get("name"))) else None

    names = sorted({table.name[:LONGEST_SEARCH] for table in tables})
    targets = [{"name": name, "nameMatchMode": "START"} for name in names]
    found: dict[str, list[CatalogAsset]] = {table.id: [] for table in tables}
    columns = set(look_up(client, "/assets", {"typeIds": list(resolved.column_types)}, targets, keep))
    known = {(table.domain, table.name) for table in known_tables}
    for column in sorted(filter(in_source, columns), key=lambda each: (each.name, each.id)):
        for table in by_name.of(column.name):
            if column.domain == table.domain or (column.domain, table.name) not in known:
                found[table.id].append(column)
    # Columns in another domain may still belong to a table of the same name that was not read.
    return {
        table.id: [each for each in found[table.id] if each.domain == table.domain] or found[table.id]
        for table in tables
    }


def read_table_of_each(
    client: CollibraClient,
    resolved: ResolvedConfig,
    columns: Collection[CatalogAsset],
    known_tables: Collection[CatalogAsset],
    delimiter: str,
) -> dict[str, CatalogAsset]:
    """By column id. A known table that fits by name and domain saves reading the column's relation to its table."""
    by_name = TablesByName(known_tables, delimiter)
    tables, in_other_domain = {}, {}
    for column in columns:
        candidates = by_name.of(column.name)
        if own := [table for table in candidates if table.domain == column.domain]:
            tables[column.id] = own[0]
        elif len(candidates) == 1:
            in_other_domain[column.id] = candidates[0]
    rest = {column.id: column.name for column in columns if column.id not in tables}
    return in_other_domain | read_tables_of(client, resolved, rest) | tables
