"""The attributes that the sync can write on a check's asset.

The config schema, its validation against Collibra, --init and the planner all read this one table.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from integration import builtin_ids
from integration.builtin_ids import BuiltinId
from integration.model import Check, Code, Link, Links, Ownership, ScoreMode, as_percent

# Returned instead of a value to leave the existing one as it is. None removes the existing one.
UNCHANGED = object()


@dataclass(frozen=True, slots=True)
class ValueSettings:
    """What a value may depend on besides its check."""

    now: datetime
    # Whether the passing fraction is written as a percentage.
    percent: bool
    score_mode: ScoreMode
    # Set for Collibra's built-in Threshold, which means the lowest passing score: 100 or 1 is a perfect one.
    perfect_score: int | None
    # Links to failed-row samples by check key, or None if they could not be read.
    samples: Mapping[str, Link] | None


@dataclass(frozen=True, slots=True)
class BuiltinAttribute:
    # The key under collibra.attribute_types.
    key: str
    # The type that --init looks for. --setup creates it if Collibra has no built-in one.
    default: BuiltinId
    kinds: tuple[str, ...]
    value: Callable[[Check, ValueSettings], Any]
    ownership: Ownership = Ownership.ALWAYS
    needs_decimals: bool = False
    # A change of nothing but such dates is summarised in reports.
    is_sync_date: bool = False
    # Results are removed from a stale or retired asset, so that aggregated scores leave it out.
    is_result: bool = False
    # An incident does not expire with a result, but a retired asset loses it too.
    ends_with_check: bool = False
    # Links need rich text.
    has_links: bool = False


def _custom_type(name: str) -> BuiltinId:
    return builtin_ids.own_type(name, "SodaCheck" + name.removeprefix("Soda").replace(" ", ""))


def _code(text: str | None) -> Code | None:
    return Code(text) if text else None


def _check_link(check: Check, _settings: ValueSettings) -> Any:
    if not check.url:
        return UNCHANGED
    return Links((Link(text=check.url, url=check.url),))


def _passing_fraction(check: Check, settings: ValueSettings) -> float | None:
    score = check.score(settings.score_mode)
    return as_percent(score) if settings.percent else score


def _threshold(check: Check, settings: ValueSettings) -> float | None:
    if check.threshold is None or settings.perfect_score is None:
        return check.threshold
    return round(max(1 - check.threshold, 0) * settings.perfect_score, 10)


def _incident_links(check: Check, _settings: ValueSettings) -> Links | None:
    return Links(check.incidents) if check.incidents else None


def _sample_link(check: Check, settings: ValueSettings) -> Any:
    if check.passed is not False:
        return None
    if settings.samples is None:
        return UNCHANGED
    if check.key not in settings.samples:
        return None
    return Links((settings.samples[check.key],))


RESULT = "check_evaluation_status_attribute"
LAST_SYNC = "check_last_sync_date_attribute"
LAST_RUN = "check_last_run_date_attribute"
DEFINITION = "check_definition_attribute"
LINK = "check_cloud_url_attribute"
FRACTION = "check_passing_fraction_attribute"
QUALITY_SCORE = "check_quality_score_attribute"
THRESHOLD = "check_threshold_attribute"
LOADED = "check_loaded_rows_attribute"
FAILED = "check_rows_failed_attribute"
STATUS = "check_status_attribute"
FAILING_SINCE = "check_failing_since_attribute"
MEASURED = "check_measured_value_attribute"
SAMPLE = "check_failed_rows_sample_attribute"

_TABLE = (
    BuiltinAttribute(
        key=RESULT,
        default=builtin_ids.RESULT,
        kinds=("Boolean",),
        value=lambda check, _: check.passed,
        is_result=True,
    ),
    BuiltinAttribute(
        key=LAST_SYNC,
        default=builtin_ids.LAST_SYNC,
        kinds=("Date",),
        value=lambda _, settings: settings.now,
        is_sync_date=True,
    ),
    BuiltinAttribute(
        key=LAST_RUN,
        default=_custom_type("Last Run Date"),
        kinds=("Date",),
        value=lambda check, _: check.last_run,
        is_sync_date=True,
    ),
    BuiltinAttribute(
        key=DEFINITION,
        default=builtin_ids.PREDICATE,
        kinds=("String", "Script"),
        value=lambda check, _: _code(check.definition),
        ownership=Ownership.ORIGINAL,
    ),
    BuiltinAttribute(
        key=LINK,
        default=builtin_ids.URL,
        kinds=("String",),
        value=_check_link,
        ownership=Ownership.SAME_LINK,
    ),
    BuiltinAttribute(
        key=LOADED,
        default=builtin_ids.LOADED_ROWS,
        kinds=("Numeric",),
        value=lambda check, _: check.rows.loaded,
        is_result=True,
    ),
    BuiltinAttribute(
        key=FAILED,
        default=builtin_ids.ROWS_FAILED,
        kinds=("Numeric",),
        value=lambda check, _: check.rows.failed,
        is_result=True,
    ),
    BuiltinAttribute(
        key="check_rows_passed_attribute",
        default=builtin_ids.ROWS_PASSED,
        kinds=("Numeric",),
        value=lambda check, _: check.rows.passed,
        is_result=True,
    ),
    BuiltinAttribute(
        key=FRACTION,
        default=builtin_ids.PASSING_FRACTION,
        kinds=("Numeric",),
        value=_passing_fraction,
        needs_decimals=True,
        is_result=True,
    ),
    BuiltinAttribute(
        key=QUALITY_SCORE,
        default=builtin_ids.QUALITY_SCORE,
        kinds=("Numeric",),
        value=lambda check, settings: as_percent(check.score(settings.score_mode)),
        needs_decimals=True,
        is_result=True,
    ),
    BuiltinAttribute(
        key=STATUS,
        default=_custom_type("Soda Status"),
        kinds=("String", "SingleValueList"),
        value=lambda check, _: check.status,
        is_result=True,
    ),
    BuiltinAttribute(
        key=FAILING_SINCE,
        default=_custom_type("Failing Since"),
        kinds=("Date",),
        value=lambda check, _: check.failing_since,
        ends_with_check=True,
    ),
    BuiltinAttribute(
        key=MEASURED,
        default=_custom_type("Measured Value"),
        kinds=("Numeric",),
        value=lambda check, _: check.value,
        needs_decimals=True,
        is_result=True,
    ),
    BuiltinAttribute(
        key=THRESHOLD,
        default=builtin_ids.THRESHOLD,
        kinds=("Numeric",),
        value=_threshold,
        ownership=Ownership.OWN_ACCOUNT,
        needs_decimals=True,
    ),
    BuiltinAttribute(
        key="check_incidents_attribute",
        default=_custom_type("Open Incidents"),
        kinds=("String",),
        value=_incident_links,
        has_links=True,
        ownership=Ownership.OWN_ACCOUNT,
        ends_with_check=True,
    ),
    BuiltinAttribute(
        key="check_failed_rows_query_attribute",
        default=_custom_type("Failed Rows Query"),
        kinds=("Script", "String"),
        value=lambda check, _: _code(check.failed_rows_query),
        ownership=Ownership.OWN_ACCOUNT,
    ),
    BuiltinAttribute(
        key=SAMPLE,
        default=_custom_type("Failed Rows Sample"),
        kinds=("String",),
        value=_sample_link,
        has_links=True,
        ownership=Ownership.OWN_ACCOUNT,
        is_result=True,
    ),
)
BUILTIN_ATTRIBUTES = {attribute.key: attribute for attribute in _TABLE}
