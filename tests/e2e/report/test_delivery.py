"""Metrics, and reports that cannot be delivered."""

import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.e2e.report import troubles
from tests.support import ROOT

SUCCESS, ATTEMPT = "last_success_timestamp_seconds", "last_attempt_timestamp_seconds"
GROUP = "/metrics/job/soda_collibra_sync/source/cloud"
FILE_FLAGS = ("--report-json", "--report-html", "--metrics-file")


def samples(text):
    found = {}
    for sample in (each for family in text_string_to_metric_families(text) for each in family.samples):
        assert sample.labels.pop("source") == "cloud"
        found[".".join([sample.name.removeprefix("soda_collibra_"), *sample.labels.values()])] = sample.value
    return found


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
def measure(request, stocked, gateway):
    """Runs the command, and gives the metrics that then stand."""
    path = Path("new folder/sync.prom")

    def run(*flags):
        if request.param == "gateway":
            stocked.command("--metrics-pushgateway", f"http://{gateway.address}", *flags)
            return dict(gateway.groups[GROUP])
        stocked.command("--metrics-file", path, *flags)
        return samples(path.read_text(encoding="utf-8"))

    return run


def test_metrics_tell_the_run(measure, sandbox, fake_time):
    sandbox.faults.add("call", "collibra", "POST", callback=lambda: fake_time.advance(seconds=7))

    metrics = measure()

    assert metrics[SUCCESS] == metrics[ATTEMPT] == pytest.approx(fake_time.now().timestamp(), abs=0.01)
    expected = {"exit_code": 0, "duration_seconds": 7, "checks": 19, "changes.checks_created": 19, "rejects": 0}
    assert {name: metrics[name] for name in expected} == expected
    assert metrics["requests.soda"] + metrics["requests.collibra"] == len(sandbox.requests)


@pytest.mark.parametrize(("trouble", "code"), [(troubles.refuse_sign_in, 1), (troubles.break_config, 2)])
def test_the_last_success_survives_failed_runs(measure, stocked, fake_time, trouble, code):
    success = measure()[SUCCESS]
    trouble(stocked)

    for hours in (1, 2):
        fake_time.advance(hours=1)
        metrics = measure()
        assert (metrics[SUCCESS], metrics[ATTEMPT], metrics["exit_code"]) == (success, success + hours * 3600, code)


def test_a_run_that_needs_attention_is_no_success(measure, stocked):
    troubles.refuse_a_value(stocked)

    metrics = measure()

    assert (metrics["exit_code"], metrics["rejects"]) == (3, 2)
    assert SUCCESS not in metrics


def test_a_dry_run_leaves_the_metrics_alone(measure, fake_time):
    before = measure()
    fake_time.advance(days=1)

    assert measure("--dry-run") == before


@pytest.mark.parametrize("flags", [("--dataset", "orders"), ("--datasource", "*")])
def test_a_narrowed_run_leaves_the_last_success_standing(measure, fake_time, flags):
    success = measure()[SUCCESS]
    fake_time.advance(hours=1)

    metrics = measure(*flags)

    assert (metrics["exit_code"], metrics[SUCCESS], metrics[ATTEMPT]) == (0, success, success + 3600)


def test_the_metrics_file_is_written_through_a_link(stocked):
    Path("link.prom").symlink_to("sync.prom")

    stocked.command("--metrics-file", "link.prom")

    assert Path("link.prom").is_symlink()
    assert samples(Path("sync.prom").read_text(encoding="utf-8"))["checks"] == 19


def test_the_metrics_file_may_be_a_pipe(stocked):
    reader, writer = os.pipe()
    stocked.command("--metrics-file", f"/dev/fd/{writer}")
    os.close(writer)

    with os.fdopen(reader, encoding="utf-8") as pipe:
        assert samples(pipe.read())["checks"] == 19


def test_a_damaged_metrics_file_is_replaced(stocked):
    path = Path("sync.prom")
    path.write_bytes(b"\xff{ not metrics")

    stocked.command("--metrics-file", path)

    assert samples(path.read_text(encoding="utf-8"))["checks"] == 19


def test_the_docs_name_every_metric(stocked):
    stocked.command("--metrics-file", "sync.prom")
    page = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")

    written = re.findall(r"# TYPE (\w+)", Path("sync.prom").read_text(encoding="utf-8"))

    assert re.findall(r"(?m)^\| `(soda_collibra_\w+)", page) == written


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
def test_a_failing_gateway_is_logged_without_its_password(stocked, gateway, status, words):
    gateway.status = status

    ran = stocked.command("--debug", "--metrics-pushgateway", f"http://sync:hunter2@{gateway.address}")

    assert ran.code == 0
    assert f"ERROR --metrics-pushgateway was not delivered: the Pushgateway {words}" in ran.err
    assert "hunter2" not in ran.text
    assert list(gateway.groups) == [GROUP]


@pytest.mark.parametrize("blocked", FILE_FLAGS)
@pytest.mark.parametrize(("trouble", "code"), [(troubles.add_leftover, 0), (troubles.refuse_a_value, 3)])
def test_one_failed_delivery_changes_neither_the_exit_code_nor_the_others(stocked, blocked, trouble, code):
    trouble(stocked)
    paths = {flag: Path("reports", flag) for flag in FILE_FLAGS}
    paths[blocked].mkdir(parents=True)

    ran = stocked.command(*(word for pair in paths.items() for word in pair))

    assert ran.code == code
    assert re.findall(r"ERROR (\S+) was not delivered", ran.err) == [blocked]
    assert {path.name for path in Path("reports").iterdir() if path.is_file()} == set(FILE_FLAGS) - {blocked}
