"""The types, roles and statuses that a tenant has."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from integration.collibra.attribute_values import AttributeType
from integration.collibra.client import CollibraClient, id_of
from integration.config.fields import is_uuid
from integration.errors import ClientError
from integration.util.json_values import Json, as_map, as_maps


@dataclass(frozen=True)
class RelationType:
    id: str
    name: str
    source: str
    target: str


@dataclass(frozen=True)
class Assignment:
    """What an asset type may carry and where it may live. Scopes make this a ground for warnings only."""

    characteristics: frozenset[str]
    domain_types: frozenset[str]


@dataclass(frozen=True)
class Metamodel:
    account: Json
    asset_types: dict[str, str]
    parents: dict[str, str]
    attribute_types: dict[str, AttributeType]
    relation_types: dict[str, RelationType]
    roles: dict[str, str]
    statuses: dict[str, str]
    domains: dict[str, Json]
    assignment: Assignment | None

    def is_a(self, asset_type: str, ancestor: str) -> bool:
        for _ in range(len(self.parents) + 1):
            if asset_type == ancestor:
                return True
            asset_type = self.parents.get(asset_type, "")
        return False

    def joins(self, relation: RelationType, source: str, target: str) -> bool:
        return self.is_a(source, relation.source) and self.is_a(target, relation.target)


def read_metamodel(
    client: CollibraClient, check_type: str, domain_ids: Iterable[str], unneeded: Collection[str] = ()
) -> Metamodel:
    """`unneeded` names the listings to leave out."""

    def listing(route: str, **params: str) -> Callable[[], list[Json]]:
        return lambda: [] if route in unneeded else list(client.rows(route, params))

    def domain(domain_id: str) -> Callable[[], Json | None]:
        return lambda: _domain(client, domain_id)

    account = as_map(client.get("/users/current"))
    reads: list[Callable[[], Any]] = [
        listing("/assetTypes", excludeMeta="false"),
        listing("/attributeTypes"),
        listing("/relationTypes"),
        listing("/roles"),
        listing("/statuses"),
        lambda: _assignment(client, check_type),
        *map(domain, filter(is_uuid, set(domain_ids))),
    ]
    assets, attributes, relations, roles, statuses, assignment, *domains = client.context.tasks.map(
        lambda read: read(), reads
    )
    asset_types = names_by_id(assets)
    return Metamodel(
        account=account,
        asset_types=asset_types,
        parents={row["id"]: id_of(row, "parent") for row in assets},
        attribute_types={row["id"]: AttributeType.of(row) for row in attributes},
        relation_types={row["id"]: _relation_type(row, asset_types) for row in relations},
        roles=names_by_id(roles),
        statuses=names_by_id(statuses),
        domains={row["id"]: row for row in domains if row},
        assignment=assignment,
    )


def names_by_id(rows: Iterable[Json]) -> dict[str, str]:
    return {row["id"]: str(row.get("name")) for row in rows}


def _relation_type(row: Json, asset_types: dict[str, str]) -> RelationType:
    source, target = id_of(row, "sourceType"), id_of(row, "targetType")
    name = f"{asset_types.get(source, '?')} {row.get('role')} {asset_types.get(target, '?')}"
    return RelationType(row["id"], name, source, target)


def _domain(client: CollibraClient, domain_id: str) -> Json | None:
    """A domain that the account may not see is as good as none, and matters only to a run that needs it."""
    try:
        return client.find(f"/domains/{domain_id}")
    except ClientError as error:
        if error.status == 403:
            return None
        raise


def _assignment(client: CollibraClient, asset_type: str) -> Assignment | None:
    try:
        rows = as_maps(client.get(f"/assignments/assetType/{asset_type}")) if is_uuid(asset_type) else []
    except ClientError:
        return None
    fields = ("assignedCharacteristicTypeReferences", "characteristicTypes")
    entries = [entry for row in rows for field in fields for entry in as_maps(row.get(field))]
    assigned = {entry.get("assignedResourceId") or id_of(entry, "assignedResourceReference") for entry in entries}
    domain_types = {str(each.get("id")) for row in rows for each in as_maps(row.get("domainTypes"))}
    return Assignment(frozenset(assigned), frozenset(domain_types)) if entries else None
