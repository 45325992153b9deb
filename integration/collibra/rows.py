"""The rows of the longest listings, as structs. Decoding only these fields is several times faster than dicts."""

from typing import Any, Generic, Self, TypeVar

from msgspec import DecodeError, Struct, json

from integration.util.json_values import Json, as_map


class Reference(Struct, frozen=True, gc=False):
    id: str = ""


class NamedReference(Reference, frozen=True):
    name: str = ""


_NO_REFERENCE = Reference()
_NO_NAMED_REFERENCE = NamedReference()


class Row(Struct, rename="camel", gc=False):
    id: str
    type: Reference = _NO_REFERENCE
    created_by: str = ""
    last_modified_by: str = ""

    @classmethod
    def of(cls, row: Json) -> Self:
        """The lenient way, for a page with a null or a value of an unexpected type."""
        fields = {}
        for name, key in zip(cls.__struct_fields__, cls.__struct_encode_fields__, strict=True):
            if row.get(key) is not None:
                fields[name] = row[key]
        blank = cls(id="")
        for name, value in fields.items():
            default = getattr(blank, name)
            if isinstance(default, Reference):
                reference = as_map(value)
                fields[name] = type(default)(*(str(reference.get(key) or "") for key in default.__struct_fields__))
            elif isinstance(default, str):
                fields[name] = str(value or "")
        return cls(**fields)


class AttributeRow(Row):
    asset: Reference = _NO_REFERENCE
    value: Any = None
    last_modified_on: Any = None


class NamedAttributeRow(AttributeRow):
    asset: NamedReference = _NO_NAMED_REFERENCE


class RelationRow(Row):
    source: NamedReference = _NO_NAMED_REFERENCE
    target: NamedReference = _NO_NAMED_REFERENCE


class AssetRow(Row):
    name: str = ""
    display_name: str = ""
    domain: NamedReference = _NO_NAMED_REFERENCE
    status: NamedReference = _NO_NAMED_REFERENCE
    created_on: Any = None


R = TypeVar("R")


class Page(Struct, Generic[R], rename="camel"):
    results: list[R]
    total: Any = None
    next_cursor: Any = None


def decode_page(row_type: type[Row], body: bytes) -> Page[Any] | None:
    """None if the reply is not a page of such rows."""
    try:
        return json.decode(body, type=Page[row_type])  # type: ignore[valid-type]
    except (DecodeError, UnicodeDecodeError, RecursionError):
        return None
