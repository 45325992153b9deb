"""What makes a column critical: the section `critical_columns`, resolved against the tenant's metamodel."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from integration.collibra.model import Metamodel, RelationEnd, RelationType
from integration.collibra.resolve.references import find_reference
from integration.collibra.values import AttributeType, InvalidValue, to_text
from integration.config.schema import CriticalColumns
from integration.errors import InvalidSettingError


@dataclass(frozen=True, slots=True)
class CriticalCriteria:
    """A column is critical if it meets any of the criteria that are set."""

    relation_type: str = ""
    column_end: RelationEnd = "target"
    # If set, the relation counts only with such an asset at its other end.
    asset_type: str = ""
    attribute: AttributeType | None = None
    # In the form that Collibra stores.
    value: Any = None
    tag: str = ""

    def has_value(self, stored: Any) -> bool:
        """A list only has to include the value, and text may differ in letter case."""
        return _texts(self.attribute, self.value) <= _texts(self.attribute, stored)


def _texts(attribute: AttributeType | None, value: Any) -> set[str]:
    plain = attribute.plain(value) if attribute else value
    return {to_text(each).strip().casefold() for each in (plain if isinstance(plain, list) else [plain])}


def resolve_criteria(settings: CriticalColumns, model: Metamodel, column_types: Collection[str]) -> CriticalCriteria:
    """Raises InvalidSettingError. The other criteria alone would count too few columns, so one error is enough."""
    criteria = CriticalCriteria(tag=settings.tag)
    if settings.relation_type:
        relation_type = find_reference(model, "relation type", settings.relation_type).require(_key("relation_type"))
        asset_type = settings.asset_type and find_reference(model, "asset type", settings.asset_type).require(
            _key("asset_type")
        )
        end = _column_end(model.relation_types[relation_type], asset_type, model, column_types)
        criteria = replace(criteria, relation_type=relation_type, column_end=end, asset_type=asset_type)
    if settings.attribute_type:
        type_id = find_reference(model, "attribute type", settings.attribute_type).require(_key("attribute_type"))
        attribute = model.attribute_types[type_id]
        try:
            criteria = replace(criteria, attribute=attribute, value=attribute.encode(settings.value))
        except InvalidValue as error:
            raise _invalid("value", f'"{attribute.name}" cannot have this value: {error}.') from None
    return criteria


def found_names(criteria: CriticalCriteria, model: Metamodel) -> dict[str, str]:
    """The names of the criteria's types, by config key."""
    names = {}
    if criteria.relation_type:
        names["critical_columns.relation_type"] = model.relation_types[criteria.relation_type].name
    if criteria.asset_type:
        names["critical_columns.asset_type"] = model.asset_types[criteria.asset_type]
    if criteria.attribute:
        names["critical_columns.attribute_type"] = criteria.attribute.name
    return names


def _column_end(
    relation: RelationType, asset_type: str, model: Metamodel, column_types: Collection[str]
) -> RelationEnd:
    ends: tuple[tuple[RelationEnd, str, str], ...] = (
        ("target", relation.target, relation.source),
        ("source", relation.source, relation.target),
    )
    for end, own_type, other_type in ends:
        takes_columns = any(model.is_a(each, own_type) for each in column_types)
        if takes_columns and model.is_a(asset_type or other_type, other_type):
            return end
    if asset_type:
        other = model.asset_types[asset_type]
        raise _invalid("asset_type", f'The relation type "{relation.name}" cannot link a column to a {other}.')
    raise _invalid("relation_type", f'Neither end of "{relation.name}" takes a column.')


def _invalid(name: str, message: str) -> InvalidSettingError:
    return InvalidSettingError(_key(name), message)


def _key(name: str) -> str:
    return f"critical_columns.{name}"
