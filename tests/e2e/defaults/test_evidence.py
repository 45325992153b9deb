import json
from datetime import timedelta

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import contract, item, scan
from tests.e2e.sync.helpers import figures, script_asset, sync_and_verify

NO_FIGURES = (None,) * 5


@pytest.fixture
def summary(tool, collibra, orders):
    """Returns the table's status and score."""
    status = collibra.add_attribute_type("Health", assigned_to=[ids.TABLE])
    tool.set("table_summary", {"status_attribute": status, "score_attribute": ids.QUALITY_SCORE})
    (table,) = collibra.assets_of(ids.TABLE)
    return lambda: (*collibra.values(table.id, status), *collibra.values(table.id, ids.QUALITY_SCORE))


@pytest.fixture
def publish(tool, fake_time):
    def publish_now(*items, **fields):
        times = dict.fromkeys(("dataTimestamp", "scanEndTimestamp"), fake_time.now().isoformat())
        return publish_scan(scan(*items, **times | fields), tool.config)

    return publish_now


def passing(name, **fields):
    return item(name, outcome="pass", **fields)


def results(tool):
    return {asset.display_name: tool.values(asset.display_name, ids.RESULT) for asset in tool.assets()}


def test_a_stale_pass_is_cleared_and_a_stale_failure_is_marked(tool, soda, orders, fake_time, tmp_path):
    tool.set("collibra.attribute_types.check_status_attribute", ids.SODA_STATUS)
    for status in ("pass", "warn", "fail"):
        soda.add_check(orders, status, status, tested=4, failed=int(status != "pass"))
    fake_time.advance(days=34)
    assert tool.sync().counts["checks_stale"] == 0
    fake_time.advance(days=2)
    soda.scan_time = fake_time.now()
    soda.add_check(orders, "Fails today", "fail")

    ran = tool.command("--report-json", "report.json", "--metrics-file", "metrics.prom")

    assert [figures(tool, each) for each in ("pass", "warn", "fail")] == [NO_FIGURES, *[(False, 4, 1, 3, 75)] * 2]
    assert [tool.values(each, ids.SODA_STATUS) for each in ("pass", "warn", "fail")] == [["stale"], ["warn"], ["stale"]]
    counts = json.loads((tmp_path / "report.json").read_text())["counts"]
    assert (counts["checks_failing"], counts["checks_failing_stale"]) == (2, 1)
    assert "Checks failing in Soda: 2 (1 stale)" in ran.out
    assert 'soda_collibra_checks_failing{source="cloud"} 2.0' in (tmp_path / "metrics.prom").read_text()
    tool.assert_in_sync()


def test_an_old_pass_leaves_the_table_incomplete_and_without_a_score(tool, soda, orders, fake_time, summary):
    tool.set("collibra.attribute_types.check_last_run_date_attribute", "")
    soda.add_check(orders, "Current")
    soda.scan_time = fake_time.now() - timedelta(days=90)
    soda.add_check(orders, "Old")
    page = sync_and_verify(tool).to_html()
    assert summary() == ("Incomplete",)
    assert '"score":null,"scored":1' in page
    assert '"status":"Incomplete"' in page


def test_a_pass_ages_while_every_scan_leaves_its_check_out(tool, soda, orders, fake_time):
    tool.set("collibra.attribute_types.check_last_run_date_attribute", "")
    check = soda.add_check(orders, "A")
    tool.sync()
    for shown in ([True], []):
        fake_time.advance(days=20)
        soda.scan_time = fake_time.now()
        soda.set_result(check, "excluded")
        sync_and_verify(tool)
        assert results(tool) == {"A": shown}


def test_an_excluded_dataset_loses_its_pass(tool, soda, orders):
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    orders["attributes"] = {"collibra_sync": True}
    soda.add_check(orders, "A")
    tool.sync()
    orders["attributes"]["collibra_sync"] = False
    sync_and_verify(tool)
    assert (results(tool), tool.asset("A").status_id) == ({"A": []}, ids.OBSOLETE)


def test_a_held_removal_does_not_keep_a_pass_for_ever(tool, soda, orders, fake_time):
    checks = [soda.add_check(orders, f"Check {number}") for number in range(12)]
    tool.sync()
    for check in checks[1:]:
        soda.remove_check(check)
    fake_time.advance(days=40)
    assert tool.sync().counts["held"] == 11
    assert not any(results(tool).values())


@pytest.mark.parametrize(("status", "shown"), [("pass", []), ("fail", [False])])
def test_a_check_that_cannot_be_parsed_shows_no_pass(tool, soda, orders, status, shown):
    check = soda.add_check(orders, "A", status)
    tool.sync()
    check["attributes"] = "not a map"
    assert tool.sync().exit_code == 3
    assert (results(tool), tool.asset("A").status_id) == ({"A": shown}, ids.CANDIDATE)


