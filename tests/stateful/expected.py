"""The summaries and the coverage that follow from a state."""

from statistics import fmean

from integration.sandbox import ids
from tests.stateful.in_process import CLOCK
from tests.stateful.world import STALE_AFTER_DAYS, SUMMARY_TYPES

_SECONDS_PER_DAY = 86_400


def summary(state, table):
    """By the keys of SUMMARY_TYPES. None stands for no value."""
    assets = [asset for asset in state.counted_assets() if table in state.tables_of(asset)]
    if not assets:
        return dict.fromkeys(SUMMARY_TYPES)
    not_passing = [asset for asset in assets if asset.value(ids.RESULT) is False]
    passing = [asset for asset in assets if asset.value(ids.RESULT) and not _is_stale(asset)]
    scores = _present(_percentage(state, asset) for asset in (*not_passing, *passing))
    if not_passing:
        only_warnings = all(asset.value(ids.SODA_STATUS) == "warn" for asset in not_passing)
        status, result = "Warning" if only_warnings else "Failing", False
    else:
        status, result = ("Passing", True) if passing == assets else ("Incomplete", None)
    return {
        "status": status,
        "checks_without_result": len(assets) - len(not_passing) - len(passing),
        "score": fmean(scores) if scores and status != "Incomplete" else None,
        "result": result,
        "failing_checks": len(not_passing),
        "total_checks": len(assets),
        "last_run": max(_present(asset.value(ids.LAST_RUN_DATE) for asset in assets), default=None),
    }


def coverage_reasons(state, table, column, datasets):
    """The right reasons for a column not being covered, or {None} if it is. `datasets` has the source's names."""
    counted = [(asset, link) for asset in state.counted_assets() for link in state.links_of(asset)]
    linked = [asset for asset, link in counted if (link.table, link.column) == (table, column)]
    if linked:
        return {None} if any(_has_current_result(state, asset) for asset in linked) else {"only stale checks"}
    has_dataset = table in map(state.table_named.get, datasets)
    if has_dataset or any(link.table == table and link.author in state.accounts for _, link in counted):
        return {"no check"}
    if any(link.table == table for asset in state.assets.values() for link in asset.links):
        # The docs do not say whether the link of a retired asset, a leftover or a steward puts a table in Soda.
        return {"no check", "table not in Soda"}
    return {"table not in Soda"}


def age_in_days(asset):
    return (CLOCK.now().timestamp() - asset.value(ids.LAST_RUN_DATE) / 1000) / _SECONDS_PER_DAY


def _is_stale(asset):
    """Collibra has only the day of the run, which counts from its end."""
    day = asset.value(ids.LAST_RUN_DATE) or asset.value(ids.LAST_SYNC_DATE)
    return day is not None and (CLOCK.now().timestamp() - day / 1000) / _SECONDS_PER_DAY > STALE_AFTER_DAYS + 1


def _percentage(state, asset):
    if state.has_quality_score and asset.all_of(ids.QUALITY_SCORE):
        return asset.value(ids.QUALITY_SCORE)
    if not asset.all_of(ids.PASSING_FRACTION):
        return None
    if asset.all_of(ids.ROWS_PASSED):
        return 100 * asset.value(ids.ROWS_PASSED) / asset.value(ids.LOADED_ROWS)
    # Without row counts, nothing tells which scale a score of 1 was written in.
    return min(100, asset.value(ids.PASSING_FRACTION) * (1 if state.uses_percent else 100))


def _has_current_result(state, asset):
    if asset.value(ids.RESULT) is None and _percentage(state, asset) is None:
        return False
    return age_in_days(asset) <= STALE_AFTER_DAYS


def _present(values):
    return [each for each in values if each is not None]
