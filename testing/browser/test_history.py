"""The page of --history."""

import json
from datetime import timedelta

import pytest

from integration.sandbox import Sandbox, shop
from integration.util import clock
from testing.browser.driver import look
from tests.support import Tool

DAYS = 28


@pytest.fixture(scope="module")
def history(folder):
    """The demo's four weeks, which have three days without a run."""
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        tool = Tool(sandbox, folder)
        tool.set("history.url", f"sqlite:///{folder / 'weeks.db'}")
        for day in range(DAYS):
            with clock.moved_by(timedelta(days=day + 1 - DAYS)):
                if shop.play_day(sandbox, day, clock.now()):
                    assert tool.sync().ok
        assert tool.command("--history", "30d", "--report-html", "weeks.html", "--report-json", "weeks.json").code == 0
        assert tool.command("--history", "2020-01-01..2020-01-31", "--report-html", "unrecorded.html").code == 0
    return folder / "weeks.html"


def test_the_counts_and_the_chart_are_those_of_the_json_report(history):
    report = json.loads(history.with_suffix(".json").read_text(encoding="utf-8"))

    seen = look(
        history,
        """seen.counts = texts("#counts dd").map(Number);
        seen.bars = all("#chart rect").map((bar) => bar.getBBox().height);
        seen.gaps = all("#chart .gap").length;""",
    )

    assert seen["counts"] == list(report["counts"].values()) == [5, 3, 4, 1, 3]
    assert seen["bars"] == list(report["failing_by_day"].values())
    assert seen["gaps"] == 3


def test_a_timeline_draws_its_states_and_the_gap_to_scale(history):
    seen = look(
        history,
        f"""type("price is positive");
        const whole = one(".timeline").getBoundingClientRect();
        const day = (x) => Math.round(({DAYS - 1} * (x - whole.left)) / whole.width);
        seen.parts = all(".timeline .swatch").map((part) => {{
          const {{ left, right }} = part.getBoundingClientRect();
          return [part.classList[1], day(left), day(right)];
        }});
        seen.legend = texts(".legend > span");""",
    )

    assert seen["parts"] == [["pass", 0, 11], ["fail", 11, 23], ["pass", 23, 27], ["gap", 14, 18]]
    assert seen["legend"][1:] == ["Fail", "Warn", "Pass", "No result", "Removed", "Gap between runs"]


def test_an_owner_filters_the_timelines_until_the_reader_goes_back(history):
    seen = look(
        history,
        """press("#owners", "crm.steward");
        seen.owned = texts("#timelines .subject .location");
        await back();
        seen.all = cells("timelines").length;""",
    )

    assert {place.split()[0] for place in seen["owned"]} == {"shop.public.customers"}
    assert seen["all"] == 20


def test_a_narrow_window_does_not_scroll_sideways(history):
    seen = look(history, "seen.overflow = document.documentElement.scrollWidth - innerWidth;", width=375)

    assert seen["overflow"] <= 0


def test_a_period_before_the_first_run_has_no_figures(history):
    seen = look(history.with_name("unrecorded.html"), 'seen.text = one("main").innerText; seen.dd = texts("dd");')

    assert "nothing is known" in seen["text"]
    assert seen["dd"] == []
