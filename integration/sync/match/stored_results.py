"""The result that a check's asset shows, read from its attribute values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from integration.collibra.model import ExistingAsset
from integration.collibra.values import AttributeType
from integration.config.builtin_attributes import (
    FAILED,
    FRACTION,
    LAST_RUN,
    LAST_SYNC,
    LOADED,
    QUALITY_SCORE,
    RESULT,
    STATUS,
)
from integration.model import RowMetrics, as_percent
from integration.util.json_values import as_count, as_moment, as_number

# Without results.stale_after_days, older results stay, but are reported.
DEFAULT_STALE_DAYS = 35
# The attributes that the scale of Passing Fraction is told from.
SCALE_ATTRIBUTES = (FRACTION, LOADED, FAILED)
# Assets are listed by id, so the first ones are a random sample.
_ENOUGH_SCORES = 200
_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Staleness:
    now: datetime
    # results.stale_after_days. Only with it are stale results cleared.
    days: int | None

    def of_run(self, last_run: datetime | None) -> bool:
        return last_run is not None and self.now - last_run > _DAY * (self.days or DEFAULT_STALE_DAYS)

    def of_day(self, day: datetime | None) -> bool:
        """Collibra stores only the day, so the run counts as having been at its end."""
        return day is not None and self.of_run(day + _DAY)


@dataclass(frozen=True, kw_only=True, slots=True)
class StoredResult:
    passed: bool | None
    # A warning and a failure both have a false result. Only the status attribute tells them apart.
    is_warning: bool
    # A percentage.
    score: float | None
    rows: RowMetrics
    # Midnight UTC of the day on which the check ran.
    last_run: datetime | None
    # None if the asset has no date to tell by.
    is_stale: bool | None

    @property
    def is_empty(self) -> bool:
        return self.passed is None and self.score is None

    @property
    def is_current(self) -> bool:
        return not (self.is_empty or self.is_stale)


class StoredValues:
    """An asset's values of the built-in attributes. `attributes` has their types by config key."""

    def __init__(self, asset: ExistingAsset, attributes: Mapping[str, AttributeType]) -> None:
        self._attributes = attributes
        self._values = asset.values
        # Of duplicate values, the one with the lowest id counts.
        self._by_type = {each.type: each.value for each in sorted(self._values, key=lambda each: each.id, reverse=True)}

    def __getitem__(self, key: str) -> Any:
        attribute = self._attributes.get(key)
        return attribute.plain(self._by_type.get(attribute.id)) if attribute else None

    @property
    def has_result(self) -> bool:
        return any(self[key] is not None for key in (RESULT, FRACTION, QUALITY_SCORE))

    @property
    def rows(self) -> RowMetrics:
        return RowMetrics.of(as_count(self[LOADED]), as_count(self[FAILED]))

    @property
    def is_percentage(self) -> bool | None:
        """The scale that Passing Fraction was written in, or None if nothing on the asset tells."""
        score = as_number(self[FRACTION])
        if not score:
            return None
        if score > 1:
            return True
        # A score of at most 1 fits both scales, so the row counts that it was computed from decide.
        fraction = self.rows.fraction or 0
        if math.isclose(score, as_percent(fraction) or 0):
            return True
        # Without them, a score comes from the result, and is 0 or the highest possible.
        return False if math.isclose(score, fraction) or score == 1 or self[RESULT] is True else None

    def _has_warning_status(self, accounts: frozenset[str]) -> bool:
        """The sync leaves a steward's status as it is, so that value says nothing about the latest result."""
        status = self._attributes.get(STATUS)
        return status is not None and any(
            each.type == status.id
            and each.author in accounts
            and str(status.plain(each.value)).strip().casefold() == "warn"
            for each in self._values
        )

    def result(self, staleness: Staleness, percent_by_default: bool, accounts: frozenset[str]) -> StoredResult:
        """`accounts` has those that any source's sync has used."""
        score = as_number(self[QUALITY_SCORE])
        if score is None:
            score = as_number(self[FRACTION])
            is_percentage = self.is_percentage
            if not (percent_by_default if is_percentage is None else is_percentage):
                score = as_percent(score)
        last_run = as_moment(self[LAST_RUN])
        # The check cannot have run after it was last synced.
        latest_day = last_run or as_moment(self[LAST_SYNC])
        is_stale = staleness.of_day(latest_day) if latest_day else None
        return StoredResult(
            passed=self[RESULT],
            is_warning=self._has_warning_status(accounts),
            score=score,
            rows=self.rows,
            last_run=last_run,
            is_stale=is_stale,
        )


def are_percentages(assets: Iterable[StoredValues]) -> bool | None:
    """The scale that these assets were written in. None if no score is above 0, which is the same in both."""
    scales = []
    for values in assets:
        score = as_number(values[FRACTION]) or 0
        if score > 1:
            return True
        if score:
            scales.append(values.is_percentage)
        if len(scales) >= _ENOUGH_SCORES:
            break
    return scales.count(True) > scales.count(False) if scales else None
