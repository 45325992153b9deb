from datetime import UTC, datetime, timedelta

import pytest

from integration.commands.watch.schedule import Intervals, Outcome, State, Status, after, next_run

OK, FAILED, REFUSED, INVALID = Status


def time(seconds):
    return datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def run(status=OK, seconds=0, unfinished="", **listed):
    return status, seconds, frozenset(unfinished), {name: time(each) for name, each in listed.items()}


def step_after(runs, full_every=3600):
    state, now = State(full_at=0, cycle_at=0), 0
    for status, seconds, unfinished, listed in runs:
        step = next_run(state, now)
        now = step.at + seconds
        times = {"started": step.at, "ended": now, "started_at": time(step.at)}
        outcome = Outcome(status=status, is_full=not step.since, listed=listed, unfinished=unfinished, **times)
        state = after(state, outcome, Intervals(60, full_every))
    return next_run(state, now)


@pytest.mark.parametrize(
    ("runs", "kind", "at"),
    [
        ([], "full", 0),
        ([run(seconds=20)], "cycle", 60),
        ([run(seconds=130)], "cycle", 130),
        ([run(), run(seconds=45)], "cycle", 120),
        ([run()] * 60, "full", 3600),
        ([run(seconds=4000)], "full", 4000),
        ([run(FAILED)], "full", 60),
        ([run(FAILED)] * 5, "full", 60 + 120 + 240 + 300 + 300),
        ([run(FAILED)] * 2000, "full", 420 + 1997 * 300),
        ([run(), run(FAILED), run(FAILED)], "cycle", 240),
        ([run(), run(FAILED), run(FAILED), run(), run(FAILED)], "cycle", 360),
        ([run()] * 60 + [run(FAILED)], "full", 3660),
        ([run()] * 60 + [run(FAILED)] * 4, "cycle", 4020 + 300),
        ([run()] * 60 + [run(FAILED)] * 4 + [run()] * 3, "full", 4020 + 480),
        ([run(REFUSED)], "full", 3600),
        ([run(), run(REFUSED)], "full", 3600),
        ([run(), run(REFUSED), run(REFUSED)], "full", 7200),
        ([run(), run(INVALID, 5)], "full", 65),
    ],
)
def test_what_runs_next(runs, kind, at):
    step = step_after(runs)
    assert ("cycle" if step.since else "full", step.at) == (kind, at)


@pytest.mark.parametrize(
    ("runs", "since", "skipped"),
    [
        # The window starts an overlap and a second before Soda's latest timestamp, and does not shrink.
        ([run()], -121, ""),
        ([run(a=-900, b=-500)], -621, "ab"),
        ([run(a=-500), *[run()] * 9], -621, "a"),
        ([run(a=-500), run(FAILED, b=30)], -621, "a"),
        # A dataset is read until a run has started a whole overlap after the end of the run that first listed it.
        ([run(a=-500), run(b=30)], -91, "a"),
        ([run(a=-500), *[run(b=30)] * 2], -91, "a"),
        ([run(a=-500), *[run(b=30)] * 3], -91, "ab"),
        ([run(a=-500), run(seconds=1, b=30), *[run(b=30)] * 2], -91, "a"),
        ([run(a=-500), *[run(b=30)] * 2, run(FAILED, b=30)], -91, "a"),
        ([run(a=-500), *[run(b=30)] * 3, run(b=200)], 79, "a"),
        # The window still covers such a dataset after Soda's latest timestamp has moved on.
        ([run(a=-500), run(b=-400, c=30)], -401, "a"),
        # A full sync skips the wait only for a timestamp that is over two overlaps old.
        ([run(a=-241, b=-240)], -361, "a"),
        ([run(seconds=20, a=-500, b=10)], -621, "a"),
        # A timestamp in the future does not move the window.
        ([run(a=-500), run(b=10**6)], -621, "a"),
        ([run(a=-500), run(b=10**6, c=-300)], -421, "a"),
        ([run(a=-500), *[run(b=10**6)] * 3], -621, "ab"),
        # A dataset with a transient failure is tried three more times, and waits for the overlap as any other does.
        ([run(unfinished="a", a=-900, b=-500)], -901, "b"),
        ([run(unfinished="a", a=-900, b=-500), run(a=-900)], -901, "b"),
        ([run(unfinished="a", a=-900, b=-500), *[run(a=-900)] * 2], -621, "ab"),
        ([run(unfinished="a", a=-900, b=-500)] * 3, -901, "b"),
        ([run(unfinished="a", a=-900, b=-500)] * 4, -621, "ab"),
        # A full sync forgets the datasets that Soda no longer lists.
        ([run(a=-500), *[run()] * 59, run(b=-600)], -621, "b"),
    ],
)
def test_the_window(runs, since, skipped):
    step = step_after(runs)
    assert (step.since, set(step.settled)) == (time(since), set(skipped))
