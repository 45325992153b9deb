"""The attributes that summarise a table's checks. The config schema, its validation and the planner read this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import fsum
from typing import Any

from integration.config.builtin_attributes import FRACTION, LAST_RUN, QUALITY_SCORE, RESULT


@dataclass(frozen=True, slots=True)
class CheckSummary:
    """What one check's asset shows."""

    passed: bool | None
    # A percentage.
    score: float | None
    last_run: datetime | None


@dataclass(frozen=True, slots=True)
class SummaryAttribute:
    kind: str
    value: Callable[[Sequence[CheckSummary]], Any]
    # The check attributes that the value is computed from. One of them must be enabled.
    needs: tuple[str, ...] = ()
    needs_decimals: bool = False


def _mean_score(checks: Sequence[CheckSummary]) -> float | None:
    scores = [check.score for check in checks if check.score is not None]
    return round(fsum(scores) / len(scores), 2) if scores else None


def _all_passed(checks: Sequence[CheckSummary]) -> bool | None:
    results = [check.passed for check in checks if check.passed is not None]
    return all(results) if results else None


def _failing(checks: Sequence[CheckSummary]) -> int:
    return sum(check.passed is False for check in checks)


def _last_run(checks: Sequence[CheckSummary]) -> datetime | None:
    return max((check.last_run for check in checks if check.last_run), default=None)


# By the key under table_summary.
SUMMARY_ATTRIBUTES = {
    "score_attribute": SummaryAttribute("Numeric", _mean_score, needs=(QUALITY_SCORE, FRACTION), needs_decimals=True),
    "result_attribute": SummaryAttribute("Boolean", _all_passed, needs=(RESULT,)),
    "failing_checks_attribute": SummaryAttribute("Numeric", _failing, needs=(RESULT,)),
    "total_checks_attribute": SummaryAttribute("Numeric", len),
    "last_run_attribute": SummaryAttribute("Date", _last_run, needs=(LAST_RUN,)),
}
