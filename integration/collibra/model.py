"""What has been read from Collibra, as plain values. Nothing here sends a request."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from integration.builtin_ids import BuiltinId
from integration.collibra.values import AttributeType
from integration.identity import derived_prefix
from integration.util.json_values import Json

RelationEnd = Literal["source", "target"]
Kind = Literal["attribute", "relation", "tag", "responsibility", "comment"]
COPYABLE_KINDS: tuple[Kind, ...] = ("attribute", "relation", "tag")
ALL_KINDS: tuple[Kind, ...] = (*COPYABLE_KINDS, "responsibility", "comment")


class RelationUse(NamedTuple):
    type: str
    # The end at which the check's asset is.
    own_end: RelationEnd

    def reversed(self) -> "RelationUse":
        return RelationUse(self.type, "source" if self.own_end == "target" else "target")


# These three are the rows of the longest listings. A large run builds millions, which takes far less time for structs.
class StoredValue(Struct, frozen=True, order=True, gc=False):
    id: str
    asset: str
    type: str
    value: Any
    author: str
    # In epoch milliseconds, by Collibra's clock.
    modified_on: int = 0
    # Who wrote it first. `author` is who wrote it last.
    creator: str = ""


class StoredRelation(Struct, frozen=True, order=True, gc=False):
    """A relation, seen from one of its two assets."""

    id: str
    asset: str
    type: str
    own_end: RelationEnd
    other: str
    other_name: str
    author: str

    @property
    def use(self) -> RelationUse:
        return RelationUse(self.type, self.own_end)


class CatalogAsset(Struct, frozen=True, gc=False):
    """A table, column or other asset that a check can be linked to."""

    id: str
    name: str
    domain: str = ""
    domain_name: str = ""
    status_name: str = ""


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    email: str | None


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    members: tuple[Person, ...]


def labels_of(holders: Iterable[Person | Group]) -> list[str]:
    """A group's name is read only with `owners.groups`. Otherwise its members stand for it."""
    shown = (one for each in holders for one in (each.members if isinstance(each, Group) and not each.name else [each]))
    return sorted({each.email if isinstance(each, Person) and each.email else each.name for each in shown})


class Contents(Protocol):
    """The attribute values and relations of many assets, by asset id."""

    def values(self, asset: str) -> list[StoredValue]: ...

    def relations(self, asset: str) -> list[StoredRelation]: ...


@dataclass(frozen=True, kw_only=True, slots=True)
class ExistingAsset:
    id: str
    name: str
    display_name: str
    domain: str
    contents: Contents
    type: str = ""
    status: str = ""
    creator: str = ""
    created_on: int = 0

    @property
    def values(self) -> list[StoredValue]:
        return self.contents.values(self.id)

    @property
    def relations(self) -> list[StoredRelation]:
        return self.contents.relations(self.id)

    def is_written_by(self, accounts: Collection[str]) -> bool:
        """Whether this tool created the asset, or one of the accounts created it or wrote one of its values."""
        if derived_prefix(self.id) or self.creator in accounts:
            return True
        return any(value.author in accounts for value in self.values)


@dataclass(frozen=True, kw_only=True, slots=True)
class CurrentState:
    """What was read of Collibra's assets. Every mapping is by asset id."""

    # The assets of the check types, whoever made them. Only those that may concern the run have their contents.
    check_assets: Mapping[str, ExistingAsset]
    # The account that is signed in, and collibra.previous_accounts.
    accounts: frozenset[str]
    # The tables that have a summary or may get one.
    tables: Mapping[str, ExistingAsset] = field(default_factory=dict)
    # The table of each column that checks are related to, and each such table itself.
    table_of: Mapping[str, CatalogAsset] = field(default_factory=dict)

    def sync_accounts(self) -> frozenset[str]:
        """Only this tool derives ids, so whoever created such an asset was one of its accounts at the time."""
        creators = {asset.creator for asset in self.check_assets.values() if derived_prefix(asset.id)}
        return self.accounts | creators - {""}


@dataclass(frozen=True, slots=True)
class RelationType:
    id: str
    name: str
    source: str
    target: str


@dataclass(frozen=True, slots=True)
class AssignmentScope:
    name: str
    domains: frozenset[str] = frozenset()
    communities: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Assignment:
    """The characteristics and domain types of an asset type. Exactly one assignment applies to an asset."""

    characteristics: frozenset[str]
    domain_types: frozenset[str]
    # The type that the assignment is defined on. It is an ancestor if the assignment is inherited.
    asset_type: str = ""
    # None for the global assignment.
    scope: AssignmentScope | None = None
    # The asset types that the other end is narrowed to, for the relation types that have a restriction.
    restrictions: Mapping[str, frozenset[str]] = field(default_factory=dict, hash=False)
    # As Collibra listed it, for --setup to copy.
    row: Json = field(default_factory=dict, compare=False)


