"""Decides which result a check's asset shows: the source's, its existing one, or none because it is stale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType, InvalidValue
from integration.config import Config
from integration.config.builtin_attributes import STATUS
from integration.identity import derived_prefix
from integration.model import EXCLUDED, STALE, Check, RowMetrics, as_percent
from integration.sync.inputs import Inputs
from integration.sync.match.asset_names import column_in_name, dataset_in_name
from integration.sync.match.stored_results import stored_result
from integration.sync.plan.desired import DesiredAsset
from integration.sync.plan.values import no_results, uses_percent
from integration.util.warnings import RunWarning

# Without results.stale_after_days, older results stay, but are reported.
DEFAULT_STALE_DAYS = 35
_DAY = timedelta(days=1)
_NO_DATE = "Assets with a result but no last-run date cannot expire. They get the date when their check is next synced"


@dataclass(frozen=True, slots=True)
class CurrentResult:
    # The check with the result that its asset shows after the run.
    check: Check
    score: float | None
    is_stale: bool
    # Why the asset keeps the result that it has, if it does.
    kept: Literal["excluded", "backfill"] | None = None


def current_result(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> CurrentResult:
    result = _kept_result(check, asset, inputs, config) if asset else None
    if result is None:
        score = as_percent(check.score(config.collibra.general.score))
        result = CurrentResult(check=check, score=score, is_stale=is_stale(check.last_run, inputs.now, config))
    if result.is_stale and config.results.stale_after_days:
        stale = replace(result.check, status=STALE, rows=RowMetrics(), value=None)
        # An excluded check's result must now be cleared, but a backfill still changes nothing.
        kept = result.kept if result.kept == "backfill" else None
        return CurrentResult(check=stale, score=None, is_stale=True, kept=kept)
    return result


def stale_after_days(config: Config) -> int:
    return config.results.stale_after_days or DEFAULT_STALE_DAYS


def is_stale(last_run: datetime | None, now: datetime, config: Config) -> bool:
    limit = _DAY * stale_after_days(config)
    return last_run is not None and now - last_run > limit


def shows_current_result(asset: ExistingAsset, resolved: ResolvedConfig, now: datetime, config: Config) -> bool:
    """For an asset whose check the run does not have. Without a last-run date, its last write gives its age."""
    stored = stored_result(asset, resolved)
    if stored.passed is None and stored.score is None:
        return False
    last_write = datetime.fromtimestamp(max(value.modified_on for value in asset.values) / 1000, UTC)
    return not _is_stale_day(stored.last_run or last_write, now, config)


def is_superseded(last_run: datetime | None, stored_day: datetime | None, now: datetime) -> bool:
    """Whether an asset shows a later day's run. A date in the future is an error, and must not block every result."""
    return last_run is not None and stored_day is not None and last_run < stored_day <= now


def describe_expired(inputs: Inputs, config: Config) -> tuple[list[DesiredAsset], list[RunWarning]]:
    """For --expire-stale: the assets of any source whose stored last-run date is too old."""
    resolved = inputs.resolved
    status = resolved.attributes.get(STATUS)
    values = no_results(resolved)
    if status:
        values = tuple(replace(each, value=_stale_status(status)) if each.type == status else each for each in values)
    expired, warnings = [], []
    for asset in _managed_active_assets(inputs, config):
        stored = stored_result(asset, resolved)
        if stored.last_run is None and stored.passed is not None:
            warnings.append(RunWarning(_NO_DATE, asset.name))
        elif _is_stale_day(stored.last_run, inputs.now, config):
            dataset = dataset_in_name(asset, config.collibra.general.naming_delimiter)
            expired.append(
                DesiredAsset(
                    id=asset.id,
                    type=asset.type,
                    domain=asset.domain,
                    dataset=dataset,
                    label=asset.display_name,
                    column=column_in_name(asset, config.collibra.general.naming_delimiter),
                    values=values,
                )
            )
    return expired, warnings


def _stale_status(status: AttributeType) -> Any:
    try:
        return status.encode(STALE)
    except InvalidValue:
        # A selection without this option gets no status, which is better than an outdated one.
        return None


def _managed_active_assets(inputs: Inputs, config: Config) -> Iterator[ExistingAsset]:
    for asset in inputs.current.all_checks:
        is_active = asset.domain in inputs.resolved.domains and asset.status != config.removal.retired_status_id
        if is_active and is_managed(asset, inputs.current.accounts):
            yield asset


def is_managed(asset: ExistingAsset, accounts: frozenset[str]) -> bool:
    """A steward's copy also has a link and dates. A write to it would make later syncs manage and remove it."""
    if derived_prefix(asset.id) or asset.creator in accounts:
        return True
    return any(value.author in accounts for value in asset.values)


def _is_stale_day(day: datetime | None, now: datetime, config: Config) -> bool:
    """Collibra stores only the day, so the run counts as having been at its end."""
    return day is not None and is_stale(day + _DAY, now, config)


def _kept_result(check: Check, asset: ExistingAsset, inputs: Inputs, config: Config) -> CurrentResult | None:
    # A source that lists all checks always has the latest run, but scans can be published in any order.
    if check.status != EXCLUDED and inputs.capabilities.lists_all_checks:
        return None
    stored = stored_result(asset, inputs.resolved, uses_percent(inputs, config))
    if check.status != EXCLUDED and not is_superseded(check.last_run, stored.last_run, inputs.now):
        return None
    statuses = {True: "pass", False: "fail", None: "notEvaluated" if check.status != EXCLUDED else EXCLUDED}
    last_run = stored.last_run or check.last_run
    return CurrentResult(
        check=replace(check, status=statuses[stored.passed], rows=stored.rows, value=None, last_run=last_run),
        score=stored.score,
        is_stale=_is_stale_day(last_run, inputs.now, config),
        kept="excluded" if check.status == EXCLUDED else "backfill",
    )
