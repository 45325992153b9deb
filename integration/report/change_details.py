"""Lists what a change consists of, for the preview, --explain and the HTML report alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from integration.collibra.values import AttributeType, to_text
from integration.report.json_report import FIELD_LABELS
from integration.report.text import from_to, one_line
from integration.sync.plan.changes import AssetChange, DatasetUpdate, Plan, RelationChange, ValueChange


class Detail(NamedTuple):
    """A changed value, a new asset's value (without `old`), or a statement (without either)."""

    label: str
    old: str | None = None
    new: str | None = None

    def __str__(self) -> str:
        if self.new is None:
            return one_line(self.label, width=None)
        value = one_line(self.new, width=None) if self.old is None else from_to(self.old, self.new)
        return f"{one_line(self.label)}: {value}"


class ChangeDetails:
    def __init__(self, plan: Plan, limit: int | None = None) -> None:
        """`limit` applies to each list that other people can make long: what they added, and its copies."""
        self._limit = limit
        self._names = plan.names
        self._checks = {row.asset_id: row.check for row in plan.checks}
        self._assets_by_name = {
            (row.check.dataset.qualified_name, row.check.column, row.check.name): row.asset_id for row in plan.checks
        }

    def of(self, change: AssetChange, is_applied: bool = False) -> Iterator[Detail]:
        yield from self._fields(change)
        yield from (_value(change, each) for each in change.values if not each.is_copy)
        yield from (_relation(each) for each in change.relations if each.kind != "asset")
        yield from self._limited(
            [
                *(_value(change, each) for each in change.values if each.is_copy),
                *(_relation(each) for each in change.relations if each.kind == "asset"),
                *(Detail(f"Add tag {tag}") for tag in change.tags),
            ],
            "copies",
        )
        yield from self.of_removal(change, is_applied)

    def of_removal(self, change: AssetChange, is_applied: bool = False) -> Iterator[Detail]:
        """The successor of an asset to remove or a check of the same name, and what others added to that asset."""
        if change.removal is None:
            return
        if successor := self._checks.get(change.removal.successor or ""):
            place = ", column ".join(filter(None, (successor.dataset.qualified_name, successor.column)))
            yield Detail("Successor", new=f"{successor.name} ({place})")
        elif staying := self._assets_by_name.get((change.dataset, change.column, change.check)):
            yield Detail(
                f"Another check with this name stays, in the asset {staying}. This is the asset {change.asset_id}."
            )
        # Each group has its own limit, so that copies cannot hide what would be lost.
        for is_copied, noun in ((True, "additions that the successor gets"), (False, "additions that are not copied")):
            texts = (each.describe(is_applied) for each in change.removal.additions if each.copied == is_copied)
            yield from self._limited([Detail("Added by others", new=text) for text in texts], noun)

    def _limited(self, details: list[Detail], noun: str) -> Iterator[Detail]:
        yield from details[: self._limit]
        if self._limit is not None and len(details) > self._limit:
            yield Detail(f"and {len(details) - self._limit:,} more {noun}, which --verbose lists")

    def _fields(self, change: AssetChange) -> Iterator[Detail]:
        is_new = change.action == "create"
        for name, old, new in change.fields:
            if not is_new:
                yield Detail(FIELD_LABELS[name], self._names.get(old or "", old or ""), self._names.get(new, new))
            elif name != "displayName":
                yield Detail(FIELD_LABELS[name], new=self._names.get(new, new))


def _value(change: AssetChange, value: ValueChange) -> Detail:
    old_text = None if change.action == "create" else _readable(value.type, value.old)
    return Detail(value.type.name, old_text, _readable(value.type, value.new))


def _relation(relation: RelationChange) -> Detail:
    noun = "asset" if relation.kind == "other" else relation.kind
    verb = "unlink from" if relation.id else f"link to {noun}"
    return Detail(f"{verb} {relation.other_name}")


class OwnerChanges(NamedTuple):
    """Sorted labels of users and groups."""

    added: list[str]
    removed: list[str]


def owner_changes(update: DatasetUpdate) -> OwnerChanges:
    if update.owners is None:
        return OwnerChanges([], [])
    old, new = ({(each.kind, each.id): each.label for each in side} for side in (update.dataset.owners, update.owners))
    return OwnerChanges(sorted(new[key] for key in new.keys() - old), sorted(old[key] for key in old.keys() - new))


def owner_details(update: DatasetUpdate) -> Iterator[Detail]:
    for verb, labels in zip(("added", "removed"), owner_changes(update), strict=True):
        if labels:
            yield Detail(f"Owners {verb} in Soda", new=", ".join(labels))


def attribute_details(update: DatasetUpdate) -> Iterator[Detail]:
    for name, old, new in update.attributes:
        yield Detail(f"{name} in Soda", _text(old), _text(new))


def _readable(attribute: AttributeType, value: Any) -> str:
    """Code keeps its lines, because a change may be in nothing but its indentation."""
    return _text(attribute.plain_with_lines(value))


def _text(value: Any) -> str:
    return "" if value is None else to_text(value)
