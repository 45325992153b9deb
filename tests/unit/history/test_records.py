from datetime import UTC, datetime, timedelta

import pytest

from integration.history.figures import gaps
from integration.history.records import CheckState, Observation, Standing, changes_of, time_of

NOW = datetime(2026, 3, 10, tzinfo=UTC)
EARLIER, SCAN = NOW - timedelta(days=5), NOW - timedelta(hours=1)
PASSING, FAILING, WARNING = Standing("pass"), Standing("fail", EARLIER), Standing("warn", EARLIER)
OPEN_WITHOUT_RESULT, REMOVED = Standing("notEvaluated", EARLIER), Standing("removed")


def observed(status, shown=None, **options):
    return Observation(
        CheckState(key="k", asset_id="a", status=status, check="c", dataset="d", last_run=SCAN), shown, **options
    )


@pytest.mark.parametrize(
    ("recorded", "status", "changes", "since"),
    [
        (PASSING, "pass", [], None),
        (PASSING, "fail", [("started", "failing")], SCAN),
        (PASSING, "stale", [("", "lost")], None),
        (PASSING, "removed", [("", None)], None),
        (FAILING, "fail", [], EARLIER),
        (FAILING, "warn", [("", None)], EARLIER),
        (WARNING, "fail", [("", "failing")], EARLIER),
        (FAILING, "notEvaluated", [("", "lost")], EARLIER),
        (FAILING, "pass", [("fixed", "recovered")], None),
        (FAILING, "removed", [("removed", "removed")], None),
        (OPEN_WITHOUT_RESULT, "stale", [], EARLIER),
        (OPEN_WITHOUT_RESULT, "fail", [("", "failing")], EARLIER),
        (OPEN_WITHOUT_RESULT, "pass", [("fixed", "recovered")], None),
        (OPEN_WITHOUT_RESULT, "removed", [("removed", "removed")], None),
        (REMOVED, "fail", [("started", "failing")], SCAN),
    ],
)
def test_what_happened_to_a_recorded_check(recorded, status, changes, since):
    state, found = changes_of(observed(status, recorded), recorded, NOW)
    assert ([(each.event, each.kind) for each in found], state.failing_since) == (changes, since)


@pytest.mark.parametrize("recorded", [FAILING, OPEN_WITHOUT_RESULT])
def test_a_pass_that_is_too_old_to_show_still_fixes_a_failure(recorded):
    state, found = changes_of(observed("stale", recorded, has_stale_pass=True), recorded, NOW)
    assert ([(each.event, each.kind) for each in found], state.failing_since) == ([("fixed", "recovered")], None)


@pytest.mark.parametrize(
    ("seen", "changes"),
    [
        (observed("fail", is_baseline=True), [("found", None)]),
        (observed("fail"), [("started", "failing")]),
        (observed("fail", FAILING), [("found", None)]),
        (observed("fail", PASSING), [("", None), ("started", "failing")]),
        (observed("pass", FAILING), [("found", None), ("fixed", "recovered")]),
    ],
)
def test_without_a_record_the_asset_tells_the_past(seen, changes):
    assert [(each.event, each.kind) for each in changes_of(seen, None, NOW)[1]] == changes


@pytest.mark.parametrize(
    ("last_run", "expected"), [(SCAN, SCAN), (None, NOW), (NOW + timedelta(days=1), NOW), (EARLIER - timedelta(1), NOW)]
)
def test_a_scan_time_that_cannot_be_right_is_not_used(last_run, expected):
    assert time_of(last_run, Standing("pass", None, EARLIER), NOW) == expected


@pytest.mark.parametrize(
    ("hours_ago", "expected"),
    [([72, 48, 24, 0], []), ([96, 24, 0], [(96, 24)]), ([30], [(30, 0)]), ([9, 8, 7, 6, 1, 0], [(6, 1)])],
)
def test_a_gap_is_long_beside_the_usual_interval(hours_ago, expected):
    def ago(hours):
        return NOW - timedelta(hours=hours)

    assert gaps(list(map(ago, hours_ago)), EARLIER, NOW, True) == [(ago(start), ago(end)) for start, end in expected]
