"""A table's status, in its summary and on the HTML page, and the count of stale failures."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from integration.attributes.tables import TABLE_STATUSES
from integration.sandbox import ids
from tests.e2e.report.test_page import page_of
from tests.e2e.sync.helpers import one, sync_and_verify

CHECK_STATUS = "collibra.attribute_types.check_status_attribute"


@pytest.fixture
def enable(tool, soda, collibra, orders, fake_time):
    """Enables the summary, and returns a function that reads the status, result and checks without a result."""
    soda.scan_time = fake_time.now()
    tool.set(CHECK_STATUS, ids.SODA_STATUS)
    table = collibra.assets_of(ids.TABLE)[0].id

    def enable(kind="String", **traits):
        types = {
            "status_attribute": collibra.add_attribute_type("Health", kind, **traits),
            "result_attribute": ids.RESULT,
            "checks_without_result_attribute": collibra.add_attribute_type("No Result", "Numeric", is_integer=True),
        }
        tool.set("table_summary", types)
        return lambda: tuple(one(collibra.values(table, each)) for each in types.values())

    return enable


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (["pass", "notEvaluated", "warn", "fail"], ("Failing", False, 1)),
        (["pass", "notEvaluated", "warn"], ("Warning", False, 1)),
        (["pass", *["notEvaluated"] * 9], ("Incomplete", None, 9)),
        (["pass"], ("Passing", True, 0)),
    ],
)
def test_the_table_and_the_page_show_the_same_status(tool, soda, orders, enable, statuses, expected):
    health = enable()
    for number, status in enumerate(statuses):
        soda.add_check(orders, f"check {number}", status)

    (dataset,) = page_of(tool).datasets

    assert (health(), dataset["status"]) == (expected, expected[0])
    tool.assert_in_sync()


def test_without_the_checks_status_a_warning_counts_as_failing(tool, soda, orders, enable):
    health = enable()
    tool.set(CHECK_STATUS, "")
    soda.add_check(orders, "check", "warn")

    sync_and_verify(tool)

    assert health() == ("Failing", False, 0)


def test_a_stewards_status_does_not_turn_a_failure_into_a_warning(tool, soda, collibra, orders, enable):
    health = enable()
    tool.set(CHECK_STATUS, "")
    soda.add_check(orders, "check", "fail")
    tool.sync()
    collibra.add_attribute(tool.asset("check").id, ids.SODA_STATUS, "warn")
    tool.set(CHECK_STATUS, ids.SODA_STATUS)

    tool.sync()

    assert health() == ("Failing", False, 0)


def test_a_selection_without_the_status_loses_the_old_one_and_rejects_the_new(tool, soda, orders, enable):
    health = enable("SingleValueList", allowed=[each.upper() for each in TABLE_STATUSES if each != "Incomplete"])
    check = soda.add_check(orders, "check")
    sync_and_verify(tool)
    assert health() == ("PASSING", True, 0)
    soda.set_result(check, "notEvaluated")

    ran = tool.command()

    assert (ran.code, health()) == (3, (None, None, 1))
    assert "Health: 'Incomplete' is not one of" in ran.out


@pytest.mark.parametrize("excluded_by", ["soda", "filter"])
def test_a_new_summary_covers_a_table_whose_only_check_is_excluded(tool, soda, orders, enable, excluded_by):
    check = soda.add_check(orders, "check", "warn", "id")
    tool.sync()
    if excluded_by == "soda":
        soda.set_result(check, "excluded")
    else:
        tool.set("removal.on_excluded", "keep")
        tool.set("soda.general.exclude_datasources", ["*"])
    health = enable()

    statuses = [each["status"] for each in page_of(tool).datasets]

    assert (health(), statuses) == (("Warning", False, 0), ["Warning"] if excluded_by == "soda" else [])
    tool.assert_in_sync()


def test_a_pass_that_goes_stale_makes_the_table_incomplete(tool, soda, orders, enable, fake_time):
    health = enable()
    soda.add_check(orders, "check")
    tool.sync()
    fake_time.advance(seconds=timedelta(days=40).total_seconds())

    (dataset,) = page_of(tool).datasets

    assert (health(), dataset["status"]) == (("Incomplete", None, 1), "Incomplete")


def test_stale_failures_are_counted_on_the_recording(tool, soda, reference, fake_time):
    recording = reference / "recorded" / "soda-cloud-earlier.json"
    soda.load(recording)
    runs = filter(None, (each.get("lastCheckRunTime") for each in json.loads(recording.read_bytes())["checks"]))
    fake_time.advance(seconds=(max(map(datetime.fromisoformat, runs)) - fake_time.now()).total_seconds())

    ran = tool.command("--report-json", "report.json", "--metrics-file", "metrics.prom")

    counts = json.loads(Path("report.json").read_bytes())["counts"]
    assert "Checks failing in Soda: 119 (69 stale)\n" in ran.out
    assert (counts["checks_failing"], counts["checks_failing_stale"]) == (119, 69)
    assert 'soda_collibra_checks_failing_stale{source="cloud"} 69.0' in Path("metrics.prom").read_text("utf-8")
