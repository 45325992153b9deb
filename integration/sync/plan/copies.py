"""Describes what others added to the assets that a plan removes, and plans the copies to their successors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from integration.collibra import rich_text
from integration.collibra.model import COPYABLE_KINDS, FullContents, RelationUse, StoredRelation, TypeDetails
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType, to_text
from integration.sync.match.classify import Catalog
from integration.sync.match.successors import Succession
from integration.sync.plan.changes import Addition, AssetChange, Plan, PlannedCheck, RelationChange, ValueChange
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


@dataclass(frozen=True, kw_only=True, slots=True)
class RemovalEvidence:
    """What is read only if a plan removes assets. The mappings are by asset id."""

    # Why the evidence is incomplete, if it is.
    failure: str | None = None
    # Of the assets to remove, and of the existing successors that may get a copy.
    contents: Mapping[str, FullContents] = field(default_factory=dict)
    successions: Mapping[str, Succession] = field(default_factory=dict)
    types: TypeDetails = field(default_factory=TypeDetails)

    def contents_of(self, asset_id: str) -> FullContents:
        return self.contents.get(asset_id) or FullContents()

    def is_unverified(self, asset_id: str) -> bool:
        """Whether the asset has a successor, but the account may not read what should be copied."""
        successor = self.successions.get(asset_id, Succession()).successor
        both = (asset_id, successor.asset_id) if successor else ()
        return any(self.contents_of(each).unreadable.intersection(COPYABLE_KINDS) for each in both)


def has_copyable(contents: FullContents, resolved: ResolvedConfig) -> bool:
    attribute_types, relation_uses = _own_attribute_types(resolved), _own_relation_uses(resolved)
    has_values = any(each.type not in attribute_types for each in contents.values)
    return has_values or any(each.use not in relation_uses for each in contents.relations) or bool(contents.tags)


def add_copies(plan: Plan, evidence: RemovalEvidence, catalog: Catalog) -> Plan:
    if not evidence.successions:
        return plan
    copier = _Copier(plan, evidence, catalog)
    changes = {change.asset_id: copier.describe(change) for change in plan.changes}
    for asset_id, copies in copier.copies.items():
        change = changes.get(asset_id, replace(copies, values=(), relations=()))
        changes[asset_id] = replace(
            change,
            values=change.values + copies.values,
            relations=change.relations + copies.relations,
            tags=copies.tags,
            copied_from=copies.copied_from,
        )
    warnings = [RunWarning(_UNREADABLE, kind) for each in evidence.contents.values() for kind in each.unreadable]
    for change in changes.values():
        if change.removal and not all(each.copied for each in change.removal.additions):
            case = ": ".join(filter(None, (change.dataset, change.check)))
            if evidence.successions[change.asset_id].is_ambiguous:
                warnings.append(RunWarning(_AMBIGUOUS, case))
            elif change.action == "delete":
                warnings.append(RunWarning(_LOST, case))
    return replace(plan, changes=tuple(changes.values()), warnings=(*plan.warnings, *set(warnings)))


def _own_attribute_types(resolved: ResolvedConfig) -> set[str]:
    """Includes the built-in ones that are switched off: such a value describes the old check, whoever wrote it."""
    return resolved.attribute_type_ids() | resolved.builtin_types


def _own_relation_uses(resolved: ResolvedConfig) -> set[RelationUse]:
    """Includes those of earlier configs: a later run would take a copy of one for its own, and delete it."""
    return {*resolved.relation_uses(), *(former.use for former in resolved.former_relations)}


class _Copier:
    """Contents of other types count whoever wrote them, as an earlier copy has the sync's account as its author."""

    def __init__(self, plan: Plan, evidence: RemovalEvidence, catalog: Catalog) -> None:
        # The writes to each successor, by its asset id.
        self.copies: dict[str, AssetChange] = {}
        self._evidence = evidence
        self._catalog = catalog
        self._own_types = _own_attribute_types(catalog.resolved)
        self._own_uses = _own_relation_uses(catalog.resolved)
        self._actions = {change.asset_id: change.action for change in plan.changes}
        # The asset whose change writes each planned relation, by the relation's type, source and target.
        self._relation_writers: dict[tuple[str, ...], str] = {}

    def describe(self, change: AssetChange) -> AssetChange:
        if change.removal is None or change.asset_id not in self._evidence.successions:
            return change
        old = self._evidence.contents[change.asset_id]
        row = self._evidence.successions[change.asset_id].successor
        successor = None
        if row:
            # A retired asset's additions were copied when it was retired, and a steward may have removed them since.
            takes_copies = not self._catalog.assets[change.asset_id].is_retired
            successor = _Successor(row, self._evidence.contents_of(row.asset_id), takes_copies)
        additions = (
            *self._values(old, successor, change.removal.last_seen),
            *self._relations(old, successor),
            *(Addition(kind="tag", text=tag, copied=bool(successor and successor.add_tag(tag))) for tag in old.tags),
            *(Addition(kind="responsibility", text=role) for role in old.responsibilities),
            *(Addition(kind="comment", text=rich_text.parse(comment).text) for comment in old.comments),
        )
        removal = replace(change.removal, additions=additions)
        if successor:
            copies = successor.change(change.asset_id, self._catalog.resolved.check_type)
            if not copies.is_empty:
                self.copies[copies.asset_id] = copies
                successor.writers.add(copies.asset_id)
            removal = replace(removal, successor=copies.asset_id, depends_on=frozenset(successor.writers))
        return replace(change, removal=removal)

    def _values(self, old: FullContents, successor: "_Successor | None", last_seen: float) -> Iterator[Addition]:
        accounts = self._catalog.accounts
        for value in sorted(old.values, key=lambda each: each.id):
            is_own_type = value.type in self._own_types
            if value.value in (None, "", []) or (is_own_type and value.author in accounts):
                continue
            unknown_type = AttributeType(id=value.type, name=value.type, kind="")
            attribute = self._evidence.types.attribute_types.get(value.type, unknown_type)
            copied = False
            if successor and not is_own_type:
                originals = [each.value for each in old.values if each.type == value.type]
                copied = successor.add_value(attribute, value.value, originals, accounts, last_seen)
            yield Addition(
                kind="attribute", text=f"{attribute.name}: {to_text(attribute.plain(value.value))}", copied=copied
            )

    def _relations(self, old: FullContents, successor: "_Successor | None") -> Iterator[Addition]:
        for relation in old.relations:
            is_own_use = relation.use in self._own_uses
            if is_own_use and relation.author in self._catalog.accounts:
                continue
            copied = bool(successor and not is_own_use and self._copy_relation(relation, successor))
            role = self._evidence.types.roles.get(relation.use, "")
            yield Addition(kind="relation", text=f"{role} {relation.other_name}".strip(), copied=copied)

    def _copy_relation(self, relation: StoredRelation, successor: "_Successor") -> bool:
        own, other, other_name = successor.row.asset_id, relation.other, relation.other_name
        if other in self._evidence.successions:
            if other_successor := self._evidence.successions[other].successor:
                other, other_name = other_successor.asset_id, other_successor.check.name
            elif self._actions[other] == "delete":
                return False
        if any((each.use, each.other) == (relation.use, other) for each in successor.contents.relations):
            return True
        if "relation" in successor.contents.unreadable or other == own or not successor.takes_copies:
            return False
        key = (relation.type, *((own, other) if relation.own_end == "source" else (other, own)))
        if key not in self._relation_writers:
            self._relation_writers[key] = own
            successor.relations.append(RelationChange("asset", relation.type, other, other_name, relation.own_end))
        successor.writers.add(self._relation_writers[key])
        return True


