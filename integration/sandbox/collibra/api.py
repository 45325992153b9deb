"""Collibra's Core REST API: routes and error bodies."""

import re
from collections.abc import Callable
from http.client import responses
from typing import Any

from integration.sandbox.collibra import signin
from integration.sandbox.collibra.collaboration import Collaboration
from integration.sandbox.collibra.content_reads import ContentReads
from integration.sandbox.collibra.operating_model import OperatingModelWrites
from integration.sandbox.collibra.people_reads import PeopleReads
from integration.sandbox.collibra.structure_reads import StructureReads
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.collibra.writes import Writes
from integration.sandbox.web import Call, Refusal, Reply, invalid, sign_in_page

PREFIX = "/rest/2.0"
TOKEN_PATH = "/rest/oauth/v2/token"

_SIGN_IN_PATH = "/signin"
_PERMISSIONS_ROUTE = "/users/current/globalPermissions"
_OLD_PERMISSIONS_ROUTE = "/users/current/permissions"
_MAX_URL_LENGTH = 4000
_ID_IN_PATH = re.compile(r"(?<=/)[0-9a-fA-F-]{36}(?=/|$)")


class CollibraApi:
    name = "collibra"

    def __init__(self, tenant: Collibra) -> None:
        self._tenant = tenant
        self._collaboration = Collaboration(tenant)
        self._reads = _read_routes(
            ContentReads(tenant), PeopleReads(tenant), StructureReads(tenant), self._collaboration
        )
        self._writes = _write_routes(Writes(tenant))
        self._creations = _creation_routes(OperatingModelWrites(tenant))

    def answer(self, call: Call) -> Reply:
        if call.url_length > _MAX_URL_LENGTH:
            raise Refusal(414, "uriTooLong", f"The URL is longer than {_MAX_URL_LENGTH} characters.")
        if call.path == _SIGN_IN_PATH:
            return sign_in_page()
        with self._tenant.lock:
            if (call.method, call.path) == ("POST", TOKEN_PATH):
                return signin.issue_token(self._tenant, call)
            signin.authenticate(self._tenant, call)
            if not call.path.startswith(PREFIX):
                raise _no_route(call)
            route = call.path.removeprefix(PREFIX)
            return self._read(call, route) if call.method == "GET" else self._write(call, route)

    def error(self, refusal: Refusal) -> Reply:
        if refusal.code == "authenticationFailed" and self._tenant.signin_redirect:
            return Reply(302, headers={"Location": _SIGN_IN_PATH})
        body = {
            "statusCode": refusal.status,
            "titleMessage": responses.get(refusal.status, "Error"),
            "userMessage": refusal.message,
            "errorCode": refusal.code,
        }
        return Reply(refusal.status, body)

    def assets_written(self, call: Call) -> set[str]:
        # This takes no lock, because waiting for it would hide the concurrent writes that the caller is detecting.
        store, assets = self._tenant.store, set()
        for row_id in _ids_named_in(call.body):
            if attribute := store.attributes.get(row_id):
                assets.add(attribute.asset.id)
            elif relation := store.relations.get(row_id):
                assets.update((relation.source.id, relation.target.id))
            else:
                assets.add(row_id)
        return assets

    def _read(self, call: Call, route: str) -> Reply:
        handle = self._reads.get(_ID_IN_PATH.sub("{id}", route))
        if handle is None or "{" in route or route == self._route_of_other_version():
            raise _no_route(call)
        if path_ids := _ID_IN_PATH.findall(route.lower()):
            call.query.allow_only(())
        return handle(call.query, *path_ids)

    def _route_of_other_version(self) -> str:
        return _PERMISSIONS_ROUTE if self._tenant.old_server else _OLD_PERMISSIONS_ROUTE

    def _write(self, call: Call, route: str) -> Reply:
        path_ids = _ID_IN_PATH.findall(route.lower())
        if path_ids and (call.method, _ID_IN_PATH.sub("{id}", route)) == ("POST", "/assets/{id}/tags"):
            call.query.allow_only(())
            return self._collaboration.add_tags(call, path_ids[0])
        if call.method == "POST" and route in self._creations:
            call.query.allow_only(())
            return self._creations[route](call.json())
        handle = self._writes.get((call.method, route))
        if handle is None:
            raise _no_route(call)
        call.query.allow_only(())
        items = call.json()
        if not isinstance(items, list) or len(items) > self._tenant.largest_bulk:
            raise invalid(f"The body must be a JSON array of at most {self._tenant.largest_bulk} items.")
        for predicate, refusal in self._tenant.refusals:
            if any(predicate(call.method, route, item) for item in items):
                raise Refusal(refusal.status, refusal.code, refusal.message)
        reply = handle(items)
        reply.items_written = len(items)
        return reply


def _no_route(call: Call) -> Refusal:
    return Refusal(404, "notFound", f"The sandbox has no route {call.method} {call.path}.")


def _ids_named_in(body: Any) -> set[str]:
    named: list[object] = []
    for item in body if isinstance(body, list) else ():
        named += map(item.get, ("id", "assetId", "sourceId", "targetId")) if isinstance(item, dict) else [item]
    return {each for each in named if isinstance(each, str)}


def _read_routes(
    content: ContentReads, people: PeopleReads, structure: StructureReads, collaboration: Collaboration
) -> dict[str, Callable[..., Reply]]:
    return {
        "/assets": content.assets,
        "/assets/{id}": content.asset,
        "/assets/{id}/tags": collaboration.asset_tags,
        "/tags": collaboration.tags,
        "/comments": collaboration.comments,
        "/attributes": content.attributes,
        "/relations": content.relations,
        "/responsibilities": people.responsibilities,
        "/users": people.users,
        "/users/current": people.current_user,
        _PERMISSIONS_ROUTE: people.global_permissions,
        _OLD_PERMISSIONS_ROUTE: people.global_permissions,
        "/userGroups": people.groups,
        "/userGroups/{id}": people.group,
        "/domains": structure.domains,
        "/domains/{id}": structure.domain,
        "/domains/{id}/breadcrumb": structure.breadcrumb,
        "/communities": structure.communities,
        "/communities/{id}/breadcrumb": structure.community_breadcrumb,
        "/scopes": structure.scopes,
        "/domainTypes": structure.domain_types,
        "/assetTypes": structure.asset_types,
        "/attributeTypes": structure.attribute_types,
        "/relationTypes": structure.relation_types,
        "/roles": structure.roles,
        "/statuses": structure.statuses,
        "/assignments/assetType/{id}": structure.assignments,
        "/assignments/asset/{id}": structure.asset_assignment,
        "/dataQualityRules": structure.aggregations,
        "/application/info": structure.application_info,
    }


def _creation_routes(writes: OperatingModelWrites) -> dict[str, Callable[[Any], Reply]]:
    return {
        "/attributeTypes": writes.add_attribute_type,
        "/domains": writes.add_domain,
        "/scopes": writes.add_scope,
        "/assignments": writes.add_assignment,
    }


def _write_routes(writes: Writes) -> dict[tuple[str, str], Callable[[list[Any]], Reply]]:
    return {
        ("POST", "/assets/bulk"): writes.add_assets,
        ("PATCH", "/assets/bulk"): writes.change_assets,
        ("DELETE", "/assets/bulk"): writes.remove_assets,
        ("POST", "/attributes/bulk"): writes.add_attributes,
        ("PATCH", "/attributes/bulk"): writes.change_attributes,
        ("DELETE", "/attributes/bulk"): writes.remove_attributes,
        ("POST", "/relations/bulk"): writes.add_relations,
        ("DELETE", "/relations/bulk"): writes.remove_relations,
    }
