"""Typed values from unvalidated JSON. A value of the wrong type becomes None, or an empty container."""

import math
import re
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 50
_NUMBERS = (int, float)
_CONTAINERS = (dict, list, Mapping)
# Decoding with "surrogateescape" turns each byte that is not UTF-8 into one of these characters.
_INVALID_BYTE = re.compile("[\udc80-\udcff]")


class NotANumberError(ValueError):
    """Text stands where a number is expected, and does not spell one."""


def as_text(value: Any) -> str | None:
    if not isinstance(value, str) or not value.strip():
        return None
    # JSON can spell half a surrogate pair, which no file or terminal takes.
    return value if value.isascii() else value.encode(errors="replace").decode()


def as_number(value: Any) -> float | None:
    if not isinstance(value, _NUMBERS) or isinstance(value, bool):
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except OverflowError:
        return None


def parsed_number(value: Any) -> Any:
    """Convert a number that was saved as text, as `json.dumps(default=str)` saves a Decimal. Keep any other type."""
    if not isinstance(value, str):
        return value
    try:
        return int(value) if value.isdecimal() and len(value) < sys.float_info.max_10_exp else float(value)
    except ValueError:
        raise NotANumberError from None


def as_count(value: Any) -> int | None:
    number = as_number(value)
    return int(value) if number is not None and number >= 0 and number.is_integer() else None


def as_moment(value: Any) -> datetime | None:
    text = (as_text(value) or "").strip()
    # fromisoformat would take the epoch time 1701011200000 for a day in 1701.
    if text[:9].isdigit() and len(text) > len("YYYYMMDD"):
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def as_map(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_maps(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def record_error(record: Json) -> str | None:
    """Return why a record cannot be processed safely, naming the field, or None if it can."""
    if not value_error(record, depth=-1):
        return None
    for name, value in record.items():
        if error := value_error(name):
            return f"the name of a field {error}"
        if error := value_error(value):
            return f"its field {as_text(name)} {error}"
    return None


def writable(record: Any) -> Any:
    """Return the record with a note in place of each field that could not be written as JSON."""
    if isinstance(record, dict):
        return {as_text(name) or "": _value_or_note(value) for name, value in record.items()}
    return _value_or_note(record)


def _value_or_note(value: Any) -> Any:
    error = value_error(value)
    return f"(omitted, because it {error})" if error else value


def value_error(value: Any, depth: int = 0) -> str | None:
    if isinstance(value, str):
        if not value.isascii() and _INVALID_BYTE.search(value):
            return "contains a byte that is not UTF-8"
    elif isinstance(value, _NUMBERS):
        if abs(value) > sys.float_info.max:
            return "contains a number that is too large"
    elif isinstance(value, _CONTAINERS):
        if depth >= MAX_DEPTH:
            return f"is nested more than {MAX_DEPTH} levels deep"
        children = value if isinstance(value, list) else (*value.keys(), *value.values())
        for child in children:
            if not (type(child) is str and child.isascii()) and (error := value_error(child, depth + 1)):
                return error
    return None
