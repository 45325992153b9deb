"""Detects whether stored Passing Fraction values are percentages or fractions."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from integration.model import RowMetrics, as_percent


class StoredScore(NamedTuple):
    score: float
    loaded: int | None
    failed: int | None


def are_percentages(scores: Iterable[StoredScore]) -> bool | None:
    """None if there is no score other than 0, which is the same in both scales."""
    has_scores = False
    percentages = fractions = 0
    for score, loaded, failed in scores:
        if score > 1:
            return True
        if not score:
            continue
        has_scores = True
        # A score of at most 1 fits both scales, so the row counts that it was computed from decide.
        fraction = RowMetrics.of(loaded, failed).fraction
        if fraction:
            percentages += math.isclose(score, as_percent(fraction) or 0)
            fractions += math.isclose(score, fraction)
    return percentages > fractions if has_scores else None
