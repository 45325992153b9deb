"""The attributes and relations on a set of assets, as compact values."""

import sys
from collections.abc import Collection
from typing import Any, NamedTuple

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.lookup import look_up
from integration.reading import Json


class Stored(NamedTuple):
    id: str
    asset: str
    type: str
    value: Any
    author: str


class Tie(NamedTuple):
    """A relation, seen from a check's asset."""

    id: str
    asset: str
    type: str
    other: str
    other_name: str
    author: str


def read_values(client: CollibraClient, assets: Collection[str], types: Collection[str]) -> list[Stored]:
    if not types:
        return []

    def keep(row: Json) -> Stored | None:
        asset = id_of(row, "asset")
        if asset not in assets:
            return None
        return Stored(row["id"], sys.intern(asset), sys.intern(id_of(row, "type")), row.get("value"), _author(row))

    targets = [{"assetId": asset} for asset in assets]
    return look_up(client, "/attributes", {"typeIds": sorted(types)}, targets, keep, split_by="typeIds")


def read_ties(client: CollibraClient, assets: Collection[str], relation_type: str, our_end: str) -> list[Tie]:
    """`our_end` is "source" or "target": the end at which the assets stand."""
    if not relation_type:
        return []
    far_end = "source" if our_end == "target" else "target"

    def keep(row: Json) -> Tie | None:
        asset = id_of(row, our_end)
        if asset not in assets:
            return None
        other, name = sys.intern(id_of(row, far_end)), sys.intern(name_of(row, far_end))
        return Tie(row["id"], sys.intern(asset), relation_type, other, name, _author(row))

    targets = [{f"{our_end}Id": asset} for asset in assets]
    return look_up(client, "/relations", {"relationTypeId": relation_type}, targets, keep)


def _author(row: Json) -> str:
    return sys.intern(row.get("lastModifiedBy") or row.get("createdBy") or "")
