"""Searches Collibra for the assets that checks name in their attributes."""

from collections.abc import Collection, Iterable
from itertools import chain

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.model import CatalogAsset
from integration.collibra.read.catalog import catalog_asset
from integration.collibra.read.sweep import LONGEST_SEARCH, is_sweep_cheaper
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.row_filters import matching_rows
from integration.config.fields import is_uuid
from integration.errors import ClientError
from integration.identity import derived_prefix
from integration.util.json_values import Json
from integration.util.optional_reads import read_optional


def match_named_assets(
    client: CollibraClient, relation: AttributeRelation, names: Collection[str], check_type: str
) -> dict[str, list[CatalogAsset]]:
    """The candidates for each full name, display name or id. Several are an ambiguous match."""
    # Only what a search by name would find counts as a match, because a run may search or list them all.
    found: dict[str, set[CatalogAsset]] = {name.lower(): set() for name in names}
    for row in _read_candidates(client, relation, names):
        # A broad type such as Governance Asset includes the checks, which are often named after their rules.
        is_broad_type = relation.asset_type != check_type
        is_check = derived_prefix(row["id"]) or (is_broad_type and id_of(row, "type") == check_type)
        for name in filter(None, (row["id"], row.get("name"), row.get("displayName"))):
            if not is_check and (folded := name.rstrip().lower()) in found:
                found[folded].add(catalog_asset(row))
    return {name: _best(found[name.lower()], name) for name in names}


def _read_candidates(client: CollibraClient, relation: AttributeRelation, names: Collection[str]) -> Iterable[Json]:
    query: Json = {"typeIds": [relation.asset_type]}
    if names and relation.domain:
        return client.rows("/assets", {**query, "domainId": relation.domain})
    if is_sweep_cheaper(client, "/assets", query, names):
        rows = read_optional(lambda: list(client.rows("/assets", query)), None)
        if rows is not None:
            return rows

    def search(name: str) -> list[Json]:
        if is_uuid(name.lower()):
            return matching_rows("/assets", query, _with_id(client, name.lower()), client.asset_type_parents)
        return list(client.rows("/assets", {**query, "name": name[:LONGEST_SEARCH], "nameMatchMode": "START"}))

    return chain.from_iterable(client.tasks.map(search, sorted(names)))


def _with_id(client: CollibraClient, asset_id: str) -> list[Json]:
    """As in a listing, an asset that the account may not see is left out."""
    try:
        return list(filter(None, [client.find(f"/assets/{asset_id}")]))
    except ClientError as error:
        if error.status == 403:
            return []
        raise


def _best(candidates: Iterable[CatalogAsset], name: str) -> list[CatalogAsset]:
    """A full name that is spelt exactly as given wins."""
    ordered = sorted(candidates, key=lambda each: (each.name, each.id))
    return [each for each in ordered if each.name == name] or ordered
