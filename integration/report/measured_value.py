"""Formats a check's measured value for people."""

from integration.model import Check

MILLISECONDS = {"day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000}


def measured_value(check: Check) -> str | None:
    if check.value is None:
        return None
    return duration_text(check.value) if check.is_duration else f"{check.value:,.15g}"


def duration_text(milliseconds: float) -> str:
    """Uses the largest unit that fits twice, so that 35 hours is not rounded to 1 day."""
    unit = next((unit for unit, size in MILLISECONDS.items() if abs(milliseconds) >= 2 * size), "second")
    count = round(abs(milliseconds) / MILLISECONDS[unit])
    text = f"{count:,} {unit}{'' if count == 1 else 's'}"
    # Freshness is negative if the newest row is dated after the scan.
    return f"{text} in the future" if milliseconds < 0 and count else text
