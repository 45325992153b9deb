"""Writes with an unknown outcome: lost replies, late writes, a second run, a killed process and random faults."""

import os
import signal
import threading

import pytest
import requests

from integration.api import run_sync
from integration.sandbox import ids
from tests.e2e.safety.scene import WRITES, add_checks, change_everything, constants, fault_free, holdings, sent, tally
from tests.support import BANNER, finish

SEEDS = range(int(os.environ.get("FAULT_SEEDS", "4")))


@pytest.fixture
def changed(tool, collibra):
    """A day of changes, on a tenant that would not refuse a duplicate relation."""
    collibra.allow_duplicate_relations = True
    change_everything(tool)


@pytest.mark.parametrize("write", WRITES, ids=" ".join)
def test_a_write_with_no_reply_ends_in_sync_in_the_same_run(tool, sandbox, changed, write):
    fault = sandbox.faults.add("lose_reply", None, *write)

    result = tool.sync()

    assert (result.exit_code, fault.struck) == (0, 1)
    assert holdings(sandbox) == fault_free()
    assert [result.counts[f"checks_{each}"] for each in ("created", "updated", "deleted", "retired")] == [5, 4, 1, 1]


@pytest.mark.parametrize(("kind", "status"), [("lose_reply", 500), ("drop", None)])
def test_the_run_ends_in_sync_when_every_kind_of_write_fails_once(tool, sandbox, changed, kind, status):
    faults = [sandbox.faults.add(kind, None, *write, status=status) for write in WRITES]

    assert tool.command().code == 0
    assert all(fault.struck for fault in faults)
    assert holdings(sandbox) == fault_free()


@pytest.mark.parametrize(
    ("write", "duplicates"), [*((each, True) for each in WRITES[:-1]), (WRITES[6], False)], ids=str
)
def test_a_write_that_is_applied_after_the_verifying_read_is_not_duplicated(tool, sandbox, changed, write, duplicates):
    sandbox.collibra.allow_duplicate_relations = duplicates
    sandbox.faults.add("drop", None, *write)
    late = sandbox.faults.add("call", None, *write, callback=lambda: _replay(sandbox, sent(sandbox, *write)[0]))

    assert tool.sync().ok
    assert late.struck
    assert holdings(sandbox) == fault_free()


def _replay(sandbox, record):
    headers = {"Authorization": record.authorization}
    url = sandbox.collibra_url + record.path
    requests.request(record.method, url, json=record.body, headers=headers, timeout=30).raise_for_status()


def test_the_run_survives_a_write_that_times_out(tool, sandbox, changed):
    tool.set("http.timeout_seconds", 1)
    sandbox.faults.add("hang", "collibra", "POST", "/attributes/bulk", seconds=60, when="after")

    ran = tool.command("--verbose")

    assert ran.code == 0
    assert "no reply in time" in ran.err
    assert holdings(sandbox) == fault_free()


@pytest.mark.parametrize("write", WRITES, ids=" ".join)
def test_a_run_that_another_overtakes_doubles_nothing(tool, sandbox, changed, write):
    others = []
    sandbox.faults.add("call", None, *write, callback=lambda: others.append(run_sync(tool.config)))
    # With nothing refused a run cannot notice the other; the next test covers that.
    sandbox.collibra.allow_duplicate_relations = False

    result = tool.sync()

    assert (result.exit_code, others[0].exit_code) == (0, 0), str(result)
    assert holdings(sandbox) == fault_free()


def test_the_next_run_removes_what_two_runs_doubled_unawares(tool, sandbox, changed):
    sandbox.faults.add("call", None, "POST", "/relations/bulk", callback=lambda: run_sync(tool.config))
    tool.sync()

    assert tool.sync().counts["relations_deleted"] > 0
    assert holdings(sandbox) == fault_free()


def test_two_processes_at_once_make_each_asset_once(tool, sandbox):
    add_checks(sandbox, 40)
    both = threading.Barrier(2, timeout=60)
    sandbox.faults.add("call", "collibra", "POST", "/assets/bulk", times=2, callback=both.wait)

    processes = [tool.start(), tool.start()]

    assert [finish(each).code for each in processes] == [0, 0]
    assert (tally(tool, ids.RESULT), tally(tool, ids.LOADED_ROWS)) == ({True: 40}, {100: 40})
    tool.assert_in_sync()


def _signal_at(tool, write, number):
    """Run the process, and signal it while this write is in flight."""
    started = threading.Event()

    def strike():
        started.wait()
        process.send_signal(number)
        if number == signal.SIGKILL:
            process.wait()

    tool.sandbox.faults.add("call", None, *write, callback=strike)
    process = tool.start()
    started.set()
    return finish(process)


@pytest.mark.parametrize("write", [WRITES[0], WRITES[3], WRITES[6]], ids=" ".join)
def test_the_run_after_a_kill_converges(tool, sandbox, changed, write):
    assert _signal_at(tool, write, signal.SIGKILL).code == -signal.SIGKILL

    assert tool.command().code == 0
    assert holdings(sandbox) == fault_free()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda each: each.name)
def test_a_signal_finishes_the_call_in_flight_and_reports_it(tool, sandbox, number):
    add_checks(sandbox, 150)
    tool.set("http.max_workers", 1)

    ran = _signal_at(tool, WRITES[0], number)

    assert ran.code == 1
    assert f"Stopped by {number.name}" in ran.err
    assert "Checks created: 50" in ran.out
    assert len(tool.assets()) == 50
    assert BANNER not in ran.text
    assert "Traceback" not in ran.text
    assert tool.command().code == 0
    assert tally(tool, ids.RESULT) == {True: 150}


@pytest.mark.parametrize("seed", SEEDS)
def test_faults_on_one_request_in_five_end_in_the_right_catalog_and_no_false_success(tool, sandbox, changed, seed):
    sandbox.collibra.allow_duplicate_relations = bool(seed % 2)
    sandbox.faults.random(0.2, seed)
    tuning = constants(BATCH_SIZE=2, DEFAULT_PAGE_SIZE=10)

    for _ in range(3):
        ran = tool.command(constants=tuning)
        assert any(each.fault for each in sandbox.requests)
        assert "Unexpected" not in ran.err
        assert (BANNER in ran.out) == (ran.code == 0)
        if ran.code == 0:
            break

    assert ran.code == 0, ran.text
    assert holdings(sandbox) == fault_free()
