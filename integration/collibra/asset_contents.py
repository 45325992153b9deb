"""The attributes and relations on a set of assets, as compact values."""

from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.lookup import look_up
from integration.util.json_values import Json


class StoredValue(NamedTuple):
    id: str
    asset: str
    type: str
    value: Any
    author: str


class StoredRelation(NamedTuple):
    """A relation, seen from a check's asset."""

    id: str
    asset: str
    type: str
    our_end: Literal["source", "target"]
    other: str
    other_name: str
    author: str


def read_values(client: CollibraClient, assets: Collection[str], types: Collection[str]) -> list[StoredValue]:
    values: list[StoredValue] = []
    stream_values(client, assets, types, values.append)
    return values


def stream_values(
    client: CollibraClient, assets: Collection[str], types: Collection[str], take: Callable[[StoredValue], None]
) -> None:
    def keep(row: Json) -> None:
        if (asset := id_of(row, "asset")) in assets:
            take(StoredValue(row["id"], asset, id_of(row, "type"), row.get("value"), _author(row)))

    if types:
        targets = [{"assetId": asset} for asset in assets]
        look_up(client, "/attributes", {"typeIds": sorted(types)}, targets, keep, split_by="typeIds")


def read_relations(
    client: CollibraClient, assets: Collection[str], relation_type: str, our_end: Literal["source", "target"]
) -> list[StoredRelation]:
    ties: list[StoredRelation] = []
    stream_relations(client, assets, relation_type, our_end, ties.append)
    return ties


def stream_relations(
    client: CollibraClient,
    assets: Collection[str],
    relation_type: str,
    our_end: Literal["source", "target"],
    take: Callable[[StoredRelation], None],
) -> None:
    """`our_end` is "source" or "target": the end at which the assets stand."""
    far_end = "source" if our_end == "target" else "target"

    def keep(row: Json) -> None:
        if (asset := id_of(row, our_end)) in assets:
            take(
                StoredRelation(
                    row["id"], asset, relation_type, our_end, id_of(row, far_end), name_of(row, far_end), _author(row)
                )
            )

    if relation_type:
        targets = [{f"{our_end}Id": asset} for asset in assets]
        look_up(client, "/relations", {"relationTypeId": relation_type}, targets, keep)


def _author(row: Json) -> str:
    return str(row.get("lastModifiedBy") or row.get("createdBy") or "")
