"""Row metrics that follow from a v3 check's value and definition."""

import json

import pytest

from integration.sandbox import ids
from tests.support import ROOT

METRICS = (ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)
NOTHING = (None, None, None, None)
ONLY_FAILED = (None, 10, None, None)


@pytest.fixture
def add(soda, tool):
    # With the default, a check without a share of passing rows would get a score from its result.
    tool.set("collibra.general.score", "rows")
    orders = soda.add_dataset("orders")

    def add_check(name, rule, value, header="checks for orders:", dataset=orders, end="\n", **fields):
        definition = end.join([header, *(f"  {line}" for line in rule.splitlines())])
        return soda.add_check(dataset, name, fields.pop("status", "fail"), value=value, definition=definition, **fields)

    return add_check


def rows(tool, name):
    return tuple(next(iter(tool.values(name, metric)), None) for metric in METRICS)


def test_numbers_arrive_change_and_go(tool, soda, add):
    count, missing = add("count", "- row_count > 0", 274_577), add("missing", "- missing_count(email) = 0", 3_331)
    tool.sync()
    assert rows(tool, "missing") == (274_577, 3_331, 271_246, 98.79)
    tool.assert_in_sync()

    soda.set_result(missing, "pass", value=0)
    tool.sync()
    assert rows(tool, "missing") == (274_577, 0, 274_577, 100)

    soda.remove_check(count)
    tool.sync()
    assert rows(tool, "missing") == (None, 0, None, None)

    soda.set_result(missing, "notEvaluated", value=7)
    tool.sync()
    assert rows(tool, "missing") == NOTHING
    tool.assert_in_sync()


def test_on_by_default_and_switching_off_removes_the_numbers(tool, add):
    add("missing", "- missing_count(email) = 0", 10)
    tool.sync()
    assert rows(tool, "missing") == ONLY_FAILED
    tool.set("soda.general.derive_row_metrics", False)
    tool.sync()
    assert rows(tool, "missing") == NOTHING


@pytest.mark.parametrize(("recording", "expected"), [("earlier", 338), ("later", 279)])
def test_coverage_on_the_recordings_is_as_documented(tool, soda, reference, recording, expected):
    path = reference / "recorded" / f"soda-cloud-{recording}.json"
    soda.load(path)
    tool.set("results.stale_after_days", 36500)
    found = {check["id"]: check["rows"] for check in tool.sync(dry_run=True).to_dict()["checks"]}

    scored = sum(each["fraction"] is not None for each in found.values())
    assert scored == expected
    if recording == "later":
        manual = " ".join((ROOT / "docs" / "attributes.md").read_text(encoding="utf-8").split())
        assert f"gives {scored} of {len(found)} checks a passing fraction" in manual

    for check in json.loads(path.read_bytes())["checks"]:
        derived, (header, rule, *options) = found[check["id"]], check["definition"].splitlines()
        if derived["failed"] is not None:
            assert derived["failed"] == check["lastCheckResultValue"]["value"]
            assert rule.lstrip(" -").startswith(("missing_count(", "invalid_count(", "failed rows", "values in"))
        if "[" in header or any(option.strip().startswith(("filter:", "fail query:")) for option in options):
            assert derived["loaded"] is None
