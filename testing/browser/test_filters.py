"""Searching, filtering, paging and printing."""

import pytest

from testing.browser.driver import look

NOTE = 'const note = (step) => (seen[step] = texts("#checks .name"));'


@pytest.mark.parametrize(
    ("typed", "checks", "datasets"),
    [
        ("customer's CAFE", ["Customer\u2019s café is set"], []),
        ("Customer\u02bcs", ["Customer\u2019s café is set"], []),
        ("equipe", ["Name is valid", "Did not run", "Age is set"], ["shop.public.équipe"]),
        ("no such check", [], []),
    ],
)
def test_one_search_finds_datasets_and_checks_whatever_the_accents_and_apostrophes(problems, typed, checks, datasets):
    seen = look(
        problems,
        f"""type({typed!r}); seen.boxes = all("input").length;
        seen.checks = texts("#checks .name"); seen.datasets = texts("#datasets .name");""",
    )

    assert seen == {"boxes": 1, "checks": checks, "datasets": datasets}


def test_filters_combine_and_back_undoes_them_one_by_one(problems):
    seen = look(
        problems,
        NOTE
        + """press("#totals", "Failing"); note("failing");
        press("#datasets", "orders"); note("and dataset");
        type("v"); type("valid"); note("and search"); seen.fragment = location.hash;
        await back(); await back(); note("back"); seen.search = one("#filters input").value;
        press("#filters", "Failing"); note("cleared");
        press("#dimensions", "Validity"); press("#domains", "Sales"); note("groups");""",
    )

    assert seen["failing"] == seen["back"] == ["Total is valid", "Name is valid"]
    assert seen["and dataset"] == seen["and search"] == ["Total is valid"]
    assert seen["fragment"] == "#result=fail&dataset=shop.public.orders&q=valid"
    assert seen["search"] == ""
    assert len(seen["cleared"]) == 7
    assert seen["groups"] == ["Total is valid", "Customer\u2019s café is set"]


def test_a_shared_link_restores_the_filters_and_section_links_keep_them(problems):
    seen = look(
        problems,
        NOTE
        + """note("checks"); seen.chips = texts("#filters [name]");
        one("nav a").click(); seen.fragment = location.hash; seen.focus = document.activeElement.id;""",
        fragment="#result=none&stale=true&q=old",
    )

    assert seen == {
        "checks": ["Old and without a table"],
        "chips": ["Result: No result", "Age: Stale"],
        "fragment": "#result=none&stale=true&q=old",
        "focus": "unlinked-title",
    }


def test_markup_in_a_link_stays_text(problems):
    steps = 'seen.chips = texts("#filters [name]"); seen.foreign = all("img").length;'

    assert look(problems, steps, fragment="#dataset=<img>&__proto__=x&x=%") == {
        "chips": ["Dataset: <img>"],
        "foreign": 0,
    }


def test_a_filter_that_hides_a_match_says_so(problems):
    seen = look(
        problems,
        NOTE + 'type("average"); seen.status = range("checks"); one("#checks .reveal").click(); note("shown");',
        fragment="#result=fail",
    )

    assert seen == {"status": "Nothing matches. Filters hide 1 that the search finds.", "shown": ["Average is usual"]}


def test_10_000_checks_can_be_paged_searched_and_printed_in_a_small_dom(large):
    seen = look(
        large,
        """seen.elements = [];
        function note(step) {
          seen[step] = [texts("#checks .name")[0], one("#checks .count").textContent, range("checks")];
          seen.elements.push(all("*").length);
        }
        press("#totals", "Failing"); note("first");
        one("#checks .next").click(); note("next");
        press("#totals", "Failing"); note("all");
        type("check 4321"); note("search");
        type("table_499"); one("#datasets .name").click(); type(""); note("dataset");
        press("#filters", "Dataset");
        dispatchEvent(new Event("beforeprint")); seen.printed = cells("checks").length;
        dispatchEvent(new Event("afterprint")); note("after");""",
    )

    assert seen["first"] == ["check 9999", "100 of 10,000", "1-25 of 100."]
    assert seen["next"] == ["check 7499", "100 of 10,000", "26-50 of 100."]
    assert seen["all"] == seen["after"] == ["check 9999", "10,000", "1-25 of 10,000."]
    assert seen["search"] == ["check 4321", "1 of 10,000", ""]
    assert seen["dataset"] == ["check 9999", "20 of 10,000", ""]
    assert seen["printed"] == 100
    assert max(seen["elements"]) < 2_500


@pytest.mark.parametrize("width", [500, 1200])
def test_paging_by_keyboard_keeps_the_focus_and_the_first_row_on_screen(large, width):
    seen = look(
        large,
        """const next = one("#checks .next");
        const isOnScreen = (element) => {
          const { left, top, height } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 5, top + height / 2));
        };
        one("#checks tbody tr:last-child").scrollIntoView();
        next.focus();
        seen.pages = [1, 2, 3].map(() => {
          next.click();
          return [document.activeElement === next, isOnScreen(next), isOnScreen(one("#checks tbody tr"))];
        });
        seen.range = range("checks");""",
        width,
        fragment="#result=fail",
    )

    assert seen["pages"] == [[True, True, True]] * 3
    assert seen["range"].startswith("76-100 of 100")


