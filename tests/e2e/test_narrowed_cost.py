"""A narrowed run costs the same in a small and in a larger catalog, and leaves what a full run would."""

from datetime import UTC, datetime, timedelta

import pytest

from integration.commands.verdict.recommended import SUMMARY_TYPES
from integration.sandbox import ids
from testing.estate import Estate
from tests.e2e.sync.helpers import script_asset, sync_and_verify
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


def grow(tool, estate, datasets=22):
    for number in range(len(tool.sandbox.soda.datasets), datasets):
        estate._add_dataset(number)
    assert tool.sync(allow_owner_changes=datasets).ok


def add_check(soda, dataset, name):
    found = next(each for each in soda.datasets.values() if each["name"] == dataset)
    return soda.add_check(found, name, column="column_15", tested=100, failed=1)


def relate(collibra, name, asset):
    (subject,) = [each for kind in (ids.TABLE, ids.COLUMN) for each in collibra.assets_of(kind) if each.name == name]
    collibra.add_relation(ids.COMPLIES_TO, subject.id, asset, by=ids.SYNC_ACCOUNT)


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


def test_recent_changes_with_a_check_created_a_minute_ago_cost_the_same_at_two_sizes(
    tool, sandbox, soda, estate, fake_time
):
    def run(dataset):
        fake_time.advance(days=2)
        assert tool.sync().ok
        soda.scan_time = fake_time.now() - timedelta(minutes=1)
        for check in checks_of(soda, dataset):
            soda.set_result(check, "fail", 1000, 7)
        # The Collibra simulator dates its writes by the real clock, so this is just before the last of them.
        created = datetime.now(UTC) - timedelta(minutes=1)
        add_check(soda, dataset, f"New in {dataset}")["createdAt"] = created.isoformat()
        result = tool.sync(since="10m")
        assert (result.ok, result.counts["checks"], result.counts["checks_created"]) == (True, 11, 1)
        measured = cost(sandbox)
        tool.assert_in_sync()
        return measured

    small = run("table_00000")
    # With 500 checks, a run that read them all would be far over the limit on rows.
    grow(tool, estate, datasets=50)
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


@pytest.mark.parametrize(
    ("name", "subject"),
    [("SHOP-TABLE_00000 New", None), ("Another name", TABLE), ("Another name", f"{TABLE}>column_15(column)")],
    ids=["by the dataset's name", "through its table", "through its column"],
)
def test_a_check_with_an_asset_from_the_script_gets_no_second_one(tool, sandbox, soda, collibra, name, subject):
    Estate(sandbox, 30)
    assert tool.sync().ok
    asset = script_asset(collibra, name, add_check(soda, "table_00000", "New")["cloudUrl"])
    if subject:
        relate(collibra, subject, asset)

    assert tool.sync(datasets="table_00000").ok

    assert tool.asset("New").id == asset
    assert not has_read_everything(sandbox)
    tool.assert_in_sync()


def test_a_stewards_asset_that_links_to_a_check_does_not_hide_its_adopted_asset(tool, sandbox, soda, collibra):
    Estate(sandbox, 30)
    url = add_check(soda, "table_00000", "New")["cloudUrl"]
    adopted = script_asset(collibra, "Another name", url)
    collibra.add_attribute(collibra.add_asset("Goal for table_00000", ids.METRIC, ids.DEFAULT_DOMAIN), ids.URL, url)
    sync_and_verify(tool)
    assert tool.asset("New").id == adopted

    assert tool.sync(datasets="table_00000").ok

    assert sandbox.writes() == []


@pytest.mark.parametrize("name", ["New", "Another name"], ids=["the check's name", "another name"])
def test_a_full_sync_leaves_one_active_asset_and_every_note_after_a_script_asset_slipped_through(
    tool, sandbox, soda, collibra, name
):
    Estate(sandbox, 30)
    note = collibra.add_attribute_type("Note")
    assert tool.sync().ok
    check = add_check(soda, "table_00000", "New")
    missed = script_asset(collibra, name, check["cloudUrl"])
    collibra.add_attribute(missed, note, "Written before")
    comment = collibra.add_comment(missed, "Agreed with finance")

    def assets():
        return [each for each in tool.assets() if check["id"] in str(collibra.values(each.id, ids.URL))]

    assert tool.sync(datasets="table_00000").ok
    (created,) = [each.id for each in assets() if each.id != missed]
    collibra.add_attribute(created, note, "Written since")

    sync_and_verify(tool)

    assert {each.id: each.status_id for each in assets()} == {created: ids.CANDIDATE, missed: ids.OBSOLETE}
    assert [collibra.values(each, ids.RESULT) for each in (created, missed)] == [[True], []]
    assert [collibra.values(each, note) for each in (created, missed)] == [["Written since"], ["Written before"]]
    assert collibra.comments[comment].asset_id == missed


def test_a_check_that_moves_updates_the_summaries_of_both_tables(tool, sandbox, soda, estate):
    checks_of(soda, "table_00001")[1]["datasets"] = checks_of(soda, "table_00000")[0]["datasets"]

    assert tool.sync(datasets="table_00000").ok

    assert not has_read_everything(sandbox)
    assert len(sandbox.collibra.assets_of(ids.RULE)) == 30
    tool.assert_in_sync()


@pytest.mark.parametrize(("is_adopted", "on_removed"), [(False, "keep"), (False, None), (True, None)])
def test_a_leftover_whose_check_has_an_asset_elsewhere_is_not_counted(
    tool, sandbox, soda, collibra, estate, is_adopted, on_removed
):
    """A narrowed run cannot find an adopted asset on another table, so it needs that asset's leftover to be retired."""
    if on_removed:
        tool.set("removal.on_removed", on_removed)
    check = add_check(soda, "table_00001", "Elsewhere")
    if not is_adopted:
        assert tool.sync().ok
    leftover = script_asset(collibra, "Old", check["cloudUrl"])
    relate(collibra, TABLE, leftover)
    if is_adopted:
        script_asset(collibra, "Newer", check["cloudUrl"])
    assert tool.sync().ok

    assert tool.sync(datasets="table_00000").ok

    assert sandbox.writes() == []
    assert not has_read_everything(sandbox)
