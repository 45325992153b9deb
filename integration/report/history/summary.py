"""The figures of a period, and their text for the console."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from integration.history.figures import GROUPINGS, CheckPeriod, Figures, figures_by, oldest_failures
from integration.history.queries import Period
from integration.report.text import limited, one_line
from integration.sync.scope import Scope

COUNT_LABELS = {
    "failing_at_start": "Failing at the start",
    "started_failing": "Started failing",
    "fixed": "Fixed",
    "removed_while_failing": "Removed while failing",
    "failing_at_end": "Failing at the end",
}
GROUP_COLUMNS = ("At start", "Started", "Fixed", "Removed", "At end", "Median fix", "Oldest")
_SOURCES = {"cloud": "full sync of Soda Cloud", "core": "scan of Soda Core published"}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_MAX_SHOWN = 5
_NAME_WIDTH = 32


@dataclass(frozen=True)
class Summary:
    period: Period
    scope: Scope
    total: Figures
    # By "owner" and "domain", and then by name.
    groups: Mapping[str, Mapping[str, Figures]]
    open_failures: Sequence[CheckPeriod]

    @classmethod
    def of(cls, period: Period, scope: Scope) -> "Summary":
        checks = [check for check in period.checks.values() if check.failing_at_start or check.started_failing]
        groups = {by: figures_by(checks, by) for by in GROUPINGS}
        return cls(period, scope, Figures.of(checks), groups, oldest_failures(checks))

    @property
    def span(self) -> str:
        return f"{_time(self.period.start)} to {_time(self.period.end)} UTC"

    @property
    def is_complete(self) -> bool:
        began = self.period.recording_began
        return began is not None and began <= self.period.start and not self.period.gaps


def notes(summary: Summary) -> Iterator[str]:
    """What the figures cover, and what they do not."""
    period, scope = summary.period, summary.scope
    began, outcomes = period.recording_began, period.outcomes
    if began is None:
        yield "Nothing has been recorded, so nothing is known. Check that the sync uses the same history.url."
        return
    if began > period.end:
        yield f"Recording began on {_time(began)} UTC, after this period, so nothing is known about it."
        return
    yield f"Recording began on {_time(began)} UTC." + (
        " Nothing is known before that, so the counts start there." if began > period.start else ""
    )
    yield f"Runs in the period: {outcomes.total():,}. Failed: {outcomes['failed']:,}. Not finished: {outcomes[None]:,}."
    gaps = [
        f"Gap: there was no {_SOURCES[gap.source]} from {_time(gap.start)} to {_time(gap.end)}"
        f" ({duration((gap.end - gap.start).total_seconds())}), so changes in that time may be missing."
        for gap in period.gaps
    ]
    yield from limited(gaps, 2 * _MAX_SHOWN)
    if scope.is_narrowed:
        yield one_line(f"Only the checks of: {', '.join((*scope.datasets, *scope.datasources))}.", width=None)


def time_to_fix(figures: Figures) -> str:
    median, longest = figures.median_seconds_to_fix, figures.longest_seconds_to_fix
    if median is None or longest is None:
        return "Time to fix: no failure was fixed."
    return f"Time to fix: median {duration(median)}, longest {duration(longest)}."


def group_cells(figures: Figures) -> list[str]:
    """In the order of GROUP_COLUMNS."""
    median, oldest = figures.median_seconds_to_fix, figures.oldest_failure
    counts = [f"{count:,}" for count in figures.counts.values()]
    return [*counts, "" if median is None else duration(median), f"{oldest:%Y-%m-%d}" if oldest else ""]


def summary_lines(summary: Summary) -> Iterator[str]:
    period = summary.period
    yield one_line(f"History of {period.tenant or 'no tenant'}, {summary.span}", width=None)
    yield from notes(summary)
    if not period.failing_by_day:
        return
    yield ""
    yield from (f"{label:<22}{summary.total.counts[name]:>8,}" for name, label in COUNT_LABELS.items())
    yield time_to_fix(summary.total)
    yield from _section("Oldest open failures:", list(map(_failure_line, summary.open_failures)))
    for by, groups in summary.groups.items():
        rows = [_group_line(name, group_cells(figures)) for name, figures in groups.items()]
        yield from _section(_group_line(f"By {by}", GROUP_COLUMNS, _NAME_WIDTH + 2), rows)
    runs = [
        f"{each.run_id}  {_time(each.started)}  {each.source}, datasets: {each.datasets:,}" for each in period.soda_runs
    ]
    yield from _section("Runs that changed Soda, which --restore-soda undoes:", runs, 2 * _MAX_SHOWN)


def duration(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    amount = round(seconds / length, 1 if seconds < 10 * length else None)
    return f"{amount:,g} {unit}{'' if amount == 1 else 's'}"


def _section(title: str, lines: Sequence[str], limit: int = _MAX_SHOWN) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in limited(lines, limit)))


def _failure_line(check: CheckPeriod) -> str:
    return f"{check.failing_since:%Y-%m-%d}  " + one_line(f"{check.table_name or check.dataset}: {check.check}")


def _group_line(name: str, cells: Sequence[str], width: int = _NAME_WIDTH) -> str:
    columns = (cell.rjust(size) for cell, size in zip(cells, (9, 8, 7, 8, 7, 12, 12), strict=True))
    return (one_line(name, width).ljust(width) + "".join(columns)).rstrip()


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
