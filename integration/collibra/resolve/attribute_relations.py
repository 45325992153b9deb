"""Relations from a check to the assets that one of its attributes names, such as dimensions or business rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from integration.collibra.model import Metamodel, RelationUse
from integration.collibra.resolve.references import find_reference
from integration.config.schema import CheckRelationEntry
from integration.errors import InvalidSettingError


@dataclass(frozen=True, slots=True)
class AttributeRelation:
    # The config key of the relation type.
    key: str
    kind: Literal["dimension", "other"]
    # The names of the check's attributes in Soda, separated by commas.
    attribute: str
    use: RelationUse
    # The type of the named assets and, unless it is empty, their domain.
    asset_type: str
    domain: str
    # What messages call one of the named assets, and several at the start of a sentence.
    noun: str = "dimension"
    plural: str = "Dimensions"


def resolve_check_relations(
    entries: Sequence[CheckRelationEntry], model: Metamodel, check_type: str, subject_uses: Collection[RelationUse]
) -> tuple[list[AttributeRelation], dict[str, str]]:
    """The valid entries, and the errors of the others by config key."""
    relations, errors = [], {}
    for position, entry in enumerate(entries):
        try:
            relations.append(_resolve(entry, f"check_relations.{position}", model, check_type, subject_uses))
        except InvalidSettingError as error:
            errors[error.key] = str(error)
    return relations, errors


def _resolve(
    entry: CheckRelationEntry, entry_key: str, model: Metamodel, check_type: str, subject_uses: Collection[RelationUse]
) -> AttributeRelation:
    key = f"{entry_key}.relation_type"
    relation = model.relation_types[find_reference(model, "relation type", entry.relation_type).require(key)]
    if model.is_a(check_type, relation.source):
        use, other_type = RelationUse(relation.id, "source"), relation.target
    elif model.is_a(check_type, relation.target):
        use, other_type = RelationUse(relation.id, "target"), relation.source
    else:
        raise InvalidSettingError(key, f'Neither end of "{relation.name}" takes a {model.asset_types[check_type]}.')
    if use in subject_uses:
        raise InvalidSettingError(key, f'"{relation.name}" already links checks to tables or columns.')
    domain = entry.domain and find_reference(model, "domain", entry.domain).require(f"{entry_key}.domain")
    noun = model.asset_types.get(other_type, "asset")
    return AttributeRelation(
        key=key,
        kind="other",
        attribute=entry.attribute,
        use=use,
        asset_type=other_type,
        domain=domain,
        noun=noun,
        plural=f"{noun} names in the attribute {entry.attribute}",
    )
