"""The GET routes for users, groups and responsibilities. They support only offset pagination."""

from collections.abc import Iterable

from integration.sandbox import ids
from integration.sandbox.collibra.paging import BY_OFFSET, SORTING, Order, page
from integration.sandbox.collibra.rows import Responsibility, User
from integration.sandbox.collibra.state import State
from integration.sandbox.collibra.structure_reads import BY_NAME, with_name
from integration.sandbox.collibra.views import Views
from integration.sandbox.web import Query, Reply, as_uuid


class PeopleReads:
    def __init__(self, state: State) -> None:
        self._state = state

    def users(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, "userId", "name", "groupId", "includeDisabled"))
        known = self._state.users
        # The one list parameter for which the specification allows commas.
        asked = {as_uuid(each, "userId") for listed in query.get("userId", []) for each in listed.split(",")}
        rows = [known[each] for each in asked if each in known] if asked else list(known.values())
        if group_id := query.uuid("groupId"):
            members = set(self._state.groups.need(group_id).members)
            rows = [row for row in rows if row.id in members]
        if not query.flag("includeDisabled", False):
            rows = [row for row in rows if row.enabled]
        return page(Order().sort(with_name(rows, query)), query, Order(), Views(self._state).user)

    def current_user(self, query: Query) -> Reply:
        query.allow_only(())
        state = self._state
        user = (
            User(ids.ADMIN, state.admin_username, None) if state.is_admin_calling else state.users.need(state.account)
        )
        return Reply(200, Views(state).user(user), items_read=1)

    def global_permissions(self, query: Query) -> Reply:
        query.allow_only(())
        return Reply(200, {"globalPermissions": sorted(self._state.caller_permissions)}, items_read=1)

    def groups(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *BY_NAME, "userId", "includeEveryone"))
        user_id, views = query.uuid("userId"), Views(self._state)
        rows = [row for row in with_name(self._state.groups.values(), query) if not user_id or user_id in row.members]
        return page(Order().sort(rows), query, Order(), lambda row: views.named(row, "UserGroup"))

    def group(self, query: Query, group_id: str) -> Reply:
        return Reply(200, Views(self._state).named(self._state.groups.need(group_id), "UserGroup"), items_read=1)

    def responsibilities(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *SORTING, "resourceIds", "ownerIds", "roleIds", "includeInherited", "type"))
        order = Order.asked(query, ("LAST_MODIFIED", "CREATED_BY", "CREATED_ON"), "DESC")
        rows = self._responsibilities_on(query.uuids("resourceIds"), query.flag("includeInherited", True))
        if roles := {self._state.roles.need(each).id for each in query.uuids("roleIds")}:
            rows = [row for row in rows if row.role_id in roles]
        if owners := query.uuids("ownerIds"):
            rows = [row for row in rows if row.owner_id in owners]
        if query.choice("type", "ALL", ("ALL", "GLOBAL", "RESOURCE")) == "GLOBAL":
            rows = []
        return page(order.sort(rows), query, order, Views(self._state).responsibility)

    def _responsibilities_on(self, resource_ids: list[str], inherited: bool) -> Iterable[Responsibility]:
        if not resource_ids:
            return self._state.responsibilities.values()
        resources = set(resource_ids)
        if inherited:
            resources.update(*map(self._containers_of, resource_ids))
        return [row for each in resources for row in self._state.responsibilities_by_resource.get(each, ())]

    def _containers_of(self, resource_id: str) -> list[str]:
        state = self._state
        asset = state.store.assets.get(resource_id)
        domain = state.domains.get(asset.domain_id if asset else resource_id)
        communities = [each.id for each in state.communities_from(domain.community_id if domain else resource_id)]
        return [domain.id, *communities] if domain else communities
