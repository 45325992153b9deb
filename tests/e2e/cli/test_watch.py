import gc
import json
import os
import signal
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path

import pytest

from integration.commands.watch import loop
from integration.sandbox import ids
from integration.util import clock

RESULT = "00000000-0000-0000-0000-000000000238"


@pytest.fixture
def check(soda, fake_time):
    soda.scan_time = fake_time.now()
    check = soda.add_check(soda.add_dataset("orders", attributes={"collibra_sync": True}), "No gaps")
    fake_time.advance(seconds=1)
    return check


@pytest.fixture
def scan(soda, check, fake_time):
    def set_result(status="fail"):
        soda.scan_time = fake_time.now()
        soda.set_result(check, status)

    return set_result


@pytest.fixture
def watch(tool, sandbox, check, monkeypatch):
    """Watches for a number of runs, and calls `before[n]` before run n. `runs` has (start, is full, requests)."""

    def start(count, *flags, before=None, every="60s"):
        run, first = loop._Runner.run, clock.monotonic()

        def observed(runner, scope):
            (before or {}).get(len(start.runs), lambda: None)()
            sandbox.clear_log()
            started = round(clock.monotonic() - first)
            outcome = run(runner, scope)
            start.runs.append((started, not scope.since, start.keep(sandbox.requests)))
            if len(start.runs) == count:
                stop()
            return outcome

        monkeypatch.setattr(loop._Runner, "run", observed)
        return tool.command("--watch", every, *flags)

    start.runs, start.keep = [], list
    return start


def stop():
    os.kill(os.getpid(), signal.SIGTERM)


def test_a_cycle_writes_a_new_failure_once_with_cached_types(watch, scan, tool):
    assert watch(5, "--full-every", "4m", before={2: scan}).code == 0
    assert tool.values("No gaps", RESULT) == [False]
    assert [run[:2] for run in watch.runs] == [(0, True), (60, False), (120, False), (180, False), (240, True)]
    writes = [any(each.method != "GET" for each in requests) for _, _, requests in watch.runs]
    assert writes == [True, False, True, False, False]
    reads_types = [any("assetTypes" in each.path for each in requests) for _, _, requests in watch.runs]
    assert reads_types == [True, False, False, False, True]


def test_an_idle_cycle_is_one_request_once_the_overlap_has_passed(watch, scan):
    watch(11, before={5: scan}, every="50s")

    # The timestamps are first seen at 0 s and 250 s, so the runs at 150 s and 400 s are the last to read the checks.
    assert [start for start, _, requests in watch.runs if len(requests) == 1] == [200, 450, 500]
    reading = [start for start, _, requests in watch.runs if any("/checks" in each.path for each in requests)]
    assert reading == [0, 50, 100, 150, 250, 300, 350, 400]


@pytest.mark.parametrize("delay", [20, 60, 120])
@pytest.mark.parametrize("late", ["result", "result and timestamp"])
@pytest.mark.parametrize("full_every", ["1h", "200s"], ids=["between cycles", "at a full sync"])
def test_a_result_that_soda_lists_within_the_overlap_arrives_in_the_next_cycle(
    watch, soda, check, tool, full_every, late, delay
):
    busy, shown = soda.add_check(soda.add_dataset("busy"), "Runs all the time"), []
    scanned, listed = 10, 10 + delay // 20
    times = []

    def step():
        number = len(watch.runs)
        times.append(clock.now())
        if number == scanned and late == "result":
            soda.datasets[check["datasets"][0]["id"]]["lastUpdated"] = f"{times[scanned]:%Y-%m-%dT%H:%M:%SZ}"
        if number == listed:
            shown.extend(tool.values("No gaps", RESULT))
            soda.scan_time = times[scanned]
            soda.set_result(check, "fail")
        # Another dataset keeps moving Soda's latest timestamp forward.
        soda.scan_time = clock.now()
        soda.set_result(busy, "pass")

    ran = watch(listed + 1, "--full-every", full_every, before=dict.fromkeys(range(listed + 1), step), every="20s")

    assert (ran.code, watch.runs[-1][:2]) == (0, (200 + delay, False))
    assert (shown, tool.values("No gaps", RESULT)) == ([True], [False])


def test_a_late_result_arrives_after_a_full_sync_on_a_machine_whose_clock_is_ahead(watch, soda, check, tool):
    def update_the_dataset():
        soda.scan_time = clock.now() - timedelta(minutes=5)
        soda.set_result(check, "pass")

    before = {10: update_the_dataset, 11: lambda: soda.set_result(check, "fail")}
    assert watch(12, "--full-every", "10m", before=before).code == 0

    assert [run[:2] for run in watch.runs[-2:]] == [(600, True), (660, False)]
    assert tool.values("No gaps", RESULT) == [False]


