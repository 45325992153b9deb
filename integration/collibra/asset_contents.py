"""Reads the attribute values and relations of a set of assets."""

from collections.abc import Callable, Collection

from integration.collibra.client import CollibraClient
from integration.collibra.lookup import is_always_targeted, look_up
from integration.collibra.model import RelationEnd, StoredRelation, StoredValue
from integration.collibra.relation_uses import RelationUse
from integration.collibra.rows import AttributeRow, RelationRow
from integration.errors import ClientError


def stored_value(row: AttributeRow) -> StoredValue:
    author = row.last_modified_by or row.created_by
    return StoredValue(row.id, row.asset.id, row.type.id, row.value, author, row.last_modified_on or 0)


def stored_relation(row: RelationRow, own_end: RelationEnd) -> StoredRelation:
    own, other = (row.source, row.target) if own_end == "source" else (row.target, row.source)
    return StoredRelation(
        id=row.id,
        asset=own.id,
        type=row.type.id,
        own_end=own_end,
        other=other.id,
        other_name=other.name,
        author=row.last_modified_by or row.created_by,
    )


def read_tags(client: CollibraClient, asset: str) -> list[str]:
    """An asset that was deleted meanwhile has none."""
    try:
        return sorted(str(tag["name"]) for tag in client.get(f"/assets/{asset}/tags"))
    except ClientError as error:
        if error.status not in (400, 404) or client.find(f"/assets/{asset}"):
            raise
        return []


def read_values(client: CollibraClient, assets: Collection[str], types: Collection[str]) -> list[StoredValue]:
    values: list[StoredValue] = []
    stream_values(client, assets, types, lambda row: values.append(stored_value(row)))
    return values


def stream_values(
    client: CollibraClient, assets: Collection[str], types: Collection[str], take: Callable[[AttributeRow], None]
) -> None:
    def keep(row: AttributeRow) -> None:
        if row.asset.id in assets:
            take(row)

    if types:
        targets = [{"assetId": asset} for asset in assets]
        look_up(
            client, "/attributes", {"typeIds": sorted(types)}, targets, keep, split_by="typeIds", row_type=AttributeRow
        )


def read_relations(
    client: CollibraClient, assets: Collection[str], relation_type: str, own_end: RelationEnd
) -> list[StoredRelation]:
    relations: list[StoredRelation] = []
    stream_relations(client, assets, relation_type, own_end, relations.append)
    return relations


def stream_relations(
    client: CollibraClient,
    assets: Collection[str],
    relation_type: str,
    own_end: RelationEnd,
    take: Callable[[StoredRelation], None],
) -> None:
    """`own_end` is the end of the relations at which the assets are."""

    def keep(row: RelationRow) -> None:
        if getattr(row, own_end).id in assets:
            take(stored_relation(row, own_end))

    if relation_type:
        targets = [{f"{own_end}Id": asset} for asset in assets]
        look_up(client, "/relations", {"relationTypeId": relation_type}, targets, keep, row_type=RelationRow)


def stream_relations_of_uses(
    client: CollibraClient,
    assets: Collection[str],
    uses: Collection[RelationUse],
    take: Callable[[StoredRelation], None],
) -> None:
    if not is_always_targeted(assets):
        client.tasks.map(lambda use: stream_relations(client, assets, use.type, use.own_end, take), uses)
        return

    # One look-up returns an asset's relations of every type.
    def read_end(own_end: RelationEnd) -> None:
        def keep(row: RelationRow) -> None:
            if getattr(row, own_end).id in assets and (row.type.id, own_end) in uses:
                take(stored_relation(row, own_end))

        look_up(client, "/relations", {}, [{f"{own_end}Id": asset} for asset in assets], keep, row_type=RelationRow)

    client.tasks.map(read_end, sorted({use.own_end for use in uses}))
