"""Services that fail, throttle or answer nonsense, and the limits that a run keeps to."""

import json
import re
from pathlib import Path

import pytest
import requests

from integration.sandbox import Latency, Sandbox, ids
from tests.e2e.safety.scene import WRITES, add_checks, change_everything, constants, give_owner, holdings, sent, tally
from tests.support import BANNER, Tool

SERVICES = ("soda", "collibra")
READS = {"soda": "/checks", "collibra": "/attributes"}
PERSISTENT_FAULTS = {
    "503": ({"kind": "status", "status": 503}, "answered 503"),
    "404": ({"kind": "status", "status": 404}, "answered 404"),
    "429": ({"kind": "status", "status": 429, "retry_after": 3600}, "http.rate_limit_wait_seconds"),
    "drop": ({"kind": "drop"}, "failed on the way"),
    "page": ({"kind": "html"}, "not with JSON"),
}


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("name", PERSISTENT_FAULTS)
def test_a_read_that_keeps_failing_fails_the_run_and_changes_nothing(tool, sandbox, service, name):
    fault, words = PERSISTENT_FAULTS[name]
    change_everything(tool)
    before = holdings(sandbox)
    sandbox.faults.add(service=service, path=READS[service], times=None, **fault)

    ran = tool.command()

    assert ran.code == 1
    assert words in ran.err
    assert BANNER not in ran.text
    assert "Traceback" not in ran.text
    assert holdings(sandbox) == before


def test_the_process_gives_up_on_a_service_that_never_answers(tool, sandbox):
    add_checks(sandbox, 1)
    tool.set("http.timeout_seconds", 0.05)
    sandbox.faults.add("hang", "collibra", times=None, seconds=600)

    ran = tool.process()

    assert (ran.code, tool.assets()) == (1, [])
    assert "http.timeout_seconds" in ran.err


@pytest.mark.parametrize("fault", [{"kind": "status", "status": 503}, {"kind": "html"}])
def test_a_failed_run_reports_what_it_did(tool, sandbox, fault):
    add_checks(sandbox, 3)
    sandbox.faults.add(method="POST", path="/relations/bulk", times=None, **fault)

    ran = tool.command("--report-json", "report.json")

    assert ran.code == 1
    assert all(each in ran.out for each in ("INTEGRATION FAILED", "Checks created: 3", "Column relations created: 0"))
    report = json.loads(Path("report.json").read_bytes())
    assert (report["ok"], len(report["changes"])) == (False, 3)
    assert {each["kind"] for each in report["rejects"]} <= {"relation"}
    assert tally(tool, ids.RESULT) == {True: 3}


def test_an_unexpected_exception_shows_its_traceback_only_with_debug(tool, sandbox, monkeypatch):
    monkeypatch.setattr("integration.sync.run.add_copies", lambda *_: 1 / 0)

    plain, debug = tool.command(), tool.command("--debug")

    assert (plain.code, debug.code) == (1, 1)
    assert "Unexpected ZeroDivisionError. Run with --debug" in plain.err
    assert ("Traceback" in plain.text, "Traceback" in debug.text) == (False, True)


@pytest.mark.parametrize("arguments", [("--no-such-flag",), ("--allow-removals", "-1"), ("--config", "absent.yaml")])
def test_bad_usage_exits_2_before_any_request(tool, sandbox, arguments):
    ran = tool.command(*arguments)

    assert (ran.code, ran.out, sandbox.requests) == (2, "", [])


def test_a_single_run_gets_no_429(fake_time, tmp_path):
    with Sandbox(rate_limits=True, clock=fake_time.monotonic) as sandbox:
        for number in range(105):
            add_checks(sandbox, 1, f"table_{number}")
        give_owner(sandbox, "sales.steward@shop.example")

        ran = Tool(sandbox, tmp_path).command("--allow-owner-changes", 105, constants=constants(DEFAULT_PAGE_SIZE=10))

        assert ran.code == 0
        reads = [each.path.endswith("/datasets") for each in sent(sandbox, "GET", "/v1/datasets")]
        # The listing has 11 pages, and each dataset is read again before its update.
        assert (reads.count(True), reads.count(False), len(sent(sandbox, *WRITES[-1]))) == (11, 105, 105)
        assert [each.path for each in sandbox.requests if each.status == 429] == []


def test_a_small_run_never_waits(tool, sandbox, fake_time):
    change_everything(tool)

    assert tool.sync().ok
    assert fake_time.slept == 0


def test_a_run_outlasts_a_window_that_others_used_up(tool, sandbox, soda):
    add_checks(sandbox, 1)
    soda.rate_limits = True
    for _ in range(10):
        requests.get(f"{sandbox.soda_url}/datasets", auth=(soda.api_key_id, soda.api_key_secret), timeout=30)

    assert (tool.sync().exit_code, len(tool.assets())) == (0, 1)
    assert any(each.status == 429 for each in sandbox.requests)


def test_calls_run_side_by_side_but_never_on_one_asset_or_beyond_max_workers(fake_time, tmp_path):
    with Sandbox(latency=Latency(0.005, 0, 0)) as sandbox:
        for dimension in ("Completeness", "Validity"):
            add_checks(sandbox, 12, dimension.lower(), dimension=dimension)
        tool = Tool(sandbox, tmp_path)
        tool.set("http.max_workers", 3)
        # Soda is done by then, so the peak is Collibra's alone.
        sandbox.faults.add("call", None, *WRITES[0], callback=sandbox.clear_log)

        assert tool.command(constants=constants(BATCH_SIZE=2)).code == 0
        assert sandbox.overlaps == 0
        assert 1 < sandbox.peak_in_flight <= 3


def test_batch_size_and_page_size_take_effect(tool, sandbox):
    add_checks(sandbox, 25)

    assert tool.command(constants=constants(BATCH_SIZE=10, DEFAULT_PAGE_SIZE=12)).code == 0
    assert sorted(len(each.body) for each in sent(sandbox, *WRITES[0])) == [5, 10, 10]
    assert [each.query["size"] for each in sent(sandbox, "GET", "/checks")] == [["12"]] * 3
    assert sent(sandbox, "GET", "/attributeTypes")[0].query["limit"] == ["12"]


def test_no_call_has_over_a_thousand_items_whatever_the_batch_size(tool, sandbox):
    add_checks(sandbox, 120)

    assert tool.command(constants=constants(BATCH_SIZE=500)).code == 0
    assert [len(each.body) for each in sent(sandbox, *WRITES[3])] == [1000, 200]


@pytest.mark.parametrize("request_", [("GET", "/checks"), WRITES[0]], ids=" ".join)
@pytest.mark.parametrize("retries", [0, 5])
def test_max_retries_takes_effect(tool, sandbox, request_, retries):
    add_checks(sandbox, 1)
    fault = sandbox.faults.add("status", None, *request_, times=None, status=502)

    assert tool.command(constants=constants(MAX_RETRIES=retries)).code == 1
    assert fault.struck == retries + 1


def test_rate_limit_delay_takes_effect(tool, sandbox, fake_time):
    sandbox.faults.add("status", "soda", status=429)

    assert tool.command(constants=constants(RATE_LIMIT_DELAY=20)).code == 0
    assert 20 <= round(fake_time.slept) <= 25


def test_a_long_wait_is_announced_without_any_flag(tool, sandbox):
    sandbox.faults.add("status", "soda", status=429, retry_after=30)

    assert re.search(r"rate limited \(429\).* \(next try in 30.0 s", tool.command().err)
