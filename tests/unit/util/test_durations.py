from datetime import UTC, date, datetime, timedelta

import pytest

from integration.util.durations import parse_duration, parse_since

NOW = datetime(2026, 3, 1, 6, 10, tzinfo=UTC)
SIX = NOW.replace(minute=0)


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), (" 10 H ", 36000), ("1h30m", 5400), ("0.5d", 43200)])
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("value", ["10m", timedelta(minutes=10), SIX, " 2026-03-01t06:00z", "2026-03-01 07:00+01:00"])
def test_each_form_gives_the_same_time(value):
    assert parse_since(value, NOW) == SIX


@pytest.mark.parametrize(
    ("message", "values"),
    [
        ("no time zone", ["2026-03-01T06:00", "2026-03-01", SIX.replace(tzinfo=None)]),
        ("in the future", ["2026-03-01T06:11Z"]),
        ("more than zero", ["0m", timedelta(minutes=-1)]),
        ("out of range|too long", ["999999d", "9" * 400 + "d", "0001-01-01T00:00+01:00"]),
        ("could mean months", ["1M"]),
        ("neither a duration", ["", "10", "-5m", "10ms", "yesterday", "1701011200000", 600, False, date(2026, 3, 1)]),
    ],
)
def test_a_bad_value_is_explained(message, values):
    for value in values:
        with pytest.raises(ValueError, match=message):
            parse_since(value, NOW)
