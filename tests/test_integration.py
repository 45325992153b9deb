"""main.py as a real process, end to end."""

import json
from datetime import datetime, timedelta

from integration.sandbox import ids, shop
from tests.support import BANNER, finish, start_process

RESULTS = {"pass": [True], "warn": [False], "fail": [False]}


def test_a_sync_puts_each_check_on_its_column_with_its_row_counts(tool, sandbox):
    shop.stock(sandbox)

    ran = tool.process()

    assert ran.code == 0
    assert BANNER in ran.out
    check = "Every order has a customer"
    figures = (ids.RESULT, ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)
    assert [tool.values(check, each) for each in figures] == [[False], [274_577], [3_331], [271_246], [98.79]]
    assert tool.related(check) == ["dwh>shop>public>orders>customer_id(column)"]
    assert tool.related(check, ids.METRIC_TO_DIMENSION) == ["Completeness"]
    orders = next(each for each in sandbox.soda.datasets.values() if each["name"] == "orders")
    assert sandbox.soda.owners(orders) == {
        "data.engineering@shop.example",
        "sales.steward@shop.example",
        "warehouse.owner@shop.example",
    }


def test_the_demo_needs_no_config_and_ignores_credentials_meant_for_a_real_tenant(tmp_path):
    ran = finish(start_process("--demo", env={"COLLIBRA_PASSWORD": "real", "SODA_API_KEY_SECRET": "real"}))

    assert ran.code == 0
    assert ran.out.count(BANNER) == 3
    assert "274,577    3,331   98.79" in ran.out
    assert "Rows Failed: 3331 → 0" in ran.out
    assert "(0 writes)" in ran.out.split("Once more")[1]
    assert "ERROR" not in ran.err
    assert "Every order has a customer" in (tmp_path / "demo-report.html").read_text(encoding="utf-8")


def expected_result(check, now):
    is_stale_pass = check["evaluationStatus"] == "pass" and now - last_run(check) > timedelta(days=35)
    return [] if is_stale_pass else RESULTS.get(check["evaluationStatus"], [])


def last_run(check):
    return datetime.fromisoformat(check["lastCheckRunTime"])


def test_the_recordings_sync_to_745_active_assets_and_then_556(tool, sandbox, fake_time, reference):
    def sync(name):
        path = reference / "recorded" / f"soda-cloud-{name}.json"
        checks = json.loads(path.read_bytes())["checks"]
        # At the time of the recording, only some of its results were stale.
        now = max(last_run(check) for check in checks if check.get("lastCheckRunTime"))
        fake_time.advance(seconds=(now - fake_time.now()).total_seconds())
        sandbox.soda.load(path)
        sandbox.collibra.catalog_tables(sandbox.soda)
        assert tool.command().code == 0
        assets = {}
        for asset in tool.assets():
            (link,) = sandbox.collibra.values(asset.id, ids.URL)
            assets[link.split("/checks/")[1][:36]] = asset
        results = {key: sandbox.collibra.values(asset.id, ids.RESULT) for key, asset in assets.items()}
        retired = {key: [] for key, asset in assets.items() if asset.status_id == ids.OBSOLETE}
        assert results == {check["id"]: expected_result(check, now) for check in checks} | retired
        tool.assert_in_sync()
        return {key: asset.id for key, asset in assets.items() if key not in retired}

    earlier = sync("earlier")
    assert len(earlier) == len(tool.assets()) == 745

    later = sync("later")
    assert (len(later), len(tool.assets())) == (556, 756)
    survivors = earlier.keys() & later.keys()
    assert len(survivors) == 545
    assert all(earlier[key] == later[key] for key in survivors)