def test_a_print_names_its_filters_and_has_only_the_sections_that_they_apply_to(problems):
    seen = look(
        problems,
        """usePrintStyles(); seen.filters = one("#printed").innerText; seen.domains = range("domains");
        seen.sections = all("section, #totals").filter((each) => each.offsetHeight).map((each) => each.id);""",
        fragment="#result=fail&domain=Sales&q=s",
    )

    assert seen["filters"] == "Filters: Result: Failing · Check's domain: Sales · Search: s."
    assert seen["sections"] == ["totals", "datasets", "domains", "checks", "unlinked", "partly_linked"]
    assert seen["domains"].endswith("Not filtered by: Result.")


def test_a_print_keeps_the_sections_of_filters_that_no_list_shares(preview):
    steps = (
        'usePrintStyles(); seen.sections = all("section").filter((each) => each.offsetHeight).map((each) => each.id);'
    )

    assert look(preview, steps, fragment="#result=fail&change=removed")["sections"] == ["datasets", "checks", "changes"]


@pytest.mark.parametrize(
    ("fragment", "datasets"),
    [("#dimension=Timing", ["shop.public.orders"]), ("#dimension=Timing&result=fail", [])],
)
def test_the_datasets_are_those_of_the_filtered_checks(problems, fragment, datasets):
    assert look(problems, 'seen.names = texts("#datasets .name");', fragment=fragment)["names"] == datasets


def test_a_search_finds_a_dimensions_checks_and_hides_the_lists_without_a_match(problems):
    seen = look(
        problems,
        """type("timing"); seen.checks = texts("#checks .name");
        seen.sections = all("section:not([hidden])").map((each) => each.id);
        one("nav a").click(); seen.focus = document.activeElement.id;""",
    )

    assert seen["checks"] == ["Customer\u2019s café is set"]
    assert {"dimensions", "checks"} <= set(seen["sections"])
    assert {"domains", "datasets", "unlinked"}.isdisjoint(seen["sections"])
    assert seen["focus"] == "unlinked-title"


def test_a_datasets_filter_and_name_find_its_tables_summary_and_uncovered_columns(new_failures):
    seen = look(
        new_failures,
        """const tables = () => texts("#changes .location").filter((each) => each.includes(">"));
        const found = () => [tables(), texts("#uncovered .name")];
        seen.filter = found(); one("#clear").click(); type("shop.public.products"); seen.search = found();""",
        fragment="#dataset=shop.public.products",
    )

    table = "dwh>shop>public>products"
    assert seen["filter"] == seen["search"] == [[table], [f"{table}>unchecked(column)"]]


def test_a_search_ignores_the_pages_own_notes_and_finds_stale_checks(no_tables, problems):
    assert look(no_tables, NOTE + 'type("row count"); note("found");')["found"] == ["Row count is usual"]
    assert look(problems, NOTE + 'type("stale"); note("found");')["found"] == ["Old and without a table"]


@pytest.mark.parametrize(
    ("words", "checks"),
    [
        ("failing", ["Total is valid", "Name is valid"]),
        ("no result", ["Old and without a table", "Did not run"]),
        ("not linked", ["Old and without a table"]),
    ],
)
def test_a_search_for_the_name_of_a_total_finds_its_checks(problems, words, checks):
    assert look(problems, f'type("{words}"); seen.checks = texts("#checks .name");')["checks"] == checks


def test_a_dry_run_filtered_to_one_dataset_counts_only_its_changes(recorded_preview):
    page, _ = recorded_preview
    seen = look(
        page,
        """const amounts = (id) => texts(`#${id} [name=change] .amount`).map(Number);
        seen.whole = amounts("verdict");
        seen.filtered = data.datasets.map(({ name }) => {
          setFilters({ dataset: name });
          return [amounts("verdict"), amounts("changes"), parseInt(one("#changes .count").textContent)];
        });""",
    )

    by_dataset = [verdict for verdict, *_ in seen["filtered"]]
    # Removals, owner changes, changed checks and new checks.
    assert seen["whole"] == [200, 35, 28, 11]
    assert [31, 1, 3, 0] in by_dataset
    assert all(verdict == section and sum(section) == rows for verdict, section, rows in seen["filtered"])


def test_the_counts_follow_the_filters(new_failures):
    seen = look(
        new_failures,
        """const amounts = () => ["#totals [value=fail]", "#verdict [value=changed]", "#verdict [value=tables]"]
          .map((button) => Number(one(`${button} .amount`).textContent));
        seen.whole = amounts(); press("#datasets", "orders"); seen.filtered = amounts();
        seen.remark = getComputedStyle(one("#totals .amount"), "::after").content;
        one("#clear").click(); seen.cleared = amounts();""",
    )

    assert seen["filtered"] == [5, 5, 1]
    assert " of " in seen["remark"]
    assert seen["whole"] == seen["cleared"] != seen["filtered"]


@pytest.mark.parametrize("width", [500, 1200])
@pytest.mark.parametrize("position", [0, 150, 1500])
def test_typing_does_not_move_the_search_box_or_scroll_with_each_key(new_failures, width, position):
    seen = look(
        new_failures,
        f"""scrollTo(0, {position});
        const top = () => Math.round(one("#filters").getBoundingClientRect().top);
        seen.tops = [top()]; seen.scrolled = [];
        for (const text of ["t", "to", "total", "totalx", "tot", ""]) {{
          type(text); seen.tops.push(top()); seen.scrolled.push(scrollY);
        }}""",
        width,
    )

    assert len(set(seen["tops"])) == len(set(seen["scrolled"])) == 1, seen


def test_a_search_does_not_find_the_placeholders_that_a_row_does_not_show(problems):
    seen = look(problems, NOTE + 'for (const text of ["(no dim", "(no owner", "(no table"]) type(text), note(text);')

    assert seen == {"(no dim": [], "(no owner": [], "(no table": []}
