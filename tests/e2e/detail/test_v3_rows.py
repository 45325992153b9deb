"""Row metrics that follow from a v3 check's value and definition."""

import json
from datetime import timedelta

import pytest

from integration.sandbox import ids
from tests.support import ROOT

METRICS = (ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)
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


@pytest.fixture
def add(soda, tool):
    tool.set("soda.general.derive_row_metrics", True)
    orders = soda.add_dataset("orders")

    def add_check(name, rule, value, header="checks for orders:", dataset=orders, end="\n", **fields):
        definition = end.join([header, *(f"  {line}" for line in rule.splitlines())])
        return soda.add_check(dataset, name, fields.pop("status", "fail"), value=value, definition=definition, **fields)

    return add_check


def rows(tool, name):
    return tuple(next(iter(tool.values(name, metric)), None) for metric in METRICS)


@pytest.mark.parametrize("end", ["\n", " \r\n"])
def test_each_shape_gives_what_follows_from_it_and_no_more(tool, add, end):
    add("count", "- row_count > 0", 200, end=end)
    for number, rule in enumerate(SHAPES):
        add(f"shape {number}", rule, 10, end=end)
    assert tool.sync().ok
    assert {rule: rows(tool, f"shape {number}") for number, rule in enumerate(SHAPES)} == SHAPES
    assert rows(tool, "count") == (200, None, None, None)


def test_numbers_arrive_change_and_go(tool, soda, add):
    count, missing = add("count", "- row_count > 0", 274_577), add("missing", "- missing_count(email) = 0", 3_331)
    tool.sync()
    assert rows(tool, "missing") == (274_577, 3_331, 271_246, 0.9879)
    tool.assert_in_sync()

    soda.set_result(missing, "pass", value=0)
    tool.sync()
    assert rows(tool, "missing") == (274_577, 0, 274_577, 1)

    soda.remove_check(count)
    tool.sync()
    assert rows(tool, "missing") == (None, 0, None, None)

    soda.set_result(missing, "notEvaluated", value=7)
    tool.sync()
    assert rows(tool, "missing") == NOTHING
    tool.assert_in_sync()


def test_off_by_default_and_switching_off_removes_the_numbers(tool, add):
    add("missing", "- missing_count(email) = 0", 10)
    tool.sync()
    assert rows(tool, "missing") == ONLY_FAILED
    del tool.config["soda"]["general"]["derive_row_metrics"]
    tool.sync()
    assert rows(tool, "missing") == NOTHING


def test_diagnostics_win_and_are_never_mixed_with_derived_numbers(tool, add):
    add("count", "- row_count > 0", 200)
    add("whole", "- missing_count(email) = 0", 10, tested=50, failed=5)
    add("partial", "- missing_count(name) = 0", 10, failed=5)
    tool.sync()
    assert (rows(tool, "whole"), rows(tool, "partial")) == ((50, 5, 45, 0.9), (None, 5, None, None))


def test_loaded_rows_come_only_from_an_unfiltered_count_of_the_same_scan(tool, soda, add):
    counts = {
        "filtered count": [{"header": "checks for orders [daily]:"}],
        "count did not run": [{"status": "notEvaluated"}],
        "counts disagree": [{}, {"value": 300}],
        "fewer than failed": [{"value": 9}],
        "no count": [],
    }
    for name, cases in counts.items():
        dataset = soda.add_dataset(name)
        add(name, "- missing_count(email) = 0", 10, dataset=dataset)
        for case in cases:
            add("count", "- row_count > 0", dataset=dataset, **{"value": 200, **case})
    add("count", "- row_count > 0", 200)
    add("same scan", "- missing_count(email) = 0", 10)
    add("filtered check", "- missing_count(email) = 0", 10, header="checks for orders [daily]:")
    soda.scan_time += timedelta(seconds=1)
    add("later scan", "- missing_count(email) = 0", 10)
    tool.sync()
    names = [*counts, "filtered check", "later scan"]
    assert {name: rows(tool, name) for name in names} == dict.fromkeys(names, ONLY_FAILED)
    assert rows(tool, "same scan") == ALL_FOUR


def test_impossible_values_and_empty_tables_give_no_score(tool, add):
    add("count", "- row_count > 0", 0)
    add("missing", "- missing_count(a) = 0", 0)
    add("percent", "- missing_percent(a) = 0", 0)
    add("filtered percent", "- missing_percent(a) = 0:\n    filter: id > 5", 0)
    odd = {"negative": ("count", -1), "broken": ("count", 1.5), "too much": ("percent", 101), "none": ("count", None)}
    for name, (metric, value) in odd.items():
        add(name, f"- missing_{metric}(a) = 0", value)
    assert tool.sync().ok
    assert (rows(tool, "missing"), rows(tool, "percent")) == ((0, 0, 0, None), (0, None, None, None))
    assert {rows(tool, name) for name in (*odd, "filtered percent")} == {NOTHING}


@pytest.mark.parametrize("recording", ["earlier", "later"])
def test_coverage_on_the_recordings_is_as_documented(tool, soda, reference, recording):
    path = reference / "recorded" / f"soda-cloud-{recording}.json"
    soda.load(path)
    tool.set("soda.general.derive_row_metrics", True)
    found = {check["id"]: check["rows"] for check in tool.sync(dry_run=True).to_dict()["checks"]}

    filled = [
        sum(each[name] is not None for each in found.values()) for name in ("loaded", "failed", "passed", "fraction")
    ]
    some = sum(set(each.values()) != {None} for each in found.values())
    row = " | ".join(map(str, (recording.title(), len(found), some, *filled)))
    assert f"| {row} |" in (ROOT / "docs" / "more-detail.md").read_text(encoding="utf-8")

    for check in json.loads(path.read_bytes())["checks"]:
        derived, (header, rule, *options) = found[check["id"]], check["definition"].splitlines()
        if derived["failed"] is not None:
            assert derived["failed"] == check["lastCheckResultValue"]["value"]
            assert rule.lstrip(" -").startswith(("missing_count(", "invalid_count(", "failed rows", "values in"))
        if "[" in header or any(option.strip().startswith(("filter:", "fail query:")) for option in options):
            assert derived["loaded"] is None
