"""The assets that use a failing table, and the answer to whether a report is affected."""

import re

import pytest

from integration.api import SyncResult
from integration.collibra.downstream import Affected, DownstreamAsset
from integration.model import Check, Dataset
from integration.sync.plan.changes import Plan, PlannedCheck
from integration.sync.result import RunResult
from testing.browser.driver import MARKUP, look

ANSWER = """
function ask(name) {
  type(name);
  return one("#answer").hidden ? null : [one("#answer strong").textContent, one("#answer").textContent];
}
"""


def page_with(folder, downstream):
    """Its one failing check has no table."""
    dataset = Dataset(id="id", name="orders", qualified_name="orders", path=())
    check = Check(key="key", id="id", name="Is loaded", dataset=dataset, status="fail")
    row = PlannedCheck(check=check, asset_id="key", adopted=False, subject=None, unlinked=())
    result = RunResult(
        collibra_url="https://collibra.example", plan=Plan(checks=(row,)), downstream=downstream, lookup_gap=""
    )
    (folder / "page.html").write_text(SyncResult(result).to_html(), encoding="utf-8")
    return folder / "page.html"


def test_each_failing_table_links_to_what_uses_it(estate):
    seen = look(estate, 'seen.links = all("#failing_tables a").map((link) => [link.textContent, link.href]);')

    names, urls = zip(*seen["links"], strict=True)
    assert names == ("dwh>shop>public>orders", "Weekly revenue", "dwh>shop>public>payments", "Board report")
    assert len({re.fullmatch(r"http://.+/asset/([-0-9a-f]{36})", url)[1] for url in urls}) == 4


def test_an_affected_report_leads_to_its_table_its_owner_and_its_checks(estate):
    seen = look(
        estate,
        ANSWER
        + """seen.answer = ask("weekly REVENUE"); seen.rows = cells("affected");
        press("#affected", "Checks of"); seen.check = texts("#checks .name").slice(0, 2).sort();
        seen.fragment = location.hash;""",
    )

    assert seen["answer"][0] == "Yes."
    assert "“Weekly revenue” uses" in seen["answer"][1]
    ((asset, use),) = seen["rows"]
    assert asset == "Weekly revenue\nReport"
    assert use.splitlines()[:3] == [
        "dwh>shop>public>orders",
        "Failing columns that it uses: total",
        "Owner: ann@shop.example",
    ]
    assert (seen["check"], seen["fragment"]) == (["Total is set", "Zip code is valid"], "#dataset=shop.public.orders")


@pytest.mark.parametrize(
    ("page", "name", "verdict", "reason"),
    [
        ("estate.html", "Warehouse overview", "No,", "if the name is spelt as in Collibra"),
        ("unread.html", "Board report", "Not known.", "is turned off"),
        ("narrowed.html", "Board report", "Not known.", "only some of the checks"),
        ("narrowed.html", "Weekly revenue", "Yes.", "There may be more"),
    ],
)
def test_the_answer_is_no_only_if_every_failing_table_was_looked_up(estate, page, name, verdict, reason):
    seen = look(estate.with_name(page), ANSWER + f'seen.answer = ask("{name}");')

    assert seen["answer"][0] == verdict
    assert reason in seen["answer"][1]


def test_a_search_for_a_dataset_a_check_or_an_owner_gets_no_answer(estate):
    seen = look(estate, ANSWER + 'seen.answers = ["payments", "Zip code", "bob@", "Finance", " ", ""].map(ask);')

    assert seen["answers"] == [None] * 6


def test_a_filter_does_not_change_the_answer(estate):
    seen = look(estate, ANSWER + 'seen.answer = ask("Weekly revenue");', fragment="#owner=bob@shop.example&result=pass")

    assert seen["answer"][0] == "Yes."


@pytest.mark.parametrize(("owner", "is_known"), [("bob@shop.example", True), ("presenter@shop.example", False)])
def test_a_link_for_an_unknown_owner_does_not_look_like_good_news(estate, owner, is_known):
    seen = look(estate, 'seen.isHidden = one("#unknown-owner").hidden;', fragment=f"#owner={owner}")

    assert seen["isHidden"] == is_known


def test_a_no_admits_the_failing_checks_that_have_no_table(tmp_path):
    seen = look(page_with(tmp_path, ()), ANSWER + 'seen.answer = ask("Board report");')

    assert seen["answer"][1].endswith("This leaves out 1 failing or warning check with no table in Collibra.")


def test_users_text_stays_text(tmp_path):
    downstream = tuple(
        Affected(DownstreamAsset(f"Asset {text}", f"asset-{number}", text), f"table-{number}", text, (text,))
        for number, text in enumerate(MARKUP)
    )

    seen = look(
        page_with(tmp_path, downstream),
        ANSWER
        + """ask("asset"); seen.assets = texts("#affected .name"); seen.tables = texts("#affected .use > a");
        seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
        seen.answer = ask("<img src=x"); seen.foreign = all("img, b").length; seen.title = document.title;""",
    )

    assert sorted(seen["assets"]) == sorted(f"Asset {text}" for text in MARKUP)
    assert sorted(seen["tables"]) == sorted(MARKUP)
    assert MARKUP[1] in seen["answer"][1]
    assert (seen["foreign"], seen["overflow"]) == (0, 0)
    assert seen["title"].startswith("Data quality report")


def test_a_table_that_feeds_5_000_reports_shows_a_few_names_and_a_count(tmp_path):
    reports = (DownstreamAsset(f"Sales {number:04}", f"report-{number}", "Report") for number in range(5000))

    seen = look(
        page_with(tmp_path, tuple(Affected(each, "table", "dwh>orders") for each in reports)),
        ANSWER
        + """seen.row = cells("failing_tables")[0].slice(1); seen.listed = !one("#affected").hidden;
        press("#failing_tables", "more"); seen.range = range("affected"); seen.elements = all("*").length;
        one("#clear").click(); seen.answer = ask("sales 4999")[0];""",
    )

    assert seen["row"] == ["5,000", "Sales 0000 Report\nSales 0001 Report\nSales 0002 Report\nand 4,997 more"]
    assert (seen["listed"], seen["range"], seen["answer"]) == (False, "1-10 of 5,000.", "Yes.")
    assert seen["elements"] < 1000
