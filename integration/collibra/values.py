"""Converts values to the form that an attribute type accepts, and compares them with stored ones."""

import json
import math
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from integration.collibra import rich_text
from integration.model import Code, Links
from integration.util.json_values import Json, as_moment, as_number, as_text

_DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class InvalidValue(ValueError):
    """The attribute type cannot take the value."""


@dataclass(frozen=True, slots=True)
class AttributeType:
    id: str
    name: str
    kind: str
    rich: bool = False
    integer: bool = False
    allowed: tuple[str, ...] = ()

    @classmethod
    def of(cls, row: Json) -> "AttributeType":
        kind = row.get("attributeTypeDiscriminator") or row.get("resourceDiscriminator") or row.get("resourceType")
        kind = str(kind).removesuffix("AttributeType").replace("DateTime", "Date")
        # If the server does not say whether the text is rich, escaping it is the safe choice.
        rich = kind == "String" and row.get("stringType") != "PLAIN_TEXT"
        allowed = tuple(row.get("allowedValues") or ())
        integer = bool(row.get("isInteger"))
        return cls(id=row["id"], name=str(row.get("name")), kind=kind, rich=rich, integer=integer, allowed=allowed)

    def encode(self, value: Any) -> Any:
        """The value in the form that Collibra accepts, or None if it is empty."""
        if value is None:
            return None
        if isinstance(value, list):
            value = [each for each in value if not _is_empty(each)]
        if _is_empty(value):
            return None
        if self.kind in ("String", "Script"):
            return self._text(value)
        if self.kind == "MultiValueList":
            return self._choices(value)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        match self.kind:
            case "Boolean":
                return to_boolean(value)
            case "Numeric":
                return self._number(value)
            case "Date":
                return _midnight(value)
            case "SingleValueList":
                return choose(value, self.allowed)
        raise InvalidValue(f"attribute types of the kind {self.kind} cannot be written")

    def matches(self, stored: Any, wanted: Any) -> bool:
        if stored == wanted:
            return True
        if isinstance(stored, str) and isinstance(wanted, str):
            # A server may store either Unicode form of the same text.
            old, new = unicodedata.normalize("NFC", stored), unicodedata.normalize("NFC", wanted)
            if self.rich:
                return rich_text.same_content(old, new)
            return old.strip().splitlines() == new.strip().splitlines()
        if isinstance(stored, list):
            return set(stored) == set(wanted)
        if (number := as_number(stored)) is None:
            return False
        if self.kind == "Date":
            return bool(number // _DAY_MS == wanted // _DAY_MS)
        return self.kind == "Numeric" and math.isclose(number, wanted, rel_tol=1e-15)

    def plain(self, stored: Any) -> Any:
        """A stored value as a person reads it."""
        if self.rich and isinstance(stored, str):
            return rich_text.parse(stored).text
        if (number := as_number(stored)) is None:
            return stored
        if self.kind == "Date" and (day := stored_day(number)):
            return day.date().isoformat()
        return int(number) if number.is_integer() else number

    def plain_with_lines(self, stored: Any) -> Any:
        """Like `plain`, but a value that is a code block keeps its lines and indentation."""
        if self.rich and isinstance(stored, str):
            content = rich_text.parse(stored)
            code = "\n".join(content.code)
            return code if code.split() == content.text.split() else content.text
        return self.plain(stored)

    def _text(self, value: Any) -> str:
        if isinstance(value, Code):
            return rich_text.from_code(value.text) if self.rich else value.text
        if isinstance(value, Links):
            if self.rich:
                return rich_text.from_links(value.links)
            return "\n".join(" ".join(dict.fromkeys(filter(None, link))) for link in value.links)
        return rich_text.from_text(to_text(value)) if self.rich else to_text(value)

    def _number(self, value: Any) -> float | int:
        number = to_number(value)
        if self.integer and not number.is_integer():
            raise InvalidValue(f"{_quoted(value)} is not a whole number")
        return int(number) if self.integer else number

    def _choices(self, value: Any) -> list[str] | None:
        return choose_all(value, self.allowed) or None


def stored_day(stored: Any) -> datetime | None:
    """Midnight UTC of a stored date."""
    number = as_number(stored)
    return _day(number // _DAY_MS) if number is not None and -1e13 < number < 1e14 else as_moment(stored)


@lru_cache(maxsize=1024)
def _day(number: float) -> datetime:
    return _EPOCH + timedelta(days=number)


def to_text(value: Any) -> str:
    if isinstance(value, str):
        return as_text(value) or ""
    if isinstance(value, list):
        return ", ".join(map(to_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return as_text(json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)) or ""


def to_boolean(value: Any) -> bool:
    truth = value if isinstance(value, bool) else _TRUTHS.get(to_text(value).strip().casefold())
    if truth is None:
        raise InvalidValue(f"{_quoted(value)} is neither true nor false")
    return truth


def to_number(value: Any) -> float:
    try:
        number = as_number(float(value) if isinstance(value, str) and "_" not in value else value)
    except ValueError:
        number = None
    if number is None:
        raise InvalidValue(f"{_quoted(value)} is not a number")
    return number


def choose(value: Any, allowed: tuple[str, ...]) -> str:
    """The allowed value that is meant, in the list's own spelling."""
    text = to_text(value).strip()
    if not allowed or text in allowed:
        return text
    matches = [option for option in allowed if option.strip().casefold() == text.casefold()]
    if len(matches) != 1:
        raise InvalidValue(f"{_quoted(value)} is not one of: {', '.join(allowed)}")
    return matches[0]


def choose_all(value: Any, allowed: tuple[str, ...]) -> list[str]:
    if not isinstance(value, list):
        value = [value] if value in allowed else to_text(value).split(",")
    return sorted({choose(each, allowed) for each in value if to_text(each).strip()})


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, (list, dict)) and not value)


def _midnight(value: Any) -> int:
    moment = value if isinstance(value, datetime) else as_moment(value)
    if moment is None:
        raise InvalidValue(f"{_quoted(value)} is not a date such as 2025-12-31")
    return (moment - _EPOCH).days * _DAY_MS


def _quoted(value: Any) -> str:
    return repr(to_text(value)[:100])