@pytest.mark.parametrize("flag", ["--dataset=orders", "--datasource=warehouse", "--since=10m"])
@pytest.mark.parametrize("others", [0, 1], ids=["alone", "beside another"])
@pytest.mark.parametrize("origin", ["created", "adopted"])
def test_a_narrowed_run_clears_the_pass_of_a_check_that_cannot_be_parsed(
    tool, soda, collibra, orders, fake_time, origin, others, flag
):
    soda.scan_time = fake_time.now()
    check = soda.add_check(orders, "A")
    if others:
        soda.add_check(orders, "B")
    if origin == "adopted":
        script_asset(collibra, "SHOP-ORDERS A", check["cloudUrl"])
    assert (tool.sync().ok, results(tool)["A"]) == (True, [True])
    check["attributes"] = "not a map"

    assert tool.command(flag).code == 3

    assert results(tool) == {"A": [], **({"B": [True]} if others else {})}
    assert tool.asset("A").status_id == ids.CANDIDATE


@pytest.mark.parametrize(("evaluated", "delimiter"), [([], ">"), (["A"], ">"), ([], ".")])
def test_a_core_3_scan_with_errors_clears_the_passes_that_it_leaves_out(tool, orders, publish, evaluated, delimiter):
    tool.set("collibra.general.naming_delimiter", delimiter)
    publish(passing("A"), passing("B"), item("Fails"), passing("Other table", table="Customers"))
    publish(passing("Other scan"), definitionName="nightly")
    publish(*map(passing, evaluated), hasErrors=True)
    expected = {"A": [True] if evaluated else [], "B": [], "Fails": [False], "Other table": [], "Other scan": [True]}
    assert results(tool) == expected


def test_an_earlier_scan_with_errors_clears_no_later_pass(tool, orders, publish, fake_time):
    publish(passing("A"))
    publish(hasErrors=True, scanEndTimestamp=(fake_time.now() - timedelta(days=2)).isoformat())
    assert results(tool) == {"A": [True]}


def test_a_core_4_contract_with_errors_clears_its_passes(tool, orders, fake_time):
    verified = contract(outcome="PASSED")
    verified.data_timestamp = verified.ended_timestamp = fake_time.now()
    publish_scan(verified, tool.config)
    assert results(tool) == {"A": [True]}
    verified.check_results, verified.has_errors = [], True
    publish_scan(verified, tool.config)
    assert results(tool) == {"A": []}


@pytest.mark.parametrize("next_run", ["publish", "sync", "expiry"])
def test_a_core_check_that_is_no_longer_published_is_retired(tool, soda, orders, publish, fake_time, next_run):
    publish(item("Old name"))
    fake_time.advance(days=30)
    publish(item("New name"))
    assert tool.sync().ok
    assert results(tool) == {"Old name": [False], "New name": [False]}

    fake_time.advance(days=7)
    runs = {"publish": lambda: publish(item("New name")), "sync": tool.sync}
    runs.get(next_run, lambda: tool.command("--expire-stale"))()
    assert (results(tool), tool.asset("Old name").status_id) == ({"Old name": [], "New name": [False]}, ids.OBSOLETE)


@pytest.mark.parametrize(
    ("is_builtin", "scale", "written"),
    [(True, None, 98.79), (False, None, 0.9879), (True, "fraction", 0.9879), (False, "percent", 98.79)],
)
def test_only_the_built_in_type_gets_a_percentage(tool, soda, collibra, orders, is_builtin, scale, written):
    type_id = ids.PASSING_FRACTION if is_builtin else collibra.add_attribute_type("Share", "Numeric")
    tool.set("collibra.attribute_types.check_passing_fraction_attribute", type_id)
    tool.set("collibra.general.passing_fraction_scale", scale)
    soda.add_check(orders, "A", "fail", tested=274_577, failed=3_331)
    assert "Calculated check_passing_fraction: 0.9879" in tool.command("--debug").err
    assert tool.values("A", type_id) == [written]


def test_failing_checks_without_row_counts_lower_the_score(tool, soda, orders, summary):
    for number in range(10):
        soda.add_check(orders, f"Check {number}", "fail" if number else "pass")
    sync_and_verify(tool)
    assert summary() == ("Failing", 10)


def test_row_counts_are_derived_for_a_v3_check(tool, soda, orders):
    soda.add_check(orders, "Rows", value=200, definition="checks for orders:\n  row_count > 0")
    soda.add_check(orders, "A", "fail", value=50, definition="checks for orders:\n  missing_count(id) = 0")
    sync_and_verify(tool)
    assert figures(tool, "A") == (False, 200, 50, 150, 75)


def test_only_zero_failed_rows_give_100(tool, soda, orders, summary):
    for name, failed in (("A", 40), ("B", 0), ("C", 0)):
        soda.add_check(orders, name, tested=1_000_000, failed=failed)
    sync_and_verify(tool)
    assert [tool.values(name, ids.PASSING_FRACTION) for name in "AB"] == [[99.99], [100]]
    assert summary() == ("Passing", 99.99)


def test_the_debug_log_has_the_scripts_phrases_for_custom_attributes(tool, soda, orders):
    soda.add_check(orders, "A", attributes={"description": "Why"})
    soda.add_check(orders, "B")
    log = tool.command("--debug").err
    for phrase in ("Processing custom attribute", "Successfully set custom attribute"):
        assert f"{phrase}: description" in log
    assert "Skipping custom attribute (not found in check): description" in log
