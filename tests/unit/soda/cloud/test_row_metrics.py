"""Row metrics that follow from a v3 check's value and definition."""

from dataclasses import astuple
from datetime import timedelta

import pytest

from integration.sandbox import Sandbox
from integration.soda.cloud.parse import read_check, read_dataset
from integration.soda.cloud.row_metrics import with_derived_rows

NOTHING = (None, None, None, None)
ALL_FOUR = (200, 10, 190, 0.95)
ONLY_FAILED = (None, 10, None, None)

# What a value of 10 gives on a dataset of 200 rows.
SHAPES = {
    "- missing_count(email) = 0": ALL_FOUR,
    "missing_count(email) = 0": ALL_FOUR,
    "- missing_count(email) = 0  # agreed with sales\n# The next check's comment": ALL_FOUR,
    '- missing_count("Order ID") between 0 and 5:\n    name: "filter: none"\n    samples limit: 5': ALL_FOUR,
    "- missing_count(email):\n    warn: when > 0\n    fail: when > 5\n    missing values: [N/A]": ALL_FOUR,
    "- missing_count(email) = 0:\n    attributes:\n      filter: sales": ALL_FOUR,
    "- invalid_count(id::text) < ${LIMIT}:\n    valid min length: 3\n    include null: true": ALL_FOUR,
    "- invalid_count(size) = 0:\n    valid values:\n    - S\n    - M": ALL_FOUR,
    "- failed rows:\n    column: total\n    fail condition: |\n      total < 0": ALL_FOUR,
    "- values in (customer_id) must exist in customers (id)": ALL_FOUR,
    "- missing_count(email) = 0:\n    filter: country = 'BE'": ONLY_FAILED,
    "- missing_count(email) = 0:\n    filter : country = 'BE'": ONLY_FAILED,
    "- failed rows:\n    fail query: |\n      SELECT * FROM orders JOIN items USING (id)": ONLY_FAILED,
    "- missing_percent(email) < 5%": (200, None, None, 0.9),
    "- invalid_percent(email) < 5:\n    valid format: email\n    filter: id > 5": (None, None, None, 0.9),
    "- values in (email) must not exist in blocked (email)": NOTHING,
    "- missing_count(email) = 0: {filter: id > 5}": NOTHING,
    "- missing_count(email) = 0: *belgian": NOTHING,
    "- missing_count(email) = 0:\n    <<: *belgian": NOTHING,
    "- missing_count(email) = 0:\n    'filter': id > 5": NOTHING,
    "- missing_count(email) = 0:\n    missing_count query: SELECT 10": NOTHING,
    "- missing_count(email) = 0:\n    group_value: '[BE]'": NOTHING,
    "- missing_count(email) = 0\n- missing_count(name) = 0": NOTHING,
    "- duplicate_count(id) = 0": NOTHING,
    "- duplicate_percent(id) < 5%": NOTHING,
    "- change for missing_count(email) < 20": NOTHING,
    "- anomaly score for row_count < default": NOTHING,
    "- anomaly detection for missing_count(email)": NOTHING,
    "- row_count same as customers": NOTHING,
    "- row_count(id) > 0": NOTHING,
    "- row_count > 0:\n    filter: id > 5": NOTHING,
    "- row_count > 0: {filter: id > 5}": NOTHING,
    "- avg(total) between 1 and 20": NOTHING,
    "- freshness(created) < 1d": NOTHING,
    "- schema:\n    fail:\n      when required column missing: [id]": NOTHING,
}


ROW_COUNT = "- row_count > 0"
MISSING_COUNT = "- missing_count(email) = 0"
FILTERED = "checks for orders [daily]:"


class Checks:
    """Builds checks as Soda Cloud lists them, and derives their row metrics."""

    def __init__(self):
        self.soda = Sandbox().soda
        self._datasets = {name: self.soda.add_dataset(name) for name in ("orders", "returns")}
        self._checks = []

    def add(self, name, rule, value, header="checks for orders:", table="orders", end="\n", status="fail", **fields):
        definition = end.join([header, *(f"  {line}" for line in rule.splitlines())])
        dataset = self._datasets[table]
        item = self.soda.add_check(dataset, name, status, value=value, definition=definition, **fields)
        self._checks.append(read_check(item, read_dataset(dataset)))

    def rows(self, name):
        (rows,) = [check.rows for check in with_derived_rows(self._checks) if check.name == name]
        return astuple(rows)


@pytest.fixture
def checks():
    return Checks()


@pytest.mark.parametrize(("rule", "expected"), SHAPES.items())
def test_a_rule_gives_only_the_metrics_that_follow_from_it(rule, expected):
    for line_ending in ("\n", " \r\n"):
        checks = Checks()
        checks.add("count", ROW_COUNT, 200, end=line_ending)
        checks.add("check", rule, 10, end=line_ending)

        assert checks.rows("check") == expected
        assert checks.rows("count") == (200, None, None, None)


@pytest.mark.parametrize(
    ("diagnostics", "expected"),
    [({"tested": 50, "failed": 5}, (50, 5, 45, 0.9)), ({"failed": 5}, (None, 5, None, None))],
)
def test_diagnostics_win_and_are_never_mixed_with_derived_numbers(checks, diagnostics, expected):
    checks.add("count", ROW_COUNT, 200)
    checks.add("check", MISSING_COUNT, 10, **diagnostics)

    assert checks.rows("check") == expected


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([{"value": 200, "header": FILTERED}], id="filtered count"),
        pytest.param([{"value": 200, "status": "notEvaluated"}], id="count did not run"),
        pytest.param([{"value": 200, "table": "returns"}], id="count of another dataset"),
        pytest.param([{"value": 200}, {"value": 300}], id="counts disagree"),
        pytest.param([{"value": 9}], id="fewer than failed"),
        pytest.param([], id="no count"),
    ],
)
def test_loaded_rows_need_one_unfiltered_count(checks, counts):
    checks.add("check", MISSING_COUNT, 10)
    for count in counts:
        checks.add("count", ROW_COUNT, **count)

    assert checks.rows("check") == ONLY_FAILED


def test_a_count_applies_only_to_unfiltered_checks_of_the_same_scan(checks):
    checks.add("count", ROW_COUNT, 200)
    checks.add("same scan", MISSING_COUNT, 10)
    checks.add("filtered", MISSING_COUNT, 10, header=FILTERED)
    checks.soda.scan_time += timedelta(seconds=1)
    checks.add("later scan", MISSING_COUNT, 10)

    assert checks.rows("same scan") == ALL_FOUR
    assert checks.rows("filtered") == ONLY_FAILED
    assert checks.rows("later scan") == ONLY_FAILED


@pytest.mark.parametrize(
    ("rule", "value", "expected"),
    [
        ("- missing_count(a) = 0", 0, (0, 0, 0, None)),
        ("- missing_percent(a) = 0", 0, (0, None, None, None)),
        ("- missing_percent(a) = 0:\n    filter: id > 5", 0, NOTHING),
        ("- missing_count(a) = 0", -1, NOTHING),
        ("- missing_count(a) = 0", 1.5, NOTHING),
        ("- missing_count(a) = 0", None, NOTHING),
        ("- missing_percent(a) = 0", 101, NOTHING),
    ],
)
def test_impossible_values_and_empty_tables_give_no_score(checks, rule, value, expected):
    checks.add("count", ROW_COUNT, 0)
    checks.add("check", rule, value)

    assert checks.rows("check") == expected
