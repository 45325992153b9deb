import pytest

from integration.soda.sodacl import threshold


def sodacl(rule):
    return f"checks for orders:\n  - {rule}\n"


def contract(*limits):
    return "missing:\n  threshold:\n" + "".join(f"    {limit}\n" for limit in limits)


def flow(threshold, rest=""):
    return f"columns:\n- name: id\n  checks:\n  - threshold: {threshold}\n{rest}"


FIVE = "{metric: percent, must_be_less_than: 5}"
THRESHOLDS = {
    flow(FIVE): 0.05,
    flow(f"{FIVE}  # agreed"): 0.05,
    flow(FIVE).replace("\n", "\r\n"): 0.05,
    flow(FIVE, "    attributes: {threshold: {must_be: 1}}"): 0.05,
    flow(FIVE, "    query: |\n      must_be: 1"): 0.05,
    flow(FIVE, f"    valid_values: {list(range(1000))}"): 0.05,
    flow(FIVE, "loop: &a [*a, *a]"): 0.05,
    flow(f"{{<<: &usual {FIVE}, must_be_less_than: 0.07}}"): 0.0007,
    contract('metric: "percent"', "'must_be_less_than_or_equal': 5e0"): 0.05,
    contract("metric: percent  # of rows", "must_be_less_than: 5  # agreed"): 0.05,
    flow("{metric: percent, must_be_less_than: 5, additional: {must_be_less_than: 2, level: warn}}"): None,
    flow("{metric: percent, must_be_less_than: 5, must_not_be: 2}"): None,
    flow("{must_be_less_than: 5}", "    attributes:\n      metric: percent"): None,
    **{flow(FIVE.replace("5", bad)): None for bad in ("'${var.N}'", "nan", "-1", "[5]", "!!bool x", "!!int ''", "[")},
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


@pytest.mark.parametrize(("definition", "expected"), THRESHOLDS.items(), ids=range(len(THRESHOLDS)))
def test_a_threshold_is_given_only_where_the_definition_has_one_upper_limit(definition, expected):
    assert threshold(definition) == expected


@pytest.mark.parametrize(
    "rest",
    [
        "a: " + "[" * 200_000,
        "a: " + "[" * 450 + "]" * 450 + "]",
        "a: " + "x" * 1_000_000,
        "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(30)),
        "a: !!python/object/apply:os.getcwd []",
    ],
    ids=["deep", "deep and short", "large", "aliases", "tag"],
)
def test_a_definition_beyond_the_limits_has_no_threshold(rest):
    assert threshold(flow(FIVE, rest)) is None


@pytest.mark.parametrize(
    "option", ["name: !!timestamp {!!value a: b}", "name: !!float " + "1:" * 200 + "1", "? !!int 0x" + "f" * 4000]
)
def test_a_yaml_tag_does_not_hide_the_threshold(option):
    definition = f"checks:\n  - threshold:\n      metric: percent\n      must_be_less_than: 5\n      {option}\n"

    assert threshold(definition) == threshold(definition.replace(option, "")) is not None
