"""What becomes of the managed assets that no synced check uses. guards.py decides whether they may be removed."""

import math
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from integration.config import Config
from integration.config.builtin_attributes import STATUS
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, CheckAsset, Origin
from integration.sync.plan.changes import FieldName, Leftover, Plan, Removal
from integration.sync.plan.checks.results import is_superseded
from integration.sync.plan.checks.values import no_results, retired_values, stale_values
from integration.sync.plan.desired import DesiredAsset, as_it_is
from integration.sync.plan.diff import diff
from integration.util.warnings import RunWarning

_SURPLUS = "Surplus assets of checks that have another asset show no result. Publish with --prune to remove them"
_LEFTOVER = "Leftover assets are left alone; --retire-leftovers clears them"
_EXCLUDED = (
    "Assets of checks that the config's filters exclude are no longer updated, and keep their last result"
    " unless it expires. Set removal.on_excluded to retire or delete them"
)
_OUTSIDE_DOMAINS = (
    "Assets outside the configured domains keep their last result, although their checks are no longer in Soda and no"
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
    warnings = []
    if config.removal.on_excluded == "keep":
        warnings += [RunWarning(_EXCLUDED, asset.name, unused.dataset_ids(asset)) for asset in excluded]
    if not inputs.options.retire_leftovers:
        warnings += [RunWarning(_LEFTOVER, asset.name) for asset in leftovers]
    for asset in filter(unused.is_abandoned, catalog.assets.values()):
        warnings.append(RunWarning(_OUTSIDE_DOMAINS, f"{asset.name} (id {asset.id})"))
    listed = tuple(_leftover(asset, catalog) for asset in leftovers)
    return plan + Plan(leftovers=listed, excluded_count=len(excluded), warnings=tuple(warnings))


def _leftover(asset: CheckAsset, catalog: Catalog) -> Leftover:
    in_use = catalog.by_key.get(asset.check_key or "")
    reason = f"its check has another asset, {in_use.name}" if in_use else "it has no link to a Soda check"
    return Leftover(asset_id=asset.id, name=asset.name, reason=reason)


class _UnusedAssets:
    def __init__(self, inputs: Inputs, catalog: Catalog, config: Config) -> None:
        self._inputs = inputs
        self._catalog = catalog
        self._config = config
        synced = {check.key for check in inputs.selection.all_checks()}
        self.assets = [
            each for each in catalog.managed() if each.origin is Origin.LEFTOVER or each.check_key not in synced
        ]
        checks = inputs.snapshot.checks
        self._excluded = {check.key: check for check in checks if check.key not in synced}
        self._latest_scan = None
        if not inputs.capabilities.lists_all_checks:
            self._latest_scan = max((check.last_run for check in checks if check.last_run), default=None)

    def is_leftover(self, asset: CheckAsset) -> bool:
        """The further assets of a deleted check are removed with it, like its first."""
        return asset.origin is Origin.LEFTOVER and not self._inputs.options.narrowed and not self._is_absent(asset)

    def is_excluded(self, asset: CheckAsset) -> bool:
        """Whether the source lists its check, but a filter in the config leaves that out."""
        return asset.check_key in self._excluded and not self._inputs.options.narrowed

    def is_abandoned(self, asset: CheckAsset) -> bool:
        """Whether it is the active asset of a deleted check, in a domain that no sync seems to cover."""
        if not asset.is_managed or asset.is_retired or self._catalog.is_in_domains(asset):
            return False
        if self._inputs.snapshot.incomplete_reason or not self._is_deleted(asset):
            return False
        return self._last_seen(asset) < (self._catalog.rules.staleness.now - _ABANDONED_AFTER).timestamp() * 1000

    def dataset_ids(self, asset: CheckAsset) -> tuple[str, ...]:
        return (self._excluded[asset.check_key or ""].dataset.id,)

    def describe(self, asset: CheckAsset) -> DesiredAsset | None:
        resolved = self._inputs.resolved
        desired = as_it_is(asset, self._config.collibra.general.naming_delimiter)
        removal = self._removal(asset)
        if removal and removal.action == "delete":
            return replace(desired, removal=removal)
        if removal and resolved.retired_status:
            fields: dict[FieldName, str] = {"statusId": resolved.retired_status}
            return replace(desired, removal=removal, fields=fields, values=retired_values(resolved))
        if asset.is_surplus and not asset.is_retired:
            return replace(desired, values=no_results(resolved), warnings=(RunWarning(_SURPLUS, asset.name),))
        expires = self._config.results.stale_after_days and self._inputs.covers_source and asset.counts
        if expires and self._catalog.result_of(asset).is_stale:
            return replace(desired, values=stale_values(resolved))
        return None

    def _removal(self, asset: CheckAsset) -> Removal | None:
        settings = self._config.removal
        if settings.on_removed != "keep" and self._is_deleted(asset):
            return Removal(
                settings.on_removed, "its check is no longer in Soda", asset.check_key, self._last_seen(asset)
            )
        if settings.on_excluded != "keep" and self.is_excluded(asset):
            reason = "the config's filters exclude its check"
            return Removal(settings.on_excluded, reason, last_seen=self._last_seen(asset))
        if self._inputs.options.retire_leftovers and self.is_leftover(asset):
            action: Literal["retire", "delete"] = "delete" if settings.on_removed == "delete" else "retire"
            return Removal(action, "it is a leftover")
        return None

    def _is_absent(self, asset: CheckAsset) -> bool:
        return asset.check_key is not None and asset.check_key not in self._inputs.snapshot.existing_keys

    def _is_deleted(self, asset: CheckAsset) -> bool:
        if not (self._inputs.capabilities.removes and self._is_absent(asset)) or self._inputs.options.narrowed:
            return False
        # A backfill does not know the checks that were added after it.
        last_run = self._catalog.result_of(asset).last_run
        return not is_superseded(self._latest_scan, last_run, self._catalog.rules.staleness.now)

    def _last_seen(self, asset: CheckAsset) -> float:
        """When the sync last wrote a value on the asset. With a last-sync date, that happens every day."""
        # Expiry writes the status without having seen the check.
        status = self._inputs.resolved.attributes.get(STATUS)
        values = (value for value in asset.values if status is None or value.type != status.id)
        times = [value.modified_on for value in values if value.author in self._catalog.accounts and value.modified_on]
        return max(times, default=math.inf)
