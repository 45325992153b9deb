"""What is in view on a desktop and on a phone, and what is printed."""

import pytest

from testing.browser.driver import look

# A window cannot be narrower than 500 pixels, so the phone's width is set on the page.
HELPERS = """
if (innerWidth <= 500) document.body.style.width = "390px";
const isInView = (selector, screenHeight = innerHeight) => {
  const { top, bottom } = one(selector).getBoundingClientRect();
  const barEnd = one(selector).closest("#filters") || !scrollY ? 0 : one("#filters").getBoundingClientRect().bottom;
  return top >= barEnd && bottom > top && bottom <= screenHeight;
};
"""


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (500, 844)])
def test_new_failures_and_the_worst_datasets_are_on_the_first_screen(new_failures, width, height):
    seen = look(
        new_failures,
        HELPERS
        + f"""const news = innerWidth > 500 ? "#transitions tbody tr" : "#news [value=failing]";
        seen.rows = ["#verdict", news, "#datasets tbody tr:nth-child(3)"].map((each) => isInView(each, {height}));
        seen.first = [cells("transitions")[0][0], cells("datasets")[0][0]];""",
        width,
    )

    assert seen == {"rows": [True] * 3, "first": ["✕Started failing", "shop.public.orders"]}


def test_on_a_phone_the_results_and_the_filters_are_in_view(new_failures):
    seen = look(
        new_failures,
        """seen.scrolled = scrollY > 0;"""
        + HELPERS
        + """scrollTo(0, document.body.scrollHeight);
        seen.filters = ["#filters [name=result]", "#filters [name=dataset]", "#clear"].map((each) => isInView(each));
        type("total"); seen.search = isInView("#checks tbody tr");
        one("#clear").click();
        seen.cleared = [location.hash, one("#filters input").value, one("#clear").hidden];
        seen.name = getComputedStyle(one("#datasets button.name")).textDecorationLine;""",
        500,
        fragment="#result=fail&dataset=shop.public.orders",
    )

    assert seen == {
        "scrolled": True,
        "filters": [True, True, True],
        "search": True,
        "cleared": ["", "", True],
        "name": "underline",
    }


@pytest.mark.parametrize(
    ("fragment", "section"), [("#result=fail", "checks"), ("#change=tables", "changes"), ("#q=unchecked", "uncovered")]
)
def test_a_link_with_filters_opens_at_its_results(new_failures, fragment, section):
    assert look(new_failures, HELPERS + f'seen.row = isInView("#{section} tbody tr");', fragment=fragment)["row"]


def test_the_not_linked_total_leads_to_the_reasons(problems):
    seen = look(
        problems,
        HELPERS
        + """press("#totals", "Not linked");
        seen.row = isInView("#unlinked tbody tr"); seen.why = cells("unlinked")[0][1];""",
    )

    assert seen["row"]
    assert seen["why"].startswith("Collibra has no table")


def test_a_print_without_filters_has_what_needs_attention_and_first_says_what_is_left_out(problems):
    seen = look(
        problems,
        """usePrintStyles(); seen.top = one("main").innerText.split("\\n")[0];
        seen.checks = texts("#checks .name"); seen.unlinked = cells("unlinked").length;""",
    )

    assert seen == {
        "top": "This print has the summary and what needs attention. Rows left out: 3 from “Checks in Soda”,"
        " 7 from “What changed”. Filter the page to print them.",
        "checks": ["Total is valid", "Name is valid", "Old and without a table", "Did not run"],
        "unlinked": 1,
    }


def test_a_print_has_every_dataset_that_needs_attention(large):
    seen = look(large, 'usePrintStyles(); seen.datasets = cells("datasets").length;')

    assert seen["datasets"] == 100


def test_the_download_is_in_view_beside_any_list(problems):
    steps = 'press("#totals", "Not linked"); seen.top = one("#download").getBoundingClientRect().top;'

    assert 0 <= look(problems, steps, width=500)["top"] < 100


def test_the_cases_of_one_warning_do_not_push_other_warnings_out_of_a_print(recorded_preview):
    page, _ = recorded_preview
    seen = look(
        page,
        """usePrintStyles(); seen.count = one("#warnings .count").textContent;
        seen.printed = cells("warnings").map(([message]) => message);""",
    )

    warnings = list(filter(None, seen["printed"]))
    assert len(warnings) == int(seen["count"]) > 1
    assert len(seen["printed"]) <= 5 * len(warnings)


def test_a_print_of_a_dry_run_has_its_whole_plan(preview):
    seen = look(preview, 'usePrintStyles(); seen.plan = cells("changes").map(([action]) => action);')

    assert seen["plan"] == ["To retire", "Owners", "To change", "To add"]


def test_a_long_name_is_broken_at_its_separators(estate):
    seen = look(
        estate,
        """const name = make("div", "", "warehouse.reporting_layer>customerAddresses");
        name.style.width = "13ch";
        one("main").append(name);
        seen.parts = [...name.childNodes].filter((node) => node.data).map((node) => {
          const part = new Range();
          part.selectNode(node);
          return [node.data, part.getClientRects().length];
        });
        seen.dataset = one("#datasets .name").innerHTML;""",
    )

    assert seen["parts"] == [[part, 1] for part in ("warehouse.", "reporting_", "layer>", "customer", "Addresses")]
    assert seen["dataset"] == "shop.<wbr>public.<wbr>orders"
