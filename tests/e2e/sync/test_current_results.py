"""Stale results, excluded checks and --expire-stale."""

from datetime import timedelta
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan
from tests.e2e.sync.helpers import figures, names, sync_and_verify

LAST_RUN = "collibra.attribute_types.check_last_run_date_attribute"
LAST_SYNC = "collibra.attribute_types.check_last_sync_date_attribute"


def publish(tool, fake_time, name, days_ago, outcome="pass"):
    time = (fake_time.now() - timedelta(days=days_ago)).isoformat()
    assert publish_scan(scan(item(name, outcome=outcome), dataTimestamp=time), tool.config).ok


def test_expire_stale_clears_old_core_passes_in_the_configured_domains(tool, sandbox, collibra, orders, fake_time):
    tool.set("collibra.attribute_types.check_status_attribute", ids.SODA_STATUS)
    tool.set("table_summary.result_attribute", ids.RESULT)
    # Under the default limit, an old pass would be cleared as it is published.
    tool.set("results.stale_after_days", 36500)
    for name, days_ago in (("stopped", 36), ("running", 35), ("elsewhere", 36)):
        publish(tool, fake_time, name, days_ago)
    collibra.change_asset(tool.asset("elsewhere").id, domain_id=collibra.add_domain("Archive"))
    del tool.config["results"]
    del tool.config["soda"]["api_key_secret"]
    assert "Result: true → (none)" in tool.command("--expire-stale", "--dry-run").out

    ran = tool.command("--expire-stale", "--report-html", "page.html")

    assert (ran.code, "Checks stale: 1" in ran.out) == (0, True)
    assert "found 1 stale check." in Path("page.html").read_text(encoding="utf-8")
    assert {each.service for each in sandbox.requests} == {"collibra"}
    assert (figures(tool, "stopped"), tool.values("stopped", ids.SODA_STATUS)) == ((None,) * 5, ["stale"])
    assert tool.values("stopped", ids.LAST_RUN_DATE) == tool.values("elsewhere", ids.LAST_RUN_DATE)
    assert [tool.values(name, ids.RESULT) for name in ("running", "elsewhere")] == [[True], [True]]
    assert (tool.command("--expire-stale").code, sandbox.writes()) == (0, [])
    publish(tool, fake_time, "stopped", 0)
    assert tool.values("stopped", ids.SODA_STATUS) == ["pass"]


def test_expire_stale_needs_one_of_the_two_dates(tool):
    tool.set(LAST_RUN, "")
    assert tool.command("--expire-stale").code == 0
    tool.set(LAST_SYNC, "")

    ran = tool.command("--expire-stale")

    assert ran.code == 2
    assert all(words in ran.err for words in (LAST_RUN, "or the last-sync date"))


def test_a_check_that_soda_lists_as_excluded_keeps_its_result(tool, soda, orders):
    check = soda.add_check(orders, "check", "fail", tested=4, failed=1)
    tool.sync()
    soda.set_result(check, "excluded")

    tool.assert_in_sync()
    assert figures(tool, "check") == (False, 4, 1, 3, 75)


@pytest.mark.parametrize(
    "key", ["filter_datasets_to_sync_to_collibra", "soda_no_collibra_dataset_skip_checks", "sync_monitors"]
)
def test_every_filter_withdraws_a_check_and_it_can_return(tool, soda, orders, key):
    orders["attributes"] = {"collibra_sync": True}
    soda.add_check(orders, "stays")
    soda.add_check(soda.add_dataset("uncatalogued"), "withdrawn", metricType="rowCount")
    tool.sync()
    key, setting = f"soda.general.{key}", tool.config["soda"]["general"][key]
    tool.set(key, not setting)
    tool.set("removal.on_excluded", "keep")

    result = sync_and_verify(tool)
    assert result.counts["checks_excluded"] == 1

    tool.set("removal", {"max_assets": 0})
    assert tool.sync().exit_code == 3
    sync_and_verify(tool, allow_removals=1)
    assert (tool.asset("withdrawn").status_id, tool.values("withdrawn", ids.RESULT)) == (ids.OBSOLETE, [])

    tool.set(key, setting)
    sync_and_verify(tool)
    assert (tool.asset("withdrawn").status_id, tool.values("withdrawn", ids.RESULT)) == (ids.CANDIDATE, [True])
    assert names(tool) == ["stays", "withdrawn"]


@pytest.fixture(params=["deleted", "excluded"])
def table_result(request, tool, soda, collibra, orders, fake_time):
    """Leaves a passing asset that is kept for its check, and a newer one. Returns their table's result."""
    tool.set("removal", {"on_removed": "keep", "on_excluded": "keep"})
    tool.set("table_summary.result_attribute", ids.RESULT)
    soda.scan_time = fake_time.now()
    kept = soda.add_check(orders, "kept", "pass", tested=4, failed=1, metricType="rowCount")
    soda.scan_time += timedelta(days=30)
    soda.add_check(orders, "running")
    assert tool.sync().ok
    if request.param == "deleted":
        soda.remove_check(kept)
    else:
        tool.set("soda.general.sync_monitors", False)
    return lambda: collibra.values(collibra.assets_of(ids.TABLE)[0].id, ids.RESULT)


def test_a_full_run_clears_the_old_pass_of_a_kept_asset(tool, sandbox, fake_time, table_result):
    fake_time.advance(days=35)
    sync_and_verify(tool)
    assert (figures(tool, "kept"), table_result()) == ((True, 4, 1, 3, 75), [True])
    fake_time.advance(days=5)

    sync_and_verify(tool)

    assert (figures(tool, "kept"), table_result()) == ((None,) * 5, [])
    assert tool.asset("kept").status_id == tool.asset("running").status_id
    assert (tool.command("--expire-stale").code, sandbox.writes()) == (0, [])


def test_a_kept_asset_keeps_its_pass_under_a_longer_limit(tool, fake_time, table_result):
    tool.set("results.stale_after_days", 60)
    fake_time.advance(days=40)

    sync_and_verify(tool)

    assert (figures(tool, "kept"), table_result()) == ((True, 4, 1, 3, 75), [True])


def test_a_narrowed_run_leaves_the_old_pass_of_a_kept_asset_but_does_not_count_it(tool, fake_time, table_result):
    fake_time.advance(days=40)

    assert tool.sync(datasets="orders").ok

    assert (figures(tool, "kept"), table_result()) == ((True, 4, 1, 3, 75), [])


@pytest.mark.parametrize(("outcome", "expected"), [("pass", []), ("fail", [False])])
def test_a_cloud_run_clears_an_old_core_result_only_if_it_is_a_pass(tool, soda, orders, fake_time, outcome, expected):
    tool.set("table_summary.result_attribute", ids.RESULT)
    soda.add_check(orders, "cloud")
    publish(tool, fake_time, "core", 30, outcome)
    assert tool.values("core", ids.RESULT) == [outcome == "pass"]
    fake_time.advance(days=10)

    sync_and_verify(tool)

    assert tool.values("core", ids.RESULT) == expected
