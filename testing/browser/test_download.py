"""The button that downloads the filtered checks."""

import re

from testing.browser.driver import look

DOWNLOAD = """
function download() {
  const createURL = URL.createObjectURL;
  let file;
  URL.createObjectURL = (blob) => createURL((file = blob));
  return new Promise((done) => {
    HTMLAnchorElement.prototype.click = async function () {
      done([this.download, new TextDecoder("utf-8", { ignoreBOM: true }).decode(await file.arrayBuffer())]);
    };
    one("#download").click();
  });
}
"""


def test_the_download_has_the_csv_reports_lines_for_the_filtered_checks(no_tables):
    report = no_tables.with_suffix(".csv").read_bytes().decode()

    seen = look(
        no_tables,
        DOWNLOAD + 'seen.all = await download(); press("#totals", "Failing"); seen.failing = await download();',
    )

    header, failing, *_ = report.split("\r\n")
    assert seen["all"] == ["checks.csv", report]
    assert seen["failing"][1] == f"{header}\r\n{failing}\r\n"
    assert header.startswith("\ufeff")
    assert failing.startswith('"Fail","\'=1+1, ""café""')


def test_the_cells_are_a_small_part_of_a_large_page(large):
    page = large.read_text(encoding="utf-8")

    assert len(re.search('id="csv">(.*?)<', page)[1]) < len(page) / 4
