"""--history."""

import csv
from pathlib import Path

import pytest

from tests.e2e.sync.helpers import script_asset
from tests.support import command


def counts(document):
    return list(document["counts"].values())


def test_only_a_pass_fixes_a_failure(tool, soda, orders, check, next_day, period, history_url, fake_time):
    deleted, silent = (soda.add_check(orders, name, "fail") for name in ("Deleted", "Silent"))
    assert tool.sync().ok
    next_day(check, "fail")
    next_day(silent, "notEvaluated")
    soda.remove_check(deleted)
    next_day(check, "pass")

    document = period()

    assert document["counts"] == {
        "failing_at_start": 2,
        "started_failing": 1,
        "fixed": 1,
        "removed_while_failing": 1,
        "failing_at_end": 1,
    }
    assert document["seconds_to_fix"] == {"median": 2 * 86_400, "longest": 2 * 86_400}
    assert [each["check"] for each in document["open_failures"]] == ["Silent"]
    assert list(document["failing_by_day"].values()) == [2, 3, 3, 1]
    today = f"{fake_time.now():%Y-%m-%d}"
    assert counts(period(f"{today}..{today}")) == [3, 0, 1, 1, 1]


@pytest.mark.parametrize("mode", ["retire", "keep"])
def test_an_excluded_failure_is_removed(tool, soda, orders, period, mode):
    tool.set("removal.on_excluded", mode)
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    returns = soda.add_dataset("returns", attributes={"collibra_sync": True})
    orders["attributes"] = {"collibra_sync": True}
    soda.add_check(returns, "Excluded", "fail")
    assert tool.sync().ok
    returns["attributes"]["collibra_sync"] = False
    assert tool.sync().ok

    assert counts(period()) == [1, 0, 0, 1, 0]


def test_deployments_with_different_filters_do_not_end_each_others_failures(tool, soda, orders, period):
    tool.set("removal.on_excluded", "keep")
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    orders["attributes"] = {"sales": True}
    soda.add_check(orders, "Passing", "pass")
    soda.add_check(soda.add_dataset("returns", attributes={"service": True}), "Steady", "fail")
    for attribute in ("sales", "service") * 3:
        tool.set("soda.attributes.soda_collibra_sync_dataset_attribute", attribute)
        assert tool.sync().ok

    assert counts(period())[2:] == [0, 0, 1]


def test_the_figures_by_owner_domain_and_dataset(tool, soda, collibra, orders, check, next_day, period):
    soda.set_owners(orders, [soda.add_user("ann@shop.example")])
    soda.add_check(soda.add_dataset("returns"), "Other", "fail")
    assert tool.sync().ok
    next_day(check, "fail")

    document = period()

    assert {each["owner"]: counts(each) for each in document["by_owner"]} == {
        "ann@shop.example": [0, 1, 0, 0, 1],
        "(no owner)": [1, 0, 0, 0, 1],
    }
    assert sorted(each["domain"] for each in document["by_domain"]) == ["(no table)", "Warehouse Tables"]
    assert counts(period("9d", "--dataset", "RETURNS")) == [1, 0, 0, 0, 1]
    assert tool.command("--history", "9d", "--dataset", "misspelt").code == 2


def test_it_says_what_it_does_not_know(tool, check, next_day, fake_time):
    assert "Nothing has been recorded" in tool.command("--history", "30d").out
    assert tool.sync().ok
    fake_time.advance(days=4)
    next_day(check, "pass")

    out = tool.command("--history", "30d").out

    assert "Nothing is known before that" in out
    assert "(5 days), so changes in that time may be missing." in out


def test_it_needs_neither_a_config_nor_credentials(tool, check, next_day):
    assert tool.sync().ok
    next_day(check, "fail")

    ran = command("--history", "30d")

    assert (ran.code, "orders: Is valid" in ran.out) == (0, True)


def test_the_csv_has_a_row_for_each_change_and_no_formula(tool, soda, orders, next_day):
    check = soda.add_check(orders, "=1+1")
    assert tool.sync().ok
    next_day(check, "fail"), next_day(check, "fail"), next_day(check, "pass")

    assert tool.command("--history", "30d", "--report-csv", "changes.csv").code == 0

    with Path("changes.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["Status"], row["Change"]) for row in csv.DictReader(file) if row["Check"] == "'=1+1"]
    assert rows == [("pass", ""), ("fail", "Started failing"), ("pass", "Fixed")]

    tool.set("csv_separator", "semicolon")
    assert tool.command("--history", "30d", "--report-csv", "changes.csv").code == 0
    assert '"Fixed";"pass"' in Path("changes.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", ["30", "2026-12-31..2026-10-01", "2026-02-30..2026-03-01", "soon"])
def test_a_period_that_cannot_be_read_is_refused(text):
    ran = command("--history", text)
    assert (ran.code, "--history" in ran.err) == (2, True)


def test_the_recordings(tool, soda, reference, period, fake_time):
    for name in ("earlier", "later"):
        fake_time.advance(days=1)
        soda.load(reference / "recorded" / f"soda-cloud-{name}.json")
        assert tool.sync(allow_removals=1000).ok

    assert counts(period()) == [119, 1, 6, 19, 95]


def test_an_adopted_check_keeps_its_history_when_its_url_loses_the_organisation(tool, soda, collibra, orders, period):
    check = soda.add_check(orders, "Adopted", "fail")
    script_asset(collibra, "old", check["cloudUrl"])
    assert tool.sync().ok
    orders["cloudUrl"] = orders["cloudUrl"].replace(f"/o/{soda.organisation}", "")

    assert tool.sync().to_dict()["transitions"] == []
    assert counts(period()) == [0, 1, 0, 0, 1]


def test_a_gap_is_named_when_every_run_is_narrowed(tool, orders, period, fake_time):
    for days in (0, 1, 9):
        fake_time.advance(days=days)
        assert tool.command("--dataset", "orders").code == 0

    assert len(period()["gaps"]) == 1
