"""Computes the desired state from what was read."""

from collections.abc import Iterator

from integration.config import Config, builtin_ids
from integration.config.builtin_attributes import FRACTION
from integration.sync.inputs import Inputs
from integration.sync.match.adoption import Adoption, adopt, find_leftovers
from integration.sync.match.former_ids import with_former_assets
from integration.sync.match.suggestions import suggest
from integration.sync.plan.check_assets import describe_check_assets
from integration.sync.plan.desired import DesiredAsset, DesiredState
from integration.sync.plan.named_relations import unused_attribute_warnings
from integration.sync.plan.removals import describe_removals, excluded_assets, is_active
from integration.sync.plan.results import DEFAULT_STALE_DAYS, describe_expired, is_stale
from integration.sync.plan.values import value_settings
from integration.sync.plan.write_back import describe_datasets
from integration.util.warnings import RunWarning

_LEFTOVER = "Leftover assets are left alone; --retire-leftovers clears them"
_EXCLUDED = (
    "Assets of checks that the config's filters exclude keep their last result, and are no longer updated."
    " Set removal.on_excluded to retire or delete them"
)
_FRACTION_SCALE = (
    "Passing Fraction gets fractions such as 0.9879, but Collibra's dashboards read a percentage there."
    " Set collibra.general.passing_fraction_scale to percent, or to fraction to keep it so."
)


def describe(inputs: Inputs, config: Config) -> DesiredState:
    existing_keys = inputs.snapshot.existing_keys
    synced_keys = {check.key for check in inputs.checks}
    retired_status = config.removal.retired_status_id
    adoption = adopt(inputs.current, existing_keys, synced_keys, inputs.resolved.domains, retired_status)
    adoption = with_former_assets(adoption, inputs, retired_status)
    leftovers = {}
    if not inputs.options.narrowed:
        found = find_leftovers(adoption, inputs.current, existing_keys)
        leftovers = {leftover: asset for asset, leftover in found if is_active(asset, inputs, config)}
    settings = value_settings(inputs, config)
    datasets, dataset_warnings = describe_datasets(inputs, config)

    excluded = [asset for asset in excluded_assets(inputs, adoption) if is_active(asset, inputs, config)]
    expired, expiry_warnings = describe_expired(inputs, config) if inputs.options.expire_stale else ([], [])

    def assets() -> Iterator[DesiredAsset]:
        yield from describe_check_assets(inputs, adoption, settings, config)
        yield from describe_removals(inputs, adoption, list(leftovers.values()), config)
        yield from expired

    warnings = [*adoption.warnings, *dataset_warnings, *expiry_warnings, *_old_results(inputs, config)]
    warnings += unused_attribute_warnings(inputs)
    if config.removal.on_excluded == "keep":
        warnings += [RunWarning(_EXCLUDED, asset.name) for asset in excluded]
    if not inputs.options.retire_leftovers:
        warnings += [RunWarning(_LEFTOVER, leftover.name) for leftover in leftovers]
    if _writes_fractions_by_default(inputs, config):
        warnings.append(RunWarning(_FRACTION_SCALE))
    return DesiredState(
        assets=assets,
        datasets=datasets,
        leftovers=tuple(leftovers),
        suggestions=suggest(inputs, config),
        managed_since=_creation_times(inputs, adoption, config),
        excluded_count=len(excluded),
        expired_count=len(expired),
        names=inputs.resolved.names,
        warnings=tuple(warnings),
        rejects=inputs.snapshot.rejects + inputs.write_back.rejects,
    )


def _creation_times(inputs: Inputs, adoption: Adoption, config: Config) -> tuple[int, ...]:
    managed = [asset for assets in adoption.assets.values() for asset in assets]
    if inputs.options.retire_leftovers:
        managed += inputs.current.unlinked
    return tuple(sorted(asset.created_on for asset in managed if is_active(asset, inputs, config)))


def _old_results(inputs: Inputs, config: Config) -> Iterator[RunWarning]:
    count = sum(is_stale(check.last_run, inputs.now, config) for check in inputs.checks)
    if count and not config.results.stale_after_days:
        yield RunWarning(
            f"Checks that last ran over {DEFAULT_STALE_DAYS} days ago: {count:,}. Collibra shows their results as"
            " current. Set results.stale_after_days to clear them."
        )


def _writes_fractions_by_default(inputs: Inputs, config: Config) -> bool:
    attribute = inputs.resolved.attributes.get(FRACTION)
    if attribute is None or attribute.id != builtin_ids.PASSING_FRACTION.id:
        return False
    if config.collibra.general.passing_fraction_scale or inputs.current.has_percentages:
        return False
    return any(check.score(config.collibra.general.score) is not None for check in inputs.checks)
