"""Reads the values on tables: the summaries of their checks, and what stewards have set."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from integration.collibra.client import CollibraClient, name_of
from integration.collibra.model import CatalogAsset, Contents, CurrentState, ExistingAsset
from integration.collibra.packed_contents import PackedContents
from integration.collibra.read.catalog import read_tables_among
from integration.collibra.read.contents import read_values, stored_value, stream_values
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.rows import NamedAttributeRow
from integration.collibra.values import AttributeType
from integration.util.cache import cached


def read_summaries(
    client: CollibraClient,
    resolved: ResolvedConfig,
    tables: Collection[CatalogAsset],
    state: CurrentState,
) -> dict[str, ExistingAsset]:
    """By id, with their values of the summary's types: these tables, and the others that the accounts wrote one on."""
    by_id = {table.id: table for table in tables}
    accounts = state.sync_accounts()
    contents = PackedContents()
    others: dict[str, str] = {}

    def read_type(attribute: AttributeType) -> None:
        for page in client.pages("/attributes", {"typeIds": [attribute.id]}, NamedAttributeRow):
            rows = [row for row in page if row.asset.id not in state.check_assets]
            contents.add_values(rows)
            for row in rows:
                if stored_value(row).author in accounts and row.asset.id not in by_id:
                    others[row.asset.id] = row.asset.name

    client.tasks.map(read_type, resolved.table_summary.values())
    # The account may have written the same attribute types on other kinds of asset, for another purpose.
    by_id.update(read_tables_among(client, resolved, others))
    return {table.id: _with_contents(table, contents) for table in by_id.values()}


def read_summaries_of(
    client: CollibraClient, resolved: ResolvedConfig, tables: Collection[CatalogAsset]
) -> dict[str, ExistingAsset]:
    """Like `read_summaries`, for these tables only."""
    contents = PackedContents()
    types = {attribute.id for attribute in resolved.table_summary.values()}
    stream_values(client, {table.id for table in tables}, types, contents.add_values)
    return {table.id: _with_contents(table, contents) for table in tables}


def _with_contents(table: CatalogAsset, contents: Contents) -> ExistingAsset:
    return ExistingAsset(id=table.id, name=table.name, display_name=table.name, domain=table.domain, contents=contents)


def read_table_metadata(
    client: CollibraClient, fields: Mapping[str, AttributeType | str], tables: Collection[CatalogAsset], cache_size: int
) -> dict[str, dict[str, list[Any]]]:
    """The stored values by table id and by the Soda attribute that they are written to."""
    if not fields or not tables:
        return {}
    types = {field.id for field in fields.values() if isinstance(field, AttributeType)}
    stored: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for value in sorted(read_values(client, {table.id for table in tables}, types), key=lambda each: each.id):
        stored[value.asset, value.type].append(value.value)

    with cached("domain communities", cache_size, partial(_community, client)) as community_of:

        def values(table: CatalogAsset, field: AttributeType | str) -> list[Any]:
            if isinstance(field, AttributeType):
                return stored.get((table.id, field.id), [])
            if field == "community":
                return [community_of(table.domain)]
            return [table.domain_name if field == "domain" else table.status_name]

        return {
            table.id: {target: values(table, field) for target, field in fields.items()}
            for table in sorted(tables, key=lambda each: each.domain)
        }


def _community(client: CollibraClient, domain: str) -> str:
    return name_of(client.get(f"/domains/{domain}"), "community")
