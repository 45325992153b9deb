"""What the history makes possible in Soda: undoing a run by its id, and taking back the owners whom the sync added."""

import re

import pytest

from integration.sync.apply.plan import apply


def run_id_in(ran):
    return re.search("--restore-soda ([0-9a-f]{32})", ran.out)[1]


def test_any_run_is_undone_by_its_id(tool, estate, orders, history_url):
    estate.own_in_soda(orders, "first")
    estate.own(orders.table, "second")
    run_id = run_id_in(tool.command())
    assert tool.command().code == 0
    assert run_id in tool.command("--history", "1d").out

    assert tool.command("--restore-soda", run_id.upper()).code == 0

    assert estate.owners(orders) == {"first"}


def test_an_unknown_id_is_refused(tool, orders):
    assert tool.sync().ok
    ran = tool.command("--restore-soda", "0" * 32)
    assert (ran.code, "no such run" in ran.err) == (2, True)


@pytest.mark.parametrize("by_id", [True, False])
def test_an_update_that_soda_never_confirmed_is_undone(tool, sandbox, estate, orders, by_id):
    estate.own_in_soda(orders, "first")
    estate.own(orders.table, "second")

    def fail_from_now_on():
        sandbox.faults.add("status", "soda", times=None, status=503)

    apply = sandbox.faults.strike

    def strike(fault, service, work):
        if fault.kind == "lose_reply":
            fail_from_now_on()
        return apply(fault, service, work)

    sandbox.faults.strike = strike
    sandbox.faults.add("lose_reply", "soda", "POST", status=504)
    ran = tool.command("--report-json", "report.json")
    sandbox.faults.clear()
    assert (ran.code != 0, estate.owners(orders)) == (True, {"first", "second"})

    assert tool.command("--restore-soda", run_id_in(ran) if by_id else "report.json").code == 0

    assert estate.owners(orders) == {"first"}


def test_only_an_owner_whom_the_sync_added_is_taken_back(tool, soda, collibra, estate, orders, history_url):
    own = collibra.add_responsibility(orders.table, collibra.add_user("own@shop.example"))
    estate.own_in_soda(orders, "own")
    mistaken = estate.own(orders.table, "mistaken")
    assert tool.sync().ok
    assert estate.owners(orders) == {"own", "mistaken"}
    collibra.remove_responsibility(own), collibra.remove_responsibility(mistaken)

    assert tool.sync().ok

    assert estate.owners(orders) == {"own"}
    tool.assert_in_sync()


def test_the_last_owner_stays_until_there_is_another(tool, collibra, estate, orders):
    mistaken = estate.own(orders.table, "mistaken")
    assert tool.sync().ok
    collibra.remove_responsibility(mistaken)
    assert tool.sync().ok
    assert estate.owners(orders) == {"mistaken"}

    estate.own(orders.table, "right")
    assert tool.sync().ok

    assert estate.owners(orders) == {"right"}


def test_taking_back_is_under_the_guard(tool, collibra, estate, orders):
    estate.own_in_soda(orders, "own")
    mistaken = estate.own(orders.table, "mistaken")
    assert tool.sync().ok
    collibra.remove_responsibility(mistaken)
    tool.set("owners.max_changes", 0)

    assert (tool.sync().exit_code, estate.owners(orders)) == (3, {"own", "mistaken"})


def test_losing_the_database_removes_nobody(tool, collibra, estate, orders, tmp_path):
    estate.own_in_soda(orders, "own")
    added = estate.own(orders.table, "added")
    assert tool.sync().ok
    collibra.remove_responsibility(added)
    tool.set("history.url", f"sqlite:///{tmp_path / 'new.db'}")

    assert tool.sync().ok
    assert estate.owners(orders) == {"own", "added"}


def test_without_a_history_a_run_id_is_refused_with_that_reason(tool):
    tool.set("history.url", "none")
    ran = tool.command("--restore-soda", "0" * 32)
    assert (ran.code, "history.url is none" in ran.err) == (2, True)


def test_an_owner_whom_collibra_still_names_stays_when_soda_has_a_namesake(tool, soda, estate, orders):
    estate.own_in_soda(orders, "own")
    estate.own(orders.table, "added")
    assert tool.sync().ok
    soda.add_user("added@shop.example")
    estate.own(orders.table, "other")

    tool.sync()

    assert estate.owners(orders) == {"own", "added", "other"}


def test_an_unexpected_error_after_the_write_keeps_what_undoes_it(tool, estate, orders, monkeypatch):
    estate.own_in_soda(orders, "first")
    estate.own(orders.table, "second")

    def apply_and_fail(*arguments):
        apply(*arguments)
        raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr("integration.sync.execute.apply", apply_and_fail)
        run_id = tool.sync().to_dict()["run_id"]
    assert estate.owners(orders) == {"first", "second"}

    assert tool.command("--restore-soda", run_id).code == 0
    assert estate.owners(orders) == {"first"}
