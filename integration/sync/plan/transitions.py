"""Says how a run finds each check, where that differs from the history. history/records.py decides what happened."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import get_args

from integration.attributes.checks import LINK, RESULT, STATUS
from integration.collibra import rich_text
from integration.collibra.model import CatalogAsset, ExistingAsset
from integration.history.records import (
    REMOVED,
    CheckState,
    Observation,
    Standing,
    Transition,
    TransitionKind,
    changes_of,
    fingerprint,
    result_of,
)
from integration.identity import linked_checks
from integration.model import STALE
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.match.stored_results import stored_result
from integration.sync.plan.changes import AssetChange, Plan, PlannedCheck
from integration.sync.plan.desired import as_it_is
from integration.sync.plan.future import asset_after
from integration.sync.scope import Scope

_MAX_SHOWN = 50
_MAX_DEFINITION_LENGTH = 1000
_NO_TABLE = CatalogAsset("", "")


def transition_lines(transitions: Sequence[Transition]) -> Iterator[str]:
    yield from map(str, transitions[:_MAX_SHOWN])
    if len(transitions) > _MAX_SHOWN:
        yield f"and {len(transitions) - _MAX_SHOWN:,} more, which --report-json lists"


def worst_first(transitions: Iterable[Transition]) -> tuple[Transition, ...]:
    kinds = get_args(TransitionKind)

    def rank(each: Transition) -> tuple[int, bool, str, str, str]:
        return kinds.index(each.kind), each.status != "fail", each.dataset, each.check, each.asset_id

    return tuple(sorted(transitions, key=rank))


def may_be_first_load(plan: Plan, catalog: Catalog) -> bool:
    """Whether the run adds a failing check and the history has none of its checks. Only then does it matter."""
    if not any(row.check.passed is False and row.asset_id not in catalog.assets for row in plan.checks):
        return False
    recorded = (catalog.recalled.standings.get(catalog.history_key(row.check.key)) for row in plan.checks)
    return all(each is None or each.status == REMOVED for each in recorded)


def transitions_of(observations: Iterable[Observation], now: datetime) -> list[Transition]:
    """For a run without a history, which compares with what the assets showed."""
    found = (changes_of(each, None, now) for each in observations)
    return [each for state, changes in found for each in Transition.all_of(state, changes)]


def only_written(
    observations: Iterable[Observation], applied: Iterable[AssetChange], catalog: Catalog
) -> Iterator[Observation]:
    """Without a history, only the asset remembers. A result that was not written would be news in every run."""
    types = {catalog.resolved.attributes[key].id for key in (RESULT, STATUS) if key in catalog.resolved.attributes}
    written = {
        each.asset_id for each in applied if each.removal or any(value.type.id in types for value in each.values)
    }
    return (each for each in observations if each.state.asset_id in written)


class Observer:
    def __init__(self, plan: Plan, catalog: Catalog, scope: Scope, is_first_load: bool, has_owners: bool) -> None:
        """`has_owners` says that the run has read the owners that Collibra names."""
        self._has_owners = has_owners
        self._plan = plan
        self._catalog = catalog
        self._scope = scope
        self._is_first_load = is_first_load
        self._changes = {change.asset_id: change for change in plan.changes if change.kind == "check"}
        self._shows_results = RESULT in catalog.resolved.attributes and not _is_result_attribute_new(catalog)

    def __iter__(self) -> Iterator[Observation]:
        """One at a time, because a first load has one for every check."""
        yield from filter(None, map(self._of_check, self._plan.checks))
        unsynced, ended = self._changes.keys() - (row.asset_id for row in self._plan.checks), dict(self._plan.ended)
        for asset_id in sorted(unsynced):
            asset = self._catalog.assets[asset_id]
            if asset.counts and not asset.is_surplus and self._catalog.recorded_key(asset) not in ended:
                yield from self._of_asset(asset, self._changes[asset_id])
        assets = {self._catalog.recorded_key(each): each for each in self._catalog.counted()} if ended else {}
        for key, reason in ended.items():
            named = as_it_is(assets[key], self._catalog.resolved.delimiter) if key in assets else None
            asset_id, check, dataset = (named.id, named.label, named.dataset) if named else (key, "", "")
            state = CheckState(key=key, asset_id=asset_id, status=REMOVED, reason=reason, check=check, dataset=dataset)
            yield Observation(state, None, is_complete=False)

    def _of_check(self, row: PlannedCheck) -> Observation | None:
        check, dataset, asset = row.check, row.check.dataset, self._catalog.by_key.get(row.check.key)
        key = self._catalog.recorded_key(asset) if asset else check.key
        recorded = self._catalog.recalled.standings.get(key)
        # A kept result is no news, and is older than the record if a write has failed. It can still turn stale.
        if row.is_kept and recorded and recorded.status != REMOVED and not (row.is_stale and recorded.status == "pass"):
            return None
        table = row.table or (self._linked_table(asset) if asset else _NO_TABLE)
        owners = self._plan.owners.get(dataset.id, ())
        ends_failure = row.has_stale_pass and recorded and recorded.is_open
        if recorded and result_of(recorded.status) == result_of(check.status) and not ends_failure:
            names = (
                row.asset_id,
                check.name,
                dataset.qualified_name,
                dataset.datasource,
                check.column,
                table.name,
                table.domain_name,
            )
            is_renamed = self._has_owners and recorded.fingerprint != fingerprint(*names, owners)
            # Reminders show a failure's latest run, and a scan must be told from an older one.
            needs_time = recorded.is_open or not self._scope.is_cloud
            if not is_renamed and not (needs_time and recorded.last_run != _seconds(check.last_run)):
                return None
        state = CheckState(
            key=key,
            asset_id=row.asset_id,
            status=check.status,
            failing_since=check.failing_since,
            last_run=_seconds(check.last_run),
            check=check.name,
            dataset=dataset.qualified_name,
            dataset_name=dataset.name,
            datasource=dataset.datasource,
            column=check.column,
            column_id=row.column_id,
            table_id=table.id,
            table_name=table.name,
            domain_id=table.domain,
            domain=table.domain_name,
            owners=owners,
            failed_rows=check.rows.failed,
            loaded_rows=check.rows.loaded,
            definition=check.definition and check.definition[:_MAX_DEFINITION_LENGTH],
            soda_url=check.url,
        )
        shown = self._shown(asset)
        # Without the status attribute, an asset does not tell a warning from a failure.
        if shown and shown.status == "fail" and check.status == "warn":
            shown = shown._replace(status="warn")
        is_baseline = shown is None if asset else self._is_first_load
        return Observation(state, shown, is_baseline, has_owners=self._has_owners, has_stale_pass=row.has_stale_pass)

    def _of_asset(self, asset: CheckAsset, change: AssetChange) -> Iterator[Observation]:
        """An asset that the run removes, or whose result it clears, without having its check."""
        resolved, recorded = (
            self._catalog.resolved,
            self._catalog.recalled.standings.get(self._catalog.recorded_key(asset)),
        )
        after = stored_result(asset_after(asset, change, resolved.account_id), resolved, self._catalog.staleness)
        has_lost_result = after.is_empty and not asset.result.is_empty and (not recorded or recorded.status != REMOVED)
        if not (change.removal or has_lost_result):
            return
        table = self._linked_table(asset)
        state = CheckState(
            key=self._catalog.recorded_key(asset),
            asset_id=asset.id,
            status=REMOVED if change.removal else STALE if asset.result.is_stale else "notEvaluated",
            reason=change.removal.reason if change.removal else "",
            last_run=asset.result.last_run,
            check=change.check,
            dataset=change.dataset,
            column=change.column or None,
            table_id=table.id,
            table_name=table.name,
            domain_id=table.domain,
            domain=table.domain_name,
            soda_url=_linked_url(asset, self._catalog),
        )
        yield Observation(state, self._shown(asset), is_baseline=not self._shows_results, is_complete=False)

    def _shown(self, asset: CheckAsset | None) -> Standing | None:
        return asset.standing if asset and self._shows_results else None

    def _linked_table(self, asset: CheckAsset) -> CatalogAsset:
        tables, change = self._catalog.state.table_of, self._changes.get(asset.id)
        after = asset_after(asset, change, "") if change and change.relations else asset
        subjects = self._catalog.subjects_of(after) if tables else ()
        linked = (tables[each.other] for each in subjects if each.other in tables)
        return min(linked, key=lambda table: table.id, default=_NO_TABLE)


def _seconds(time: datetime | None) -> datetime | None:
    return time.replace(microsecond=0) if time and time.microsecond else time


def _is_result_attribute_new(catalog: Catalog) -> bool:
    """Whether the assets have scores but none has a result, so that it is unknown which of them failed before."""
    has_scores = False
    for result in (asset.result for asset in catalog.counted()):
        if result.passed is not None:
            return False
        has_scores |= result.score is not None
    return has_scores


def _linked_url(asset: ExistingAsset, catalog: Catalog) -> str | None:
    link = catalog.resolved.attributes.get(LINK)
    texts = [str(each.value) for each in asset.values if link and each.type == link.id]
    urls = (url for text in texts for url in rich_text.parse(text).targets or (text,))
    return next((url for url in urls if rich_text.is_web_url(url) and linked_checks(url)), None)
