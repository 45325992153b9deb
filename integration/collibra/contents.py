"""The attributes and relations on a set of assets, as compact values."""

import marshal
import sys
from collections.abc import Callable, Collection, Iterator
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


class PackedValues:
    """One asset's values, in far less memory than a list of Stored. A large estate has a million."""

    __slots__ = ("_asset", "_flat")

    def __init__(self, asset: str) -> None:
        self._asset = asset
        self._flat: list[Any] = []

    def add(self, stored: Stored) -> None:
        # One call, so that threads which read different types cannot interleave.
        self._flat.extend((stored.type, stored.author, marshal.dumps((stored.id, stored.value))))

    def __iter__(self) -> Iterator[Stored]:
        parts = iter(self._flat)
        for type_id, author, packed in zip(parts, parts, parts, strict=True):
            value_id, value = marshal.loads(packed)
            yield Stored(value_id, self._asset, type_id, value, author)


def read_values(client: CollibraClient, assets: Collection[str], types: Collection[str]) -> list[Stored]:
    values: list[Stored] = []
    stream_values(client, assets, types, values.append)
    return values


def stream_values(
    client: CollibraClient, assets: Collection[str], types: Collection[str], take: Callable[[Stored], None]
) -> None:
    def keep(row: Json) -> None:
        if (asset := id_of(row, "asset")) in assets:
            take(Stored(row["id"], asset, sys.intern(id_of(row, "type")), row.get("value"), _author(row)))

    if types:
        targets = [{"assetId": asset} for asset in assets]
        look_up(client, "/attributes", {"typeIds": sorted(types)}, targets, keep, split_by="typeIds")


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
