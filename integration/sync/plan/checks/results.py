"""Decides which result a check's asset shows: the source's, its existing one, or none because it is stale."""

from dataclasses import dataclass, replace
from typing import Literal

from integration.history.records import Standing, failing_since
from integration.model import EXCLUDED, STALE, Check, RowMetrics, ScoreMode, as_percent
from integration.sync.match.classify import Catalog, CheckAsset


@dataclass(frozen=True, slots=True)
class CurrentResult:
    # The check with the result that its asset shows after the run.
    check: Check
    score: float | None
    is_stale: bool
    # Why the source's result is not used, if it is not. The asset's own then stays until it is stale.
    kept: Literal["excluded", "backfill"] | None = None
    has_stale_pass: bool = False


def current_result(check: Check, catalog: Catalog, score_mode: ScoreMode, is_latest: bool) -> CurrentResult:
    """`is_latest` says that the source always has a check's latest run. Scans can be published in any order."""
    staleness = catalog.staleness
    asset = catalog.by_key.get(check.key)
    result = _kept_result(check, asset, catalog) if asset and (check.status == EXCLUDED or not is_latest) else None
    if result is None:
        score = as_percent(check.score(score_mode))
        result = CurrentResult(check=check, score=score, is_stale=staleness.of_run(check.last_run))
    if result.is_stale and result.check.passed is not False:
        cleared = replace(result.check, status=STALE, rows=RowMetrics(), value=None)
        result = replace(result, check=cleared, score=None, has_stale_pass=bool(result.check.passed))
    if result.check.passed or result.has_stale_pass:
        return result
    since = failing_since(result.check.status, result.check.last_run, _standing_before(check, catalog), staleness.now)
    return replace(result, check=replace(result.check, failing_since=since)) if since else result


def _standing_before(check: Check, catalog: Catalog) -> Standing | None:
    """After a run without the history, the asset is ahead of it, but knows at most the day on which a failure began."""
    last, recorded = catalog.last_standing(check.key), catalog.recalled.standings.get(catalog.history_key(check.key))
    if not (last and last.is_open and recorded and recorded.failing_since):
        return last
    is_same_failure = last.failing_since is None or last.failing_since.date() == recorded.failing_since.date()
    return recorded if is_same_failure else last


def _kept_result(check: Check, asset: CheckAsset, catalog: Catalog) -> CurrentResult | None:
    stored = asset.result
    if check.status != EXCLUDED and not catalog.is_superseded(check.last_run, asset):
        return None
    status = stored.status or (EXCLUDED if check.status == EXCLUDED else "notEvaluated")
    return CurrentResult(
        check=replace(check, status=status, rows=stored.rows, value=None, last_run=stored.last_run),
        score=stored.score,
        is_stale=stored.is_stale,
        kept="excluded" if check.status == EXCLUDED else "backfill",
    )
