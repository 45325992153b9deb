"""Works out from a relation type's ends in which direction it links a check to another asset."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from integration.collibra.model import Metamodel, RelationEnd, RelationType, RelationUse


class FormerUse(NamedTuple):
    """A relation type that is not configured now, but that an earlier config may have used."""

    use: RelationUse
    kind: Literal["subject", "dimension", "other"]
    # Whether the configured check type can have such a relation.
    allowed: bool


def use_between(
    model: Metamodel, relation: RelationType, check_type: str, other_type: str, preferred_end: RelationEnd
) -> RelationUse | None:
    """`preferred_end` decides if the relation type fits in both directions."""
    ends: list[RelationEnd] = []
    if model.joins(relation, check_type, other_type):
        ends.append("source")
    if model.joins(relation, other_type, check_type):
        ends.append("target")
    if not ends:
        return None
    return RelationUse(relation.id, preferred_end if preferred_end in ends else ends[0])


def former_uses(
    model: Metamodel, check_type: str, former_check_type: str, subject_types: Collection[str], dimension_type: str
) -> Iterator[FormerUse]:
    """The uses that can link a check to a table, column or dimension, and those that only the former type allows."""
    for relation in model.relation_types.values():
        directions: tuple[tuple[RelationEnd, str, str], ...] = (
            ("source", relation.source, relation.target),
            ("target", relation.target, relation.source),
        )
        for own_end, own_type, other_type in directions:
            allowed = model.is_a(check_type, own_type)
            # A type that accepts any asset at this end says nothing about checks.
            if not (allowed or model.is_a(former_check_type, own_type)) or not model.parents.get(own_type):
                continue
            use = RelationUse(relation.id, own_end)
            if other_type == dimension_type:
                yield FormerUse(use=use, kind="dimension", allowed=allowed)
            elif any(model.is_a(subject, other_type) for subject in subject_types):
                yield FormerUse(use=use, kind="subject", allowed=allowed)
            elif not allowed:
                yield FormerUse(use=use, kind="other", allowed=allowed)
