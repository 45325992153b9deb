"""What the page says has changed since the last run."""

from testing.browser.driver import look

NEWS = 'seen.news = texts("#news > *");'


def test_new_failures_come_before_more_new_warnings(estate):
    seen = look(estate, NEWS + 'seen.rows = cells("transitions").map(([change]) => change);')

    assert seen["news"] == ["Started failing: 2", "Started warning: 8"]
    assert seen["rows"] == ["✕Started failing"] * 2 + ["!Started warning"] * 3


def test_a_run_in_which_nothing_started_failing_says_so(estate):
    assert look(estate.with_name("unread.html"), NEWS)["news"] == ["Nothing started failing."]


def test_a_first_load_does_not_claim_that_nothing_started_failing(problems):
    assert look(problems, NEWS)["news"] == []
