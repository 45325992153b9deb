"""The routes that add a domain, an attribute type, a scope or an assignment, as the 2026 specification has them."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from integration.sandbox import ids
from integration.sandbox.collibra.metamodel import KINDS
from integration.sandbox.collibra.rows import Assignment, AssignmentScope, AttributeType, Domain, Named
from integration.sandbox.collibra.state import State, id_taken
from integration.sandbox.collibra.views import Views
from integration.sandbox.collibra.writes import checked_objects
from integration.sandbox.web import Json, Refusal, Reply, as_uuid, invalid

_KINDS = {kind.replace("ValueList", "_VALUE_LIST").upper(): kind for kind in KINDS}
_MAX_NAME_LENGTH = 255
_NAMED = frozenset(("id", "name", "description"))
_ATTRIBUTE_TYPE_FIELDS = _NAMED | {"publicId", "kind", "statisticsEnabled", "allowedValues", "stringType", "isInteger"}
_ASSIGNMENT_FIELDS = frozenset(("id", "assetTypeId", "scopeId", "characteristicTypes", "articulationRules")) | {
    f"{each}Ids" for each in ("status", "validationRule", "dataQualityRule", "domainType")
}
_CHARACTERISTIC_FIELDS = frozenset(
    ("id", "min", "max", "type", "resourceDiscriminator", "relationTypeDirection", "relationTypeRestriction")
)


class OperatingModelWrites:
    def __init__(self, state: State) -> None:
        self._state = state

    def add_domain(self, body: Any) -> Reply:
        state = self._state
        (body,) = checked_objects([body], _NAMED | {"communityId", "typeId"}, "name", "communityId", "typeId")
        community = state.communities.need(as_uuid(body["communityId"], "communityId"), 400)
        if not state.may_add_domains:
            raise Refusal(403, "authorizationFailed", "The user lacks the permission to do this.")
        name = _free_name(body, (each for each in state.domains.values() if each.community_id == community.id))
        domain_type = state.domain_types.need(as_uuid(body["typeId"], "typeId"), 400)
        state.domains.add(row := Domain(self._new_id(body, state.domains), name, domain_type.id, community.id))
        return Reply(201, Views(state).domain(row), items_written=1)

    def add_attribute_type(self, body: Any) -> Reply:
        state = self._state
        body = self._as_administrator(
            body, _ATTRIBUTE_TYPE_FIELDS - ({"publicId"} if state.old_server else set()), "kind"
        )
        if body["kind"] not in _KINDS:
            raise invalid(f"kind must be one of {', '.join(_KINDS)}.")
        public_id = body.get("publicId")
        taken = {each.public_id for each in state.attribute_types.values()}
        if public_id is not None and (public_id in taken or not re.fullmatch(r"[A-Z][A-Za-z0-9]*_C", str(public_id))):
            raise invalid("publicId must be unique, have only letters and digits, start with a capital and end in _C.")
        row = AttributeType(
            self._new_id(body, state.attribute_types),
            _free_name(body, state.attribute_types.values()),
            _KINDS[body["kind"]],
            rich=body.get("stringType") == "RICH_TEXT",
            is_integer=bool(body.get("isInteger")),
            allowed=tuple(body.get("allowedValues") or ()),
            public_id=public_id,
        )
        state.attribute_types.add(row)
        return Reply(201, Views(state).attribute_type(row), items_written=1)

    def add_scope(self, body: Any) -> Reply:
        state = self._state
        body = self._as_administrator(body, _NAMED | {"publicId", "domainIds", "communityIds"})
        row = AssignmentScope(
            self._new_id(body, state.scopes),
            _free_name(body, ()),
            tuple(state.domains.need(each, 400).id for each in body.get("domainIds") or ()),
            tuple(state.communities.need(each, 400).id for each in body.get("communityIds") or ()),
        )
        state.scopes.add(row)
        return Reply(201, Views(state).scope(row), items_written=1)

    def add_assignment(self, body: Any) -> Reply:
        state = self._state
        body = self._as_administrator(body, _ASSIGNMENT_FIELDS, "assetTypeId", "statusIds")
        asset_type = state.asset_types.need(as_uuid(body["assetTypeId"], "assetTypeId"), 400)
        if not [state.statuses.need(each, 400) for each in body["statusIds"]]:
            raise invalid("statusIds must have at least one item.")
        for each in body.get("domainTypeIds") or ():
            state.domain_types.need(each, 400)
        scope = state.scopes.need(body["scopeId"], 400) if body.get("scopeId") else None
        siblings = state.scoped_assignments.get(asset_type.id, ())
        # Exactly one assignment applies to an asset.
        if any(each.scope is scope for each in siblings) or (scope is None and asset_type.id in state.assignments):
            raise invalid(f"'{asset_type.name}' already has an assignment for this scope.")
        row = Assignment(scope=scope, request=body)
        for item in checked_objects(body.get("characteristicTypes") or [], _CHARACTERISTIC_FIELDS, "id"):
            is_relation = (item.get("resourceDiscriminator") or item.get("type")) == "RelationType"
            (state.relation_types if is_relation else state.attribute_types).need(item["id"], 400)
            row.direct[item["id"]] = item.get("max")
            if restriction := item.get("relationTypeRestriction"):
                if not item.get("relationTypeDirection"):
                    raise invalid("relationTypeRestriction needs relationTypeDirection.")
                row.restrictions[item["id"]] = state.asset_types.need(restriction, 400).id
        if scope:
            state.scoped_assignments.setdefault(asset_type.id, []).append(row)
        else:
            state.assignments[asset_type.id] = row
        return Reply(201, Views(state).assignment(asset_type, row), items_written=1)

    def _as_administrator(self, body: Any, known: frozenset[str], *required: str) -> Json:
        if "SYSTEM_ADMINISTRATION" not in self._state.caller_permissions:
            raise Refusal(403, "authorizationFailed", "The user lacks the permission to do this.")
        return checked_objects([body], known, *required)[0]

    def _new_id(self, body: Json, taken: Collection[str]) -> str:
        new_id = as_uuid(body.get("id") or self._state.store.new_id(), "id")
        if new_id.startswith(ids.STOCK_PREFIX):
            raise invalid(f"id must not start with {ids.STOCK_PREFIX}.")
        if new_id in taken:
            raise id_taken(new_id)
        return new_id


def _free_name(body: Json, others: Iterable[Named]) -> str:
    name = body.get("name")
    if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME_LENGTH:
        raise invalid(f"name must be a text of 1 to {_MAX_NAME_LENGTH} characters.")
    if any(each.name == name for each in others):
        raise invalid(f"The name '{name}' is taken.")
    return name
