import stat

import pytest

from integration.sandbox import ids
from tests import samples
from tests.e2e.sync.helpers import attribute_of, cases, figures, script_asset, sync_and_verify

NO_FIGURES = (None,) * 5


@pytest.fixture
def check(tool, soda, orders):
    soda.add_check(soda.add_dataset("other"), "Stays")
    check = soda.add_check(orders, "A", tested=4, failed=0)
    sync_and_verify(tool)
    return check


def test_a_dataset_that_is_out_of_sight_for_one_run_keeps_its_notes_and_gains_no_approval(
    tool, soda, collibra, orders, check
):
    asset = tool.asset("A")
    collibra.add_attribute(asset.id, ids.DESCRIPTION, "A steward's note")
    comment = collibra.add_comment(asset.id, "A comment")
    soda.remove_dataset(orders)
    sync_and_verify(tool)
    assert (asset.status_id, figures(tool, "A")) == (ids.OBSOLETE, NO_FIGURES)

    soda.add_check(soda.add_dataset("orders", id=orders["id"]), "A", tested=4, failed=0, id=check["id"])
    sync_and_verify(tool)
    assert (tool.asset("A").id, asset.status_id, tool.values("A", ids.RESULT)) == (asset.id, ids.CANDIDATE, [True])
    assert tool.values("A", ids.DESCRIPTION) == ["A steward's note"]
    assert comment in collibra.comments


@pytest.mark.parametrize("cause", ["no such status", "may not set it", "may not list statuses"])
def test_the_result_is_cleared_even_if_the_status_cannot_be_set(tool, sandbox, soda, collibra, check, cause):
    if cause == "no such status":
        del collibra.statuses[ids.OBSOLETE]
    elif cause == "may not set it":
        collibra.refuse(lambda method, route, item: route == "/assets/bulk" and "statusId" in item, 403)
    else:
        sandbox.faults.add("status", path="/statuses", status=403, times=None)
    soda.remove_check(check)

    assert sync_and_verify(tool).counts["checks_retired"] == 1
    assert figures(tool, "A") == NO_FIGURES
    assert (tool.asset("A").status_id == ids.OBSOLETE) == (cause == "may not list statuses")


def test_an_asset_that_was_retired_without_the_status_counts_in_no_summary(tool, soda, collibra, orders, check):
    tool.set("table_summary.result_attribute", ids.RESULT)
    del collibra.statuses[ids.OBSOLETE]
    soda.add_check(orders, "B")
    soda.remove_check(check)
    sync_and_verify(tool)
    assert collibra.values(collibra.assets_of(ids.TABLE)[0].id, ids.RESULT) == [True]


def test_a_status_that_a_steward_set_on_a_running_check_stays(tool, collibra, check):
    collibra.change_asset(tool.asset("A").id, status_id=ids.OBSOLETE)
    tool.assert_in_sync()


@pytest.mark.parametrize(("type_id", "value"), [(ids.PREDICATE, "Agreed with Finance"), (ids.ROWS_FAILED, 7)])
def test_another_accounts_additional_value_stays(tool, soda, collibra, check, type_id, value):
    collibra.add_attribute(tool.asset("A").id, type_id, value)
    check["definition"] += "\n# edited"
    soda.set_result(check, "fail", 4, 1)
    sync_and_verify(tool)
    assert len(tool.values("A", type_id)) == 2
    assert value in tool.values("A", type_id)

    check["definition"] = None
    sync_and_verify(tool)
    assert value in tool.values("A", type_id)


def test_the_sync_writes_the_status_after_a_steward_edited_it(tool, soda, collibra, check):
    tool.set("collibra.attribute_types.check_status_attribute", ids.SODA_STATUS)
    tool.sync()
    collibra.change_attribute(attribute_of(tool.asset("A"), ids.SODA_STATUS).id, "warn")
    soda.set_result(check, "fail")
    sync_and_verify(tool)
    assert tool.values("A", ids.SODA_STATUS) == ["fail"]


def test_a_figure_that_a_steward_filled_in_stays_until_the_result_is_cleared(tool, soda, collibra, orders):
    check = soda.add_check(orders, "A", "fail")
    tool.sync()
    collibra.add_attribute(tool.asset("A").id, ids.ROWS_FAILED, 7)
    tool.assert_in_sync()
    soda.set_result(check, "notEvaluated")
    sync_and_verify(tool)
    assert figures(tool, "A") == NO_FIGURES


def test_an_asset_that_a_person_made_under_the_syncs_account_stays(tool, collibra, check):
    asset = collibra.add_asset("By hand", ids.METRIC, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
    collibra.add_attribute(asset, ids.RESULT, True)
    tool.assert_in_sync()


def test_other_users_cannot_read_a_sample():
    samples.post(samples.payload())
    assert [stat.S_IMODE(path.stat().st_mode) for path in samples.files()] == [0o600, 0o600]


def test_leftovers_are_retired_and_only_the_flag_deletes_them(tool, collibra, check):
    leftover = script_asset(collibra, "Old name", check["cloudUrl"])
    tool.set("removal.on_removed", "delete")
    assert cases(sync_and_verify(tool), "Leftover") == []
    assert (collibra.asset(leftover).status_id, collibra.values(leftover, ids.RESULT)) == (ids.OBSOLETE, [])

    sync_and_verify(tool, retire_leftovers=True)
    assert collibra.asset(leftover) is None


def test_many_leftovers_wait_for_permission(tool, collibra, check):
    leftovers = [script_asset(collibra, f"Old {number}") for number in range(11)]
    assert (tool.sync().exit_code, collibra.values(leftovers[0], ids.RESULT)) == (3, [True])
    assert tool.sync(allow_removals=11).counts["checks_retired"] == 11
