"""The assets that should be retired or deleted. guards.py decides whether they may be."""

from collections.abc import Iterator, Sequence

from integration.collibra.model import ExistingAsset
from integration.config import Config
from integration.sync.plan.adoption import Adoption
from integration.sync.plan.asset_names import dataset_in_name
from integration.sync.plan.changes import FieldName, Removal
from integration.sync.plan.check_attributes import no_results
from integration.sync.plan.desired import DesiredAsset
from integration.sync.plan.inputs import Inputs


def describe_removals(
    inputs: Inputs, adoption: Adoption, leftovers: Sequence[ExistingAsset], config: Config
) -> Iterator[DesiredAsset]:
    policy = config.removal.on_removed
    candidates: list[tuple[ExistingAsset, str | None]] = []
    if inputs.capabilities.removes and not inputs.options.narrowed and policy != "keep":
        for key, assets in adoption.assets.items():
            if key not in inputs.snapshot.existing_keys:
                candidates += [(asset, key) for asset in assets]
    if inputs.options.retire_leftovers:
        candidates += [(asset, None) for asset in leftovers]
    for asset, absent_key in candidates:
        if asset.domain not in inputs.resolved.domains:
            continue
        if policy == "delete":
            yield _removed(asset, Removal("delete", absent_key), inputs, config)
        elif inputs.resolved.retired_status:
            yield _removed(asset, Removal("retire", absent_key), inputs, config)


def is_active(asset: ExistingAsset, inputs: Inputs, config: Config) -> bool:
    """Whether the asset is in a configured domain and has not been retired."""
    removal = config.removal
    retired = asset.status == removal.retired_status_id and removal.on_removed != "delete"
    return asset.domain in inputs.resolved.domains and not retired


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
        fields=fields,
        values=no_results(inputs.resolved) if retires else (),
        removal=removal,
    )
