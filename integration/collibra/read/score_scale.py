"""Detects whether stored Passing Fraction values are percentages or fractions."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from integration.collibra.model import StoredValue
from integration.collibra.resolve.config import ResolvedConfig
from integration.config.builtin_attributes import FAILED, FRACTION, LOADED
from integration.model import RowMetrics, as_percent
from integration.util.json_values import as_count, as_number

# Assets are listed by id, so the first ones are a random sample.
_ENOUGH_SCORES = 200


class StoredScore(NamedTuple):
    score: float
    loaded: int | None
    failed: int | None


def score_types(resolved: ResolvedConfig) -> dict[str, str]:
    """The ids of the attribute types that hold the score and its row counts, by config key."""
    return {key: resolved.attributes[key].id for key in (FRACTION, LOADED, FAILED) if key in resolved.attributes}


def stored_score(values: Iterable[StoredValue], resolved: ResolvedConfig) -> StoredScore:
    by_type = {value.type: value.value for value in values}
    by_key = {key: by_type.get(type_id) for key, type_id in score_types(resolved).items()}
    return StoredScore(
        score=as_number(by_key.get(FRACTION)) or 0,
        loaded=as_count(by_key.get(LOADED)),
        failed=as_count(by_key.get(FAILED)),
    )


def proves_scale(stored: StoredScore) -> bool:
    return stored.score > 1 or bool(stored.score and RowMetrics.of(stored.loaded, stored.failed).fraction)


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
        if percentages + fractions >= _ENOUGH_SCORES:
            break
    return percentages > fractions if has_scores else None
