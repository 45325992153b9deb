"""--report-csv and SyncResult.to_csv()."""

import csv
import io
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import pytest

from integration.report.csv_report import COLUMNS
from tests.support import command


def rows_of(text):
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def test_each_check_has_a_row_and_failing_ones_come_first(shop_tool):
    assert shop_tool.command("--report-csv", "checks.csv").code == 0

    rows = rows_of(Path("checks.csv").read_bytes().decode())
    assert len(rows) == len(shop_tool.sync().to_dict()["checks"])
    assert [result for result, _ in groupby(row["Result"] for row in rows)] == ["Fail", "Warn", "No result", "Pass"]
    first = rows[0]
    assert (first["Check"], first["Dataset"]) == ("Every order has a customer", "shop.public.orders")
    assert (first["Column"], first["Rows failed"]) == ("customer_id", "3331")
    assert "customer_id" in first["Linked to"]
    assert "/checks/" in first["Soda URL"]
    assert "/asset/" in first["Collibra URL"]
    assert any("no table whose name ends in shop>public>returns" in row["Missing links"] for row in rows)


def test_text_stays_text_and_numbers_stay_numbers(tool, sandbox):
    dataset = sandbox.soda.add_dataset("orders")
    formulas, others = ["=1+1", "+1", "-5", "@SUM(A1)"], ['Équipe, "注文"\nline']
    for name in (*formulas, *others):
        sandbox.soda.add_check(dataset, name, value=-2.5)

    rows = rows_of(tool.sync(dry_run=True).to_csv())

    assert {row["Check"] for row in rows} == {*(f"'{name}" for name in formulas), *others}
    assert {(row["Measured value"], row["Collibra URL"]) for row in rows} == {("-2.5", "")}


def test_semicolons_come_with_decimal_commas_in_numbers_only(tool, soda):
    soda.add_check(soda.add_dataset("orders"), "under 1.5,=1+1", value=-2.5)
    tool.set("csv_separator", " Semicolon")

    assert tool.command("--report-csv", "checks.csv").code == 0

    text = Path("checks.csv").read_bytes().decode()
    (row,) = csv.DictReader(io.StringIO(text[1:], newline=""), delimiter=";")
    assert (row["Check"], row["Measured value"]) == ("under 1.5,'=1+1", "-2,5")
    assert tool.sync().to_csv() == text


@pytest.mark.parametrize(("dry_run", "owners"), [(True, ""), (False, "steward@shop.example")])
def test_the_owners_are_those_that_soda_has_after_the_run(tool, soda, collibra, dry_run, owners):
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "loaded")
    soda.add_user("steward@shop.example")
    collibra.add_responsibility(collibra.catalog_tables(soda)[orders["id"]], collibra.add_user("steward@shop.example"))

    assert [row["Owners in Soda"] for row in rows_of(tool.sync(dry_run=dry_run).to_csv())] == [owners]


def test_freshness_has_its_own_column_in_days(tool, soda):
    definition = "checks for orders:\n  - freshness(at) < 1d"
    soda.add_check(soda.add_dataset("orders"), "fresh", definition=definition, value=36 * 3_600_000)

    (row,) = rows_of(tool.sync(dry_run=True).to_csv())

    assert (row["Measured value"], row["Freshness (days)"]) == ("", "1.5")


def test_a_run_that_cannot_start_replaces_the_file_with_its_header():
    Path("checks.csv").write_text("an earlier run")

    assert command("--config", "missing.yaml", "--report-csv", "checks.csv").code == 2
    assert Path("checks.csv").read_text(encoding="utf-8-sig").splitlines() == [",".join(f'"{c}"' for c in COLUMNS)]


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--demo", "is not allowed with --demo"),
        ("--explain x", "is not allowed with --explain"),
        ("--report-json a", "would overwrite"),
    ],
)
def test_the_flag_conflicts_as_the_other_report_flags_do(flags, error):
    ran = command("--report-csv", "a", *flags.split())

    assert ran.code == 2
    assert f"--report-csv {error}" in ran.err


def test_a_stale_failure_stays_and_a_stale_pass_has_no_result(tool, soda):
    tool.set("results.stale_after_days", 7)
    soda.scan_time = datetime.now(UTC) - timedelta(days=40)
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "A pass")
    soda.add_check(orders, "B failure", "fail")

    result = tool.sync()

    cells = [(row["Check"], row["Result"], row["Failing in Soda"]) for row in rows_of(result.to_csv())]
    assert cells == [("B failure", "Fail", "Yes"), ("A pass", "No result", "No")]
    assert "Stale checks whose last run failed: 1." in result.to_html()
