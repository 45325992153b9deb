"""The page of a dry run."""

import re

from testing.browser.driver import look


def test_changes_are_counted_by_kind_with_removals_and_owners_first(preview):
    seen = look(
        preview,
        """seen.kinds = texts("#verdict [name=change]");
        seen.order = cells("changes").map((row) => row[0]);
        press("#verdict", "Owner changes"); seen.owners = cells("changes");""",
    )

    assert seen["kinds"] == ["Removals: 1", "Owner changes: 1", "Changed checks: 1", "New checks: 1"]
    assert seen["order"] == ["To retire", "Owners", "To change", "To add"]
    assert [row[2] for row in seen["owners"]] == [
        "Owners added in Soda: steward@shop.example\nOwners removed in Soda: former@shop.example"
    ]


def test_the_page_and_the_console_agree_on_the_recordings(recorded_preview):
    page, console = recorded_preview
    removed, owners = re.search(r"removed: (\d+), owners changed: (\d+)", console).groups()

    seen = look(
        page, 'seen.kinds = texts("#verdict [name=change]"); press("#verdict", "Removals"); seen.n = range("changes");'
    )

    assert removed == "200"
    assert seen["kinds"][:2] == ["Removals: 200", f"Owner changes: {owners}"]
    assert seen["n"].startswith("1-25 of 200.")


def test_a_removal_has_its_reason_and_column_and_a_new_asset_its_values(preview):
    removal, *_, new = look(preview, 'seen.rows = cells("changes");')["rows"]

    assert removal[1] == "Is filled\nshop.public.orders · legacy_code"
    assert removal[2].splitlines() == [
        "Reason: its check is no longer in Soda",
        "Status: Candidate → Obsolete",
        "Passing Fraction: 100 → (none)",
        "Result: true → (none)",
    ]
    assert {"Result: false", "Rows Failed: 7", "Loaded Rows: 200"} <= set(new[2].splitlines())


def test_every_edit_of_a_long_value_is_marked_within_the_whole_value(preview):
    seen = look(
        preview,
        """seen.removed = texts("#changes del"); seen.added = texts("#changes ins");
        seen.lines = one("#changes del").parentElement.textContent.match(/column_\\d+ IS NOT NULL/g).length;""",
    )

    assert [each.strip() for each in seen["removed"]] == ["first", "10"]
    assert [each.strip() for each in seen["added"]] == ["second", "99"]
    assert seen["lines"] == 40


def test_a_check_whose_dates_alone_would_move_is_not_marked_as_unwritten(preview):
    seen = look(preview, 'seen.rows = cells("checks"); seen.text = one("#changes").innerText;')

    marked = [row[1].split("Not written yet")[0] for row in seen["rows"] if "Not written yet" in row[1]]
    assert marked == ["Added", "Edited"]
    assert "date would change on 1 other check" in seen["text"]
