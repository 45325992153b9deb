"""What the optional reads return. The planner uses these, so this module loads no HTTP code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from integration.collibra.model import CatalogAsset, Group, Person
from integration.model import DatasetAttribute, Owner, Reject


@dataclass(frozen=True, kw_only=True, slots=True)
class WriteBackInputs:
    # These two are by table id. The metadata has the stored values for each of Soda's attributes.
    table_owners: Mapping[str, set[Person | Group]] = field(default_factory=dict)
    table_metadata: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)
    # Soda's users and groups, and its dataset attributes. Each is None if it was not read.
    soda_owners: Sequence[Owner] | None = None
    dataset_attributes: Sequence[DatasetAttribute] | None = None
    # One for each part that the account was not allowed to read.
    rejects: tuple[Reject, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class MarkedColumns:
    columns: Sequence[CatalogAsset]
    # By the id of each of these columns, and of the other columns that were read, where the table is known.
    table_of: Mapping[str, CatalogAsset] = field(default_factory=dict)
    tables_with_datasets: frozenset[str] = frozenset()
    # By table id.
    owners: Mapping[str, set[Person | Group]] = field(default_factory=dict)
