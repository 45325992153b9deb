"""Stale results, excluded checks and --expire-stale."""

from datetime import timedelta
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan
from tests.e2e.sync.helpers import cases, figures, names, sync_and_verify

LAST_RUN = "collibra.attribute_types.check_last_run_date_attribute"


def publish(tool, fake_time, name, days_ago):
    time = (fake_time.now() - timedelta(days=days_ago)).isoformat()
    assert publish_scan(scan(item(name), dataTimestamp=time), tool.config).ok


def test_expire_stale_clears_old_core_results_in_the_configured_domains(tool, sandbox, collibra, orders, fake_time):
    tool.set("collibra.attribute_types.check_status_attribute", ids.SODA_STATUS)
    tool.set("table_summary.result_attribute", ids.RESULT)
    for name, days_ago in (("stopped", 36), ("running", 35), ("elsewhere", 36)):
        publish(tool, fake_time, name, days_ago)
    collibra.change_asset(tool.asset("elsewhere").id, domain_id=collibra.add_domain("Archive"))
    tool.set("results.stale_after_days", 35)
    del tool.config["soda"]["api_key_secret"]
    assert "Result: false → (none)" in tool.command("--expire-stale", "--dry-run").out

    ran = tool.command("--expire-stale", "--report-html", "page.html")

    assert (ran.code, "Checks stale: 1" in ran.out) == (0, True)
    assert "found 1 stale check." in Path("page.html").read_text(encoding="utf-8")
    assert {each.service for each in sandbox.requests} == {"collibra"}
    assert (figures(tool, "stopped"), tool.values("stopped", ids.SODA_STATUS)) == ((None,) * 5, ["stale"])
    assert tool.values("stopped", ids.LAST_RUN_DATE) == tool.values("elsewhere", ids.LAST_RUN_DATE)
    assert [tool.values(name, ids.RESULT) for name in ("running", "elsewhere")] == [[False], [False]]
    assert (tool.command("--expire-stale").code, sandbox.writes()) == (0, [])
    publish(tool, fake_time, "stopped", 0)
    assert tool.values("stopped", ids.SODA_STATUS) == ["fail"]


def test_expire_stale_names_the_settings_that_it_lacks(tool):
    tool.set(LAST_RUN, "")

    ran = tool.command("--expire-stale")

    assert ran.code == 2
    assert all(key in ran.err for key in (LAST_RUN, "results.stale_after_days"))


def test_a_check_that_soda_lists_as_excluded_keeps_its_result(tool, soda, orders):
    check = soda.add_check(orders, "check", "fail", tested=4, failed=1)
    tool.sync()
    soda.set_result(check, "excluded")

    tool.assert_in_sync()
    assert figures(tool, "check") == (False, 4, 1, 3, 0.75)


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

    result = sync_and_verify(tool)
    assert (result.counts["checks_excluded"], len(cases(result, "removal.on_excluded"))) == (1, 1)

    tool.set("removal", {"on_excluded": "retire", "max_assets": 0})
    assert tool.sync().exit_code == 3
    sync_and_verify(tool, allow_removals=1)
    assert (tool.asset("withdrawn").status_id, tool.values("withdrawn", ids.RESULT)) == (ids.OBSOLETE, [])

    tool.set(key, setting)
    sync_and_verify(tool)
    assert (tool.asset("withdrawn").status_id, tool.values("withdrawn", ids.RESULT)) == (ids.ACCEPTED, [True])
    assert names(tool) == ["stays", "withdrawn"]


@pytest.fixture(params=["deleted", "excluded"])
def table_result(request, tool, soda, collibra, orders, fake_time):
    """Leaves a failing asset that is kept for its check, and a passing one. Returns their table's result."""
    tool.set("removal", {"on_removed": "keep", "on_excluded": "keep"})
    tool.set("table_summary.result_attribute", ids.RESULT)
    soda.scan_time = fake_time.now()
    kept = soda.add_check(orders, "kept", "fail", tested=4, failed=1, metricType="rowCount")
    soda.scan_time += timedelta(days=30)
    soda.add_check(orders, "running")
    assert tool.sync().ok
    if request.param == "deleted":
        soda.remove_check(kept)
    else:
        tool.set("soda.general.sync_monitors", False)
    return lambda: collibra.values(collibra.assets_of(ids.TABLE)[0].id, ids.RESULT)


def test_a_full_run_clears_the_old_result_of_a_kept_asset(tool, sandbox, fake_time, table_result):
    tool.set("results.stale_after_days", 35)
    fake_time.advance(days=35)
    sync_and_verify(tool)
    assert (figures(tool, "kept"), table_result()) == ((False, 4, 1, 3, 0.75), [False])
    fake_time.advance(days=5)

    sync_and_verify(tool)

    assert (figures(tool, "kept"), table_result()) == ((None,) * 5, [])
    assert tool.asset("kept").status_id == tool.asset("running").status_id
    assert (tool.command("--expire-stale").code, sandbox.writes()) == (0, [])


@pytest.mark.parametrize(("days", "options"), [(None, {}), (35, {"datasets": "orders"})], ids=["unset", "narrowed"])
def test_a_kept_asset_keeps_its_old_result_in_other_runs(tool, fake_time, table_result, days, options):
    tool.set("results.stale_after_days", days)
    fake_time.advance(days=40)

    assert tool.sync(**options).ok

    assert (figures(tool, "kept"), table_result()) == ((False, 4, 1, 3, 0.75), [False])


def test_a_cloud_run_leaves_an_old_core_result(tool, soda, orders, fake_time):
    tool.set("table_summary.result_attribute", ids.RESULT)
    soda.add_check(orders, "cloud")
    publish(tool, fake_time, "core", 40)
    tool.set("results.stale_after_days", 35)

    sync_and_verify(tool)

    assert tool.values("core", ids.RESULT) == [False]
