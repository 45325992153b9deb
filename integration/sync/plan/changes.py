"""The plan, and the changes that it consists of. The same records describe what was applied."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple

from integration.collibra.model import CatalogAsset, Kind, RelationEnd
from integration.collibra.values import AttributeType
from integration.model import Check, Dataset, Owner, Reject
from integration.util.json_values import Json
from integration.util.warnings import RunWarning

# "subject" is a table or a column: for a relation that is removed, it is not known which.
# "asset" is the other end of a relation that is copied to a successor.
# "other" is an asset that check_relations links to.
RelationKind = Literal["table", "column", "subject", "dimension", "asset", "other"]
# The guard on assets and the counts of checks cover the kind "check" alone.
AssetKind = Literal["check", "table"]
FieldName = Literal["name", "displayName", "domainId", "statusId", "typeId"]


@dataclass(frozen=True, slots=True)
class ValueChange:
    """Adds a value when there is no `id`, and removes one when there is no `new`."""

    type: AttributeType
    id: str | None
    old: Any
    new: Any
    is_sync_date: bool = False
    # The fallback if Collibra refuses the new value: remove the old one, which is no longer true.
    remove_if_refused: bool = True
    # Whether the value is copied from an asset that this one succeeds.
    is_copy: bool = False
    # Whether a custom value is removed that no other value repeats. The removal guard counts these.
    is_guarded: bool = False


@dataclass(frozen=True, slots=True)
class RelationChange:
    """Adds a relation when there is no `id`, and else removes that one."""

    kind: RelationKind
    type: str
    other: str
    other_name: str
    # The end of the relation at which the changed asset is.
    own_end: RelationEnd
    id: str | None = None
    # Whether the asset's new type does not allow the relation, so that it must be removed before the type changes.
    precedes_type_change: bool = False
    # Whether the relation is removed and nothing takes its place. The removal guard counts these.
    is_guarded: bool = False

    @property
    def is_to_subject(self) -> bool:
        return self.kind in ("table", "column", "subject")

    @property
    def precedes_rename(self) -> bool:
        """The old full name is the only sign that a relation belongs to the check's previous dataset."""
        return self.is_to_subject and self.id is not None


class FieldChange(NamedTuple):
    """One of an asset's own fields, under Collibra's name for it."""

    name: FieldName
    old: str | None
    new: str


@dataclass(frozen=True, slots=True)
class Addition:
    """Something on an asset to remove that does not come from Soda."""

    kind: Kind
    text: str
    # Whether the successor has it by the time that the asset is removed.
    copied: bool = False

    def describe(self, is_applied: bool) -> str:
        if not self.copied:
            return f"{self.kind} {self.text} (not copied)"
        return f"{self.kind} {self.text} ({'copied' if is_applied else 'to be copied'} to the successor)"


@dataclass(frozen=True, slots=True)
class Removal:
    action: Literal["retire", "delete"]
    reason: str
    # The key of a check that is absent from Soda. Only such a removal needs confirmation by a second read.
    absent_key: str | None = None
    # When the check was last synced, in epoch milliseconds by Collibra's clock. Infinite if that is not known.
    last_seen: float = math.inf
    additions: tuple[Addition, ...] = ()
    # The asset of the one live check with the same table, column and name.
    successor: str | None = None
    # The assets whose copies must all be written first.
    depends_on: frozenset[str] = frozenset()
    # What marks the asset as retired if Collibra refuses the status.
    instead_of_status: tuple[ValueChange, ...] = ()


@dataclass(frozen=True, slots=True)
class AssetChange:
    kind: AssetKind
    action: Literal["create", "update", "retire", "delete"]
    asset_id: str
    domain: str
    dataset: str
    check: str
    asset_type: str
    fields: tuple[FieldChange, ...] = ()
    values: tuple[ValueChange, ...] = ()
    relations: tuple[RelationChange, ...] = ()
    removal: Removal | None = None
    # The tags to add, which are always copies.
    tags: tuple[str, ...] = ()
    column: str | None = None
    # The asset to remove that its copies come from.
    copied_from: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.fields or self.values or self.relations or self.tags)

    @property
    def copy_count(self) -> int:
        values = sum(each.is_copy for each in self.values)
        return values + sum(each.kind == "asset" for each in self.relations) + len(self.tags)

    @property
    def is_removal(self) -> bool:
        return self.action in ("retire", "delete")

    @property
    def dates_only(self) -> bool:
        if self.is_removal or self.fields or self.relations or self.tags:
            return False
        return all(each.is_sync_date for each in self.values)

    def without(self, part: "AssetChange") -> "AssetChange | None":
        """What is left of this change apart from `part`, if anything."""
        rest = replace(
            self,
            action="update" if self.action == "create" else self.action,
            fields=tuple(each for each in self.fields if each not in part.fields),
            values=tuple(each for each in self.values if each not in part.values),
            relations=tuple(each for each in self.relations if each not in part.relations),
            tags=tuple(each for each in self.tags if each not in part.tags),
        )
        return None if rest.is_empty else rest

    def without_copies(self) -> "AssetChange | None":
        values = tuple(each for each in self.values if not each.is_copy)
        relations = tuple(each for each in self.relations if each.kind != "asset")
        rest = replace(self, values=values, relations=relations, tags=(), copied_from=None)
        return None if rest.is_empty else rest