@pytest.mark.parametrize(("every", "is_raised"), [("3s", True), ("6s", False)])
def test_an_interval_under_the_rate_limit_is_raised_with_a_warning(watch, every, is_raised):
    ran = watch(25, every=every)

    assert (ran.code, [start for start, _, _ in watch.runs]) == (0, list(range(0, 150, 6)))
    assert ran.err.count("one cycle every 6 s, so --watch uses that interval") == is_raised


def test_a_full_syncs_result_is_freed_before_the_next(watch):
    kept = []

    def count_results():
        kept.append(sum(type(each) is loop.RunResult for each in gc.get_objects()))

    gc.collect()
    watch(2, "--full-every", "60s", before={0: count_results, 1: count_results})
    assert kept[0] == kept[1]


def test_an_idle_cycle_logs_nothing(watch):
    marks = []
    mark = lambda: marks.append(len(sys.stdout.getvalue() + sys.stderr.getvalue()))  # noqa: E731
    ran = watch(4, "--verbose", before={1: mark})
    assert 0 < marks[0] == len(ran.text)


def test_each_run_counts_its_own_requests(watch, scan):
    ran = watch(2, "--full-every", "60s", "--report-json", "report.json")
    assert ran.code == 0
    counted = json.loads(Path("report.json").read_text())["requests"]
    assert counted["soda"] + counted["collibra"] == len(watch.runs[1][2])


def test_reports_and_metrics_come_from_full_syncs_and_include_the_cycles(watch, scan):
    files, seen = (Path("report.json"), Path("run.prom")), []
    read = lambda: seen.append([each.read_text() for each in files])  # noqa: E731
    flags = "--full-every", "3m", "--report-json", files[0], "--metrics-file", files[1]
    watch(4, *flags, before={1: read, 2: scan, 3: read})
    read()
    assert seen[0] == seen[1]
    assert all(old != new for old, new in zip(*seen[1:], strict=True))
    assert "last_success" in seen[0][1]
    assert [each["kind"] for each in json.loads(seen[2][0])["transitions"]] == ["failing"]
    assert 'soda_collibra_transitions{kind="failing",source="cloud"} 1.0' in seen[2][1]


def test_an_outage_backs_off_and_loses_nothing(watch, scan, sandbox, tool):
    def outage():
        scan()
        sandbox.faults.add("status", "collibra", status=503, times=None)

    assert watch(6, before={1: outage, 4: sandbox.faults.clear}).code == 0
    starts = [run[0] for run in watch.runs]
    assert [(b - a) // 60 for a, b in pairwise(starts)] == [1, 1, 2, 4, 1]
    assert tool.values("No gaps", RESULT) == [False]


def test_refused_credentials_are_tried_once_until_the_next_full_sync(watch, scan, collibra, tool):
    password = collibra.password

    def change():
        scan()
        collibra.password = "changed"

    ran = watch(3, before={1: change, 2: lambda: setattr(collibra, "password", password)})
    assert [run[:2] for run in watch.runs] == [(0, True), (60, False), (3600, True)]
    assert [each.status for each in watch.runs[1][2] if each.service == "collibra"] == [401]
    assert "not locked" in ran.err
    assert tool.values("No gaps", RESULT) == [False]


@pytest.mark.parametrize(("status", "retries"), [(500, [True, True, True, False]), (400, [True, False, False, False])])
def test_only_a_server_error_is_tried_again_after_the_overlap(watch, soda, check, collibra, status, retries):
    def refuse():
        soda.scan_time = clock.now()
        soda.add_check(soda.datasets[check["datasets"][0]["id"]], "New")
        collibra.refuse(lambda *request: "'New'" in repr(request), status=status)

    # At this interval, the overlap ends with the second cycle that sees the new check.
    watch(6, before={1: refuse}, every="3m")
    assert [any(each.service == "collibra" for each in run[2]) for run in watch.runs[1:]] == [True, *retries]


def test_an_invalid_config_exits_2(watch, tool):
    tool.set("collibra.asset_types.soda_check_asset_type", "No such type")
    assert (watch(3).code, len(watch.runs)) == (2, 1)


def test_an_unwritable_heartbeat_file_exits_2(watch):
    ran = watch(1, "--heartbeat-file", "missing/heartbeat")
    assert (ran.code, watch.runs) == (2, [])
    assert "cannot write missing/heartbeat" in ran.err


def test_the_heartbeat_goes_on_during_a_run_and_a_wait(watch, sandbox):
    file, seen = Path("heartbeat"), []

    def take():
        seen.append(file.exists())
        file.unlink()

    sandbox.faults.add("status", "soda", path="/checks", status=429, retry_after=30)
    sandbox.faults.add("call", method="POST", callback=take)
    watch(2, "--heartbeat-file", file, before={0: take, 1: take})
    assert seen == [True] * 3


def test_sigterm_during_a_run_exits_0(watch, sandbox, tool):
    sandbox.faults.add("call", "soda", callback=stop)
    sandbox.faults.add("hang", "collibra", seconds=30)
    assert (watch(9).code, len(watch.runs), tool.assets()) == (0, 1, [])


def test_sigterm_during_a_wait_exits_0_at_once(watch, fake_time, monkeypatch):
    def sleep(seconds):
        fake_time.sleep(seconds)
        if fake_time.slept >= 20:
            stop()

    monkeypatch.setattr(clock, "sleep", sleep)
    assert (watch(9).code, len(watch.runs)) == (0, 1)
    assert fake_time.slept < 21


def test_short_cycles_stay_within_the_rate_limits(watch):
    watch(60, "--full-every", "30s", every="1s")
    assert {each.status for _, _, requests in watch.runs for each in requests if each.service == "soda"} == {200}
    assert watch.runs[-1][0] >= 300


def test_memory_is_flat_over_1000_cycles(watch, scan, tool):
    blocks = []

    def measure():
        gc.collect()
        blocks.append(sys.getallocatedblocks())

    watch.keep = len
    before = {each: lambda each=each: scan("fail" if each % 40 else "pass") for each in range(20, 1000, 20)}
    watch(1000, "--full-every", "30m", every="10s", before=before | {301: measure, 981: measure})
    assert len(tool.sandbox.collibra.assets_of(ids.METRIC)) == 1
    # The test's own record of a run takes three blocks.
    assert blocks[1] - blocks[0] < 680 * 5


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--watch 1m --allow-removals 0", "--allow-removals is not allowed with --watch"),
        ("--watch 1m --allow-owner-changes 5", "--allow-owner-changes is not allowed with --watch"),
        ("--watch 1m --retire-leftovers", "--retire-leftovers is not allowed with --watch"),
        ("--watch 1m --dry-run", "--dry-run is not allowed with --watch"),
        ("--watch 1m --since 5m", "--since is not allowed with --watch"),
        ("--watch 1m --dataset orders", "--dataset is not allowed with --watch"),
        ("--watch 1m --expire-stale", "--watch is not allowed with --expire-stale"),
        ("--watch 1m --test-notify", "--watch is not allowed with --test-notify"),
        ("--watch 2h", "longer than --full-every"),
        ("--watch 60", "not a duration"),
        ("--watch 0s", "more than zero"),
        ("--full-every 1h", "needs --watch"),
        ("--heartbeat-file beat", "needs --watch"),
        ("--since yesterday", "neither a duration"),
        ("--since 5m --uninstall", "--since is not allowed with --uninstall"),
        ("--since 5m --retire-leftovers", "removes no asset"),
    ],
)
def test_conflicting_flags_exit_2(tool, sandbox, flags, error):
    ran = tool.command(*flags.split())
    assert (ran.code, sandbox.requests) == (2, [])
    assert error in ran.err


