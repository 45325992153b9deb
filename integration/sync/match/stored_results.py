"""The result that a check's asset shows, read from its attribute values."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from integration.attributes.checks import (
    DEFINITION,
    FAILED,
    FAILING_SINCE,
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
from integration.collibra.values import stored_day
from integration.model import RowMetrics, as_percent
from integration.util.json_values import as_count, as_number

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
    failing_since: datetime | None = None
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


def stored_values(asset: ExistingAsset, resolved: ResolvedConfig) -> dict[str, Any]:
    """The asset's value of each built-in attribute that it has, by config key and in Collibra's form."""
    values = asset.values
    by_type = {each.type: each.value for each in values}
    if len(by_type) < len(values):
        # Of several values of a type, the one that the asset's creator added counts, or else the lowest id.
        values.sort(key=lambda each: (each.creator != asset.creator, each.id), reverse=True)
        by_type = {each.type: each.value for each in values}
    return {key: by_type[attribute.id] for key, attribute in resolved.attributes.items() if attribute.id in by_type}


def stored_result(asset: ExistingAsset, resolved: ResolvedConfig, staleness: Staleness) -> StoredResult:
    values = stored_values(asset, resolved)
    passed, rows = values.get(RESULT), RowMetrics.of(as_count(values.get(LOADED)), as_count(values.get(FAILED)))
    score = as_number(values.get(QUALITY_SCORE))
    if score is None and (score := as_number(values.get(FRACTION))) is not None:
        # After a change of scale, an asset keeps the earlier one until its check is synced again.
        is_percentage = resolved.uses_percent or score > 1 or score == as_percent(rows.fraction)
        score = score if is_percentage and score != rows.fraction else as_percent(score)
    last_run, last_sync = stored_day(values.get(LAST_RUN)), stored_day(values.get(LAST_SYNC))
    status = resolved.attributes[STATUS].plain(values[STATUS]) if passed is False and STATUS in values else ""
    return StoredResult(
        passed=passed,
        is_warning=str(status).strip().casefold() == "warn",
        score=score,
        rows=rows,
        last_run=last_run,
        # The check cannot have run after it was last synced.
        is_stale=staleness.of_day(last_run or last_sync),
        failing_since=None if passed or FAILING_SINCE not in values else stored_day(values[FAILING_SINCE]),
        last_sync=last_sync,
        has_lost_sync_date=not last_sync
        and LAST_SYNC in resolved.attributes
        and (LINK in values or DEFINITION in values),
    )
