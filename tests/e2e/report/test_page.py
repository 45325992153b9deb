"""--report-html, as far as it shows without a browser. testing/browser has the rest."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from integration.sandbox import ids
from tests.e2e.report import failures

IN_SYNC = "Collibra is in sync with Soda"


def page_of(tool, *flags):
    assert "not delivered" not in tool.command("--report-html", "page.html", *flags).err
    html = Path("page.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    return SimpleNamespace(html=html, **data)


def test_the_worst_come_first(shop_tool):
    page = page_of(shop_tool)

    assert IN_SYNC in page.html
    assert [(check["result"], check["failed"]) for check in page.checks[:6]] == [
        ("fail", "3,331"),
        ("fail", "208"),
        ("fail", "57"),
        ("warn", "431"),
        ("warn", "412"),
        ("none", None),
    ]
    assert page.datasets[0]["name"] == "shop.public.orders"
    assert page.datasets[0]["counts"] == {"fail": 1, "warn": 1, "none": 0, "pass": 3}


@pytest.mark.parametrize(
    ("arrange", "flags", "words", "caveats"),
    [
        (failures.add_leftover, ["--dry-run"], "Dry run: nothing was written", {"Not written yet"}),
        (failures.fail_asset_writes, [], "The run failed", {"Not written"}),
        (failures.refuse_a_value, [], "needs attention", {"Partly written", None}),
        (failures.refuse_sign_in, [], "The run failed", set()),
        (failures.refuse_sign_in, ["--dry-run"], "The dry run failed", set()),
        (failures.break_config, [], "http.max_workers", set()),
    ],
)
def test_unwritten_results_are_never_shown_as_written(shop_tool, arrange, flags, words, caveats):
    arrange(shop_tool)

    page = page_of(shop_tool, *flags)

    assert words in page.html
    assert IN_SYNC not in page.html
    assert {check["write_status"] for check in page.checks} == caveats


def test_tolerated_rejects_still_show(shop_tool):
    failures.refuse_a_value(shop_tool)
    shop_tool.set("rejects.reject_value", 2)

    page = page_of(shop_tool)

    assert "within the configured limit" in page.html
    assert IN_SYNC not in page.html
    assert ["Rows Failed: 400 refused: Too many."] in [reject["lines"] for reject in page.rejects]


def test_an_owner_without_a_soda_account_makes_the_headline_amber(tool, soda, collibra):
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "loaded")
    collibra.add_responsibility(collibra.catalog_tables(soda)[orders["id"]], collibra.add_user("new@shop.example"))

    page = page_of(tool)

    assert '<div id="verdict" class="warn">' in page.html
    assert "Ownership sync failures: 1." in page.html
    assert "invite any owner" in page.html


def test_a_run_with_no_checks_says_so(tool):
    assert "had no checks to sync" in page_of(tool).html


@pytest.mark.parametrize(
    ("on_removed", "planned", "done"),
    [("retire", "To retire", ("Retired", True)), ("delete", "To delete", ("Deleted", False))],
)
def test_changes_are_worded_as_planned_or_done_and_link_only_to_assets_that_exist(next_day, on_removed, planned, done):
    def changes(*flags):
        return [(each["action"], bool(each["collibra"])) for each in page_of(next_day, *flags).changes]

    next_day.set("removal.on_removed", on_removed)

    assert changes("--dry-run") == [(planned, True), ("To change", True), ("To change", True), ("To add", False)]
    assert changes() == [done, ("Changed", True), ("Changed", True), ("New", True)]


def test_changes_of_dates_alone_fold_into_one_line(shop_tool, fake_time):
    shop_tool.sync()
    fake_time.advance(days=1)

    page = page_of(shop_tool)

    assert page.changes == []
    assert "date changed on 19 checks" in page.html


def test_holds_leftovers_and_missing_links_are_listed(next_day):
    failures.hold_removals(next_day)
    failures.add_leftover(next_day)

    page = page_of(next_day)

    assert "--allow-removals 2" in page.html
    assert [(each["action"], each["name"]) for each in page.held] == [
        ("To retire", "old___orders"),
        ("To retire", "Legacy code is filled"),
    ]
    assert [each["name"] for each in page.leftovers] == ["old___orders"]
    assert [each["lines"] for each in page.unlinked] == [
        ["Collibra has no table whose name ends in shop>public>returns."]
    ] * 2


def test_datasets_of_one_name_have_a_bar_each(tool, soda):
    for place, status in (("eu", "pass"), ("us", "fail")):
        soda.add_check(soda.add_dataset("orders", datasource=place), "loaded", status)

    assert [(each["name"], each["counts"]["fail"]) for each in page_of(tool).datasets] == [
        ("shop.public.orders (us)", 1),
        ("shop.public.orders (eu)", 0),
    ]


def test_no_report_holds_a_secret(shop_tool, soda, collibra):
    failures.refuse_a_value(shop_tool)

    # The page holds the CSV report's cells too, but compressed.
    page = page_of(shop_tool, "--report-json", "report.json", "--report-csv", "report.csv")
    text = page.html + "".join(Path(name).read_text(encoding="utf-8") for name in ("report.json", "report.csv"))

    assert [each for each in (soda.api_key_id, soda.api_key_secret, collibra.password) if each in text] == []


def test_a_tables_rows_belong_to_the_datasets_that_are_matched_to_it(tool, soda, collibra):
    other_domain = collibra.add_domain("Copies", ids.PHYSICAL_DOMAIN_TYPE)
    tables = {
        "first": collibra.add_table("dwh>orders"),
        "same_name": collibra.add_table("dwh>orders", domain_id=other_domain),
        "longer_name": collibra.add_table("dwh>orders.old"),
    }
    for name, table in tables.items():
        soda.add_check(soda.add_dataset(name), "loaded", tested=10, failed=0)
        collibra.add_tags(collibra.add_column(table, name), "critical")
    tool.set("table_mapping", [{"dataset": f"*.{name}", "table": table} for name, table in tables.items()])
    tool.set("table_summary", {"score_attribute": ids.QUALITY_SCORE})
    tool.set("critical_columns.tag", "critical")

    page = page_of(tool, "--dry-run")

    summaries = {row["collibra"].split("/")[-1]: row["dataset"] for row in page.changes if row["change"] == "tables"}
    assert summaries == {table: [f"shop.public.{name}"] for name, table in tables.items()}
    assert {row["name"].split(">")[-1]: row["dataset"] for row in page.uncovered} == {
        f"{name}(column)": [f"shop.public.{name}"] for name in tables
    }


def test_a_warning_that_becomes_a_failure_is_one_transition_without_a_status_attribute(tool, soda, tmp_path):
    tool.set("history.url", f"sqlite:///{tmp_path / 'history.db'}")
    check = soda.add_check(soda.add_dataset("orders"), "Total is set", "warn")
    assert tool.sync().ok
    soda.set_result(check, "fail")

    previewed, written, repeated = (page_of(tool, *flags).transitions for flags in (["--dry-run"], [], []))

    assert [(row["name"], row["action"]) for row in written] == [("Total is set", "Started failing")]
    assert (previewed, repeated) == (written, [])


def test_a_failure_that_a_stale_pass_ends_is_shown_without_a_result(tool, soda, tmp_path):
    tool.set("history.url", f"sqlite:///{tmp_path / 'history.db'}")
    soda.scan_time = datetime.now(UTC) - timedelta(days=50)
    check = soda.add_check(soda.add_dataset("orders"), "Total is set", "fail")
    assert tool.sync().ok
    soda.scan_time += timedelta(days=1)
    soda.set_result(check, "pass")

    assert [(row["action"], row["outcome"]) for row in page_of(tool).transitions] == [("Recovered", "none")]
