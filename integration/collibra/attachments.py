"""Everything that can be attached to an asset, as plain values. full_contents.py reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from integration.collibra.attribute_values import AttributeType
from integration.collibra.model import RelationEnd, StoredRelation, StoredValue

Kind = Literal["attribute", "relation", "tag", "responsibility", "comment"]
COPYABLE_KINDS: tuple[Kind, ...] = ("attribute", "relation", "tag")
ALL_KINDS: tuple[Kind, ...] = (*COPYABLE_KINDS, "responsibility", "comment")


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
