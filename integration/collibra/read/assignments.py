"""Reads which attribute and relation types are assigned. This only adds advice, so a failed read means "unknown"."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.model import Assignment, AssignmentScope, Metamodel, applying_assignment
from integration.config.fields import is_uuid
from integration.errors import ServiceError
from integration.util.json_values import Json, as_map, as_maps


def read_assignments(client: CollibraClient, model: Metamodel, asset_type: str) -> tuple[Assignment, ...]:
    """Every assignment that may apply to an asset of this type. There are none if they cannot be read."""
    return own_or_inherited(client, model, asset_type, read_own_assignments(client, asset_type))


def read_applying(client: CollibraClient, assignments: Sequence[Assignment], domain: str) -> Assignment | None:
    """The one that applies in a domain, or None if that is unknown. Only a scope of communities costs a request."""
    scopes = [each.scope for each in assignments if each.scope]
    communities: frozenset[str] = frozenset()
    if any(scope.communities for scope in scopes) and not any(domain in scope.domains for scope in scopes):
        try:
            communities = _ids(client.get(f"/domains/{domain}/breadcrumb"))
        except ServiceError:
            return None
    return applying_assignment(assignments, domain, communities)


def read_own_assignments(client: CollibraClient, asset_type: str) -> list[Json] | None:
    """None if they cannot be read."""
    if is_uuid(asset_type):
        with suppress(ServiceError):
            return as_maps(client.get(f"/assignments/assetType/{asset_type}"))
    return None


def own_or_inherited(
    client: CollibraClient, model: Metamodel, asset_type: str, own: list[Json] | None
) -> tuple[Assignment, ...]:
    """A type with no global assignment of its own also uses those of its nearest ancestor."""
    rows = own
    for ancestor in model.lineage(asset_type)[1:]:
        if rows is None or any(not each.get("scope") for each in rows):
            break
        inherited = read_own_assignments(client, ancestor)
        scopes = {id_of(each, "scope") for each in rows}
        rows = None if inherited is None else rows + [each for each in inherited if id_of(each, "scope") not in scopes]
    return parse_assignments(rows or own or [])


def read_scopes(client: CollibraClient) -> list[Json]:
    """This route takes no parameter, and lists every scope at once."""
    return as_maps(as_map(client.get("/scopes")).get("results"))


def with_traits(row: Json) -> list[Json]:
    """An assignment and its traits, each of which lists types."""
    holders = (row, *as_maps(row.get("assignmentInheritances")))
    return [row, *(each for holder in holders for each in as_maps(holder.get("traitAssignmentInheritances")))]


def parse_assignments(rows: list[Json]) -> tuple[Assignment, ...]:
    """A reply that lists no characteristic at all is in an unknown format, and gives no assignment."""
    assignments = tuple(map(_assignment, rows))
    return assignments if any(each.characteristics for each in assignments) else ()


def _assignment(row: Json) -> Assignment:
    # A relation type can be listed more than once. An empty id stands for an entry without a restriction.
    other_ends: defaultdict[str, set[str]] = defaultdict(set)
    for holder in with_traits(row):
        for assigned, restriction in _assigned_types(holder):
            other_ends[assigned].add(restriction)
    return Assignment(
        characteristics=frozenset(other_ends),
        domain_types=_ids(row.get("domainTypes")),
        asset_type=id_of(row, "assetType"),
        scope=_scope(as_map(row.get("scope"))),
        restrictions={each: frozenset(ends) for each, ends in other_ends.items() if "" not in ends},
        row=row,
    )


def _assigned_types(holder: Json) -> list[tuple[str, str]]:
    """The id of each type that an assignment or a trait lists, with the id of its restriction if it has one."""
    if references := as_maps(holder.get("assignedCharacteristicTypeReferences")):
        return [(_id(each, "assignedResourceReference"), _id(each, "relationTypeRestriction")) for each in references]
    # Older servers send only this deprecated list. Newer ones repeat the references in it.
    entries = as_maps(holder.get("characteristicTypes"))
    return [(str(each.get("assignedResourceId") or ""), _id(each, "restriction")) for each in entries]


def _id(entry: Json, field: str) -> str:
    return str(as_map(entry.get(field)).get("id") or "")


def _scope(row: Json) -> AssignmentScope | None:
    if not row:
        return None
    return AssignmentScope(str(row.get("name") or ""), _ids(row.get("domains")), _ids(row.get("communities")))


def _ids(references: object) -> frozenset[str]:
    return frozenset(str(each.get("id")) for each in as_maps(references))