def test_the_oauth_token_lasts_until_it_is_refused(watch, scan, tool, collibra):
    tool.set("collibra.username", "")
    tool.set("collibra.password", "")
    tool.set("collibra.client_id", collibra.client_id)
    tool.set("collibra.client_secret", collibra.client_secret)

    def revoke():
        collibra.expire_tokens()
        scan("pass")

    watch(3, before={1: scan, 2: revoke})
    assert [sum("oauth" in each.path for each in run[2]) for run in watch.runs] == [1, 0, 1]
    assert tool.values("No gaps", RESULT) == [True]


def test_since_syncs_only_recent_updates(tool, check, fake_time):
    fake_time.advance(minutes=20)
    assert (tool.command("--since", "10m").code, len(tool.assets())) == (0, 0)
    assert (tool.command("--since", "30m").code, len(tool.assets())) == (0, 1)


@pytest.mark.parametrize(("status", "code"), [(200, 0), (400, 1)])
def test_test_notify_sends_one_message(tool, sandbox, status, code):
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        tool.set("notify", [{"url": f"json://127.0.0.1:{server.server_port}/secret-path"}])
        ran = tool.command("--test-notify")
    assert (ran.code, len(received), sandbox.requests) == (code, 1, [])
    assert "secret-path" not in ran.text


def test_a_dataset_whose_listing_was_incomplete_is_synced_again(watch, scan, check, tool):
    identity = {key: check[key] for key in ("id", "cloudUrl")}

    def list_without_id():
        scan()
        del check["id"], check["cloudUrl"]

    assert watch(3, before={1: list_without_id, 2: lambda: check.update(identity)}).code == 0
    assert tool.values("No gaps", RESULT) == [False]


def test_a_stop_before_a_cycle_has_written_is_no_failure(watch, scan, sandbox):
    def stop_in_cycle():
        scan()
        sandbox.faults.add("call", "soda", callback=stop)
        sandbox.faults.add("hang", "collibra", seconds=30)

    ran = watch(9, before={1: stop_in_cycle})

    assert ran.code == 0
    assert "FAILED" not in ran.out
    assert "ERROR" not in ran.err
