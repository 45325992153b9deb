"""What the page shows before anyone filters it."""

import re

import pytest

from testing.browser.driver import MARKUP, look


def test_the_demo_page_shows_what_fails_what_changed_and_what_did_not_link(demo):
    seen = look(
        demo,
        """for (const id of ["checks", "datasets", "changes", "unlinked"]) seen[id] = cells(id);
        seen.totals = texts("#totals strong");
        seen.links = all("#checks tbody tr:first-child a").map((link) => link.href);
        seen.bar = all("#datasets tbody tr:first-child .bar span").map((part) => part.offsetWidth);
        seen.patterns = all("#totals .swatch").map((each) => getComputedStyle(each))
          .map((style) => style.backgroundImage + style.outlineStyle);""",
    )

    assert seen["totals"] == ["2", "1", "1", "15", "0", "2"]
    assert [row[0].split()[0] for row in seen["checks"][:4]] == ["✕Fail", "✕Fail", "!Warn", "–No"]  # noqa: RUF001
    assert seen["checks"][0][1:5] == [
        "Method is a known one\nshop.public.payments · method",
        "208",
        "269,904",
        "99.92%",
    ]
    assert [re.search("/(checks|asset)/", link)[1] for link in seen["links"]] == ["checks", "asset"]
    assert seen["datasets"][0][::2] == ["shop.public.payments", "1 failing, 1 no result, 2 passing"]
    assert seen["datasets"][0][3] == "✕Failing"
    assert [round(4 * width / sum(seen["bar"]), 1) for width in seen["bar"]] == [1, 1, 2]
    assert len(set(seen["patterns"])) == 4
    assert [row[0] for row in seen["changes"]] == ["Retired", "Changed", "Changed", "New", "On table", "On table"]
    assert "Rows Failed: 3331 → 0" in seen["changes"][2][2]
    assert "no table whose name ends in shop>public>returns" in seen["unlinked"][0][1]


def test_users_text_stays_text(odd_names):
    seen = look(
        odd_names,
        """for (const id of ["checks", "rejects", "unlinked", "leftovers", "changes", "datasets", "dimensions"]) {
          seen[id] = texts(`#${id} .name`);
        }
        seen.coverage = texts("#coverage .name"); seen.uncovered = texts("#uncovered .name");
        seen.title = document.title;
        seen.foreign = all("img, b").length;
        seen.scripts = document.scripts.length;
        seen.schemes = all("section a").map((link) => link.protocol);""",
    )

    for name in ("checks", "rejects", "unlinked", "leftovers"):
        assert sorted(seen[name]) == sorted(MARKUP), name
    # Each name is that of a new asset and of a retired leftover.
    assert sorted(seen["changes"]) == sorted(MARKUP * 2)
    assert sorted(seen["datasets"]) == sorted(f"shop.public.{text}" for text in MARKUP)
    assert sorted(seen["dimensions"]) == sorted(MARKUP)
    assert seen["coverage"] == MARKUP[:1]
    assert sorted(seen["uncovered"]) == sorted(f"other>{text}(column)" for text in MARKUP)
    assert seen["title"].startswith("Data quality report")
    assert (seen["foreign"], seen["scripts"]) == (0, 4)
    assert set(seen["schemes"]) == {"http:", "https:"}


