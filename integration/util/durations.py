"""Durations and points in time as users write them. An invalid one raises ValueError, with a message for the user."""

import re
from datetime import UTC, date, datetime, time, timedelta

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*([smhd])\s*")
_DURATION = re.compile(f"(?:{_PART.pattern})+")
_DURATION_FORM = "a duration such as 90s, 10m, 1h30m or 2d"
_TIME_FORM = "an ISO 8601 time such as 2026-03-01T06:00:00Z"


def parse_duration(text: str) -> timedelta:
    """A positive duration in seconds, minutes, hours and days."""
    folded = text.strip().lower()
    if "M" in text and _DURATION.fullmatch(folded):
        raise ValueError(f"In {text!r}, M could mean months. Write m for minutes, or d for days")
    if not _DURATION.fullmatch(folded):
        raise ValueError(f"{text!r} is not {_DURATION_FORM}")
    try:
        duration = timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(folded)))
    except OverflowError:
        raise ValueError(f"{text!r} is too long a duration") from None
    return _positive(duration)


def parse_since(value: object, now: datetime) -> datetime:
    """A past time in UTC, from a datetime, a timedelta before `now`, or the text of either."""
    if isinstance(value, str):
        value = _duration_or_time(value)
    if not isinstance(value, datetime | timedelta):
        raise ValueError(f"{value!r} is neither {_DURATION_FORM} nor {_TIME_FORM}")
    if isinstance(value, datetime) and value.utcoffset() is None:
        # Guessing the zone could miss hours of changes.
        raise ValueError(f"{value.isoformat()} has no time zone. Give {_TIME_FORM}, or one with an offset like +01:00")
    try:
        since = (now - _positive(value) if isinstance(value, timedelta) else value).astimezone(UTC)
    except OverflowError:
        raise ValueError(f"{value} is out of range") from None
    if since > now:
        raise ValueError(f"{since.isoformat()} is in the future: it is now {now.isoformat(timespec='seconds')}")
    return since


def parse_period(text: str, now: datetime) -> tuple[datetime, datetime]:
    """The first and the last second of a duration that ends now, or of a range of UTC days."""
    first, is_range, last = (part.strip() for part in text.partition(".."))
    if not is_range and _DURATION.fullmatch(first.lower()):
        return parse_since(first, now), now
    try:
        start, end = (
            datetime.combine(date.fromisoformat(day), at, UTC) for day, at in ((first, time.min), (last, time.max))
        )
    except ValueError:
        raise ValueError(
            f"{text!r} is neither a duration such as 30d nor dates such as 2026-10-01..2026-12-31"
        ) from None
    if start > min(end, now):
        raise ValueError(f"{text!r} {'ends before it starts' if start > end else 'is in the future'}")
    return start, min(end, now)


def _duration_or_time(text: str) -> timedelta | datetime | str:
    """The text itself if it is neither."""
    if _DURATION.fullmatch(text.strip().lower()):
        return parse_duration(text)
    try:
        # fromisoformat would take some epoch times for a date.
        return text if text.strip().isdigit() else datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return text


def _positive(duration: timedelta) -> timedelta:
    if duration <= timedelta():
        raise ValueError("the duration must be more than zero")
    return duration