class AttributeUpdate(NamedTuple):
    name: str
    old: Any
    new: Any


@dataclass(frozen=True, slots=True)
class DatasetUpdate:
    dataset: Dataset
    owners: tuple[Owner, ...] | None = None
    attributes: tuple[AttributeUpdate, ...] = ()

    def entry(self) -> Json:
        """A stored format, which the JSON report and the history share. Labels and ids are in the same order."""
        owners: Json = {}
        for key, side in (("old", self.dataset.owners), ("new", self.owners or ())):
            ordered = sorted(side, key=lambda owner: (owner.label, owner.id))
            owners[key] = [owner.label for owner in ordered]
            owners[f"{key}_ids"] = [{"kind": owner.kind, "id": owner.id} for owner in ordered]
        return {
            "dataset_id": self.dataset.id,
            "dataset": self.dataset.qualified_name,
            "owners": None if self.owners is None else owners,
            "attributes": [each._asdict() for each in self.attributes],
        }


@dataclass(frozen=True, slots=True)
class Unlinked:
    """Why a check is not linked to something."""

    reason: str
    # What to do about it, and whom to ask.
    hint: str
    warning: RunWarning | None = None


@dataclass(frozen=True, slots=True)
class PlannedCheck:
    """A check in the run, changed or not."""

    check: Check
    asset_id: str
    adopted: bool
    # The full name of its column or table.
    subject: str | None
    unlinked: tuple[Unlinked, ...]
    # Its dataset's table, by a mapping entry or a match by name.
    table: CatalogAsset | None = None
    # The id of its column's asset, if it is linked to one.
    column_id: str = ""
    # A percentage.
    score: float | None = None
    is_stale: bool = False
    # Whether its latest result is a pass that is too old to show.
    has_stale_pass: bool = False
    # Whether the result is the one that its asset has, because the source's is older or was skipped.
    is_kept: bool = False
    # The id of its asset's domain.
    domain: str = ""
    # As they are spelt in Soda.
    dimensions: tuple[str, ...] = ()

    @property
    def is_failing(self) -> bool:
        return self.check.status == "fail"


@dataclass(frozen=True, slots=True)
class Leftover:
    asset_id: str
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class SuggestedTable:
    # The value for an entry's `table`.
    table: str
    # The full name and domain, if the value is an id.
    note: str = ""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """An entry for `table_mapping`, with a choice of tables. The likeliest comes first."""

    datasource: str
    dataset: str
    candidates: tuple[SuggestedTable, ...]
    # The qualified names of the datasets that the entry is for.
    datasets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Hold:
    """Changes that a guard keeps from being applied. The reason ends with how to proceed."""

    reason: str
    changes: tuple[AssetChange, ...] = ()
    # Changes of owners, without the datasets' attributes.
    updates: tuple[DatasetUpdate, ...] = ()


@dataclass(frozen=True, slots=True)
class Plan:
    checks: tuple[PlannedCheck, ...] = ()
    changes: tuple[AssetChange, ...] = ()
    updates: tuple[DatasetUpdate, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    holds: tuple[Hold, ...] = ()
    rejects: tuple[Reject, ...] = ()
    warnings: tuple[RunWarning, ...] = ()
    # How many owners of tables have no Soda account.
    unmatched_owners: int = 0
    # How many active assets belong to checks that the config's filters exclude.
    excluded_count: int = 0
    # How many assets --expire-stale found to be stale.
    expired_count: int = 0
    # The history key of each check that has left the sync without a change to its asset, and the reason.
    ended: tuple[tuple[str, str], ...] = ()
    # By dataset id, its table's owners in Collibra and its own in Soda.
    owners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The names of domains, statuses, and asset and relation types, by id.
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def held_changes(self) -> list[AssetChange]:
        return [change for hold in self.holds for change in hold.changes]

    @property
    def held_updates(self) -> list[DatasetUpdate]:
        return [update for hold in self.holds for update in hold.updates]

    def __add__(self, other: "Plan") -> "Plan":
        def joined(first: Any, second: Any) -> Any:
            return {**first, **second} if isinstance(first, Mapping) else first + second

        return Plan(**{each.name: joined(getattr(self, each.name), getattr(other, each.name)) for each in fields(self)})


def count_changes(changes: Iterable[AssetChange], updates: Iterable[DatasetUpdate]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for change in changes:
        if change.kind == "table":
            counts["table_summaries_updated"] += 1
        if change.kind != "check":
            continue
        counts[f"checks_{change.action}d"] += 1
        for value in change.values:
            if value.new is None:
                counts["attributes_deleted"] += 1
            elif value.id:
                counts["attributes_updated"] += 1
            else:
                counts["attributes_created"] += 1
        for relation in change.relations:
            if relation.id:
                counts["relations_deleted"] += 1
            else:
                counts[f"{relation.kind}_relations_created"] += 1
    for update in updates:
        counts["owners_synchronized"] += len(update.owners or ())
        counts["datasets_with_new_owners"] += update.owners is not None
        counts["dataset_attributes_updated"] += len(update.attributes)
    return counts
