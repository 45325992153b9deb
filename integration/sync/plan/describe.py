"""Computes the desired state from what was read."""

from collections.abc import Iterator

from integration.config import Config, builtin_ids
from integration.config.builtin_attributes import FRACTION
from integration.sync.plan.adoption import Adoption, adopt, find_leftovers
from integration.sync.plan.check_assets import describe_check_assets
from integration.sync.plan.check_attributes import value_settings
from integration.sync.plan.desired import DesiredAsset, DesiredState
from integration.sync.plan.inputs import Inputs
from integration.sync.plan.removals import describe_removals, is_active
from integration.sync.plan.write_back import describe_datasets
from integration.util.warnings import RunWarning

_LEFTOVER = "Leftover assets are left alone; --retire-leftovers clears them"
_FRACTION_SCALE = (
    "Passing Fraction gets fractions such as 0.9879, but Collibra's dashboards read a percentage there."
    " Set collibra.general.passing_fraction_scale to percent, or to fraction to keep it so."
)


def describe(inputs: Inputs, config: Config) -> DesiredState:
    existing_keys = inputs.snapshot.existing_keys
    adoption = adopt(inputs.current, existing_keys, inputs.resolved.domains, config.removal.retired_status_id)
    leftovers = {}
    if not inputs.options.narrowed:
        found = find_leftovers(adoption, inputs.current, existing_keys)
        leftovers = {leftover: asset for asset, leftover in found if is_active(asset, inputs, config)}
    settings = value_settings(inputs, config)
    datasets, dataset_warnings = describe_datasets(inputs, config)

    def assets() -> Iterator[DesiredAsset]:
        yield from describe_check_assets(inputs, adoption, settings, config)
        yield from describe_removals(inputs, adoption, list(leftovers.values()), config)

    warnings = [*adoption.warnings, *dataset_warnings]
    if not inputs.options.retire_leftovers:
        warnings += [RunWarning(_LEFTOVER, leftover.name) for leftover in leftovers]
    if _writes_fractions_by_default(inputs, config):
        warnings.append(RunWarning(_FRACTION_SCALE))
    return DesiredState(
        assets=assets,
        datasets=datasets,
        leftovers=tuple(leftovers),
        managed_count=_managed_count(inputs, adoption, config),
        names=inputs.resolved.names,
        warnings=tuple(warnings),
        rejects=inputs.snapshot.rejects + inputs.write_back.rejects,
    )


def _managed_count(inputs: Inputs, adoption: Adoption, config: Config) -> int:
    managed = [asset for assets in adoption.assets.values() for asset in assets]
    if inputs.options.retire_leftovers:
        managed += inputs.current.unlinked
    return sum(is_active(asset, inputs, config) for asset in managed)


def _writes_fractions_by_default(inputs: Inputs, config: Config) -> bool:
    attribute = inputs.resolved.attributes.get(FRACTION)
    if attribute is None or attribute.id != builtin_ids.PASSING_FRACTION.id:
        return False
    if config.collibra.general.passing_fraction_scale or inputs.current.has_percentages:
        return False
    return any(check.score(config.collibra.general.score) is not None for check in inputs.checks)
