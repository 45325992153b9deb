import pytest

from integration.soda.check_kinds import check_kind


@pytest.mark.parametrize(
    ("definition", "kind", "columns"),
    [
        ("checks for orders:\n  - missing_count(id) = 0", "missing", ("id",)),
        ('checks for orders:\r\n  - missing_percent("Sales Region") < 1%', "missing", ("Sales Region",)),
        ("checks for orders:\n  - duplicate_count(id, line) = 0", "duplicate", ("id", "line")),
        ("checks for orders:\n  - invalid_count(status) = 0:\n      valid values: [a]", "invalid", ("status",)),
        ("checks for orders:\n  - invalid_count(status) = 0:\n      invalid values: [a]", None, ("status",)),
        ("checks for orders:\n  - invalid_count(email) = 0:\n      valid format: email", None, ("email",)),
        ("checks for orders:\n  - values in (country) must exist in countries (code)", "invalid", ("country",)),
        ("columns:\n- name: id\n  checks:\n  - missing:\n", "missing", ()),
        ("# Check type: invalid\nchecks:\n- valid_values: [a]", "invalid", ()),
        ("# Check type: invalid\nchecks:\n- valid_max: 9", None, ()),
        ("checks:\n- duplicate:\n    columns: [id, line]", "duplicate", ("id", "line")),
        ("# Check type: duplicate\nchecks:\n- columns: [id, line]", "duplicate", ("id", "line")),
        ("# Check type: duplicate\n{", "duplicate", ()),
        ("checks for orders:\n  - row_count > 0:\n      name: missing_count(id) is elsewhere", None, ()),
        ('- duplicate_count("Amount (EUR)", "a,b") = 0', "duplicate", ("Amount (EUR)", "a,b")),
        (None, None, ()),
    ],
)
def test_the_kind_and_the_columns_are_read_from_the_definition(definition, kind, columns):
    assert check_kind(definition) == (kind, columns)
