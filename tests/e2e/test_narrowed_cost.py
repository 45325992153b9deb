"""A narrowed run costs the same in a small and in a larger catalog, and leaves what a full run would."""

from datetime import UTC, datetime, timedelta

import pytest

from integration.commands.verdict.recommended import SUMMARY_TYPES
from integration.sandbox import ids
from testing.estate import Estate
from tests.e2e.sync.helpers import script_asset
from tests.e2e.sync.test_narrowed_runs import checks_of, cost, publish

TABLE = "dwh>shop>schema_0>table_00000"


@pytest.fixture
def estate(tool, sandbox):
    """Thirty checks as Rules, with every summary key."""
    tool.config = sandbox.rule_config()
    types = {key: each.default.name for key, each in SUMMARY_TYPES.items()}
    for each in SUMMARY_TYPES.values():
        sandbox.collibra.add_attribute_type(each.default.name, each.kinds[0])
    tool.set("table_summary", types)
    estate = Estate(sandbox, 30)
    assert tool.sync().ok
    return estate


def grow(tool, estate):
    for number in range(3, 22):
        estate._add_dataset(number)
    assert tool.sync().ok


def add_check(soda, dataset, name, minutes_later=10):
    soda.scan_time = datetime.now(UTC) + timedelta(minutes=minutes_later)
    found = next(each for each in soda.datasets.values() if each["name"] == dataset)
    return soda.add_check(found, name, column="column_15", tested=100, failed=1)


def has_read_everything(sandbox):
    return any("Rule 1 of table_00002" in str(record.reply) for record in sandbox.requests if "/assets" in record.path)


def test_new_results_and_a_new_check_cost_the_same_in_a_larger_catalog(tool, sandbox, soda, estate):
    def run(dataset):
        for check in checks_of(soda, dataset):
            soda.set_result(check, "fail", 1000, 7)
        add_check(soda, dataset, f"New in {dataset}")
        assert tool.sync(datasets=dataset).ok
        measured = cost(sandbox)
        tool.assert_in_sync()
        return measured

    small = run("table_00000")
    grow(tool, estate)
    large = run("table_00001")

    assert large == small
    assert large[0] <= 120
    assert large[1] <= 2000


def test_a_scan_with_a_new_check_does_not_read_other_tables(tool, sandbox, estate):
    first = estate.core_scan()
    publish(tool, {**first, "checks": first["checks"][1:]})

    publish(tool, estate.core_scan())

    assert not has_read_everything(sandbox)
    assert cost(sandbox)[0] <= 120
    assert len(sandbox.collibra.assets_of(ids.RULE)) == 40
    tool.assert_in_sync()


def test_a_run_on_every_dataset_costs_little_more_than_a_full_run(tool, sandbox, estate):
    grow(tool, estate)
    assert tool.sync().ok
    full = cost(sandbox)[0]

    assert tool.sync(datasets="table_*").ok

    assert cost(sandbox)[0] <= full * 1.1


def test_a_new_dataset_does_not_read_the_others(tool, sandbox, soda, estate):
    soda.add_dataset("returns")
    add_check(soda, "returns", "New")

    assert tool.sync(datasets="returns").ok

    assert not has_read_everything(sandbox)
    assert len(sandbox.collibra.assets_of(ids.RULE)) == 31


@pytest.mark.parametrize("minutes_later", [-60, 2], ids=["older", "within the clock tolerance"])
def test_a_check_that_may_have_an_asset_from_the_script_gets_no_second_one(tool, soda, collibra, minutes_later):
    Estate(tool.sandbox, 20)
    assert tool.sync().ok
    check = add_check(soda, "table_00000", "New", minutes_later)
    asset = script_asset(collibra, "Another name", check["cloudUrl"])

    assert tool.sync(datasets="table_00000").ok

    assert tool.asset("New").id == asset


def test_a_check_that_moves_updates_the_summaries_of_both_tables(tool, sandbox, soda, estate):
    checks_of(soda, "table_00001")[1]["datasets"] = checks_of(soda, "table_00000")[0]["datasets"]

    assert tool.sync(datasets="table_00000").ok

    assert not has_read_everything(sandbox)
    assert len(sandbox.collibra.assets_of(ids.RULE)) == 30
    tool.assert_in_sync()


@pytest.mark.parametrize("is_adopted", [False, True])
def test_a_leftover_whose_check_has_an_asset_elsewhere_is_not_counted(
    tool, sandbox, soda, collibra, estate, is_adopted
):
    # By default, the full sync would retire the leftover.
    tool.set("removal.on_removed", "keep")
    check = add_check(soda, "table_00001", "Elsewhere", 0)
    if not is_adopted:
        assert tool.sync().ok
    leftover = script_asset(collibra, "Old", check["cloudUrl"])
    table = next(each for each in collibra.assets_of(ids.TABLE) if each.name == TABLE)
    collibra.add_relation(ids.COMPLIES_TO, table.id, leftover, by=ids.SYNC_ACCOUNT)
    if is_adopted:
        script_asset(collibra, "Newer", check["cloudUrl"])
    assert tool.sync().ok

    assert tool.sync(datasets="table_00000").ok

    assert sandbox.writes() == []
    assert has_read_everything(sandbox) == is_adopted
