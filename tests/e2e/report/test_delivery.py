"""Metrics, and reports that cannot be delivered."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.e2e.report import failures
from tests.metrics import samples

SUCCESS, ATTEMPT = "last_success_timestamp_seconds", "last_attempt_timestamp_seconds"
GROUP = "/metrics/job/soda_collibra_sync/source/cloud"
FILE_FLAGS = ("--report-json", "--report-html", "--report-csv", "--metrics-file")


class Push(BaseHTTPRequestHandler):
    def do_POST(self):
        """As on a Pushgateway, a POST replaces only the metrics that it names."""
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.groups.setdefault(self.path, {}).update(samples(body))
        if self.server.status:
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def gateway():
    with HTTPServer(("127.0.0.1", 0), Push) as server:
        server.groups, server.status, server.address = {}, 200, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["file", "gateway"])
def measure(request, shop_tool, gateway):
    """Runs the command, and returns the metrics that are stored afterwards."""
    path = Path("new folder/sync.prom")

    def run(*flags):
        if request.param == "gateway":
            shop_tool.command("--metrics-pushgateway", f"http://{gateway.address}", *flags)
            return dict(gateway.groups[GROUP])
        shop_tool.command("--metrics-file", path, *flags)
        return samples(path.read_text(encoding="utf-8"))

    return run


def test_metrics_tell_the_run(measure, sandbox, fake_time):
    sandbox.faults.add("call", "collibra", "POST", callback=lambda: fake_time.advance(seconds=7))

    metrics = measure()

    assert metrics[SUCCESS] == metrics[ATTEMPT] == pytest.approx(fake_time.now().timestamp(), abs=0.01)
    expected = {"exit_code": 0, "duration_seconds": 7, "checks": 19, "changes.checks_created": 19, "rejects": 0}
    assert {name: metrics[name] for name in expected} == expected
    assert metrics["requests.soda"] + metrics["requests.collibra"] == len(sandbox.requests)


@pytest.mark.parametrize(("arrange", "code"), [(failures.refuse_sign_in, 1), (failures.break_config, 2)])
def test_the_last_success_survives_failed_runs(measure, shop_tool, fake_time, arrange, code):
    success = measure()[SUCCESS]
    arrange(shop_tool)

    for hours in (1, 2):
        fake_time.advance(hours=1)
        metrics = measure()
        assert (metrics[SUCCESS], metrics[ATTEMPT], metrics["exit_code"]) == (success, success + hours * 3600, code)


def test_the_counts_of_checks_are_those_of_the_last_run_that_saw_all_checks(measure, shop_tool, fake_time):
    def counts(*flags):
        metrics = measure(*flags)
        return [metrics[f"checks_{name}"] for name in ("failing", "stale", "unlinked")]

    assert counts() == [3, 0, 2]
    fake_time.advance(days=40)
    assert counts() == [3, 18, 2]
    assert counts("--dataset", "orders") == [3, 18, 2]
    failures.refuse_sign_in(shop_tool)
    assert counts() == [3, 18, 2]


def test_a_run_that_needs_attention_is_no_success(measure, shop_tool):
    failures.refuse_a_value(shop_tool)

    metrics = measure()

    assert (metrics["exit_code"], metrics["rejects"]) == (3, 2)
    assert SUCCESS not in metrics


def test_a_dry_run_leaves_the_metrics_alone(measure, fake_time):
    before = measure()
    fake_time.advance(days=1)

    assert measure("--dry-run") == before


@pytest.mark.parametrize("flags", [("--dataset", "orders"), ("--datasource", "*")])
def test_a_narrowed_run_keeps_the_last_success_time(measure, fake_time, flags):
    success = measure()[SUCCESS]
    fake_time.advance(hours=1)

    metrics = measure(*flags)

    assert (metrics["exit_code"], metrics[SUCCESS], metrics[ATTEMPT]) == (0, success, success + 3600)


@pytest.mark.parametrize(
    ("form", "group"),
    [
        ("{}", GROUP),
        (" http://{}/ ", GROUP),
        ("http://{}/push", f"/push{GROUP}"),
        ("http://{}/metrics/job/sync/team/sales", "/metrics/job/sync/team/sales/source/cloud"),
    ],
)
def test_the_gateway_may_be_named_in_several_ways(tool, gateway, form, group):
    tool.command("--metrics-pushgateway", form.format(gateway.address))

    assert list(gateway.groups) == [group]


@pytest.mark.parametrize(
    ("status", "words"), [(500, "answered 500"), (307, "answered 307"), (None, "cannot be reached")]
)
def test_a_failing_gateway_is_logged_without_its_password(tool, gateway, status, words):
    gateway.status = status

    ran = tool.command("--debug", "--metrics-pushgateway", f"http://sync:hunter2@{gateway.address}")

    assert ran.code == 3
    assert f"WARNING --metrics-pushgateway was not delivered: the Pushgateway {words}" in ran.err
    assert "hunter2" not in ran.text
    assert list(gateway.groups) == [GROUP]


@pytest.mark.parametrize("blocked", FILE_FLAGS)
def test_one_failed_delivery_needs_attention_and_does_not_stop_the_others(shop_tool, blocked):
    paths = {flag: Path("reports", flag) for flag in FILE_FLAGS}
    paths[blocked].mkdir(parents=True)

    ran = shop_tool.command(*(word for pair in paths.items() for word in pair))

    assert ran.code == 3
    assert re.findall(r"WARNING (\S+) was not delivered", ran.err) == [blocked]
    assert {path.name for path in Path("reports").iterdir() if path.is_file()} == set(FILE_FLAGS) - {blocked}