def applying_assignment(
    assignments: Collection[Assignment], domain: str = "", communities: frozenset[str] = frozenset()
) -> Assignment | None:
    """The one scoped to the domain, else to a community above it, else the global one. None if none or several fit."""
    fitting = (
        [each for each in assignments if each.scope and domain in each.scope.domains]
        or [each for each in assignments if each.scope and communities & each.scope.communities]
        or [each for each in assignments if not each.scope]
    )
    return fitting[0] if len(fitting) == 1 else None


@dataclass(frozen=True, slots=True)
class Domain:
    name: str
    type: str
    # The name of the community that directly contains it.
    community: str = ""


@dataclass(frozen=True, slots=True)
class NameIndex:
    # Both are by id. The second tells apart two resources with the same name.
    names: Mapping[str, str]
    unique_names: Mapping[str, str]
    # The ids in order, by either name in lower case.
    ids: Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Metamodel:
    """The tenant's types, roles and statuses, and the domains that the config may mean. Every mapping is by id."""

    account_id: str = ""
    account_name: str = ""
    asset_types: Mapping[str, str] = field(default_factory=dict)
    parents: Mapping[str, str] = field(default_factory=dict)
    attribute_types: Mapping[str, AttributeType] = field(default_factory=dict)
    relation_types: Mapping[str, RelationType] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    domains: Mapping[str, Domain] = field(default_factory=dict)
    # Every assignment that may apply, for the check type and, if there is a table summary, for the table types.
    assignments: Mapping[str, tuple[Assignment, ...]] = field(default_factory=dict)
    # The check type's assignment in each configured domain for checks. None means that it is unknown.
    # If there is no such domain, this has the global assignment under an empty id.
    domain_assignments: Mapping[str, Assignment | None] = field(default_factory=dict)
    # The public ids of asset, attribute and relation types. Older servers have none.
    public_ids: Mapping[str, str] = field(default_factory=dict)
    # The Collibra product that owns each asset type, where the server says so.
    products: Mapping[str, str] = field(default_factory=dict)
    # By the kind of resource. Each is built when a reference of that kind is first looked up.
    name_indexes: dict[str, NameIndex] = field(default_factory=dict, init=False, repr=False, compare=False)

    def find(self, builtin: BuiltinId, names: Mapping[str, str]) -> str:
        """Finds a built-in among `names` by public id, then by id, then by a unique name, if it is there."""
        for each in names:
            if builtin.public_id and self.public_ids.get(each) == builtin.public_id:
                return each
        if builtin.id in names:
            return builtin.id
        same_name = [each for each, name in names.items() if name.casefold() == builtin.name.casefold()]
        return same_name[0] if len(same_name) == 1 else ""

    def find_asset_type(self, builtin: BuiltinId) -> str:
        return self.find(builtin, self.asset_types)

    def find_attribute_type(self, builtin: BuiltinId) -> str:
        return self.find(builtin, {each.id: each.name for each in self.attribute_types.values()})

    def find_relation_type(self, builtin: BuiltinId) -> RelationType | None:
        found = self.find(builtin, {each.id: each.name for each in self.relation_types.values()})
        return self.relation_types.get(found)

    def lineage(self, asset_type: str) -> list[str]:
        """The asset type and its ancestors, nearest first."""
        types: list[str] = []
        while asset_type and asset_type not in types:
            types.append(asset_type)
            asset_type = self.parents.get(asset_type, "")
        return types

    def is_a(self, asset_type: str, ancestor: str) -> bool:
        return ancestor in self.lineage(asset_type)

    def assigns(self, assignment: Assignment, characteristic: str, other_end: str = "") -> bool:
        """Whether an assignment includes a type. For a relation type, `other_end` is the related asset's type."""
        allowed = assignment.restrictions.get(characteristic)
        if allowed and other_end:
            return any(self.is_a(other_end, each) for each in allowed)
        return characteristic in assignment.characteristics

    def joins(self, relation: RelationType, source: str, target: str) -> bool:
        return self.is_a(source, relation.source) and self.is_a(target, relation.target)


@dataclass
class FullContents:
    values: list[StoredValue] = field(default_factory=list)
    relations: list[StoredRelation] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    # The name of each one's role.
    responsibilities: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    # The kinds that Collibra refused to list.
    unreadable: set[Kind] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class TypeDetails:
    attribute_types: Mapping[str, AttributeType] = field(default_factory=dict)
    # How a relation reads from one of its ends, by relation type and that end.
    roles: Mapping[tuple[str, RelationEnd], str] = field(default_factory=dict)