@dataclass
class _Successor:
    """Collects the copies for one successor. Each `add` method returns whether it will have the addition."""

    row: PlannedCheck
    contents: FullContents
    takes_copies: bool
    values: list[ValueChange] = field(default_factory=list)
    relations: list[RelationChange] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    # The assets whose changes write its copies.
    writers: set[str] = field(default_factory=set)

    def add_value(
        self,
        attribute: AttributeType,
        value: object,
        originals: list[object],
        accounts: frozenset[str],
        last_seen: float,
    ) -> bool:
        stored = [each for each in self.contents.values if each.type == attribute.id]
        planned = [each for each in self.values if each.type == attribute]
        if any(
            attribute.matches(each, value)
            for each in (*(each.new for each in planned), *(each.value for each in stored))
        ):
            return True
        # A steward's value on the successor is the more recent decision, and the type may allow only one.
        is_decided = any(each.author not in accounts for each in stored)
        if is_decided or "attribute" in self.contents.unreadable or not self.takes_copies:
            return False
        # A copy from after the old check was last seen is this asset's. If it matches nothing, its original was edited.
        own_copies = (each for each in stored if each.modified_on >= last_seen)
        outdated = (each for each in own_copies if not any(attribute.matches(each.value, old) for old in originals))
        replaced = next((each for each in outdated if all(each.id != other.id for other in planned)), None)
        old_id, old = (replaced.id, replaced.value) if replaced else (None, None)
        self.values.append(ValueChange(attribute, old_id, old, value, remove_if_refused=False, is_copy=True))
        return True

    def add_tag(self, tag: str) -> bool:
        if self.takes_copies and tag not in self.contents.tags:
            self.tags.append(tag)
        return self.takes_copies or tag in self.contents.tags

    def change(self, copied_from: str, asset_type: str) -> AssetChange:
        check = self.row.check
        return AssetChange(
            kind="check",
            action="update",
            asset_id=self.row.asset_id,
            domain=self.row.domain,
            dataset=check.dataset.qualified_name,
            check=check.name,
            column=check.column,
            asset_type=asset_type,
            values=tuple(self.values),
            relations=tuple(self.relations),
            tags=tuple(self.tags),
            copied_from=copied_from,
        )
