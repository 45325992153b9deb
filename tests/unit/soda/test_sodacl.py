import pytest

from integration.soda.sodacl import threshold


def sodacl(rule):
    return f"checks for orders:\n  - {rule}\n"


def contract(*limits):
    return "missing:\n  threshold:\n" + "".join(f"    {limit}\n" for limit in limits)


THRESHOLDS = {
    sodacl("missing_percent(a) < 5%"): 0.05,
    sodacl("missing_percent(a) <= 5"): 0.05,
    sodacl("invalid_percent(a) < 0.07 %:  # agreed\n      valid format: email"): 0.0007,
    sodacl("duplicate_percent(a, b) < .5%"): 0.005,
    sodacl("missing_percent(a) = 0"): 0,
    sodacl("missing_percent(a):\n      fail: when > 10%"): 0.1,
    sodacl("missing_percent(a):\n      warn: when >= 2"): 0.02,
    sodacl("missing_percent(a) < 5%").replace("\n", "\r\n"): 0.05,
    contract("metric: percent", "must_be_less_than: 5"): 0.05,
    contract("metric: percent", "must_be: 0"): 0,
    sodacl("missing_percent(a) = 5%"): None,
    sodacl("missing_percent(a) > 5%"): None,
    sodacl("missing_percent(a) between 1 and 5"): None,
    sodacl("missing_percent(a) < ${LIMIT}"): None,
    sodacl("missing_percent(a):\n      warn: when > 1%\n      fail: when > 5%"): None,
    sodacl("missing_percent(a):\n      fail: when < 5%"): None,
    sodacl("missing_count(percent) < 5:\n      name: missing_percent(a) < 5%"): None,
    sodacl("change percent for row_count < 5%"): None,
    contract("metric: percent", "must_be: 5"): None,
    contract("metric: percent", "must_be_greater_than: 1", "must_be_less_than: 5"): None,
    contract("metric: count", "must_be_less_than: 5  # percent"): None,
}


@pytest.mark.parametrize(("definition", "expected"), THRESHOLDS.items())
def test_a_threshold_is_given_only_where_the_definition_has_one_upper_limit(definition, expected):
    assert threshold(definition) == expected
