"""Takes away the passes that have no current evidence, from assets whose check the run does not sync."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from integration.identity import is_in_scan
from integration.model import Snapshot
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.plan.changes import Plan
from integration.sync.plan.checks.values import no_results, stale_values
from integration.sync.plan.desired import DesiredAsset, as_it_is
from integration.sync.plan.diff import diff


def plan_expiry(plan: Plan, inputs: Inputs, catalog: Catalog) -> Plan:
    """`plan` has been guarded, so an asset whose removal is held can still lose an old pass."""
    desired = []
    for asset in expirable_assets(plan, catalog):
        is_covered = not inputs.scope.is_narrowed and (
            asset.is_managed or (asset.is_core and inputs.scope.covers_source)
        )
        if is_covered and asset.result.is_stale:
            desired.append(expired(asset, catalog))
        elif _has_unconfirmed_pass(asset, inputs.snapshot, catalog):
            desired.append(replace(as_it_is(asset, catalog.resolved.delimiter), values=no_results(inputs.resolved)))
    return diff(desired, catalog.assets, catalog.all_accounts)


def expirable_assets(plan: Plan, catalog: Catalog) -> Iterator[CheckAsset]:
    """The active assets that the plan neither syncs nor changes, unless another deployment may still sync them."""
    planned = {row.asset_id for row in plan.checks} | {change.asset_id for change in plan.changes}
    for asset in (each for each in catalog.counted() if each.is_synced and each.id not in planned):
        if catalog.is_in_domains(asset) or (asset.is_managed and catalog.staleness.of_day(asset.result.last_sync)):
            yield asset


def expired(asset: CheckAsset, catalog: Catalog) -> DesiredAsset:
    return replace(
        as_it_is(asset, catalog.resolved.delimiter), values=stale_values(asset.result.status, catalog.resolved)
    )


def _has_unconfirmed_pass(asset: CheckAsset, snapshot: Snapshot, catalog: Catalog) -> bool:
    """Whether it shows a pass, although its check could not be read or a scan with errors left it out."""
    if not asset.result.passed or catalog.is_superseded(snapshot.scanned_at, asset):
        return False
    if asset.check_key in snapshot.existing_keys:
        return asset.check_key in snapshot.unreadable_keys
    # The dataset's name, with which the full name starts, may contain the delimiter.
    delimiter = catalog.resolved.delimiter
    datasets = list(accumulate(asset.name.split(delimiter), lambda start, part: start + delimiter + part))
    return any(is_in_scan(asset.id, dataset, scope) for scope in snapshot.unfinished_scopes for dataset in datasets)
