"""A run for a few checks reads only what concerns them, and gives the result of a full run."""

import json

import pytest

from integration.api import publish_scan
from integration.errors import ConfigError
from integration.sandbox import ids
from testing.estate import Estate
from tests.core_results import item, scan
from tests.e2e.sync.helpers import active_names, script_asset, sync_and_verify

DATASET = "table_00003"


def cost(sandbox):
    pages = [record.reply for record in sandbox.requests if isinstance(record.reply, dict)]
    return len(sandbox.requests), sum(len(page.get("results") or page.get("content") or ()) for page in pages)


def checks_of(soda, name):
    return [check for check in soda.checks.values() if check["datasets"][0]["name"] == name]


def publish(tool, *scans, **options):
    tool.sandbox.clear_log()
    assert publish_scan(list(scans), tool.config, **options).ok


@pytest.mark.parametrize("model", ["metric", "rule"])
@pytest.mark.parametrize("adopted", [False, True], ids=["created", "adopted"])
def test_one_dataset_is_updated_without_reading_the_others(tool, sandbox, soda, collibra, model, adopted):
    Estate(sandbox, 200)
    checks = checks_of(soda, DATASET)
    if adopted:
        for check in checks:
            script_asset(collibra, f"SHOP-{DATASET.upper()} {check['id']}", check["cloudUrl"])
    if model == "rule":
        tool.config = sandbox.rule_config()
    assert tool.sync().ok
    soda.set_result(checks[0], "fail", 1000, 7)

    result = tool.sync(datasets=DATASET)

    assert (result.ok, len(sandbox.writes())) == (True, 1)
    requests, _ = cost(sandbox)
    assert requests <= 70
    assert not any("table_00004" in str(record.reply) for record in sandbox.requests)
    tool.assert_in_sync()


def test_a_scan_costs_the_same_whatever_else_collibra_holds(tool, sandbox):
    results = scan(*(item(f"Rule {number}", identity=f"{number:08x}") for number in range(10)))
    publish(tool, results)
    publish(tool, results)
    alone = cost(sandbox)
    Estate(sandbox, 100)
    assert tool.sync().ok

    publish(tool, results)

    assert cost(sandbox) == alone
    assert alone[0] <= 70
    assert sandbox.writes() == []


def test_a_renamed_asset_is_found_and_a_new_check_is_created(tool, sandbox, soda, collibra):
    Estate(sandbox, 50)
    assert tool.sync().ok
    collibra.change_asset(tool.asset(f"Rule 1 of {DATASET}").id, name="Renamed", display_name="Renamed")
    soda.add_check(soda.datasets[checks_of(soda, DATASET)[0]["datasets"][0]["id"]], "New")

    assert tool.sync(datasets=DATASET).ok

    assert len(tool.assets()) == 51
    tool.assert_in_sync()


def test_pruning_finds_an_asset_that_was_renamed(tool, collibra):
    kept, dropped = item("Kept"), item("Dropped", identity="00000002")
    publish(tool, scan(kept, dropped))
    collibra.change_asset(tool.asset("Dropped").id, name="Renamed", display_name="Renamed")

    publish(tool, scan(kept, day=2), prune=True)

    assert active_names(tool) == ["Kept"]


def test_a_check_on_two_datasets_stays_with_its_first(tool, soda):
    items, orders = soda.add_dataset("items"), soda.add_dataset("orders")
    shared, own = soda.add_check(items, "Reconciled"), soda.add_check(orders, "Own")
    shared["datasets"] += own["datasets"]
    assert tool.sync().ok

    assert tool.sync(datasets="orders").ok

    assert tool.sandbox.writes() == []


def test_a_data_source_in_another_letter_case_is_found_and_a_typo_is_named(tool, soda):
    soda.add_check(soda.add_dataset("orders", datasource="Warehouse"), "A")
    soda.add_check(soda.add_dataset("items", datasource="lake"), "B")

    assert tool.sync(datasources="warehouse").ok

    assert [asset.display_name for asset in tool.assets()] == ["A"]
    with pytest.raises(ConfigError, match="The nearest names are: orders"):
        tool.sync(datasets="ordres")


def test_a_leftover_is_not_adopted_in_place_of_a_renamed_asset(tool, soda, collibra):
    check = soda.add_check(soda.add_dataset("orders"), "A", tested=100, failed=1)
    assert tool.sync().ok
    own = tool.asset("A").id
    leftover = script_asset(collibra, "SHOP-ORDERS A", check["cloudUrl"])
    collibra.change_asset(own, name="Renamed")

    assert tool.sync(datasets="orders").ok

    assert [asset.id for asset in tool.assets() if asset.display_name == "A"] == [own]
    (change,) = sync_and_verify(tool).to_dict()["changes"]
    assert (change["action"], change["asset_id"]) == ("retire", leftover)


def test_a_retired_leftover_is_not_adopted_in_place_of_a_renamed_asset(tool, soda, collibra):
    check = soda.add_check(soda.add_dataset("orders"), "A", tested=100, failed=1)
    script_asset(collibra, "SHOP-ORDERS old", check["cloudUrl"])
    script_asset(collibra, "SHOP-ORDERS new", check["cloudUrl"])
    assert tool.sync(retire_leftovers=True).ok
    collibra.change_asset(tool.asset("A").id, name="Renamed")

    assert tool.sync(datasets="orders").ok

    assert tool.sandbox.writes() == []


@pytest.mark.parametrize("flags", [(), ("--dataset", "orders")], ids=["whole scan", "one dataset"])
def test_a_result_is_cleared_from_an_asset_with_a_former_id(tool, tmp_path, flags):
    check = item("row_count >= 2", line="row_count >= ${floor}")
    publish(tool, scan(check))
    # This name does not follow from its definition, so it gets the id that the check had with the value 1.
    publish(tool, scan(item("row_count >= 1", line="other >= ${floor}")))
    assert tool.values("row_count >= 1", ids.RESULT) == [False]
    results = tmp_path / "scan.json"
    results.write_text(json.dumps(scan(check, day=2)))

    tool.command("--scan-results", str(results), *flags)

    assert tool.values("row_count >= 1", ids.RESULT) == []
