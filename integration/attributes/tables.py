"""The attributes that summarise a table's checks. The config schema, its validation and the planner read this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import fsum
from typing import Any

from integration.attributes.checks import FRACTION, LAST_RUN, QUALITY_SCORE, RESULT

# In order of precedence. A single-selection type needs these options.
TABLE_STATUSES = FAILING, WARNING, INCOMPLETE, PASSING = ("Failing", "Warning", "Incomplete", "Passing")


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckSummary:
    """What one check's asset shows."""

    passed: bool | None
    # A percentage.
    score: float | None
    last_run: datetime | None
    is_warning: bool = False
    is_stale: bool = False

    @property
    def status(self) -> str:
        """A pass counts only while it is current, but a failure counts for as long as it is shown."""
        if self.passed is False:
            return WARNING if self.is_warning else FAILING
        return PASSING if self.passed and not self.is_stale else INCOMPLETE


@dataclass(frozen=True, slots=True)
class SummaryAttribute:
    kinds: tuple[str, ...]
    value: Callable[[Sequence[CheckSummary]], Any]
    # The check attributes that the value is computed from. One of them must be enabled.
    needs: tuple[str, ...] = ()
    needs_decimals: bool = False


def table_status(checks: Sequence[CheckSummary]) -> str:
    """The worst status among the checks of a table or a dataset."""
    return min((check.status for check in checks), key=TABLE_STATUSES.index, default=INCOMPLETE)


def mean_score(checks: Sequence[CheckSummary]) -> float | None:
    """A stale pass does not count, and only perfect scores give 100."""
    scores = [check.score for check in checks if check.score is not None and check.status != INCOMPLETE]
    if not scores:
        return None
    return min(round(fsum(scores) / len(scores), 2), 100 if min(scores) >= 100 else 99.99)


def table_score(checks: Sequence[CheckSummary]) -> float | None:
    return None if table_status(checks) == INCOMPLETE else mean_score(checks)


def _result(checks: Sequence[CheckSummary]) -> bool | None:
    status = table_status(checks)
    return None if status == INCOMPLETE else status == PASSING


def _failing(checks: Sequence[CheckSummary]) -> int:
    return sum(check.status in (FAILING, WARNING) for check in checks)


def _without_result(checks: Sequence[CheckSummary]) -> int:
    return sum(check.status == INCOMPLETE for check in checks)


def _last_run(checks: Sequence[CheckSummary]) -> datetime | None:
    return max((check.last_run for check in checks if check.last_run), default=None)


# By the key under table_summary.
SUMMARY_ATTRIBUTES = {
    "status_attribute": SummaryAttribute(("String", "SingleValueList"), table_status, needs=(RESULT,)),
    "score_attribute": SummaryAttribute(
        ("Numeric",), table_score, needs=(QUALITY_SCORE, FRACTION), needs_decimals=True
    ),
    "result_attribute": SummaryAttribute(("Boolean",), _result, needs=(RESULT,)),
    "failing_checks_attribute": SummaryAttribute(("Numeric",), _failing, needs=(RESULT,)),
    "checks_without_result_attribute": SummaryAttribute(("Numeric",), _without_result, needs=(RESULT,)),
    "total_checks_attribute": SummaryAttribute(("Numeric",), len),
    "last_run_attribute": SummaryAttribute(("Date",), _last_run, needs=(LAST_RUN,)),
}