def test_the_policy_stops_a_script_that_is_not_the_page_s_own(demo, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(demo.read_text(encoding="utf-8") + "<script>document.title = 'run'</script>", encoding="utf-8")

    with pytest.raises(AssertionError, match="Content Security Policy"):
        look(page, "")


def test_a_run_with_no_plan_shows_its_error_and_no_results(no_plan):
    seen = look(no_plan, 'seen.verdict = one("#verdict").innerText; seen.parts = all("section, #totals").length;')

    assert "The run did not start" in seen["verdict"]
    assert "<b>missing.yaml" in seen["verdict"]
    assert seen["parts"] == 0


@pytest.mark.parametrize("width", [500, 800, 1200])
@pytest.mark.parametrize("page", ["demo", "odd_names"])
def test_the_page_fits_the_window_and_loads_nothing(request, page, width):
    seen = look(
        request.getfixturevalue(page),
        """seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
        seen.loaded = performance.getEntriesByType("resource").length;
        seen.dangling = all("nav a").filter((link) => !one(link.hash)).length;""",
        width,
    )

    assert seen == {"overflow": 0, "loaded": 0, "dangling": 0}


@pytest.mark.parametrize("width", [769, 830, 900, 961, 1000])
def test_the_name_column_is_readable_at_every_width(demo, width):
    assert look(demo, 'seen.width = one("#checks .subject").offsetWidth;', width)["width"] >= 240


def test_the_headline_is_amber_and_names_each_part_that_is_off(partly_off):
    seen = look(
        partly_off,
        """seen.tone = one("#verdict").className; seen.text = one("#verdict").innerText;
        seen.unlinked = cells("unlinked");""",
    )

    assert seen["tone"] == "warn"
    assert "in sync with Soda" not in seen["text"]
    assert "Not synced: Result attribute; Links to tables and columns." in seen["text"]
    assert "This run was narrowed to the datasets orders." in seen["text"]
    assert len(seen["unlinked"]) == 5
    assert "correct collibra.relation_types" in seen["unlinked"][0][2]


def test_checks_without_a_table_are_apart_from_partly_linked_ones_and_all_have_a_next_step(problems):
    seen = look(problems, 'seen.none = cells("unlinked"); seen.partly = cells("partly_linked");')

    ((name, why, step, _),) = seen["none"]
    assert name.startswith("Old and without a table")
    assert why.startswith("Collibra has no table")
    assert step.startswith("Ask your Collibra admin to register the table.")
    assert [(row[1].split(" in ")[0], row[2].split(" to ")[0]) for row in seen["partly"]] == [
        ("Collibra has no dimension Timing.", "Ask the check's author"),
        ("Collibra has no column age", "Ask the table's owner"),
    ]


def test_each_check_explains_its_empty_row_counts_and_shows_its_age(problems):
    rows = {row[1].splitlines()[0]: row for row in look(problems, 'seen.rows = cells("checks");')["rows"]}

    assert rows["Average is usual"][1].endswith("Soda gives no row counts for this check. Measured value: 1,234.5")
    assert rows["Did not run"][0].endswith("Not evaluated")
    assert "the check has no result" in rows["Did not run"][1]
    assert rows["Old and without a tableStale"][6].endswith("40 days old")


def test_the_page_gives_the_age_from_which_a_check_is_stale(problems):
    assert "has not run for over 35 days" in look(problems, 'seen.text = one("#checks").innerText;')["text"]


def test_scores_are_shown_by_domain_dimension_and_dataset(problems):
    seen = look(
        problems,
        """for (const id of ["domains", "dimensions", "datasets"]) {
          seen[id] = Object.fromEntries(cells(id).map(([name, score]) => [name, score.replace("\\n", " from ")]));
        }
        seen.totals = all("#totals button").map((each) => each.innerText.replace("\\n", " "));""",
    )

    assert seen["domains"]["Sales"] == seen["datasets"]["shop.public.orders"] == "93.33%"
    assert seen["datasets"]["shop.public.équipe"] == "75% from 2 of 3 checks"
    assert seen["dimensions"] == {"Validity": "76.67%", "Timing": "100%", "(no dimension)": "100% from 2 of 4 checks"}
    assert seen["totals"] == ["2 Failing", "0 Warning", "2 No result", "3 Passing", "1 Stale", "1 Not linked"]


def test_a_sync_that_links_nothing_is_amber_and_has_no_empty_scores_and_freshness_is_in_days(no_tables):
    seen = look(
        no_tables,
        """seen.tone = one("#verdict").className; seen.headline = one("#verdict p").innerText;
        seen.cards = all("#domains thead, #dimensions thead").map((head) => head.innerText);
        seen.columns = one("#datasets thead").innerText;
        type("fresh"); seen.check = cells("checks")[0][1];""",
    )

    assert (seen["tone"], seen["headline"]) == (
        "warn",
        "The run finished, but tables in Collibra lack current results. Of 3 checks, 3 are not linked.",
    )
    assert [each.split() for each in seen["cards"]] == [["Dimension", "Checks"]]
    assert seen["columns"].split() == ["Dataset", "Checks", "Status"]
    assert seen["check"].endswith("Measured value: 215 days")
