"""Who owns a table: directly, through its domain and communities, or through a group."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.lookup import in_chunks, look_up
from integration.collibra.matching import CatalogAsset
from integration.util.json_values import Json, as_map, as_maps, as_text

# The specification gives this no default, and a disabled user is to stop being an owner.
_ENABLED = {"includeDisabled": "false"}


class Person(NamedTuple):
    name: str
    email: str | None


class Group(NamedTuple):
    name: str
    members: tuple[Person, ...]


class _Holder(NamedTuple):
    resource: str
    resource_kind: str
    owner: str
    is_group: bool


def read_owners(client: CollibraClient, role: str, tables: Collection[CatalogAsset]) -> dict[str, set[Person | Group]]:
    """By table id. Empty without a role."""
    if not role or not tables:
        return {}
    context = client.context
    inherited = context.config.owners.inherited
    holders = _read_holders(client, role, tables, inherited)
    on_communities = any(each.resource_kind == "Community" for found in holders.values() for each in found)
    communities_of = context.cached("domain breadcrumbs", lambda domain: _communities(client, domain))
    group_of = context.cached("group members", lambda group: _group(client, group))

    def holders_of(table: CatalogAsset) -> list[_Holder]:
        above = [table.domain, *(communities_of(table.domain) if on_communities else ())] if inherited else []
        return [holder for resource in (table.id, *above) for holder in holders.get(resource, ())]

    # In this order even a small cache holds what the next table needs.
    ordered = sorted(tables, key=lambda table: table.domain)
    held = dict(zip((table.id for table in ordered), context.tasks.map(holders_of, ordered), strict=True))
    people = _read_people(client, {each.owner for found in held.values() for each in found if not each.is_group})

    def owners_of(table: CatalogAsset) -> tuple[str, set[Person | Group]]:
        found = (group_of(each.owner) if each.is_group else people.get(each.owner) for each in held[table.id])
        return table.id, set(filter(None, found))

    ordered.sort(key=lambda table: sorted(each.owner for each in held[table.id] if each.is_group))
    return dict(context.tasks.map(owners_of, ordered))


def _read_holders(
    client: CollibraClient, role: str, tables: Collection[CatalogAsset], inherited: bool
) -> dict[str, set[_Holder]]:
    table_ids = {table.id for table in tables}

    def keep(row: Json) -> _Holder | None:
        resource, kind = id_of(row, "baseResource"), _kind(row, "baseResource")
        if resource not in table_ids and kind not in ("Domain", "Community"):
            return None
        return _Holder(resource, kind, id_of(row, "owner"), _kind(row, "owner") == "UserGroup")

    query = {
        "roleIds": [role],
        "includeInherited": str(inherited).lower(),
        "sortField": "CREATED_ON",
        "sortOrder": "ASC",
    }
    holders: defaultdict[str, set[_Holder]] = defaultdict(set)
    for holder in look_up(client, "/responsibilities", query, in_chunks("resourceIds", table_ids), keep):
        holders[holder.resource].add(holder)
    return dict(holders)


def _kind(row: Json, field: str) -> str:
    reference = as_map(row.get(field))
    return str(reference.get("resourceDiscriminator") or reference.get("resourceType"))


def _communities(client: CollibraClient, domain: str) -> list[str]:
    return [str(crumb.get("id")) for crumb in as_maps(client.get(f"/domains/{domain}/breadcrumb"))]


def _read_people(client: CollibraClient, user_ids: set[str]) -> dict[str, Person]:
    def keep(row: Json) -> tuple[str, Person] | None:
        return (row["id"], _person(row)) if row["id"] in user_ids else None

    return dict(look_up(client, "/users", _ENABLED, in_chunks("userId", user_ids), keep))


def _group(client: CollibraClient, group_id: str) -> Group:
    named = client.find(f"/userGroups/{group_id}") if client.context.config.owners.groups else None
    members = tuple(_person(row) for row in client.rows("/users", {**_ENABLED, "groupId": group_id}))
    return Group(str(as_map(named).get("name") or ""), members)


def _person(row: Json) -> Person:
    email = as_text(row.get("emailAddress"))
    return Person(as_text(row.get("userName")) or row["id"], email and email.strip())
