"""The result that a check's asset shows, read from its attribute values."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from integration.attributes.checks import (
    DEFINITION,
    FAILED,
    FRACTION,
    LAST_RUN,
    LAST_SYNC,
    LINK,
    LOADED,
    QUALITY_SCORE,
    RESULT,
    STATUS,
)
from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType
from integration.model import RowMetrics, as_percent
from integration.util.json_values import as_count, as_moment, as_number

_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Staleness:
    now: datetime
    days: int

    def of_run(self, last_run: datetime | None) -> bool:
        return last_run is not None and self.now - last_run > _DAY * self.days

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
    is_stale: bool
    # Midnight UTC of the day on which the asset was last synced.
    last_sync: datetime | None
    # Retiring removes that date if it cannot set the status. A sync writes it with the link and the definition.
    has_lost_sync_date: bool = False

    @property
    def status(self) -> str | None:
        return {True: "pass", False: "warn" if self.is_warning else "fail", None: None}[self.passed]

    @property
    def is_empty(self) -> bool:
        return self.passed is None and self.score is None

    @property
    def is_current(self) -> bool:
        return not (self.is_empty or self.is_stale)


def stored_result(asset: ExistingAsset, resolved: ResolvedConfig, staleness: Staleness) -> StoredResult:
    return StoredValues(asset, resolved.attributes).result(staleness, resolved.uses_percent)


class StoredValues:
    """An asset's values of the built-in attributes. `attributes` has their types by config key."""

    def __init__(self, asset: ExistingAsset, attributes: Mapping[str, AttributeType]) -> None:
        self._attributes = attributes
        # Of several values of a type, the one that the asset's creator added counts, or else the lowest id.
        values = sorted(asset.values, key=lambda each: (each.creator != asset.creator, each.id), reverse=True)
        self._by_type = {each.type: each.value for each in values}

    def __getitem__(self, key: str) -> Any:
        attribute = self._attributes.get(key)
        return attribute.plain(self._by_type.get(attribute.id)) if attribute else None

    def result(self, staleness: Staleness, uses_percent: bool) -> StoredResult:
        rows = RowMetrics.of(as_count(self[LOADED]), as_count(self[FAILED]))
        score = as_number(self[QUALITY_SCORE])
        if score is None and (score := as_number(self[FRACTION])) is not None:
            # After a change of scale, an asset keeps the earlier one until its check is synced again.
            is_fraction = score == rows.fraction or not (
                uses_percent or score > 1 or score == as_percent(rows.fraction)
            )
            score = as_percent(score) if is_fraction else score
        last_run, last_sync = as_moment(self[LAST_RUN]), as_moment(self[LAST_SYNC])
        return StoredResult(
            passed=self[RESULT],
            is_warning=str(self[STATUS]).strip().casefold() == "warn",
            score=score,
            rows=rows,
            last_run=last_run,
            # The check cannot have run after it was last synced.
            is_stale=staleness.of_day(last_run or last_sync),
            last_sync=last_sync,
            has_lost_sync_date=LAST_SYNC in self._attributes and not last_sync and bool(self[LINK] or self[DEFINITION]),
        )
