"""Checks a listing's rows against the filters of its query, in case the server ignored one."""

from collections.abc import Callable, Mapping
from typing import Any

from integration.collibra.rows import Row
from integration.util.json_values import Json, as_map

RowTest = Callable[[Any], bool]

# By route, the parameters that filter by the id of a reference, and the field that holds the reference.
_REFERENCES = {
    "/assets": {"domainId": "domain", "typeIds": "type"},
    "/attributes": {"assetId": "asset", "typeIds": "type"},
    "/comments": {"baseResourceId": "baseResource"},
    "/domains": {"typeId": "type"},
    "/relations": {"relationTypeId": "type", "sourceId": "source", "targetId": "target"},
    "/responsibilities": {"roleIds": "role", "resourceIds": "baseResource"},
}


def matching_rows(route: str, query: Json, rows: list[Any], type_parents: Mapping[str, str]) -> list[Any]:
    """A row that lacks a filter's field passes that filter. `type_parents` has each asset type's parent."""
    tests = _tests(route, query, type_parents)
    return [row for row in rows if all(test(row) for test in tests)]


def _tests(route: str, query: Json, type_parents: Mapping[str, str]) -> list[RowTest]:
    references = _REFERENCES.get(route, {})
    tests = {name: _refers_to(field, _ids(query[name])) for name, field in references.items() if query.get(name)}
    if route == "/assets" and "typeIds" in tests and query.get("typeInheritance") != "false":
        tests["typeIds"] = _is_of_type_or_subtype(_ids(query["typeIds"]), type_parents)
    if route == "/responsibilities" and query.get("includeInherited") != "false":
        # An inherited row names a domain or a community, which the caller matches to its assets.
        tests.pop("resourceIds", None)
    if query.get("sourceTargetLogicalOperator") == "OR" and "sourceId" in tests and "targetId" in tests:
        has_source, has_target = tests.pop("sourceId"), tests.pop("targetId")
        tests["either end"] = lambda row: has_source(row) or has_target(row)
    if route == "/domains" and query.get("name"):
        name = query["name"].casefold()
        tests["name"] = lambda row: name in str(row.get("name") or name).casefold()
    if route == "/users" and query.get("userId"):
        users = _ids(query["userId"])
        tests["userId"] = lambda row: row["id"].lower() in users
    if route == "/users" and query.get("includeDisabled") == "false":
        tests["includeDisabled"] = lambda row: row.get("enabled") is not False
    return list(tests.values())


def _ids(value: str | list[str]) -> set[str]:
    if isinstance(value, str):
        return {value.lower()}
    return {each.lower() for each in value}


def _refers_to(field: str, ids: set[str]) -> RowTest:
    def test(row: Json | Row) -> bool:
        found = getattr(row, field).id if isinstance(row, Row) else as_map(row.get(field)).get("id")
        return not found or str(found).lower() in ids

    return test


def _is_of_type_or_subtype(types: set[str], parents: Mapping[str, str]) -> RowTest:
    def test(row: Json | Row) -> bool:
        type_id = row.type.id if isinstance(row, Row) else str(as_map(row.get("type")).get("id"))
        # The bound ends a cycle of parents.
        for _ in parents:
            # A type that the metamodel does not list may be a subtype.
            if type_id in types or type_id not in parents:
                return True
            type_id = parents[type_id]
            if not type_id:
                return False
        return True

    return test
