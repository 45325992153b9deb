"""Searches Collibra for tables and other assets, by name or id."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.model import CatalogAsset
from integration.collibra.names import (
    split_name,
)
from integration.collibra.read.sweep import LONGEST_SEARCH, read_matching
from integration.collibra.resolve.config import ResolvedConfig
from integration.util.json_values import Json
from integration.util.optional_reads import read_optional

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
    return set(read_matching(client, "/assets", _table_filter(resolved), targets, keep))


def read_tables_called(client: CollibraClient, resolved: ResolvedConfig, names: Collection[str]) -> list[CatalogAsset]:
    """The tables with exactly one of these full names."""

    def keep(row: Json) -> CatalogAsset | None:
        return catalog_asset(row) if row.get("name") in names else None

    targets = [
        {"name": name[:LONGEST_SEARCH], "nameMatchMode": "START" if len(name) > LONGEST_SEARCH else "EXACT"}
        for name in sorted(names)
    ]
    return read_matching(client, "/assets", _table_filter(resolved), targets, keep)


def read_assets_among(client: CollibraClient, asset_types: Iterable[str], names: Mapping[str, str]) -> list[Json]:
    """The rows of those assets that have one of the types. `names` has the assets' full names by id."""

    def keep(row: Json) -> Json | None:
        return row if row["id"] in names else None

    targets = [{"name": name[:LONGEST_SEARCH], "nameMatchMode": "START"} for name in sorted(set(names.values()))]
    return read_matching(client, "/assets", {"typeIds": list(asset_types)}, targets, keep)


def read_tables_among(
    client: CollibraClient, resolved: ResolvedConfig, names: Mapping[str, str]
) -> dict[str, CatalogAsset]:
    return {row["id"]: catalog_asset(row) for row in read_assets_among(client, resolved.table_types, names)}


def read_full_names(client: CollibraClient, asset_ids: Iterable[str]) -> list[str]:
    rows = client.tasks.map(lambda asset_id: client.find(f"/assets/{asset_id}"), sorted(asset_ids))
    return [str(row.get("name")) for row in rows if row]


def _table_filter(resolved: ResolvedConfig) -> Json:
    return {"typeIds": list(resolved.table_types)}


def search_tables(
    client: CollibraClient, resolved: ResolvedConfig, texts: Sequence[str]
) -> dict[str, list[CatalogAsset]]:
    """For each text, one page of the tables whose full name contains it. Only suggestions depend on this."""

    def search(text: str) -> list[CatalogAsset]:
        query = {"typeIds": list(resolved.table_types), "name": text[:LONGEST_SEARCH], "nameMatchMode": "ANYWHERE"}
        rows: list[Json] = read_optional(lambda: client.first_rows("/assets", query, _ROWS_PER_SEARCH), [])
        return list(map(catalog_asset, rows))

    return dict(zip(texts, client.tasks.map(search, texts), strict=True))
