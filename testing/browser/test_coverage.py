"""The coverage of critical columns."""

from testing.browser.driver import look


def test_coverage_is_shown_by_domain_and_a_domain_filters_the_uncovered_columns(demo):
    seen = look(
        demo,
        """seen.domains = cells("coverage"); seen.all = cells("uncovered").length;
        press("#coverage", "Finance Tables"); seen.rows = cells("uncovered"); seen.checks = cells("checks").length;""",
    )

    assert [row[1:] for row in seen["domains"]] == [["50%", "3 uncovered, 3 covered"], ["0%", "1 uncovered"]]
    assert (seen["all"], seen["checks"]) == (4, 19)
    ((column, why, step, _),) = seen["rows"]
    assert column == "dwh>shop>public>invoices>vat_number(column)\nFinance Tables"
    assert why == "Its table is not in Soda."
    assert step == "Ask warehouse.owner@shop.example to add the table to Soda, with a check on this column."
