"""Reads what stewards have set on tables, for the write-back to Soda's dataset attributes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from integration.collibra.client import CollibraClient, name_of
from integration.collibra.model import CatalogAsset
from integration.collibra.read.contents import read_values
from integration.collibra.values import AttributeType
from integration.util.cache import cached


def read_table_metadata(
    client: CollibraClient, fields: Mapping[str, AttributeType | str], tables: Collection[CatalogAsset], cache_size: int
) -> dict[str, dict[str, list[Any]]]:
    """The plain values by table id and by the Soda attribute that they are written to."""
    if not fields or not tables:
        return {}
    types = {field.id for field in fields.values() if isinstance(field, AttributeType)}
    stored: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for value in sorted(read_values(client, {table.id for table in tables}, types), key=lambda each: each.id):
        stored[value.asset, value.type] += value.value if isinstance(value.value, list) else [value.value]

    with cached("domain communities", cache_size, partial(_community, client)) as community_of:

        def values(table: CatalogAsset, field: AttributeType | str) -> list[Any]:
            if isinstance(field, AttributeType):
                return [field.plain(value) for value in stored.get((table.id, field.id), ())]
            if field == "community":
                return [community_of(table.domain)]
            if field == "domain":
                return [table.domain_name]
            return [table.status_name]

        return {
            table.id: {target: _distinct(values(table, field)) for target, field in fields.items()}
            for table in sorted(tables, key=lambda each: each.domain)
        }


def _distinct(values: list[Any]) -> list[Any]:
    """Most attribute types let a steward enter the same value twice, or a blank one."""
    trimmed = (value.strip() if isinstance(value, str) else value for value in values)
    return list(dict.fromkeys(value for value in trimmed if value not in (None, "")))


def _community(client: CollibraClient, domain: str) -> str:
    return name_of(client.get(f"/domains/{domain}"), "community")
