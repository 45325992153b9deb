import pytest

from integration.config import Config
from integration.config.conversion import InvalidValuesError, integer, number, to_flag, to_text


@pytest.mark.parametrize(
    ("convert", "values", "expected"),
    [
        (to_flag, [" YES ", "On", "y", "t", "1", 1, 1.0, True], True),
        (to_flag, [" No ", "OFF", "n", "f", "0", 0, False], False),
        (integer(0), [" 10 ", "1_0", "10.0", "+10", 10.0, b"10"], 10),
        (number(), [" 10 ", "1_0", "1e1", 10], 10.0),
        (to_text, [10, b"10"], "10"),
    ],
)
def test_accepted_spellings(convert, values, expected):
    assert [repr(convert(value)) for value in values] == [repr(expected)] * len(values)


@pytest.mark.parametrize("value", ["inf", float("nan"), -1, "hunter2", [1]])
def test_all_errors_are_reported_without_the_value(value):
    with pytest.raises(InvalidValuesError) as raised:
        Config.from_mapping({"http": {"max_workers": value, "timeout_seconds": value}, "owners": {"groups": value}})
    assert list(raised.value.messages) == ["http.max_workers", "http.timeout_seconds", "owners.groups"]
    assert str(value) not in str(raised.value)


def test_secrets_are_not_shown():
    config = Config.from_mapping({"collibra": {"password": "hunter2"}})
    assert "hunter2" not in f"{config} {config!r} {config.collibra.password}"
