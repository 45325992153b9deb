"""How --demo reads. tests/test_integration.py runs it as a process."""

import os
import re
from pathlib import Path

from integration.sandbox import shop
from tests.support import command


def test_the_demo_warns_once_and_its_table_fits_a_narrow_terminal():
    ran = command("--demo", "--report-html", "page.html")

    catalog, owners = ran.out.split("▶ ")[2:4]
    assert ran.code == 0
    assert [line.split()[0] for line in ran.err.splitlines()] == ["WARNING", "shop.public.returns"]
    assert max(map(len, catalog.splitlines())) <= 80
    assert "payments   Finance (group), warehouse.owner" in owners
    assert "Open page.html" in ran.out


def test_the_demo_shows_business_rules_coverage_and_a_draft():
    out = command("--demo", "--report-html", "page.html").out

    assert re.search("Every payment has an order +Payments reconcile with orders", out)
    assert re.search("invoices>vat_number +table not in Soda", out)
    assert "Critical columns covered: 3 of 7" in out
    assert 'name: "country has only allowed values"' in out


def test_the_demo_shows_one_digest():
    out = command("--demo", "--report-html", "page.html").out

    assert (
        out.count(
            "Data quality: 1 recovered, 1 removed in 2 tables (warehouse)\n\nRecovered: Every order has a customer\n"
        )
        == 1
    )


def test_the_demo_shows_some_weeks_of_history_and_leaves_the_users_own_alone():
    out = command("--demo", "--report-html", "page.html").out

    assert re.search(r"Started failing +3\nFixed +4\n", out)
    assert "Gap: there was no full sync" in out
    assert list(Path(os.environ["XDG_STATE_HOME"]).iterdir()) == []


def test_the_demo_does_not_point_at_a_page_that_it_could_not_write():
    Path("page.html").mkdir()

    ran = command("--demo", "--report-html", "page.html")

    assert "--report-html was not delivered" in ran.err
    assert "page.html" not in ran.out


def test_the_demo_stops_at_a_step_that_fails(monkeypatch):
    monkeypatch.setattr(shop, "next_day", lambda sandbox: sandbox.faults.add("status", times=None, status=401))

    ran = command("--demo")

    assert ran.code == 1
    assert ran.err.count("ERROR") == 1
    assert "The second sync" not in ran.out
