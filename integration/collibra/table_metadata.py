"""What stewards have set on a table, for Soda's dataset attributes."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from integration.collibra.asset_contents import read_values
from integration.collibra.attribute_values import AttributeType
from integration.collibra.client import CollibraClient, name_of
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.matching import CatalogAsset


def read_table_metadata(
    client: CollibraClient, setup: ResolvedConfig, tables: Collection[CatalogAsset]
) -> dict[str, dict[str, list[Any]]]:
    """The plain values by table id and by the Soda attribute that they go to. Empty without a mapping."""
    if not setup.table_metadata or not tables:
        return {}
    types = {fact.id for fact in setup.table_metadata.values() if isinstance(fact, AttributeType)}
    stored: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for value in sorted(read_values(client, {table.id for table in tables}, types), key=lambda each: each.id):
        stored[value.asset, value.type] += value.value if isinstance(value.value, list) else [value.value]
    community_of = client.context.cached("domain communities", lambda domain: _community(client, domain))

    def values(table: CatalogAsset, fact: AttributeType | str) -> list[Any]:
        if isinstance(fact, AttributeType):
            return [fact.plain(value) for value in stored.get((table.id, fact.id), ())]
        if fact == "community":
            return [community_of(table.domain)]
        return [table.domain_name if fact == "domain" else table.status_name]

    return {
        table.id: {target: _distinct(values(table, fact)) for target, fact in setup.table_metadata.items()}
        for table in sorted(tables, key=lambda each: each.domain)
    }


def _distinct(values: list[Any]) -> list[Any]:
    """Most attribute types let a steward enter the same value twice, or a blank one."""
    trimmed = (value.strip() if isinstance(value, str) else value for value in values)
    return list(dict.fromkeys(value for value in trimmed if value not in (None, "")))


def _community(client: CollibraClient, domain: str) -> str:
    return name_of(client.get(f"/domains/{domain}"), "community")
