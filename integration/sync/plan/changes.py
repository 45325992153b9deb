"""What a run means to change. A plan is made of these, and so is the record of what landed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from integration.collibra.attribute_values import AttributeType
from integration.model import Check, Dataset, Owner, Reject

# "subject" is a table or a column: a relation that goes does not say which.
RelationKind = Literal["table", "column", "subject", "dimension"]


class ValueChange(NamedTuple):
    """Adds a value when there is no `id`, and removes one when there is no `new`."""

    type: AttributeType
    id: str | None
    old: Any
    new: Any
    is_sync_date: bool = False
    # The fallback if Collibra refuses the new value: remove the old one, which is no longer true.
    remove_if_refused: bool = True


class RelationChange(NamedTuple):
    """Adds a relation when there is no `id`, and else removes that one."""

    kind: RelationKind
    type: str
    other: str
    other_name: str
    # The end of the relation at which the changed asset is.
    own_end: Literal["source", "target"]
    id: str | None = None


class FieldChange(NamedTuple):
    """One of an asset's own fields, under Collibra's name for it."""

    name: Literal["name", "displayName", "domainId", "statusId"]
    old: str | None
    new: str


@dataclass(frozen=True, slots=True)
class AssetChange:
    action: Literal["create", "update", "retire", "delete"]
    asset_id: str
    domain: str
    dataset: str
    check: str
    asset_type: str
    fields: tuple[FieldChange, ...] = ()
    values: tuple[ValueChange, ...] = ()
    relations: tuple[RelationChange, ...] = ()

    @property
    def is_removal(self) -> bool:
        return self.action in ("retire", "delete")

    @property
    def dates_only(self) -> bool:
        return not (self.is_removal or self.fields or self.relations) and all(each.is_sync_date for each in self.values)


class AttributeUpdate(NamedTuple):
    name: str
    old: Any
    new: Any


@dataclass(frozen=True)
class DatasetUpdate:
    dataset: Dataset
    owners: tuple[Owner, ...] | None = None
    attributes: tuple[AttributeUpdate, ...] = ()


class CheckRow(NamedTuple):
    """A check in the run, changed or not."""

    check: Check
    asset_id: str
    adopted: bool
    # The full name of its column or table.
    subject: str | None
    # What did not link, and why.
    unlinked: tuple[str, ...]


class Leftover(NamedTuple):
    asset_id: str
    name: str
    reason: str


@dataclass(frozen=True)
class Hold:
    """Changes that a guard kept back. The reason ends with the way on."""

    reason: str
    changes: tuple[AssetChange, ...] = ()


@dataclass(frozen=True)
class Plan:
    datasets_processed: int = 0
    datasets_skipped: int = 0
    checks: tuple[CheckRow, ...] = ()
    changes: tuple[AssetChange, ...] = ()
    updates: tuple[DatasetUpdate, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    holds: tuple[Hold, ...] = ()
    rejects: tuple[Reject, ...] = ()
    ownership_failures: int = 0
    # The names of domains and statuses, by id.
    names: Mapping[str, str] = field(default_factory=dict)


def tally(changes: Iterable[AssetChange], updates: Iterable[DatasetUpdate]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for change in changes:
        counts[f"checks_{change.action}d"] += 1
        for value in change.values:
            counts[f"attributes_{'deleted' if value.new is None else 'updated' if value.id else 'created'}"] += 1
        for relation in change.relations:
            counts["relations_deleted" if relation.id else f"{relation.kind}_relations_created"] += 1
    for update in updates:
        counts["owners_synchronized"] += len(update.owners or ())
        counts["datasets_with_new_owners"] += update.owners is not None
        counts["dataset_attributes_updated"] += len(update.attributes)
    return counts
