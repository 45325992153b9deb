"""Reads the attribute values and relations of a set of assets."""

from collections.abc import Callable, Collection
from sys import intern

from integration.collibra.client import CollibraClient
from integration.collibra.model import RelationEnd, RelationUse, StoredRelation, StoredValue
from integration.collibra.read.sweep import is_always_targeted, read_matching_pages
from integration.collibra.rows import AttributeRow, RelationRow
from integration.errors import ClientError
from integration.util.json_values import Json


def stored_value(row: AttributeRow) -> StoredValue:
    author = row.last_modified_by or row.created_by
    return StoredValue(row.id, row.asset.id, row.type.id, row.value, author, row.last_modified_on or 0, row.created_by)


def stored_relation(row: RelationRow, own_end: RelationEnd) -> StoredRelation:
    own, other = (row.source, row.target) if own_end == "source" else (row.target, row.source)
    author = row.last_modified_by or row.created_by
    # Interned, because these texts are also held by other relations, or by the assets at the two ends.
    return StoredRelation(
        row.id, intern(own.id), intern(row.type.id), own_end, intern(other.id), intern(other.name), intern(author)
    )


def read_tags(client: CollibraClient, asset: str) -> list[str]:
    """An asset that was deleted meanwhile has none."""
    try:
        return sorted(str(tag["name"]) for tag in client.get(f"/assets/{asset}/tags"))
    except ClientError as error:
        if error.status not in (400, 404) or client.find(f"/assets/{asset}"):
            raise
        return []


def read_values(client: CollibraClient, assets: Collection[str], types: Collection[str] | None) -> list[StoredValue]:
    values: list[StoredValue] = []
    stream_values(client, assets, types, lambda rows: values.extend(map(stored_value, rows)))
    return values


def stream_values(
    client: CollibraClient,
    assets: Collection[str],
    types: Collection[str] | None,
    take: Callable[[list[AttributeRow]], None],
) -> None:
    """With None for `types`, the values of every type are read."""

    def keep(rows: list[AttributeRow]) -> None:
        take([row for row in rows if row.asset.id in assets])

    targets = [{"assetId": asset} for asset in assets]
    if types is None:
        read_matching_pages(client, "/attributes", {}, targets, keep, AttributeRow)
    elif types:
        read_matching_pages(client, "/attributes", {"typeIds": sorted(types)}, targets, keep, AttributeRow, "typeIds")


def read_relations(
    client: CollibraClient, assets: Collection[str], relation_type: str, own_end: RelationEnd
) -> list[StoredRelation]:
    relations: list[StoredRelation] = []
    stream_relations(client, assets, [RelationUse(relation_type, own_end)], relations.extend)
    return relations


def stream_relations(
    client: CollibraClient,
    assets: Collection[str],
    uses: Collection[RelationUse],
    take: Callable[[list[StoredRelation]], None],
) -> None:
    """Each use has the end of its relations at which the assets are."""

    def read(own_end: RelationEnd, query: Json) -> None:
        def keep(rows: list[RelationRow]) -> None:
            wanted = (row for row in rows if getattr(row, own_end).id in assets and (row.type.id, own_end) in uses)
            take([stored_relation(row, own_end) for row in wanted])

        read_matching_pages(
            client, "/relations", query, [{f"{own_end}Id": asset} for asset in assets], keep, RelationRow
        )

    if len(uses) > 1 and is_always_targeted(assets):
        # One query for both ends would lose rows if the server ignored a filter, and a sync would then add duplicates.
        by_end = [[use for use in uses if use.own_end == end] for end in ("source", "target")]
        client.tasks.map(lambda of_end: stream_relations_of_each(client, assets, of_end, take), by_end)
    else:
        client.tasks.map(lambda use: read(use.own_end, {"relationTypeId": use.type}), uses)


def stream_relations_of_each(
    client: CollibraClient,
    assets: Collection[str],
    uses: Collection[RelationUse],
    take: Callable[[list[StoredRelation]], None],
) -> None:
    """Like `stream_relations`, but always with one look-up for each asset, which returns every type of relation."""
    ends = sorted({use.own_end for use in uses})
    either = {"sourceTargetLogicalOperator": "OR"} if len(ends) > 1 else {}

    def read(asset: str) -> None:
        def keep(rows: list[RelationRow]) -> None:
            relations = (stored_relation(row, end) for row in rows for end in ends)
            take([each for each in relations if each.asset == asset and each.use in uses])

        read_matching_pages(client, "/relations", either, [{f"{end}Id": asset for end in ends}], keep, RelationRow)

    client.tasks.map(read, assets if uses else ())
