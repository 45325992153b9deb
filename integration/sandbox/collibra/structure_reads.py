"""The GET routes for domains, communities and the metamodel."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from integration.sandbox.collibra.metamodel import KINDS
from integration.sandbox.collibra.names import MATCH_MODES, matches
from integration.sandbox.collibra.paging import BY_CURSOR, BY_OFFSET, SORTING, Order, page
from integration.sandbox.collibra.rows import Named
from integration.sandbox.collibra.state import State
from integration.sandbox.collibra.views import Views
from integration.sandbox.web import Json, Query, Refusal, Reply

BY_NAME = ("name", "nameMatchMode")

NamedRow = TypeVar("NamedRow", bound=Named)
_KIND_PARAMETERS = {kind.replace("ValueList", "_VALUE_LIST").upper(): kind for kind in KINDS}


def with_name(rows: Iterable[NamedRow], query: Query) -> list[NamedRow]:
    name, mode = query.text("name"), query.choice("nameMatchMode", "ANYWHERE", MATCH_MODES)
    return [row for row in rows if not name or matches(row.name, name, mode)]


def _listing(rows: Iterable[Named], query: Query, view: Callable[[Any], Json], fields: tuple[str, ...] = ()) -> Reply:
    order = Order.asked(query, fields or ("NAME",))
    return page(order.sort(with_name(rows, query)), query, order, view)


class StructureReads:
    def __init__(self, state: State) -> None:
        self._state = state

    def domains(self, query: Query) -> Reply:
        query.allow_only((*BY_CURSOR, *BY_NAME, "typeId", "communityId", "includeSubCommunities", "excludeMeta"))
        state, rows = self._state, list(self._state.domains.values())
        if query.flag("excludeMeta", True):
            rows = [row for row in rows if row.id not in state.meta_domains]
        if type_id := query.uuid("typeId"):
            state.domain_types.need(type_id)
            rows = [row for row in rows if row.type_id == type_id]
        if community_id := query.uuid("communityId"):
            community = state.communities.need(community_id)
            depth = None if query.flag("includeSubCommunities", False) else 1
            rows = [row for row in rows if community in state.communities_from(row.community_id)[:depth]]
        return _listing(rows, query, Views(state).domain)

    def domain(self, query: Query, domain_id: str) -> Reply:
        return Reply(200, Views(self._state).domain(self._state.domains.need(domain_id)), items_read=1)

    def breadcrumb(self, query: Query, domain_id: str) -> Reply:
        return self._breadcrumb(self._state.domains.need(domain_id).community_id)

    def community_breadcrumb(self, query: Query, community_id: str) -> Reply:
        return self._breadcrumb(self._state.communities.need(community_id).parent_id)

    def _breadcrumb(self, community_id: str | None) -> Reply:
        state, views = self._state, Views(self._state)
        upwards = state.communities_from(community_id)
        crumbs = [views.reference(each, "Community") for each in upwards]
        return Reply(200, crumbs[::-1] if state.breadcrumb_root_first else crumbs, items_read=len(crumbs))

    def communities(self, query: Query) -> Reply:
        query.allow_only((*BY_CURSOR, *BY_NAME, *SORTING, "parentId", "excludeMeta"))
        parent_id = query.uuid("parentId")
        rows = [row for row in self._state.communities.values() if parent_id in (None, row.parent_id)]
        return _listing(rows, query, Views(self._state).community, ("ID", "NAME") if "cursor" in query else ())

    def asset_types(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *BY_NAME, "parentId", "topLevel", "excludeMeta"))
        parent_id, top_level = query.uuid("parentId"), query.flag("topLevel", False)
        rows = [row for row in self._state.asset_types.values() if parent_id in (None, row.parent_id)]
        return _listing(
            [row for row in rows if not (top_level and row.parent_id)], query, Views(self._state).asset_type
        )

    def attribute_types(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *BY_NAME, *SORTING, "kind"))
        kind = _KIND_PARAMETERS.get(query.choice("kind", "", _KIND_PARAMETERS))
        rows = [row for row in self._state.attribute_types.values() if kind in (None, row.kind)]
        return _listing(rows, query, Views(self._state).attribute_type, ("NAME", "KIND"))

    def relation_types(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *SORTING, "sourceTypeId", "targetTypeId", "role"))
        source, target, role = query.uuid("sourceTypeId"), query.uuid("targetTypeId"), query.text("role") or ""
        rows = [
            row
            for row in self._state.relation_types.values()
            if source in (None, row.source_type_id) and target in (None, row.target_type_id)
            if matches(row.name, role, "ANYWHERE")
        ]
        return _listing(rows, query, Views(self._state).relation_type, ("ROLE", "CO_ROLE"))

    def domain_types(self, query: Query) -> Reply:
        return self._plain(self._state.domain_types.values(), "DomainType", query, "excludeMeta")

    def statuses(self, query: Query) -> Reply:
        return self._plain(self._state.statuses.values(), "Status", query)

    def roles(self, query: Query) -> Reply:
        only_global = query.choice("type", "ALL", ("ALL", "GLOBAL", "RESOURCE")) == "GLOBAL"
        return self._plain([] if only_global else self._state.roles.values(), "Role", query, "type")

    def assignments(self, query: Query, asset_type_id: str) -> Reply:
        state = self._state
        holder = state.assignment_holder(state.asset_types.need(asset_type_id).id)
        listed = [(asset_type_id, each) for each in state.scoped_assignments.get(asset_type_id, ())]
        if holder == asset_type_id:
            listed.insert(0, (holder, state.assignments[holder]))
        elif holder and state.inherited_assignment_listed:
            listed += [
                (holder, each) for each in (state.assignments[holder], *state.scoped_assignments.get(holder, ()))
            ]
        rows = [Views(state).assignment(state.asset_types[owner], each) for owner, each in listed]
        return Reply(200, rows, items_read=len(rows))

    def scopes(self, query: Query) -> Reply:
        query.allow_only(())
        rows = list(map(Views(self._state).scope, self._state.scopes.values()))
        return Reply(200, {"total": len(rows), "offset": 0, "limit": len(rows), "results": rows}, items_read=len(rows))

    def asset_assignment(self, query: Query, asset_id: str) -> Reply:
        state = self._state
        asset = state.store.assets.need(asset_id)
        holder = state.assignment_holder(asset.type_id)
        applying = state.applying_assignment(asset.type_id, asset.domain_id)
        if holder is None or applying is None:
            # Collibra's real reply for this is unknown, so a client must not rely on this one.
            raise Refusal(404, "resourceNotFound", f"No assignment applies to '{asset.name}'.")
        return Reply(200, Views(state).assignment(state.asset_types[holder], applying), items_read=1)

    def aggregations(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, *BY_NAME, *SORTING))
        return _listing(self._state.listed_aggregations(), query, Views(self._state).aggregation)

    def application_info(self, query: Query) -> Reply:
        query.allow_only(())
        major, minor = (2021, 9) if self._state.old_server else (2025, 10)
        version = {"major": major, "minor": minor, "fullVersion": f"{major}.{minor:02d}.0-sandbox"}
        return Reply(200, {"baseUrl": self._state.base_url, "version": version, "buildNumber": "1", "solutions": []})

    def _plain(self, rows: Iterable[Named], kind: str, query: Query, *parameters: str) -> Reply:
        query.allow_only(BY_OFFSET + BY_NAME + parameters)
        views = Views(self._state)
        return _listing(rows, query, lambda row: views.named(row, kind))
