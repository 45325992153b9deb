"""What becomes of the managed assets that no synced check uses. guards.py decides whether they may be removed."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import timedelta

from integration.attributes.checks import LAST_SYNC, STATUS
from integration.config import Config
from integration.history.records import REMOVED
from integration.model import Ownership
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, CheckAsset, Origin
from integration.sync.plan.changes import Leftover, Plan, Removal, ValueChange
from integration.sync.plan.checks.values import no_results
from integration.sync.plan.desired import DesiredAsset, DesiredValue, as_it_is
from integration.sync.plan.diff import diff
from integration.sync.plan.guards import guard_removals, links_work
from integration.util.warnings import RunWarning

_SURPLUS = "Surplus assets of checks that have another asset show no result. Publish with --prune to remove them"
_LEFTOVER = "Leftover assets are left alone; --retire-leftovers clears them"
_DELETED, _EXCLUDED = "its check is no longer in Soda", "the config's filters exclude its check"
_DROPPED = Removal("retire", "Soda Core has not published its check for longer than results.stale_after_days")
_OUTSIDE_DOMAINS = (
    "Assets outside the configured domains stay active, although their checks are no longer in Soda and no"
    " sync has updated them for a week. Delete them in Collibra, or move them to a configured domain, where"
    " removal.on_removed applies"
)
# Another deployment, whose API key sees other checks, updates its assets more often than this.
_ABANDONED_AFTER = timedelta(weeks=1)


def plan_unused_assets(inputs: Inputs, catalog: Catalog, config: Config) -> Plan:
    unused = _UnusedAssets(inputs, catalog, config)
    plan = diff(filter(None, map(unused.describe, unused.assets)), catalog.assets, catalog.accounts)
    active = [asset for asset in unused.assets if not asset.is_retired]
    leftovers = sorted(filter(unused.is_leftover, active), key=lambda asset: (asset.name, asset.id))
    excluded = list(filter(unused.is_excluded, active))
    warnings = [RunWarning(_LEFTOVER, asset.name) for asset in leftovers if not unused.removal(asset)]
    for asset in filter(unused.is_abandoned, catalog.assets.values()):
        warnings.append(RunWarning(_OUTSIDE_DOMAINS, f"{asset.name} (id {asset.id})"))
    listed = tuple(Leftover(asset.id, asset.name, _why_leftover(asset, catalog)) for asset in leftovers)
    return plan + Plan(
        leftovers=listed, excluded_count=len(excluded), ended=tuple(unused.ended()), warnings=tuple(warnings)
    )


def plan_dropped_core_checks(catalog: Catalog, config: Config, allowed: int | None) -> Plan:
    """For a run that sees the assets of all scans. They have a guard of their own, so they dilute no other count."""
    active = [asset for asset in catalog.counted() if asset.is_core and catalog.is_in_domains(asset)]
    desired = (_removed(each, _DROPPED, catalog) for each in active if _is_dropped(each, catalog, config))
    plan = diff(desired, catalog.assets, catalog.all_accounts)
    return guard_removals(plan, sorted(each.created_on for each in active), config.removal, allowed, True)


def without_unknown_statuses(plan: Plan, statuses: Collection[str]) -> Plan:
    changes, warnings = [], []
    for change in plan.changes:
        if unknown := [each for each in change.fields if each.name == "statusId" and each.new not in statuses]:
            warnings.append(
                RunWarning(f"Collibra has no status {unknown[0].new}, so assets keep the one that they have.")
            )
            values = change.values + (change.removal.instead_of_status if change.removal else ())
            change = replace(change, fields=tuple(each for each in change.fields if each not in unknown), values=values)
        if not (unknown and change.is_empty):
            changes.append(change)
    return replace(plan, changes=tuple(changes), warnings=(*plan.warnings, *warnings))


def _is_dropped(asset: CheckAsset, catalog: Catalog, config: Config) -> bool:
    """A scan does not list the checks that were renamed or deleted, so only time tells."""
    if not asset.is_core or config.removal.on_removed == "keep":
        return False
    result = asset.result
    return catalog.staleness.of_day(result.last_sync or result.last_run)


def _removed(asset: CheckAsset, removal: Removal, catalog: Catalog) -> DesiredAsset:
    resolved, desired = catalog.resolved, as_it_is(asset, catalog.resolved.delimiter)
    if removal.action == "delete":
        return replace(desired, removal=removal)
    values = no_results(resolved, is_retired=True)
    dates = [resolved.attributes[key] for key in {LAST_SYNC} & {*resolved.attributes}]
    # Without the status, a retired asset is known by having no last-sync date.
    if not resolved.retired_status or (asset.is_retired and not resolved.has_retired_status(asset)):
        no_date = (DesiredValue(date, None, Ownership.ALWAYS) for date in dates)
        return replace(desired, removal=removal, values=(*values, *no_date))
    stored = (
        ValueChange(date, each.id, each.value, None) for date in dates for each in asset.values if each.type == date.id
    )
    removal = replace(removal, instead_of_status=tuple(stored))
    return replace(desired, removal=removal, fields={"statusId": resolved.retired_status}, values=values)


def _why_leftover(asset: CheckAsset, catalog: Catalog) -> str:
    in_use = catalog.by_key.get(asset.check_key or "")
    return f"its check has another asset, {in_use.name}" if in_use else "it has no link to a Soda check"


class _UnusedAssets:
    def __init__(self, inputs: Inputs, catalog: Catalog, config: Config) -> None:
        self._inputs = inputs
        self._catalog = catalog
        self._config = config
        self._synced = synced = {check.key for check in inputs.selection.all_checks()}
        self.assets = [
            each for each in catalog.managed() if each.origin is Origin.LEFTOVER or each.check_key not in synced
        ]
        self._excluded = {check.key for check in inputs.snapshot.checks} - synced

    def is_leftover(self, asset: CheckAsset) -> bool:
        """The further assets of a deleted check are removed with it, like its first."""
        return asset.origin is Origin.LEFTOVER and not self._inputs.scope.is_narrowed and not self._is_absent(asset)

    def is_excluded(self, asset: CheckAsset) -> bool:
        """Whether the source lists its check, but a filter in the config leaves that out."""
        return asset.check_key in self._excluded and not self._inputs.scope.is_narrowed

    def is_abandoned(self, asset: CheckAsset) -> bool:
        """Whether it is the active asset of a deleted check, in a domain that no sync seems to cover."""
        if not asset.is_managed or asset.is_retired or self._catalog.is_in_domains(asset):
            return False
        if self._inputs.snapshot.incomplete_reason or not self._is_deleted(asset):
            return False
        return self._last_seen(asset) < (self._catalog.staleness.now - _ABANDONED_AFTER).timestamp() * 1000

    def describe(self, asset: CheckAsset) -> DesiredAsset | None:
        delimiter = self._config.collibra.general.naming_delimiter
        if removal := self.removal(asset):
            return _removed(asset, removal, self._catalog)
        if asset.is_surplus and not asset.is_retired:
            warning = RunWarning(_SURPLUS, asset.name)
            return replace(as_it_is(asset, delimiter), values=no_results(self._inputs.resolved), warnings=(warning,))
        return None

    def removal(self, asset: CheckAsset) -> Removal | None:
        settings, scope = self._config.removal, self._inputs.scope
        if settings.on_removed != "keep" and self._is_deleted(asset):
            return Removal(settings.on_removed, _DELETED, asset.check_key, self._last_seen(asset))
        if settings.on_excluded != "keep" and self.is_excluded(asset):
            return Removal(settings.on_excluded, _EXCLUDED, last_seen=self._last_seen(asset))
        if self.is_leftover(asset) and scope.retire_leftovers:
            return Removal("delete" if settings.on_removed == "delete" else "retire", "it is a leftover")
        # If links do not work, the assets that the script still used look like leftovers too.
        if self.is_leftover(asset) and settings.on_removed != "keep" and links_work(self._catalog):
            # A person may have made an asset under the sync's account, but the script leaves a link or a date.
            is_from_script = asset.check_key or asset.result.last_sync
            return Removal("retire", "it is a leftover") if is_from_script else None
        if self._is_absent(asset) and not scope.is_narrowed and _is_dropped(asset, self._catalog, self._config):
            return _DROPPED
        return None

    def ended(self) -> Iterator[tuple[str, str]]:
        """The recorded checks that no removal will end: the config keeps their assets, or they have no active one."""
        inputs, catalog = self._inputs, self._catalog
        if inputs.scope.is_narrowed or inputs.snapshot.incomplete_reason or not inputs.snapshot.existing_keys:
            return
        unsynced = catalog.recalled.standings.keys() - map(catalog.history_key, self._synced)
        keys = sorted(each for each in unsynced if catalog.recalled.standings[each].status != REMOVED)
        active = {catalog.recorded_key(asset): asset for asset in catalog.counted()} if keys else {}
        for key in keys:
            if asset := active.get(key):
                is_kept = asset.is_managed and catalog.is_in_domains(asset) and not self.removal(asset)
                is_excluded, is_deleted = is_kept and self.is_excluded(asset), is_kept and self._is_deleted(asset)
            else:
                is_absent = catalog.is_own_key(key) and key not in inputs.snapshot.existing_keys
                is_excluded, is_deleted = key in self._excluded, is_absent and inputs.scope.removes_absent_checks
            if is_deleted or (is_excluded and not catalog.recalled.standings[key].is_synced_elsewhere):
                yield key, _EXCLUDED if is_excluded else _DELETED

    def _is_absent(self, asset: CheckAsset) -> bool:
        return asset.check_key is not None and asset.check_key not in self._inputs.snapshot.existing_keys

    def _is_deleted(self, asset: CheckAsset) -> bool:
        if not (self._inputs.scope.removes_absent_checks and self._is_absent(asset)):
            return False
        # A backfill does not know the checks that were added after it.
        return not self._catalog.is_superseded(self._inputs.snapshot.scanned_at, asset)

    def _last_seen(self, asset: CheckAsset) -> float:
        """When the sync last wrote a value on the asset. With a last-sync date, that happens every day."""
        # Expiry writes the status without having seen the check.
        status = self._inputs.resolved.attributes.get(STATUS)
        values = (value for value in asset.values if status is None or value.type != status.id)
        times = [value.modified_on for value in values if value.author in self._catalog.accounts and value.modified_on]
        return max(times, default=math.inf)
