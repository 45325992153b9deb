"""Reads the attribute values and relations of a set of assets."""

from collections.abc import Callable, Collection

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.lookup import is_always_targeted, look_up
from integration.collibra.model import RelationEnd, StoredRelation, StoredValue
from integration.collibra.relation_uses import RelationUse
from integration.errors import ClientError
from integration.util.json_values import Json


def stored_value(row: Json) -> StoredValue:
    return StoredValue(
        row["id"],
        id_of(row, "asset"),
        id_of(row, "type"),
        row.get("value"),
        _author(row),
        row.get("lastModifiedOn") or 0,
    )


def stored_relation(row: Json, own_end: RelationEnd) -> StoredRelation:
    far_end = "source" if own_end == "target" else "target"
    return StoredRelation(
        id=row["id"],
        asset=id_of(row, own_end),
        type=id_of(row, "type"),
        own_end=own_end,
        other=id_of(row, far_end),
        other_name=name_of(row, far_end),
        author=_author(row),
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
    stream_values(client, assets, types, values.append)
    return values


def stream_values(
    client: CollibraClient, assets: Collection[str], types: Collection[str], take: Callable[[StoredValue], None]
) -> None:
    def keep(row: Json) -> None:
        if id_of(row, "asset") in assets:
            take(stored_value(row))

    if types:
        targets = [{"assetId": asset} for asset in assets]
        look_up(client, "/attributes", {"typeIds": sorted(types)}, targets, keep, split_by="typeIds")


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

    def keep(row: Json) -> None:
        if id_of(row, own_end) in assets:
            take(stored_relation(row, own_end))

    if relation_type:
        targets = [{f"{own_end}Id": asset} for asset in assets]
        look_up(client, "/relations", {"relationTypeId": relation_type}, targets, keep)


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
        def keep(row: Json) -> None:
            if id_of(row, own_end) in assets and (id_of(row, "type"), own_end) in uses:
                take(stored_relation(row, own_end))

        look_up(client, "/relations", {}, [{f"{own_end}Id": asset} for asset in assets], keep)

    client.tasks.map(read_end, sorted({use.own_end for use in uses}))


def _author(row: Json) -> str:
    return str(row.get("lastModifiedBy") or row.get("createdBy") or "")
