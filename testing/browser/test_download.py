"""The buttons that download the rows of a list."""

import csv
import io
import re

import pytest

from testing.browser.driver import look


def rows_of(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=delimiter))


def test_the_download_has_the_csv_reports_lines_for_the_filtered_checks(no_tables):
    report = no_tables.with_suffix(".csv").read_bytes().decode()

    seen = look(
        no_tables,
        'seen.all = await download(); press("#totals", "Failing"); seen.failing = await download();',
    )

    header, failing, *_ = report.split("\r\n")
    assert seen["all"] == ["checks.csv", report]
    assert seen["failing"][1] == f"{header}\r\n{failing}\r\n"
    assert header.startswith("\ufeff")
    assert failing.startswith('"Fail","\'=1+1, ""café""')


def test_the_cells_are_a_small_part_of_a_large_page(large):
    page = large.read_text(encoding="utf-8")

    assert len(re.search('id="csv">(.*?)<', page)[1]) < len(page) / 4


@pytest.mark.parametrize(
    ("page", "fragment", "section", "file", "count"),
    [
        ("preview", "#change=removed", "changes", "changes.csv", 1),
        (
            "new_failures",
            "#column_domain=Warehouse Tables&q=products",
            "uncovered",
            "uncovered-columns.csv",
            1,
        ),
        ("estate", "#transition=failing", "transitions", "transitions.csv", 2),
        ("estate", "#q=board", "affected", "affected-assets.csv", 1),
    ],
)
def test_the_download_has_the_list_that_a_filter_shows(request, page, fragment, section, file, count):
    seen = look(
        request.getfixturevalue(page),
        f"""seen.names = texts("#{section} .name");
        seen.file = await download(); seen.own = await download("#{section} .save");""",
        fragment=fragment,
    )

    name, text = seen["file"]
    assert (name, len(seen["names"])) == (file, count)
    assert [row["Name"] for row in rows_of(text)] == seen["names"]
    assert seen["own"] == seen["file"]


def test_a_locale_with_a_decimal_comma_gets_semicolons(estate):
    seen = look(
        estate,
        """for (const value of ["en-GB", "de-DE"]) {
          Object.defineProperty(navigator, "language", { value, configurable: true });
          seen[value] = (await download())[1];
        }""",
        fragment="#dataset=shop.public.payments",
    )

    (english,), (german,) = rows_of(seen["en-GB"]), rows_of(seen["de-DE"], ";")
    assert list(english) == list(german)
    assert {(english[key], german[key]) for key in english if english[key] != german[key]} == {
        ("87.5", "87,5"),
        # A spreadsheet that splits this file at commas must not find a formula either.
        ("Amount is in 1.5,=2", "Amount is in 1.5,'=2"),
    }
