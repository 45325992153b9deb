"""Rows as the JSON that Collibra sends."""

from integration.sandbox import ids
from integration.sandbox.collibra.rows import (
    Aggregation,
    Asset,
    AssetType,
    Assignment,
    AssignmentScope,
    Attribute,
    AttributeType,
    Comment,
    Community,
    Domain,
    Named,
    Relation,
    RelationType,
    Responsibility,
    Stamped,
    Type,
    User,
)
from integration.sandbox.collibra.state import State
from integration.sandbox.web import Json


class Views:
    """Renders the rows of one reply, and shares the references that recur in it."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._references: dict[str, Json] = {}

    def reference(self, row: Named | Asset, kind: str) -> Json:
        if (reference := self._references.get(row.id)) is None:
            reference = self._references[row.id] = self._pointer(row.id, kind)
            reference["name"] = row.name
        return reference

    def named(self, row: Named, kind: str) -> Json:
        return {"id": row.id, "system": row.id.startswith(ids.STOCK_PREFIX), "resourceType": kind, "name": row.name}

    def asset(self, row: Asset) -> Json:
        view = _stamped(row, "Asset")
        view["name"] = row.name
        view["displayName"] = row.display_name
        view["domain"] = self.reference(self._state.domains[row.domain_id], "Domain")
        view["type"] = self._asset_type_reference(row.type_id)
        view["status"] = self.reference(self._state.statuses[row.status_id], "Status")
        return view

    def attribute(self, row: Attribute) -> Json:
        attribute_type = self._state.attribute_types[row.type_id]
        view = _stamped(row, attribute_type.kind + "Attribute")
        view["type"] = self.reference(attribute_type, attribute_type.kind + "AttributeType")
        view["asset"] = self.reference(row.asset, "Asset")
        view["value"] = row.value
        return view

    def relation(self, row: Relation) -> Json:
        view = _stamped(row, "Relation")
        view["source"] = self.reference(row.source, "Asset")
        view["target"] = self.reference(row.target, "Asset")
        view["type"] = self._pointer(row.type_id, "RelationType")
        return view

    def responsibility(self, row: Responsibility) -> Json:
        state, resource = self._state, row.resource_id
        kind = "Domain" if resource in state.domains else "Community" if resource in state.communities else "Asset"
        return _stamped(row, "Responsibility") | {
            "role": self.reference(state.roles[row.role_id], "Role"),
            "baseResource": self._pointer(resource, kind),
            "owner": self._pointer(row.owner_id, "UserGroup" if row.owner_id in state.groups else "User"),
        }

    def comment(self, row: Comment) -> Json:
        return _stamped(row, "Comment") | {"content": row.content, "baseResource": self._pointer(row.asset_id, "Asset")}

    def user(self, row: User) -> Json:
        first, _, last = row.name.title().partition(".")
        return {
            "id": row.id,
            "resourceType": "User",
            "userName": row.name,
            "firstName": first,
            "lastName": last,
            "activated": True,
            "enabled": row.enabled,
            **({"emailAddress": row.email} if row.email else {}),
        }

    def community(self, row: Community) -> Json:
        parent = self._state.communities.get(row.parent_id or "")
        return self.named(row, "Community") | ({"parent": self.reference(parent, "Community")} if parent else {})

    def domain(self, row: Domain) -> Json:
        return self.named(row, "Domain") | {
            "type": self.reference(self._state.domain_types[row.type_id], "DomainType"),
            "community": self.reference(self._state.communities[row.community_id], "Community"),
        }

    def asset_type(self, row: AssetType) -> Json:
        parent = {"parent": self._asset_type_reference(row.parent_id)} if row.parent_id else {}
        view = self.named(row, "AssetType") | parent | self._public_id(row)
        product = self._state.product(row.id)
        if product and not self._state.old_server:
            view["product"] = product
        return view

    def attribute_type(self, row: AttributeType) -> Json:
        kind = row.kind + "AttributeType"
        view = self.named(row, "DateTimeAttributeType" if row.kind == "Date" else kind) | self._public_id(row)
        if not self._state.old_server:
            view["attributeTypeDiscriminator"] = kind
        if row.kind == "String":
            view["stringType"] = "RICH_TEXT" if row.rich else "PLAIN_TEXT"
        elif row.kind == "Numeric":
            view["isInteger"] = row.is_integer
        elif row.kind.endswith("List"):
            view["allowedValues"] = list(row.allowed)
        return view

    def relation_type(self, row: RelationType) -> Json:
        return {
            "id": row.id,
            "resourceType": "RelationType",
            "sourceType": self._asset_type_reference(row.source_type_id),
            "targetType": self._asset_type_reference(row.target_type_id),
            "role": row.name,
            "coRole": row.co_role,
            **self._public_id(row),
        }

    def aggregation(self, row: Aggregation) -> Json:
        entries = [{"relationTypeId": step.relation_type_id, "roleDirection": step.to_target} for step in row.steps]
        view = self.named(row, "DataQualityRule")
        view["relationTrace"] = {
            "id": "0197ace0" + row.id[8:],
            "resourceType": "RelationTrace",
            "relationTraceEntries": entries,
        }
        if row.dimension_relation_type_id:
            view["categorizationRelationType"] = self._pointer(row.dimension_relation_type_id, "RelationType")
        return view

    def assignment(self, row: AssetType, assignment: Assignment) -> Json:
        """Render one of a type's own assignments."""
        state, lineage = self._state, self._state.lineage(row.id)
        domain_types = [each for each in state.domain_types.values() if row.domain_type_id in (None, each.id)]
        aggregations = [each for each in state.listed_aggregations() if each.asset_type_id in lineage]
        view: Json = {
            "id": _assignment_id(assignment.scope or row),
            "resourceType": "Assignment",
            "assetType": self._asset_type_reference(row.id),
            "statuses": [self.reference(status, "Status") for status in state.statuses.values()],
            "defaultStatusId": ids.CANDIDATE,
            "domainTypes": [self.reference(each, "DomainType") for each in domain_types],
            "dataQualityRules": [self.reference(each, "DataQualityRule") for each in aggregations],
        }
        if assignment.scope:
            view["scope"] = self.scope(assignment.scope)
        if request := assignment.request:
            view["defaultStatusId"] = request["statusIds"][0]
            for name, field in (
                ("statuses", "status"),
                ("domainTypes", "domainType"),
                ("dataQualityRules", "dataQualityRule"),
            ):
                by_id = {each["id"]: each for each in view[name]}
                view[name] = [by_id[each] for each in request.get(f"{field}Ids", ()) if each in by_id]
        if state.old_server:
            # An old server has no traits.
            assigned = state.assigned_types(row.id, assignment) or {}
            return view | self._characteristic_lists(row, assigned, assignment.restrictions)
        inherited_traits = [
            traits for each in lineage[1:] if (traits := self._traits(row, state.assignments.get(each)))
        ]
        return view | {
            **self._characteristic_lists(row, assignment.direct, assignment.restrictions),
            "traitAssignmentInheritances": self._traits(row, assignment),
            "assignmentInheritances": [{"traitAssignmentInheritances": traits} for traits in inherited_traits],
        }

    def scope(self, row: AssignmentScope) -> Json:
        domains, communities = self._state.domains, self._state.communities
        return self.named(row, "Scope") | {
            "domains": [self.reference(domains[each], "Domain") for each in row.domain_ids if each in domains],
            "communities": [self.reference(communities[each], "Community") for each in row.community_ids],
        }

    def _traits(self, row: AssetType, assignment: Assignment | None) -> list[Json]:
        if assignment is None or not assignment.via_trait:
            return []
        return [self._characteristic_lists(row, assignment.via_trait, assignment.restrictions)]

    def _characteristic_lists(
        self, asset_type: AssetType, maximums: dict[str, int | None], restrictions: dict[str, str]
    ) -> Json:
        """Collibra lists the assigned types twice, in two formats. An old server has only the deprecated list."""
        state, deprecated, references = self._state, [], []
        for type_id, maximum in maximums.items():
            row = state.attribute_types.get(type_id) or state.relation_types.get(type_id)
            if row is None:
                continue
            shared: Json = {"id": _assignment_id(row), "minimumOccurrences": 0}
            if maximum is not None:
                shared["maximumOccurrences"] = maximum
            restriction = self._asset_type_reference(restrictions[type_id]) if type_id in restrictions else None
            deprecated.append(shared | self._deprecated_characteristic(row, restriction))
            references.append(shared | self._characteristic_reference(row, restriction))
            if isinstance(row, RelationType):
                lineage = state.lineage(asset_type.id)
                ends = row.source_type_id in lineage, row.target_type_id in lineage
                direction = "BOTH" if all(ends) else "TO_TARGET" if ends[0] else "TO_SOURCE"
                deprecated[-1]["roleDirection"] = references[-1]["relationTypeDirection"] = direction
        if state.old_server:
            return {"characteristicTypes": deprecated}
        return {"characteristicTypes": deprecated, "assignedCharacteristicTypeReferences": references}

    def _deprecated_characteristic(self, row: Type, restriction: Json | None) -> Json:
        kind = "AttributeType" if isinstance(row, AttributeType) else "RelationType"
        view: Json = {"assignedResourceId": row.id, "assignedResourceType": kind}
        if restriction:
            view["restriction"] = restriction
        return view

    def _characteristic_reference(self, row: Type, restriction: Json | None) -> Json:
        kind = row.kind + "AttributeType" if isinstance(row, AttributeType) else "RelationType"
        view = {"assignedResourceReference": self.reference(row, kind)}
        if restriction:
            view["relationTypeRestriction"] = restriction
        return view

    def _public_id(self, row: Type) -> Json:
        if row.public_id is None or self._state.old_server:
            return {}
        return {"publicId": row.public_id}

    def _asset_type_reference(self, type_id: str) -> Json:
        return self.reference(self._state.asset_types[type_id], "AssetType")

    def _pointer(self, row_id: str, kind: str) -> Json:
        if self._state.old_server:
            return {"id": row_id, "resourceType": kind}
        return {"id": row_id, "resourceType": kind, "resourceDiscriminator": kind}


def _assignment_id(row: Named) -> str:
    """An assignment is a separate resource, so its id differs from the id of the assigned type."""
    return "0197a551" + row.id[8:]


def _stamped(row: Stamped, kind: str) -> Json:
    return {
        "id": row.id,
        "createdBy": row.created_by,
        "createdOn": row.created_on,
        "lastModifiedBy": row.modified_by,
        "lastModifiedOn": row.modified_on,
        "system": False,
        "resourceType": kind,
    }
