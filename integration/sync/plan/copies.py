"""Describes what others added to the assets that a plan removes, and plans the copies to their successors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from integration.collibra import rich_text
from integration.collibra.model import COPYABLE_KINDS, FullContents, StoredRelation, TypeDetails
from integration.collibra.values import AttributeType, to_text
from integration.sync.inputs import Inputs
from integration.sync.match.successors import Succession
from integration.sync.plan.changes import Addition, AssetChange, CheckRow, Plan, RelationChange, ValueChange
from integration.sync.plan.guards import hold
from integration.util.warnings import RunWarning

_LOST = (
    "Assets to delete have additions from other accounts that are not copied."
    " The preview and the reports list them, and so does the log of the run that deletes them"
)
_AMBIGUOUS = "Assets to remove have additions, but their match with a live check is ambiguous, so nothing is copied"
_UNREADABLE = (
    "Collibra refused to list some contents of the assets to remove or of their successors, so those are neither"
    " shown nor copied. Removals go ahead unless they are reported as held. Let the account view these kinds"
)
_CREATE_HELD = "Assets stay until their successors are created, because they have additions to copy."


@dataclass(frozen=True, kw_only=True, slots=True)
class RemovalInputs:
    """What is read only if a plan removes assets. The mappings are by asset id."""

    # Of the assets to remove, and of the existing successors that may get a copy.
    contents: Mapping[str, FullContents] = field(default_factory=dict)
    successions: Mapping[str, Succession] = field(default_factory=dict)
    types: TypeDetails = field(default_factory=TypeDetails)


def has_copyable(contents: FullContents, inputs: Inputs) -> bool:
    attribute_types, relation_uses = _managed_attribute_types(inputs), _managed_relation_uses(inputs)
    has_values = any(each.type not in attribute_types for each in contents.values)
    has_relations = any((each.type, each.own_end) not in relation_uses for each in contents.relations)
    return has_values or has_relations or bool(contents.tags)


def with_additions(plan: Plan, found: RemovalInputs, inputs: Inputs) -> Plan:
    """Takes a guarded plan. A held removal is described like any other, but nothing is copied for it."""
    if not found.successions:
        return plan
    plan = _hold_unsafe_removals(plan, found, inputs)
    copier, held_copier = _Copier(plan, found, inputs), _Copier(plan, found, inputs)
    changes = {change.asset_id: copier.describe(change) for change in plan.changes}
    holds = tuple(replace(each, changes=tuple(map(held_copier.describe, each.changes))) for each in plan.holds)
    for asset_id, copies in copier.copies.items():
        change = changes.get(asset_id, replace(copies, values=(), relations=()))
        changes[asset_id] = replace(
            change,
            values=change.values + copies.values,
            relations=change.relations + copies.relations,
            tags=copies.tags,
        )
    warnings = [RunWarning(_UNREADABLE, kind) for each in found.contents.values() for kind in each.unreadable]
    for change in (*changes.values(), *(change for each in holds for change in each.changes)):
        if change.removal and not all(each.copied for each in change.removal.additions):
            case = f"{change.dataset}: {change.check}"
            if found.successions[change.asset_id].is_ambiguous:
                warnings.append(RunWarning(_AMBIGUOUS, case))
            elif change.action == "delete":
                warnings.append(RunWarning(_LOST, case))
    return replace(plan, changes=tuple(changes.values()), holds=holds, warnings=(*plan.warnings, *set(warnings)))


def _hold_unsafe_removals(plan: Plan, found: RemovalInputs, inputs: Inputs) -> Plan:
    held_assets = {change.asset_id for each in plan.holds for change in each.changes if change.action == "create"}
    removals = [change for change in plan.changes if change.is_removal]
    waiting, unverified = set(), set()
    for change in removals:
        successor = found.successions[change.asset_id].successor
        if successor is None:
            continue
        contents = found.contents[change.asset_id]
        unreadable = contents.unreadable | found.contents.get(successor.asset_id, FullContents()).unreadable
        if successor.asset_id in held_assets and has_copyable(contents, inputs):
            waiting.add(change.asset_id)
        elif change.action == "delete" and not unreadable.isdisjoint(COPYABLE_KINDS):
            unverified.add(change.asset_id)
    if waiting:
        plan = hold(plan, _CREATE_HELD, lambda change: change.asset_id in waiting)
    if unverified and (inputs.options.allow_removals or 0) < len(removals):
        reason = (
            f"{len(unverified):,} assets with a successor are not deleted, because the account may not read what"
            f" should be copied. Let it view attributes, relations and tags, or run once with --allow-removals"
            f" {len(removals)}."
        )
        plan = hold(plan, reason, lambda change: change.asset_id in unverified)
    return plan


def _managed_attribute_types(inputs: Inputs) -> set[str]:
    return {each.id for each in (*inputs.resolved.attributes.values(), *inputs.resolved.custom.values())}


def _managed_relation_uses(inputs: Inputs) -> set[tuple[str, str]]:
    """Includes those of earlier configs: a later run would take a copy of one for its own, and delete it."""
    return {*inputs.resolved.relation_uses(), *(former.use for former in inputs.resolved.former_relations)}


class _Copier:
    """Contents of unmanaged types count whoever wrote them, as an earlier copy has the sync's account as its author."""

    def __init__(self, plan: Plan, found: RemovalInputs, inputs: Inputs) -> None:
        # The writes to each successor, by its asset id.
        self.copies: dict[str, AssetChange] = {}
        self._found = found
        self._inputs = inputs
        self._accounts = inputs.current.accounts
        self._managed_types = _managed_attribute_types(inputs)
        self._managed_uses = _managed_relation_uses(inputs)
        self._actions = {change.asset_id: change.action for change in plan.changes}
        # The asset whose change writes each planned relation, by the relation's type, source and target.
        self._relation_writers: dict[tuple[str, ...], str] = {}

    def describe(self, change: AssetChange) -> AssetChange:
        if change.removal is None:
            return change
        old = self._found.contents[change.asset_id]
        successor = self._found.successions[change.asset_id].successor
        depends_on = {successor.asset_id} if successor else set()
        additions = (
            *self._values(old, successor),
            *self._relations(old, successor, depends_on),
            *self._tags(old, successor),
            *(Addition(kind="responsibility", text=role) for role in old.responsibilities),
            *(Addition(kind="comment", text=rich_text.parse(comment).text) for comment in old.comments),
        )
        removal = replace(
            change.removal,
            additions=additions,
            successor=successor.asset_id if successor else None,
            depends_on=frozenset(depends_on),
        )
        return replace(change, removal=removal)

    def _values(self, old: FullContents, successor: CheckRow | None) -> Iterator[Addition]:
        for value in sorted(old.values, key=lambda each: each.id):
            is_managed = value.type in self._managed_types
            if value.value in (None, "", []) or (is_managed and value.author in self._accounts):
                continue
            unknown_type = AttributeType(id=value.type, name=value.type, kind="")
            attribute = self._found.types.attribute_types.get(value.type, unknown_type)
            copied = False
            if successor and not is_managed:
                copied = self._copy_value(attribute, value.value, successor)
            text = f"{attribute.name}: {to_text(attribute.plain(value.value))}"
            yield Addition(kind="attribute", text=text, copied=copied)

    def _copy_value(self, attribute: AttributeType, value: object, successor: CheckRow) -> bool:
        contents, copies = self._contents_of(successor), self._copies_to(successor)
        stored = [each for each in contents.values if each.type == attribute.id]
        planned = [each.new for each in copies.values if each.type == attribute]
        if any(attribute.matches(each, value) for each in (*planned, *(each.value for each in stored))):
            return True
        # A steward's value on the successor is the more recent decision, and the type may allow only one.
        if "attribute" in contents.unreadable or any(each.author not in self._accounts for each in stored):
            return False
        copy = ValueChange(type=attribute, id=None, old=None, new=value, is_copy=True)
        self.copies[successor.asset_id] = replace(copies, values=(*copies.values, copy))
        return True

    def _relations(self, old: FullContents, successor: CheckRow | None, depends_on: set[str]) -> Iterator[Addition]:
        for relation in old.relations:
            is_managed = (relation.type, relation.own_end) in self._managed_uses
            if is_managed and relation.author in self._accounts:
                continue
            copied = False
            if successor and not is_managed:
                copied = self._copy_relation(relation, successor, depends_on)
            role = self._found.types.roles.get((relation.type, relation.own_end), "")
            yield Addition(kind="relation", text=f"{role} {relation.other_name}".strip(), copied=copied)

    def _copy_relation(self, relation: StoredRelation, successor: CheckRow, depends_on: set[str]) -> bool:
        other, other_name = relation.other, relation.other_name
        if self._actions.get(other) in ("delete", "retire"):
            if other_successor := self._found.successions[other].successor:
                other, other_name = other_successor.asset_id, other_successor.check.name
            elif self._actions[other] == "delete":
                return False
        contents = self._contents_of(successor)
        if "relation" in contents.unreadable or other == successor.asset_id:
            return False
        wanted = (relation.type, relation.own_end, other)
        if any((each.type, each.own_end, each.other) == wanted for each in contents.relations):
            return True
        ends = (successor.asset_id, other) if relation.own_end == "source" else (other, successor.asset_id)
        key = (relation.type, *ends)
        if key not in self._relation_writers:
            self._relation_writers[key] = successor.asset_id
            copy = RelationChange(
                kind="asset", type=relation.type, other=other, other_name=other_name, own_end=relation.own_end
            )
            copies = self._copies_to(successor)
            self.copies[successor.asset_id] = replace(copies, relations=(*copies.relations, copy))
        depends_on.add(self._relation_writers[key])
        return True

    def _tags(self, old: FullContents, successor: CheckRow | None) -> Iterator[Addition]:
        if successor:
            missing = tuple(tag for tag in old.tags if tag not in self._contents_of(successor).tags)
            if missing:
                self.copies[successor.asset_id] = replace(self._copies_to(successor), tags=missing)
        for tag in old.tags:
            yield Addition(kind="tag", text=tag, copied=successor is not None)

    def _contents_of(self, successor: CheckRow) -> FullContents:
        return self._found.contents.get(successor.asset_id, FullContents())

    def _copies_to(self, successor: CheckRow) -> AssetChange:
        check = successor.check
        return self.copies.get(successor.asset_id) or AssetChange(
            action="update",
            asset_id=successor.asset_id,
            domain=self._inputs.domains[check.dataset.id],
            dataset=check.dataset.qualified_name,
            check=check.name,
            column=check.column,
            asset_type=self._inputs.resolved.check_type,
        )
