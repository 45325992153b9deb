"""The desired state: what should exist in Collibra and Soda after the run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from integration.collibra.model import CatalogAsset, RelationEnd
from integration.collibra.values import AttributeType
from integration.model import Dataset, Owner, Ownership, Reject
from integration.sync.plan.changes import CheckRow, FieldName, Leftover, RelationKind, Removal, Suggestion
from integration.util.warnings import RunWarning


@dataclass(frozen=True, slots=True)
class DesiredValue:
    type: AttributeType
    # In the form that Collibra accepts. None means that the asset should have no value of this type.
    value: Any
    ownership: Ownership
    is_sync_date: bool = False


@dataclass(frozen=True, slots=True)
class DesiredRelations:
    """An asset's relations of one type and direction. The sync removes any other that its own account wrote."""

    kind: RelationKind
    type: str
    own_end: RelationEnd
    others: tuple[CatalogAsset, ...]
    # False if the asset's desired type cannot have such relations.
    allowed: bool = True
    # By id, the kind of each asset in `others` for which it may not be `kind`.
    kinds: Mapping[str, RelationKind] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, slots=True)
class DesiredAsset:
    """Fields, attribute types and relation types that are not mentioned here are left as they are."""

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
    row: CheckRow | None = None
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


@dataclass(frozen=True, kw_only=True, slots=True)
class DesiredState:
    # Each call produces the assets anew and one at a time, so that memory stays flat.
    assets: Callable[[], Iterator[DesiredAsset]]
    datasets: tuple[DesiredDataset, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    # The sorted creation times of the managed assets in the configured domains, without the retired ones.
    managed_since: tuple[int, ...] = ()
    # How many active assets belong to checks that the config's filters exclude.
    excluded_count: int = 0
    # How many assets --expire-stale found to be stale.
    expired_count: int = 0
    # The names of domains, statuses and asset types, by id.
    names: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[RunWarning, ...] = ()
    rejects: tuple[Reject, ...] = ()
