"""The config's lists, whose entries are maps with fixed keys."""

from functools import partial
from typing import Annotated, Any, TypeVar

from integration.config.conversion import InvalidValuesError, to_tuple
from integration.config.fields import Id, RequiredId, RequiredText, Text
from integration.config.section import Section, field_types

S = TypeVar("S", bound=Section)


class TableMappingEntry(Section, frozen=True, kw_only=True):
    datasource: Text = "*"
    dataset: RequiredText
    table: RequiredText


class CheckRelationEntry(Section, frozen=True, kw_only=True):
    attribute: RequiredText
    relation_type: RequiredId
    domain: Id = ""


def _entry(section: type[S], required: tuple[str, ...], value: Any) -> S:
    if not isinstance(value, dict):
        raise ValueError("Give each entry as a map of keys and values")
    values = {str(key).strip().lower(): each for key, each in value.items() if each not in (None, "")}
    # An ignored key could make an entry match more than it should.
    *others, last = known = field_types(section)
    messages = {key: f"Unknown key. Use {', '.join(others)} and {last}." for key in values if key not in known}
    try:
        entry = section.from_mapping(dict.fromkeys(required, "") | values)
    except InvalidValuesError as error:
        raise InvalidValuesError(error.messages | messages) from None
    if messages:
        raise InvalidValuesError(messages)
    return entry


def _entries(section: type[S], required: tuple[str, ...], value: Any) -> tuple[S, ...]:
    if not isinstance(value, list | tuple):
        raise ValueError("Give a list: start each entry with a dash")
    return to_tuple(partial(_entry, section, required), value)


TableMapping = Annotated[tuple[TableMappingEntry, ...], partial(_entries, TableMappingEntry, ("dataset", "table"))]
CheckRelations = Annotated[
    tuple[CheckRelationEntry, ...], partial(_entries, CheckRelationEntry, ("attribute", "relation_type"))
]
