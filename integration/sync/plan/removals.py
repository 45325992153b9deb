"""The assets that should be retired or deleted. guards.py decides whether they may be."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from integration.collibra.model import ExistingAsset
from integration.config import Config
from integration.config.builtin_attributes import STATUS
from integration.sync.inputs import Inputs
from integration.sync.match.adoption import Adoption
from integration.sync.match.asset_names import column_in_name, dataset_in_name
from integration.sync.match.stored_results import stored_result
from integration.sync.plan.changes import FieldName, Removal
from integration.sync.plan.desired import DesiredAsset
from integration.sync.plan.results import is_superseded
from integration.sync.plan.values import no_results
from integration.util.warnings import RunWarning

_SURPLUS = "Surplus assets of checks that have another asset show no result. Publish with --prune to remove them"


def describe_removals(
    inputs: Inputs, adoption: Adoption, leftovers: Sequence[ExistingAsset], config: Config
) -> Iterator[DesiredAsset]:
    settings = config.removal
    removals: dict[str, tuple[ExistingAsset, Removal]] = {}
    if inputs.options.retire_leftovers:
        action: Literal["retire", "delete"] = "delete" if settings.on_removed == "delete" else "retire"
        removals.update((asset.id, (asset, Removal(action, "it is a leftover"))) for asset in leftovers)
    if settings.on_excluded != "keep":
        for asset in excluded_assets(inputs, adoption):
            reason = "the config's filters exclude its check"
            removals[asset.id] = asset, Removal(settings.on_excluded, reason, last_seen=_last_seen(asset, inputs))
    if settings.on_removed != "keep":
        for key, asset in _without_check(inputs, adoption):
            reason = "its check is no longer in Soda"
            removals[asset.id] = asset, Removal(settings.on_removed, reason, key, _last_seen(asset, inputs))
    for asset, removal in removals.values():
        if asset.domain in inputs.resolved.domains and (removal.action == "delete" or inputs.resolved.retired_status):
            yield _removed(asset, removal, inputs, config)
    for asset in adoption.surplus:
        if asset.id not in removals and is_active(asset, inputs, config):
            yield _without_result(asset, inputs, config)


def _without_result(asset: ExistingAsset, inputs: Inputs, config: Config) -> DesiredAsset:
    return DesiredAsset(
        id=asset.id,
        type=asset.type,
        domain=asset.domain,
        dataset=dataset_in_name(asset, config.collibra.general.naming_delimiter),
        label=asset.display_name,
        column=column_in_name(asset, config.collibra.general.naming_delimiter),
        values=no_results(inputs.resolved),
        warnings=(RunWarning(_SURPLUS, asset.name),),
    )


def excluded_assets(inputs: Inputs, adoption: Adoption) -> list[ExistingAsset]:
    """The assets of checks that the source lists, but that a filter in the config leaves out."""
    if inputs.options.narrowed:
        return []
    synced = {check.key for check in inputs.checks}
    keys = (check.key for check in inputs.snapshot.checks if check.key not in synced)
    return [asset for key in keys for asset in adoption.assets.get(key, ())]


def is_active(asset: ExistingAsset, inputs: Inputs, config: Config) -> bool:
    """Whether the asset is in a configured domain and has not been retired."""
    removal = config.removal
    retired = asset.status == removal.retired_status_id and (removal.retires or removal.on_removed == "keep")
    return asset.domain in inputs.resolved.domains and not retired


def _without_check(inputs: Inputs, adoption: Adoption) -> Iterator[tuple[str, ExistingAsset]]:
    if not inputs.capabilities.removes or inputs.options.narrowed:
        return
    latest_scan = None
    if not inputs.capabilities.lists_all_checks:
        latest_scan = max((check.last_run for check in inputs.snapshot.checks if check.last_run), default=None)
    for key, assets in adoption.assets.items():
        if key in inputs.snapshot.existing_keys:
            continue
        for asset in assets:
            # A backfill does not know the checks that were added after it.
            if not is_superseded(latest_scan, stored_result(asset, inputs.resolved).last_run, inputs.now):
                yield key, asset


def _last_seen(asset: ExistingAsset, inputs: Inputs) -> float:
    """When the sync last wrote a value on the asset. With a last-sync date, that happens every day."""
    # --expire-stale writes the status without having seen the check.
    status = inputs.resolved.attributes.get(STATUS)
    values = (value for value in asset.values if status is None or value.type != status.id)
    times = [value.modified_on for value in values if value.author in inputs.current.accounts and value.modified_on]
    return max(times, default=math.inf)


def _removed(asset: ExistingAsset, removal: Removal, inputs: Inputs, config: Config) -> DesiredAsset:
    dataset = dataset_in_name(asset, config.collibra.general.naming_delimiter)
    retires = removal.action == "retire"
    fields: dict[FieldName, str] = {"statusId": inputs.resolved.retired_status} if retires else {}
    return DesiredAsset(
        id=asset.id,
        type=inputs.resolved.check_type,
        domain=asset.domain,
        dataset=dataset,
        label=asset.display_name if dataset else asset.name,
        column=column_in_name(asset, config.collibra.general.naming_delimiter),
        fields=fields,
        values=no_results(inputs.resolved) if retires else (),
        removal=removal,
    )
