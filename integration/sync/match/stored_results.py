"""Reads the result that a check's asset shows from its attribute values."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.builtin_attributes import FAILED, FRACTION, LAST_RUN, LOADED, QUALITY_SCORE, RESULT
from integration.model import RowMetrics, as_percent
from integration.util.json_values import as_count, as_moment, as_number


@dataclass(frozen=True, slots=True)
class StoredResult:
    passed: bool | None
    # A percentage.
    score: float | None
    # Midnight UTC of the day on which the check ran.
    last_run: datetime | None
    rows: RowMetrics


def stored_result(asset: ExistingAsset, resolved: ResolvedConfig, percent: bool = True) -> StoredResult:
    # Of duplicate values, the one with the lowest id counts.
    return result_in({each.type: each.value for each in sorted(asset.values, reverse=True)}, resolved, percent)


def is_retired(asset: ExistingAsset, resolved: ResolvedConfig, config: Config) -> bool:
    """Retiring removes the results. If they are there, a steward set the status on a check that still runs."""
    if asset.status != config.removal.retired_status_id:
        return False
    results = {resolved.attributes[key].id for key in (RESULT, FRACTION, QUALITY_SCORE) if key in resolved.attributes}
    return not any(value.type in results for value in asset.values)


def result_in(values: Mapping[str, Any], resolved: ResolvedConfig, percent: bool) -> StoredResult:
    """`values` is by attribute type, and `percent` is the scale of Passing Fraction."""

    def value_of(key: str) -> Any:
        attribute = resolved.attributes.get(key)
        return attribute.plain(values.get(attribute.id)) if attribute else None

    score = as_number(value_of(QUALITY_SCORE))
    if score is None:
        fraction = as_number(value_of(FRACTION))
        score = fraction if percent else as_percent(fraction)
    return StoredResult(
        passed=value_of(RESULT),
        score=score,
        last_run=as_moment(value_of(LAST_RUN)),
        rows=RowMetrics.of(as_count(value_of(LOADED)), as_count(value_of(FAILED))),
    )
