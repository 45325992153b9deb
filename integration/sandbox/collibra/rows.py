"""The records of a Collibra tenant. They are compact, as there may be millions."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from integration.sandbox.web import Refusal


@dataclass(slots=True, eq=False)
class Named:
    """A status or a role, and the base class of every other named record."""

    id: str
    name: str


@dataclass(slots=True, eq=False)
class Type(Named):
    public_id: str | None = field(default=None, kw_only=True)  # The same in every tenant for a built-in type.


@dataclass(slots=True, eq=False)
class AssetType(Type):
    parent_id: str | None = None
    domain_type_id: str | None = None  # If set, such assets are allowed only in this type of domain.


@dataclass(slots=True, eq=False)
class AttributeType(Type):
    kind: str = "String"
    rich: bool = False
    is_integer: bool = False
    allowed: tuple[str, ...] = ()
    maximum: int | None = None  # What a new assignment of this type starts with.


@dataclass(slots=True, eq=False)
class RelationType(Type):
    """A relation type. Its `name` is the role."""

    co_role: str
    source_type_id: str
    target_type_id: str


@dataclass(slots=True, eq=False)
class AssignmentScope(Named):
    domain_ids: tuple[str, ...]
    community_ids: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Assignment:
    """The attribute and relation types of one asset type: the maximum number of values, by type id."""

    direct: dict[str, int | None] = field(default_factory=dict)
    via_trait: dict[str, int | None] = field(default_factory=dict)
    restrictions: dict[str, str] = field(default_factory=dict)  # The asset type at the other end, by relation type.
    scope: AssignmentScope | None = None
    # The request that created it, if one did. Its statuses, domain types and aggregations then apply.
    request: dict[str, Any] | None = None

    def remove(self, type_id: str) -> None:
        self.restrictions.pop(type_id, None)
        self.direct.pop(type_id, None)
        self.via_trait.pop(type_id, None)


class AggregationStep(NamedTuple):
    relation_type_id: str
    to_target: bool  # Whether the step goes from the relation's source to its target.


@dataclass(slots=True, eq=False)
class Aggregation(Named):
    """A chain of relations from an asset of one type, or of a subtype, to the assets that hold its results."""

    asset_type_id: str
    steps: tuple[AggregationStep, ...]
    dimension_relation_type_id: str | None


@dataclass(slots=True, eq=False)
class Community(Named):
    parent_id: str | None = None


@dataclass(slots=True, eq=False)
class Domain(Named):
    type_id: str
    community_id: str


@dataclass(slots=True, eq=False)
class User(Named):
    email: str | None
    enabled: bool = True


@dataclass(slots=True, eq=False)
class Group(Named):
    members: list[str]


@dataclass(slots=True, eq=False)
class Stamped:
    """A row with audit fields: who wrote it, and when in epoch milliseconds."""

    id: str
    created_by: str
    created_on: int
    modified_by: str
    modified_on: int


@dataclass(slots=True, eq=False)
class Asset(Stamped):
    name: str
    display_name: str
    type_id: str
    domain_id: str
    status_id: str
    attributes: list["Attribute"] = field(default_factory=list, repr=False)
    relations: dict[str, "Relation"] = field(default_factory=dict, repr=False)
    tags: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class Attribute(Stamped):
    asset: Asset
    type_id: str
    value: Any


@dataclass(slots=True, eq=False)
class Relation(Stamped):
    type_id: str
    source: Asset
    target: Asset


@dataclass(slots=True, eq=False)
class Responsibility(Stamped):
    resource_id: str
    owner_id: str
    role_id: str


@dataclass(slots=True, eq=False)
class Comment(Stamped):
    asset_id: str
    content: str


Resource = TypeVar("Resource", bound=Named | Stamped)


class Rows(dict[str, Resource]):
    """Rows by id, with the error that Collibra returns for an unknown id."""

    def __init__(self, label: str, error_code: str, *rows: Resource) -> None:
        super().__init__((row.id, row) for row in rows)
        self._label = label
        self._error_code = error_code

    def add(self, row: Resource) -> str:
        self[row.id] = row
        return row.id

    def need(self, row_id: str, status: int = 404) -> Resource:
        try:
            return self[row_id]
        except KeyError:
            raise Refusal(status, self._error_code, f"The {self._label} with id '{row_id}' was not found.") from None
