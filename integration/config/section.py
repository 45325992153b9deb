"""The base class of the config's sections."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from msgspec import Struct

from integration.config.conversion import Converter, convert_all


class Section(Struct, frozen=True):
    """Each field is another section, or has the type `Annotated[type, converter]`."""

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Convert the values of the known keys. Raises InvalidValuesError."""
        given = [(name, _converter(kind), values[name]) for name, kind in field_types(cls).items() if name in values]
        return cls(**convert_all(given))


@cache
def field_types(section: type[Section]) -> dict[str, Any]:
    return {name: kind for name, kind in section.__annotations__.items() if not name.startswith("_")}


def subsection(kind: Any) -> type[Section] | None:
    return kind if isinstance(kind, type) and issubclass(kind, Section) else None


def _converter(kind: Any) -> Converter:
    if inner := subsection(kind):
        return inner.from_mapping
    converter: Converter = kind.__metadata__[0]
    return converter
