"""The headings that sort a list."""

from testing.browser.driver import look


def test_the_lowest_score_comes_first_and_a_second_press_reverses_the_order(estate):
    seen = look(
        estate,
        """const names = () => texts("#datasets .name").map((name) => name.split(".").at(-1));
        seen.before = names();
        press("#datasets thead", "Score"); seen.lowest = names();
        press("#datasets thead", "Score"); seen.highest = names();
        seen.sorted = all("#datasets [aria-sort]").map((each) => [each.textContent, each.ariaSort]);""",
    )

    assert seen == {
        "before": ["orders", "payments", "stock"],
        "lowest": ["payments", "orders", "stock"],
        "highest": ["stock", "orders", "payments"],
        "sorted": [["Score", "descending"]],
    }


def test_unknown_values_come_last_and_the_order_outlasts_a_filter(problems):
    seen = look(
        problems,
        """const passing = () => cells("checks").map((row) => parseFloat(row[4]));
        press("#checks thead", "Passing"); seen.up = passing();
        press("#totals", "Failing"); seen.filtered = passing(); one("#clear").click();
        press("#checks thead", "Passing"); seen.down = passing();""",
    )

    assert seen == {
        "up": [50, 80, 100, 100, None, None, None],
        "filtered": [50, 80],
        "down": [100, 100, 80, 50, None, None, None],
    }


def test_every_heading_sorts_without_losing_a_row(new_failures):
    seen = look(
        new_failures,
        """seen.kept = all(".sort").map((button) => {
          const count = () => button.closest("table").rows.length;
          const before = count();
          button.click();
          return count() === before;
        });""",
    )

    assert set(seen["kept"]) == {True}
