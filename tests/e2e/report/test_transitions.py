"""Every kind of run reports the transitions that it wrote, once."""

import json
import re
import threading
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from integration.api import publish_scan
from integration.errors import ServiceError
from integration.sandbox import ids
from integration.sync.apply.plan import apply
from tests.core_results import item, scan


@pytest.fixture
def check(tool, soda, collibra):
    """A synced check that passed, and now fails in Soda."""
    collibra.add_table("shop>public>orders")
    added = soda.add_check(soda.add_dataset("orders"), "Has <b>rows</b>", tested=2000, failed=0)
    assert tool.sync().ok
    soda.set_result(added, "fail", 2000, 7)
    return added


def kinds(result):
    return [(each["kind"], each["check"]) for each in result.to_dict()["transitions"]]


@pytest.mark.parametrize("flags", [[], ["--dataset", "orders"]])
def test_the_log_and_every_report_have_it_once(tool, check, tmp_path, flags):
    line = "failing: shop>public>orders: Has <b>rows</b> (fail, failed rows: 7 of 2,000)"

    preview = tool.command("--dry-run", *flags)
    ran = tool.command("--report-json", "report.json", "--report-html", "report.html", *flags)

    assert f"Transitions (1 failing):\n  {line}" in preview.out
    assert f"Transitions (1 failing):\n  {line}" in ran.out
    assert f"INFO Transition: {line}" in ran.err
    (entry,) = json.loads((tmp_path / "report.json").read_bytes())["transitions"]
    assert (entry["kind"], entry["table"], entry["soda_url"]) == ("failing", "shop>public>orders", check["cloudUrl"])
    assert entry["collibra_url"].endswith(tool.asset(check["name"]).id)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'<section id="(\w+)"', page)[0] == "transitions"
    assert "Started failing" in page
    assert "<b>rows" not in page
    assert "Transition" not in tool.command(*flags).text


@pytest.mark.parametrize("has_history", [True, False])
def test_a_failure_whose_write_is_refused_is_reported_once(tool, check, collibra, has_history):
    """Without a history only the asset remembers, so the failure is reported by the run that writes it."""
    if not has_history:
        tool.set("history.url", "none")
    collibra.refuse(lambda _method, route, _item: route == "/attributes/bulk")
    refused = kinds(tool.sync())
    collibra.refusals.clear()

    failure = [("failing", check["name"])]
    assert (refused, kinds(tool.sync())) == ((failure, []) if has_history else ([], failure))


def test_expiry_reports_a_lost_result_with_its_table(tool, check, fake_time, report):
    tool.set("results.stale_after_days", 7)
    fake_time.advance(days=10)

    (entry,) = report("--expire-stale")["transitions"]

    assert (entry["kind"], entry["status"], entry["soda_url"]) == ("lost", "stale", check["cloudUrl"])
    assert entry["table"] == "shop>public>orders"
    assert report("--expire-stale")["transitions"] == []


@pytest.mark.parametrize("kind", ["narrowed", "core"])
def test_a_new_dataset_is_a_first_load_only_in_an_empty_catalog(tool, soda, collibra, kind):
    def load(name):
        if kind == "core":
            return publish_scan(scan(item("rows", name, identity=name, outcome="fail")), tool.config)
        soda.add_check(soda.add_dataset(name), "rows", "fail")
        return tool.sync(datasets=name)

    assert kinds(load("orders")) == []
    assert len(collibra.assets_of(ids.METRIC)) == 1
    assert kinds(load("parcels")) == [("failing", "rows")]


def test_a_full_first_load_has_none(tool, soda):
    soda.add_check(soda.add_dataset("orders"), "rows", "fail")

    result = tool.sync()

    assert (result.counts["checks_created"], kinds(result)) == (1, [])


def test_a_run_of_recent_changes_has_them_and_says_since_when(tool, check):
    result = tool.sync(since=datetime(2020, 1, 2, 3, tzinfo=UTC))

    assert kinds(result) == [("failing", check["name"])]
    assert result.to_dict()["since"] == "2020-01-02T03:00:00+00:00"
    for text in (str(result), result.to_html()):
        assert "narrowed to the datasets that Soda updated since 2020-01-02 03:00:00 UTC." in text


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(tool, check):
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        tool.set("notify", [{"url": f"json://127.0.0.1:{server.server_port}/secret-path"}])
        yield server
        server.shutdown()


def test_a_dry_run_names_the_recipient_and_only_the_real_run_sends(tool, receiver):
    preview = tool.sync(dry_run=True)
    (recipient,) = preview.to_dict()["notifications"]["recipients"]
    assert f"Notifications would go to (1):\n  {recipient}" in str(preview)
    assert receiver.bodies == []

    assert tool.sync().to_dict()["notifications"] == {
        "recipients": [recipient],
        "failures": [],
        "oldest_undelivered": None,
    }
    tool.assert_in_sync()
    assert len(receiver.bodies) == 1


def test_a_failed_delivery_exits_3_and_loses_nothing(tool, receiver):
    receiver.status = 400

    result = tool.sync()

    assert result.exit_code == 3
    assert "Failed notifications (1):" in str(result)
    assert "Failed notification:" in result.to_html()
    assert "Not everything was written" not in result.to_html()
    assert "secret-path" not in f"{result}{result.to_html()}{result.to_dict()}"
    receiver.status = 200
    tool.assert_in_sync()


def test_a_run_that_fails_after_the_write_still_notifies(tool, check, receiver, monkeypatch):
    def apply_and_fail(*arguments):
        return replace(apply(*arguments), error=ServiceError("Collibra went away."))

    monkeypatch.setattr("integration.sync.execute.apply", apply_and_fail)

    result = tool.sync()

    assert (result.exit_code, kinds(result), len(receiver.bodies)) == (1, [("failing", check["name"])], 1)
