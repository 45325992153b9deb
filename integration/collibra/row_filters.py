"""Checks a listing's rows against the filters of its query, in case the server ignored one."""

from collections.abc import Callable, Mapping
from itertools import compress
from operator import attrgetter, or_
from typing import Any

from integration.collibra.rows import Row
from integration.util.json_values import Json, as_map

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
    fields = {name: field for name, field in _REFERENCES.get(route, {}).items() if query.get(name)}
    # By filter, whether each row passes it.
    passes = {name: _refer_to(rows, field, _is_one_of(query[name])) for name, field in fields.items()}
    if route == "/assets" and "typeIds" in passes and query.get("typeInheritance") != "false":
        passes["typeIds"] = _refer_to(rows, "type", _is_type_or_subtype(query["typeIds"], type_parents))
    if route == "/responsibilities" and query.get("includeInherited") != "false":
        # An inherited row names a domain or a community, which the caller matches to its assets.
        passes.pop("resourceIds", None)
    if query.get("sourceTargetLogicalOperator") == "OR" and "sourceId" in passes and "targetId" in passes:
        passes["either end"] = list(map(or_, passes.pop("sourceId"), passes.pop("targetId")))
    if route == "/domains" and query.get("name"):
        name = query["name"].casefold()
        passes["name"] = [name in str(row.get("name") or name).casefold() for row in rows]
    if route == "/users" and query.get("userId"):
        passes["userId"] = list(map(_is_one_of(query["userId"]), (row["id"] for row in rows)))
    if route == "/users" and query.get("includeDisabled") == "false":
        passes["includeDisabled"] = [row.get("enabled") is not False for row in rows]
    if all(map(all, passes.values())):
        return list(rows)
    return list(compress(rows, map(all, zip(*passes.values(), strict=True))))


def _refer_to(rows: list[Any], field: str, is_wanted: Callable[[str], bool]) -> list[bool]:
    """The rows of a page mostly refer to the same few resources, so each is tested once."""
    if rows and isinstance(rows[0], Row):
        ids = list(map(attrgetter(f"{field}.id"), rows))
    else:
        ids = [str(as_map(row.get(field)).get("id") or "") for row in rows]
    answers = {each: not each or is_wanted(each) for each in set(ids)}
    return list(map(answers.__getitem__, ids))


def _is_one_of(ids: str | list[str]) -> Callable[[str], bool]:
    wanted = {each.lower() for each in ([ids] if isinstance(ids, str) else ids)}
    return lambda found: found.lower() in wanted


def _is_type_or_subtype(types: str | list[str], parents: Mapping[str, str]) -> Callable[[str], bool]:
    is_listed = _is_one_of(types)

    def test(type_id: str) -> bool:
        # The bound ends a cycle of parents.
        for _ in parents:
            # A type that the metamodel does not list may be a subtype.
            if is_listed(type_id) or type_id not in parents:
                return True
            type_id = parents[type_id]
            if not type_id:
                return False
        return True

    return test
