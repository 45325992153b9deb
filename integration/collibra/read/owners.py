"""Reads the owners of tables: directly, through its domain and communities, or through a group."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.model import CatalogAsset, Group, Person
from integration.collibra.read.sweep import in_chunks, read_matching
from integration.config import Config
from integration.util.cache import cached
from integration.util.json_values import Json, as_map, as_maps, as_text

# The specification gives this no default, and a disabled user is to stop being an owner.
_ENABLED = {"includeDisabled": "false"}


@dataclass(frozen=True, slots=True)
class _Responsibility:
    resource: str
    resource_kind: str
    owner: str
    is_group: bool


def read_owners(
    client: CollibraClient, config: Config, role: str, tables: Collection[CatalogAsset]
) -> dict[str, set[Person | Group]]:
    """By table id. Empty without a role."""
    if not role or not tables:
        return {}
    holders = _holders_by_table(client, config, role, tables)
    people = _read_people(client, {each.owner for found in holders.values() for each in found if not each.is_group})

    def read_group(group_id: str) -> Group:
        return _read_group(client, group_id, needs_name=config.owners.groups)

    with cached("group members", config.tuning.cache_max_size, read_group) as group_of:

        def owners_of(table_id: str) -> tuple[str, set[Person | Group]]:
            owners: set[Person | Group] = set()
            for holder in holders[table_id]:
                if holder.is_group:
                    owners.add(group_of(holder.owner))
                elif holder.owner in people:
                    owners.add(people[holder.owner])
            return table_id, owners

        # In this order even a small cache holds what the next table needs.
        ordered = sorted(
            holders, key=lambda table_id: sorted(each.owner for each in holders[table_id] if each.is_group)
        )
        return dict(client.tasks.map(owners_of, ordered))


def _holders_by_table(
    client: CollibraClient, config: Config, role: str, tables: Collection[CatalogAsset]
) -> dict[str, list[_Responsibility]]:
    inherited = config.owners.inherited
    holders = _read_responsibilities(client, role, tables, inherited)
    on_communities = any(each.resource_kind == "Community" for found in holders.values() for each in found)
    with cached("domain breadcrumbs", config.tuning.cache_max_size, partial(_communities, client)) as communities_of:

        def holders_of(table: CatalogAsset) -> tuple[str, list[_Responsibility]]:
            resources = [table.id]
            if inherited:
                resources.append(table.domain)
            if inherited and on_communities:
                resources += communities_of(table.domain)
            return table.id, [holder for resource in resources for holder in holders.get(resource, ())]

        return dict(client.tasks.map(holders_of, sorted(tables, key=lambda table: table.domain)))


def _read_responsibilities(
    client: CollibraClient, role: str, tables: Collection[CatalogAsset], inherited: bool
) -> dict[str, set[_Responsibility]]:
    table_ids = {table.id for table in tables}

    def keep(row: Json) -> _Responsibility | None:
        resource, kind = id_of(row, "baseResource"), _kind(row, "baseResource")
        if resource not in table_ids and kind not in ("Domain", "Community"):
            return None
        return _Responsibility(resource, kind, id_of(row, "owner"), _kind(row, "owner") == "UserGroup")

    query = {
        "roleIds": [role],
        "includeInherited": str(inherited).lower(),
        "sortField": "CREATED_ON",
        "sortOrder": "ASC",
    }
    holders: defaultdict[str, set[_Responsibility]] = defaultdict(set)
    for holder in read_matching(client, "/responsibilities", query, in_chunks("resourceIds", table_ids), keep):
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

    return dict(read_matching(client, "/users", _ENABLED, in_chunks("userId", user_ids), keep))


def _read_group(client: CollibraClient, group_id: str, needs_name: bool) -> Group:
    named = client.find(f"/userGroups/{group_id}") if needs_name else None
    members = tuple(_person(row) for row in client.rows("/users", {**_ENABLED, "groupId": group_id}))
    return Group(str(as_map(named).get("name") or ""), members)


def _person(row: Json) -> Person:
    email = as_text(row.get("emailAddress"))
    return Person(as_text(row.get("userName")) or row["id"], email and email.strip())
