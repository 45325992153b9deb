"""A tenant's types, assignments, statuses and roles. It starts with the built-in ones."""

from itertools import chain

from integration.sandbox import ids
from integration.sandbox.collibra import builtin_types
from integration.sandbox.collibra.rows import Assignment, Named, Rows

KINDS = ("Boolean", "Date", "Numeric", "String", "Script", "SingleValueList", "MultiValueList")


class Metamodel:
    def __init__(self) -> None:
        self.asset_types = Rows("asset type", "assetTypeNotFoundId", *builtin_types.asset_types())
        self.attribute_types = Rows("attribute type", "attTypeNotFoundId", *builtin_types.attribute_types())
        self.relation_types = Rows("relation type", "relationTypeNotFoundId", *builtin_types.relation_types())
        self.assignments = builtin_types.assignments()  # By asset type, for the types that have their own.
        self.scoped_assignments: dict[str, list[Assignment]] = {}  # By asset type, besides its global one above.
        self.statuses = Rows("status", "statusNotFoundId", *_statuses())
        self.domain_types = Rows("domain type", "domainTypeNotFoundId", *_domain_types())
        self.roles = Rows(
            "role", "roleNotFoundId", Named(ids.OWNER, "Owner"), Named(ids.DATA_STEWARD_ROLE, "Data Steward")
        )

    def lineage(self, asset_type_id: str | None) -> list[str]:
        """Return an asset type and its ancestors."""
        found = []
        while asset_type_id and asset_type_id in self.asset_types:
            found.append(asset_type_id)
            asset_type_id = self.asset_types[asset_type_id].parent_id
        return found

    def with_subtypes(self, asset_type_ids: list[str]) -> list[str]:
        return [each for each in self.asset_types if not set(asset_type_ids).isdisjoint(self.lineage(each))]

    def product(self, asset_type_id: str) -> str | None:
        """Return the product that owns an asset type, which is also the global permission to write such assets."""
        if ids.GOVERNANCE_ASSET in self.lineage(asset_type_id):
            return "POLICY_MANAGER"
        return None

    def assignment_holder(self, asset_type_id: str) -> str | None:
        """Return the type whose assignment applies: the type itself, or its nearest ancestor that has one."""
        return next((each for each in self.lineage(asset_type_id) if each in self.assignments), None)

    def assigned_types(self, asset_type_id: str, applying: Assignment | None = None) -> dict[str, int | None] | None:
        """Return the maximum number of values by assigned type, or None if the asset type is unrestricted.

        `applying` is one of the type's assignments. The default is the global one.
        """
        holder = self.assignment_holder(asset_type_id)
        if holder is None:
            return None
        assigned: dict[str, int | None] = {}
        for each in reversed(self.lineage(holder)[1:]):
            if each in self.assignments:
                assigned |= self.assignments[each].via_trait
        applying = applying or self.assignments[holder]
        return assigned | applying.via_trait | applying.direct

    def is_assigned(self, type_id: str, asset_type_id: str, applying: Assignment | None = None) -> bool:
        assigned = self.assigned_types(asset_type_id, applying)
        return assigned is None or type_id in assigned

    def assign(self, asset_type_id: str, *type_ids: str, via_trait: bool = False) -> None:
        """Assign attribute and relation types. A trait also reaches subtypes that have their own assignment."""
        assignment = self._own_assignment(asset_type_id)
        for type_id in type_ids:
            maximum = self._default_maximum(type_id)
            if via_trait:
                assignment.via_trait[type_id] = assignment.direct.pop(type_id, maximum)
            else:
                assignment.direct.setdefault(type_id, assignment.via_trait.pop(type_id, maximum))

    def unassign(self, asset_type_id: str, *type_ids: str) -> None:
        assignment = self._own_assignment(asset_type_id)
        for type_id in type_ids:
            assignment.remove(type_id)

    def restrict(self, asset_type_id: str, relation_type_id: str, other_type_id: str) -> None:
        """Assign a relation type globally, with its other end narrowed to an asset type and its subtypes."""
        self.assign(asset_type_id, self.relation_types.need(relation_type_id).id)
        self.assignments[asset_type_id].restrictions[relation_type_id] = self.asset_types.need(other_type_id).id

    def _default_maximum(self, type_id: str) -> int | None:
        return None if type_id in self.relation_types else self.attribute_types.need(type_id).maximum

    def _own_assignment(self, asset_type_id: str) -> Assignment:
        """Return a type's own assignment, which starts as a copy of the one that it inherited."""
        holder = self.assignment_holder(self.asset_types.need(asset_type_id).id)
        inherited = self.assignments[holder].direct if holder else {}
        return self.assignments.setdefault(asset_type_id, Assignment(direct=dict(inherited)))

    def _assign_with_subtypes(self, asset_type_ids: list[str], type_id: str) -> None:
        """Allow a type on these asset types and their subtypes. Unrestricted ones stay unrestricted."""
        for each in self.with_subtypes(asset_type_ids):
            if not self.is_assigned(type_id, each) and (each in asset_type_ids or each in self.assignments):
                self.assign(each, type_id)

    def _unassign_everywhere(self, type_id: str) -> None:
        for assignment in chain(self.assignments.values(), *self.scoped_assignments.values()):
            assignment.remove(type_id)


def _statuses() -> list[Named]:
    return [
        Named(ids.CANDIDATE, "Candidate"),
        Named(ids.ACCEPTED, "Accepted"),
        Named(ids.OBSOLETE, "Obsolete"),
        Named(ids.MISSING_FROM_SOURCE, "Missing from source"),
    ]


def _domain_types() -> list[Named]:
    return [
        Named(ids.RULEBOOK, "Rulebook"),
        Named(ids.PHYSICAL_DOMAIN_TYPE, "Physical Data Dictionary"),
        Named(ids.GOVERNANCE_DOMAIN_TYPE, "Governance Asset Domain"),
    ]
