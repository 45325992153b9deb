"""Searches Collibra for the tables and columns that checks may be linked to."""

import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.model import CatalogAsset
from integration.collibra.names import (
    Path,
    column_paths,
    in_source,
    lower_case,
    split_column_name,
    split_name,
)
from integration.collibra.read.contents import read_relations
from integration.collibra.read.lookup import look_up
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.rows import AssetRow
from integration.config import builtin_ids
from integration.errors import ClientError, ServiceError
from integration.util.json_values import Json

# Keeps a URL under 4,000 characters even when each one is escaped.
LONGEST_SEARCH = 300
log = logging.getLogger(__name__)

_ROWS_PER_SEARCH = 200


def catalog_asset(row: Json) -> CatalogAsset:
    return CatalogAsset(
        id=row["id"],
        name=str(row.get("name")),
        domain=sys.intern(id_of(row, "domain")),
        domain_name=sys.intern(name_of(row, "domain")),
        status_name=sys.intern(name_of(row, "status")),
    )


def read_tables_named(
    client: CollibraClient, resolved: ResolvedConfig, names: Iterable[str], delimiter: str
) -> set[CatalogAsset]:
    """Every table whose full name has the same last segment as one of the names, in any letter case."""
    last_segments = {segment.lower(): segment for segment in (split_name(name, delimiter)[-1] for name in names)}

    def keep(row: Json) -> CatalogAsset | None:
        return catalog_asset(row) if split_name(str(row.get("name")), delimiter)[-1].lower() in last_segments else None

    # Quotes or spaces may follow the last segment, which rules out a search by the end.
    targets = [{"name": each[:LONGEST_SEARCH], "nameMatchMode": "ANYWHERE"} for each in last_segments.values() if each]
    return set(look_up(client, "/assets", _table_filter(resolved), targets, keep))


def read_assets_among(client: CollibraClient, asset_types: Iterable[str], names: Mapping[str, str]) -> list[Json]:
    """The rows of those assets that have one of the types. `names` has the assets' full names by id."""

    def keep(row: Json) -> Json | None:
        return row if row["id"] in names else None

    targets = [{"name": name[:LONGEST_SEARCH], "nameMatchMode": "START"} for name in sorted(set(names.values()))]
    return look_up(client, "/assets", {"typeIds": list(asset_types)}, targets, keep)


def read_tables_among(
    client: CollibraClient, resolved: ResolvedConfig, names: Mapping[str, str]
) -> dict[str, CatalogAsset]:
    return {row["id"]: catalog_asset(row) for row in read_assets_among(client, resolved.table_types, names)}


def read_tables_of(
    client: CollibraClient, resolved: ResolvedConfig, subjects: Mapping[str, str]
) -> dict[str, CatalogAsset]:
    """The table that each subject is, or is a column of. It goes by relations, so it needs no naming delimiter."""
    try:
        parts = read_relations(client, subjects, builtin_ids.COLUMN_PART_OF_TABLE.id, "source")
    except ClientError:
        parts = []  # Without this relation type, only the subjects that are tables are found.
    parents = {each.asset: (each.other, each.other_name) for each in parts}
    wanted = {subject: parents.get(subject, (subject, name)) for subject, name in subjects.items()}
    tables = read_tables_among(client, resolved, dict(wanted.values()))
    return {subject: tables[table] for subject, (table, _) in wanted.items() if table in tables}


def read_full_names(client: CollibraClient, asset_ids: Iterable[str]) -> list[str]:
    rows = client.tasks.map(lambda asset_id: client.find(f"/assets/{asset_id}"), sorted(asset_ids))
    return [str(row.get("name")) for row in rows if row]


def match_columns(
    client: CollibraClient,
    resolved: ResolvedConfig,
    wanted: Iterable[tuple[CatalogAsset, str]],
    known_tables: Collection[CatalogAsset],
    delimiter: str,
) -> dict[tuple[str, str], list[CatalogAsset]]:
    """The candidates by the table's id and the column as Soda spells it. Several are an ambiguous match."""
    paths = {
        (table, column): [split_name(table.name, delimiter) + each for each in column_paths(column, delimiter)]
        for table, column in wanted
    }
    lower_paths = {lower_case(path) for options in paths.values() for path in options}

    def keep(row: AssetRow) -> tuple[Path, Path, CatalogAsset] | None:
        path = split_column_name(row.name, delimiter)
        if (lower_path := lower_case(path)) not in lower_paths:
            return None
        shared_texts = map(sys.intern, (row.domain.id, row.domain.name, row.status.name))
        return lower_path, path, CatalogAsset(row.id, row.name, *shared_texts)

    names = {table.name[:LONGEST_SEARCH] for table, _ in paths}
    targets = [{"name": name, "nameMatchMode": "START"} for name in sorted(names)]
    found: defaultdict[Path, dict[CatalogAsset, Path]] = defaultdict(dict)
    query = {"typeIds": list(resolved.column_types)}
    for lower_path, path, column in look_up(client, "/assets", query, targets, keep, row_type=AssetRow):
        found[lower_path][column] = path
    table_names = {(table.domain, table.name) for table in known_tables}

    def best(table: CatalogAsset, path: Path) -> list[CatalogAsset]:
        columns = found.get(lower_case(path), {})
        # A table whose name differs only in case is another table, with columns of its own.
        start = split_name(table.name, delimiter)
        own = []
        for column, its_path in columns.items():
            # So is one of the very same name in another domain.
            is_of_other_table = column.domain != table.domain and (column.domain, table.name) in table_names
            if its_path[: len(start)] == start and not is_of_other_table:
                own.append(column)
        if len(own) < 2:
            return own
        return _preferring(own, lambda each: each.domain == table.domain, lambda each: columns[each] == path, in_source)

    def deepest(table: CatalogAsset, options: Sequence[Path]) -> list[CatalogAsset]:
        for path in options:
            if columns := best(table, path):
                return columns
        return []

    return {(table.id, column): deepest(table, options) for (table, column), options in paths.items()}


def _table_filter(resolved: ResolvedConfig) -> Json:
    return {"typeIds": list(resolved.table_types)}


def _preferring(candidates: Iterable[CatalogAsset], *preferences: Callable[[CatalogAsset], bool]) -> list[CatalogAsset]:
    best = sorted(candidates, key=lambda each: (each.name, each.id))
    for preferred in preferences:
        if len(best) > 1:
            best = list(filter(preferred, best)) or best
    return best


def search_tables(
    client: CollibraClient, resolved: ResolvedConfig, texts: Sequence[str]
) -> dict[str, list[CatalogAsset]]:
    """For each text, one page of the tables whose full name contains it."""

    def search(text: str) -> list[CatalogAsset]:
        query = {"typeIds": list(resolved.table_types), "name": text[:LONGEST_SEARCH], "nameMatchMode": "ANYWHERE"}
        try:
            return list(map(catalog_asset, client.first_rows("/assets", query, _ROWS_PER_SEARCH)))
        except ServiceError as error:
            # Only the suggestions depend on this, so the sync goes on.
            log.info("The search for tables like %s failed: %s", text, error)
            return []

    return dict(zip(texts, client.tasks.map(search, texts), strict=True))
