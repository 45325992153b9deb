"""What may be removed, and what holds a removal back."""

import pytest

from integration.errors import ConfigError
from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, change_everything, constants, holdings, sent, tally
from tests.e2e.sync.helpers import active_names
from tests.support import BANNER, CUSTOM_MAPPING

SMALL_PAGES = constants(DEFAULT_PAGE_SIZE=10)


def lose(tool, going, of):
    """Sync `of` checks, then delete `going` of them in Soda. Returns all."""
    checks = add_checks(tool.sandbox, of)
    assert tool.sync().ok
    for check in checks[:going]:
        tool.sandbox.soda.remove_check(check)
    return checks


@pytest.mark.parametrize(("policy", "left"), [("retire", 12), ("delete", 1)])
def test_a_hold_does_the_rest_and_names_how_to_proceed(tool, soda, policy, left):
    tool.set("removal.on_removed", policy)
    soda.set_result(lose(tool, 11, 12)[-1], "fail")

    ran = tool.process()

    assert ran.code == 3
    assert "11 of 12 managed assets would be removed" in ran.err
    assert "--allow-removals 11" in ran.err
    assert BANNER not in ran.out
    assert tally(tool, ids.RESULT) == {True: 11, False: 1}
    assert (tool.command("--allow-removals", 10).code, len(active_names(tool))) == (3, 12)
    assert (tool.command("--allow-removals", 11).code, active_names(tool)) == (0, ["orders 011"])
    assert len(tool.assets()) == left


def test_allow_removals_clears_an_organisation_with_no_checks(tool):
    lose(tool, 2, 2)

    assert (tool.sync(allow_removals=2).exit_code, active_names(tool)) == (0, [])


def test_a_key_that_sees_no_dataset_removes_nothing(tool, soda):
    lose(tool, 2, 2)
    soda.datasets.clear()

    assert (tool.sync(allow_removals=2).exit_code, len(active_names(tool))) == (3, 2)


def test_a_dry_run_sends_no_write(tool, sandbox):
    change_everything(tool)
    before = holdings(sandbox)

    ran = tool.process("--dry-run")

    assert ran.code == 0
    assert "New: 5, changed: 4" in ran.out
    assert (sandbox.writes(), holdings(sandbox)) == ([], before)


def test_a_dry_run_exits_as_the_real_run_would(tool, sandbox):
    lose(tool, 11, 12)

    assert tool.command("--dry-run").code == 3
    assert tool.command("--dry-run", "--allow-removals", 11).code == 0
    assert sandbox.writes() == []


@pytest.mark.parametrize("narrowing", [("--dataset", "*orders"), ("--datasource", "warehouse")])
def test_a_narrowed_run_removes_nothing(tool, collibra, soda, narrowing):
    soda.set_result(lose(tool, 1, 2)[-1], "fail")
    collibra.add_asset("old", ids.METRIC, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)

    assert tool.command(*narrowing, "--allow-removals", 9).code == 0
    with pytest.raises(ConfigError, match="retire_leftovers is invalid"):
        tool.sync(datasets="*", retire_leftovers=True)
    assert tally(tool, ids.RESULT) == {True: 1, False: 1}
    assert active_names(tool) == ["old", "orders 000", "orders 001"]


def shift_pages(sandbox, check, **when):
    """Between requests, move a check from one end of the listing to the other, so that a page skips one."""

    def rename():
        first_page = sent(sandbox, "GET", "/checks")[-1].query["page"] == ["0"]
        check["name"] = "a first" if first_page else "z last"

    return sandbox.faults.add("call", "soda", "GET", "/checks", callback=rename, **when)


def test_a_listing_that_shifts_once_is_read_again(tool, sandbox):
    shift_pages(sandbox, lose(tool, 1, 16)[1], times=2)

    assert tool.command(constants=SMALL_PAGES).code == 0
    assert len(active_names(tool)) == 15


@pytest.mark.parametrize(("after", "words"), [(0, "listing of checks was incomplete"), (2, "second listing")])
def test_a_listing_that_keeps_shifting_removes_nothing(tool, sandbox, after, words):
    shift_pages(sandbox, lose(tool, 1, 16)[1], times=None, after=after)

    ran = tool.command("--allow-removals", 99, constants=SMALL_PAGES)

    assert (ran.code, len(active_names(tool))) == (3, 16)
    assert words in ran.err


