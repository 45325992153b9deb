"""Reads everything that is attached to some assets, whatever its type and whoever added it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.model import (
    ALL_KINDS,
    FullContents,
    Kind,
    RelationEnd,
    StoredRelation,
    TypeDetails,
)
from integration.collibra.read.contents import read_tags, read_values, stored_relation
from integration.collibra.read.sweep import has_fewer_rows, in_chunks, read_matching
from integration.collibra.rows import RelationRow
from integration.collibra.values import AttributeType
from integration.errors import ClientError, ServiceError
from integration.util.json_values import Json

_ENDS: tuple[RelationEnd, ...] = ("source", "target")


def read_type_details(client: CollibraClient) -> TypeDetails:
    roles: dict[tuple[str, RelationEnd], str] = {}
    for row in client.rows("/relationTypes"):
        roles[row["id"], "source"] = str(row.get("role") or "")
        roles[row["id"], "target"] = str(row.get("coRole") or "")
    attribute_types = {row["id"]: AttributeType.of(row) for row in client.rows("/attributeTypes")}
    return TypeDetails(attribute_types=attribute_types, roles=roles)


def read_full_contents(
    client: CollibraClient, assets: Collection[str], kinds: Collection[Kind] = ALL_KINDS
) -> dict[str, FullContents]:
    contents = {asset: FullContents() for asset in assets}

    def read(kind: Kind) -> None:
        try:
            _READERS[kind](client, contents)
        except ServiceError as error:
            # Responsibilities are only reported, so no failure to read them stops the checks.
            if kind != "responsibility" and not isinstance(error, ClientError):
                raise
            for each in contents.values():
                each.unreadable.add(kind)

    if contents:
        client.tasks.map(read, list(kinds))
    return contents


def _read_values(client: CollibraClient, contents: Mapping[str, FullContents]) -> None:
    for value in read_values(client, contents, types=None):
        contents[value.asset].values.append(value)


def _read_relations(client: CollibraClient, contents: Mapping[str, FullContents]) -> None:
    def keep(row: RelationRow) -> list[StoredRelation] | None:
        return [stored_relation(row, end) for end in _ENDS if getattr(row, end).id in contents] or None

    targets = [{"sourceId": asset, "targetId": asset, "sourceTargetLogicalOperator": "OR"} for asset in contents]
    # A relation between two of the assets is found twice.
    found = read_matching(client, "/relations", {}, targets, keep, row_type=RelationRow)
    distinct = {relation for relations in found for relation in relations}
    for relation in sorted(distinct):
        contents[relation.asset].relations.append(relation)


def _read_tags(client: CollibraClient, contents: Mapping[str, FullContents]) -> None:
    assets = list(contents)
    # Tags take one request for each asset, which a tenant without any can be spared.
    if not has_fewer_rows(client, "/tags", {}, cap=1):
        for asset, tags in zip(assets, client.tasks.map(partial(read_tags, client), assets), strict=True):
            contents[asset].tags = tags


def _read_responsibilities(client: CollibraClient, contents: Mapping[str, FullContents]) -> None:
    targets = in_chunks("resourceIds", contents)
    rows = _rows_by_asset(client, "/responsibilities", {"includeInherited": "false"}, targets, contents)
    for asset, found in rows.items():
        contents[asset].responsibilities = sorted(name_of(row, "role") for row in found)


def _read_comments(client: CollibraClient, contents: Mapping[str, FullContents]) -> None:
    targets = [{"baseResourceId": asset} for asset in contents]
    for asset, found in _rows_by_asset(client, "/comments", {}, targets, contents).items():
        found.sort(key=lambda row: row.get("createdOn") or 0)
        contents[asset].comments = [str(row.get("content") or "") for row in found]


def _rows_by_asset(
    client: CollibraClient, route: str, sweep: Json, targets: list[Json], assets: Collection[str]
) -> dict[str, list[Json]]:
    def keep(row: Json) -> Json | None:
        return row if id_of(row, "baseResource") in assets else None

    rows = defaultdict(list)
    for row in read_matching(client, route, sweep, targets, keep):
        rows[id_of(row, "baseResource")].append(row)
    return rows


_READERS: dict[Kind, Callable[[CollibraClient, Mapping[str, FullContents]], None]] = {
    "attribute": _read_values,
    "relation": _read_relations,
    "tag": _read_tags,
    "responsibility": _read_responsibilities,
    "comment": _read_comments,
}
