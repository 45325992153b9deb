"""Every kind of run reports the transitions that it wrote, once."""

import json
import re

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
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


def test_a_refused_write_is_reported_by_the_run_that_succeeds(tool, check, collibra):
    collibra.refuse(lambda _method, route, _item: route == "/attributes/bulk")
    assert kinds(tool.sync()) == []
    collibra.refusals.clear()

    assert kinds(tool.sync()) == [("failing", check["name"])]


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