def test_the_process_removes_nothing_while_a_check_has_no_id(tool):
    lose(tool, 1, 3)[-1].update(id=None, cloudUrl=None)

    assert (tool.process().code, len(active_names(tool))) == (3, 3)


@pytest.mark.parametrize("after", [1, 2])
def test_a_page_that_fails_removes_nothing(tool, sandbox, after):
    lose(tool, 1, 16)
    sandbox.faults.add("status", "soda", "GET", "/checks", after=after, times=None)

    assert (tool.command(constants=SMALL_PAGES).code, len(active_names(tool))) == (1, 16)


def test_a_check_that_the_second_listing_shows_is_kept(tool, sandbox, soda):
    check = lose(tool, 1, 3)[0]
    sandbox.faults.add(
        "call", "soda", "GET", "/checks", after=1, callback=lambda: soda.checks.update({check["id"]: check})
    )

    assert (tool.sync().exit_code, len(active_names(tool))) == (0, 3)


def test_keep_leaves_the_asset_as_it_is(tool, sandbox):
    tool.set("removal.on_removed", "keep")
    lose(tool, 12, 12)

    tool.assert_in_sync()
    assert tally(tool, ids.RESULT) == {True: 12}


def test_retire_clears_the_results_and_a_returning_check_brings_them_back(tool, soda):
    check = lose(tool, 1, 2)[0]

    def state():
        figures = (tool.values("orders 000", each) for each in (ids.RESULT, ids.LOADED_ROWS, ids.PASSING_FRACTION))
        return tool.asset("orders 000").status_id, *figures

    assert tool.sync().counts["checks_retired"] == 1
    assert state() == (ids.OBSOLETE, [], [], [])
    tool.assert_in_sync()

    soda.checks[check["id"]] = check
    assert tool.sync().ok
    assert state() == (ids.CANDIDATE, [True], [100], [100])


def test_retired_assets_do_not_count_for_the_guard(tool, soda):
    checks = lose(tool, 28, 40)
    assert tool.sync(allow_removals=28).ok
    for check in checks[28:39]:
        soda.remove_check(check)

    assert "11 of 12 managed assets would be removed" in str(tool.sync())


def drop_attribute(checks, name):
    for check in checks:
        del check["attributes"][name]


@pytest.mark.parametrize(("going", "limits"), [(11, {}), (3, {"max_assets": 2})], ids=["share", "number"])
def test_a_mass_removal_of_custom_values_is_held_and_the_results_are_written(tool, soda, going, limits):
    tool.set("removal", limits)
    checks = lose(tool, 0, 12)
    drop_attribute(checks[:going], "description")
    soda.set_result(checks[0], "fail")

    for options in ({"dry_run": True}, {}, {"datasets": "orders"}, {"allow_removals": going - 1}):
        result = tool.sync(**options)
        assert (result.exit_code, tally(tool, ids.DESCRIPTION)) == (3, {"Fine": 12})
        assert f"--allow-removals {going}" in str(result)
    assert tally(tool, ids.RESULT) == {True: 11, False: 1}

    assert (tool.sync(allow_removals=going).exit_code, tally(tool, ids.DESCRIPTION)) == (0, {"Fine": 12 - going})
    tool.assert_in_sync()


def test_the_share_of_removed_custom_values_is_that_of_their_attribute_type(tool, sandbox, collibra):
    note = collibra.add_attribute_type("Note")
    tool.set(CUSTOM_MAPPING, {"description": ids.DESCRIPTION, "note": note})
    noted = add_checks(sandbox, 11, note="Noted")
    add_checks(sandbox, 60, "payments")
    assert tool.sync().ok
    drop_attribute(noted, "note")

    assert (tool.sync().exit_code, tally(tool, note)) == (3, {"Noted": 11})


def test_removed_custom_values_are_counted_apart_from_assets_and_changed_values(tool):
    tool.set("removal.on_removed", "delete")
    tool.set("removal.max_assets", 2)
    checks = lose(tool, 2, 8)
    drop_attribute(checks[2:4], "description")
    for check in checks[4:]:
        check["attributes"]["description"] = "Reworded"

    assert (tool.sync().exit_code, len(active_names(tool)), tally(tool, ids.DESCRIPTION)) == (0, 6, {"Reworded": 4})
