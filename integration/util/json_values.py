"""Typed values from unvalidated JSON. A value of the wrong type becomes None, or an empty container."""

import math
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]


def as_text(value: Any) -> str | None:
    if not isinstance(value, str) or not value.strip():
        return None
    # JSON can spell half a surrogate pair, which no file or terminal takes.
    return value if value.isascii() else value.encode(errors="replace").decode()


def as_number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except OverflowError:
        return None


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
