"""The desired state: what should exist in Collibra and Soda after the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from integration.collibra.model import CatalogAsset, ExistingAsset, RelationEnd
from integration.collibra.values import AttributeType
from integration.model import Dataset, Owner, Ownership, Reject
from integration.sync.match.asset_names import column_in_name, dataset_in_name
from integration.sync.plan.changes import AssetKind, FieldName, PlannedCheck, RelationKind, Removal
from integration.util.warnings import RunWarning


class DesiredValue(NamedTuple):
    type: AttributeType
    # In the form that Collibra accepts. None means that the asset should have no value of this type.
    value: Any
    ownership: Ownership
    is_sync_date: bool = False
    is_custom: bool = False


class DesiredRelations(NamedTuple):
    """An asset's relations of one type and direction. The sync removes any other that its own account wrote."""

    kind: RelationKind
    type: str
    own_end: RelationEnd
    others: tuple[CatalogAsset, ...]
    # False if the asset's desired type cannot have such relations.
    allowed: bool = True
    # By id, the kind of each asset in `others` for which it may not be `kind`.
    kinds: Mapping[str, RelationKind] = {}


@dataclass(frozen=True, kw_only=True, slots=True)
class DesiredAsset:
    """Fields, attribute types and relation types that are not mentioned here are left as they are."""

    kind: AssetKind
    id: str
    type: str
    domain: str
    # How reports name the asset.
    dataset: str
    label: str
    column: str | None = None
    fields: Mapping[FieldName, str] = field(default_factory=dict)
    values: tuple[DesiredValue, ...] = ()
    relations: tuple[DesiredRelations, ...] = ()
    # Set if the asset should be retired or deleted.
    removal: Removal | None = None
    # Set if the asset belongs to one of the run's checks.
    row: PlannedCheck | None = None
    warnings: tuple[RunWarning, ...] = ()
    rejects: tuple[Reject, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class DesiredDataset:
    dataset: Dataset
    # None leaves the owners as they are.
    owners: tuple[Owner, ...] | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    # How many of the table's owners have no Soda account.
    unmatched_owners: int = 0
    warnings: tuple[RunWarning, ...] = ()
    rejects: tuple[Reject, ...] = ()


def as_it_is(asset: ExistingAsset, delimiter: str) -> DesiredAsset:
    """A check asset with nothing to change yet, for one whose check the run does not sync."""
    dataset = dataset_in_name(asset, delimiter)
    return DesiredAsset(
        kind="check",
        id=asset.id,
        type=asset.type,
        domain=asset.domain,
        dataset=dataset,
        label=asset.display_name if dataset else asset.name,
        column=column_in_name(asset, delimiter),
    )
