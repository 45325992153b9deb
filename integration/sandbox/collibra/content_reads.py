"""The GET routes for assets, attributes and relations, which must stay fast on a large tenant."""

from collections.abc import Iterable
from itertools import chain

from integration.sandbox.collibra.names import MATCH_MODES
from integration.sandbox.collibra.paging import BY_CURSOR, SORTING, Order, SortedSelections, page
from integration.sandbox.collibra.rows import Asset, Attribute, Relation
from integration.sandbox.collibra.state import State
from integration.sandbox.collibra.views import Views
from integration.sandbox.web import Query, Reply

_ASSET_FILTERS = ("name", "nameMatchMode", "domainId", "communityId", "statusId", "tagNames", "excludeMeta")
_ASSET_TYPE_FILTERS = ("typeIds", "typeId", "typeInheritance")


class ContentReads:
    def __init__(self, state: State) -> None:
        self._state = state
        self._store = state.store
        self._selections = SortedSelections()

    def asset(self, query: Query, asset_id: str) -> Reply:
        return Reply(200, Views(self._state).asset(self._store.assets.need(asset_id)), items_read=1)

    def assets(self, query: Query) -> Reply:
        query.allow_only(BY_CURSOR + SORTING + _ASSET_FILTERS + _ASSET_TYPE_FILTERS)
        order = Order.asked(query, ("NAME", "DISPLAY_NAME", "ID"))
        rows = self._selections.get("assets", query, order, self._store.asset_changes, lambda: self._assets(query))
        return page(rows, query, order, Views(self._state).asset)

    def attributes(self, query: Query) -> Reply:
        query.allow_only((*BY_CURSOR, *SORTING, "typeIds", "assetId"))
        order = Order.asked(query, ("LAST_MODIFIED", "CREATED_BY", "CREATED_ON", "ID"), "DESC")
        changes = self._store.attribute_changes
        rows = self._selections.get("attributes", query, order, changes, lambda: self._attributes(query))
        return page(rows, query, order, Views(self._state).attribute)

    def relations(self, query: Query) -> Reply:
        query.allow_only((*BY_CURSOR, "relationTypeId", "sourceId", "targetId", "sourceTargetLogicalOperator"))
        order, changes = Order("ID"), self._store.relation_changes
        rows = self._selections.get("relations", query, order, changes, lambda: self._relations(query))
        return page(rows, query, order, Views(self._state).relation)

    def _assets(self, query: Query) -> Iterable[Asset]:
        store, types = self._store, self._asset_types(query)
        name, mode = query.text("name"), query.choice("nameMatchMode", "ANYWHERE", MATCH_MODES)
        domain_id = query.uuid("domainId")
        rows: Iterable[Asset]
        if name:
            rows = chain.from_iterable(store.name_index(each).find(name, mode) for each in types)
        else:
            rows = chain.from_iterable(store.assets_by_type[each].values() for each in types)
        if domain_id:
            self._state.domains.need(domain_id)
            rows = (row for row in rows if row.domain_id == domain_id)
        if community_id := query.uuid("communityId"):
            domains = self._domains_under(community_id)
            rows = (row for row in rows if row.domain_id in domains)
        if query.flag("excludeMeta", True) and self._state.meta_domains:
            rows = (row for row in rows if row.domain_id not in self._state.meta_domains)
        if statuses := query.uuids("statusId"):
            rows = (row for row in rows if row.status_id in statuses)
        if tags := set(query.get("tagNames", ())):
            rows = (row for row in rows if not tags.isdisjoint(row.tags))
        return rows

    def _asset_types(self, query: Query) -> list[str]:
        known = self._state.asset_types
        asked = list({known.need(each).id for each in query.uuids("typeIds") + query.uuids("typeId")})
        if query.flag("typeInheritance", True):
            asked = self._state.with_subtypes(asked)
        return asked or list(known)

    def _domains_under(self, community_id: str) -> set[str]:
        state, community = self._state, self._state.communities.need(community_id)
        return {each.id for each in state.domains.values() if community in state.communities_from(each.community_id)}

    def _attributes(self, query: Query) -> Iterable[Attribute]:
        types = [self._state.attribute_types.need(each).id for each in query.uuids("typeIds")]
        if asset_id := query.uuid("assetId"):
            return [row for row in self._store.assets.need(asset_id).attributes if not types or row.type_id in types]
        if types:
            return chain.from_iterable(self._store.attributes_by_type[each].values() for each in types)
        return self._store.attributes.values()

    def _relations(self, query: Query) -> Iterable[Relation]:
        store = self._store
        either = query.choice("sourceTargetLogicalOperator", "AND", ("AND", "OR")) == "OR"
        if type_id := query.uuid("relationTypeId"):
            self._state.relation_types.need(type_id)
        by_end = [
            {row for row in store.assets.need(asset_id).relations.values() if getattr(row, end).id == asset_id}
            for end in ("source", "target")
            if (asset_id := query.uuid(f"{end}Id"))
        ]
        if not by_end:
            return (store.relations_by_type[type_id] if type_id else store.relations).values()
        rows = set.union(*by_end) if either else set.intersection(*by_end)
        return [row for row in rows if type_id in (None, row.type_id)]
