"""Compares the desired state with the current state. Nothing here depends on the kind of asset."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Literal

from integration.collibra import rich_text
from integration.collibra.model import ExistingAsset, StoredRelation, StoredValue
from integration.identity import linked_checks
from integration.model import Ownership, Reject
from integration.sync.match.asset_names import same_name
from integration.sync.plan.changes import (
    AssetChange,
    AttributeUpdate,
    DatasetUpdate,
    FieldChange,
    FieldName,
    Plan,
    RelationChange,
    ValueChange,
)
from integration.sync.plan.dataset_attributes import same
from integration.sync.plan.desired import DesiredAsset, DesiredDataset, DesiredRelations, DesiredValue
from integration.util.warnings import RunWarning

log = logging.getLogger(__name__)

_OTHER_ACCOUNT = (
    "Values that another account wrote differ from the sync's, and stay. If the account is an earlier one of"
    " this sync, list it in collibra.previous_accounts"
)


def diff(desired: Iterable[DesiredAsset], existing: Mapping[str, ExistingAsset], accounts: frozenset[str]) -> Plan:
    """`accounts` are those whose values and relations the sync may change."""
    rows, changes, rejects = [], [], list[Reject]()
    warnings: dict[RunWarning, None] = {}
    for asset in desired:
        change, conflicts = diff_asset(asset, existing.get(asset.id), accounts)
        if change:
            changes.append(change)
        if asset.row:
            rows.append(asset.row)
        for warning in (*asset.warnings, *conflicts):
            warnings[replace(warning, about=(asset.row.check.dataset.id,) if asset.row else ())] = None
        rejects += asset.rejects
    return Plan(checks=tuple(rows), changes=tuple(changes), rejects=tuple(rejects), warnings=tuple(warnings))


def diff_datasets(desired: Sequence[DesiredDataset]) -> Plan:
    return Plan(
        updates=tuple(filter(None, map(diff_dataset, desired))),
        rejects=tuple(reject for each in desired for reject in each.rejects),
        warnings=tuple(replace(warning, about=(each.dataset.id,)) for each in desired for warning in each.warnings),
        unmatched_owners=sum(each.unmatched_owners for each in desired),
    )


def diff_asset(
    desired: DesiredAsset, existing: ExistingAsset | None, accounts: frozenset[str]
) -> tuple[AssetChange | None, list[RunWarning]]:
    """The change, if one is needed, and a warning for each value that another account's value keeps out."""
    stored_values, stored_relations = (existing.values, existing.relations) if existing else ([], [])
    values: list[ValueChange] = []
    conflicts = []
    by_type: dict[str, list[StoredValue]] = {}
    for stored in stored_values:
        by_type.setdefault(stored.type, []).append(stored)
    for value in desired.values:
        of_type = by_type.get(value.type.id, [])
        # Most values of most runs are as they should be, and then it does not matter who wrote them.
        if (len(of_type) == 1 and of_type[0].value == value.value is not None) or (not of_type and value.value is None):
            continue
        managed = _managed_values(value, of_type, accounts, existing.creator if existing else "")
        if managed or not of_type or value.ownership is not Ownership.OWN_ACCOUNT:
            values += _diff_value(value, managed)
        elif value.value is not None and not any(value.type.matches(each.value, value.value) for each in of_type):
            conflicts.append(RunWarning(_OTHER_ACCOUNT, f"{desired.dataset}: {desired.label}: {value.type.name}"))
    fields = tuple(_diff_fields(desired, existing))
    relations: list[RelationChange] = []
    stored_types = {each.type for each in stored_relations}
    for of_one_type in desired.relations:
        if of_one_type.others or of_one_type.type in stored_types:
            relations += _diff_relations(of_one_type, stored_relations, accounts)

    action = _action(desired, existing)
    if action != "delete" and not (fields or values or relations):
        return None, conflicts
    change = AssetChange(
        kind=desired.kind,
        action=action,
        asset_id=desired.id,
        domain=desired.domain,
        dataset=desired.dataset,
        check=desired.label,
        column=desired.column,
        asset_type=desired.type,
        fields=fields,
        values=tuple(values),
        relations=_mark_guarded(relations, desired),
        removal=desired.removal,
    )
    return change, conflicts


def diff_dataset(desired: DesiredDataset) -> DatasetUpdate | None:
    dataset = desired.dataset
    owners = desired.owners
    if owners is not None:
        differ = {owner.id for owner in owners} != {owner.id for owner in dataset.owners}
        log.debug("Owners of %s %s Collibra's", dataset.qualified_name, "differ from" if differ else "match")
        if not differ:
            owners = None
    attributes = tuple(
        AttributeUpdate(name=name, old=dataset.attributes.get(name), new=new)
        for name, new in desired.attributes.items()
        if not same(dataset.attributes.get(name), new)
    )
    if owners is not None or attributes:
        return DatasetUpdate(dataset=dataset, owners=owners, attributes=attributes)
    return None


def _action(desired: DesiredAsset, existing: ExistingAsset | None) -> Literal["create", "update", "retire", "delete"]:
    if desired.removal:
        return desired.removal.action
    return "update" if existing else "create"


def _diff_fields(desired: DesiredAsset, existing: ExistingAsset | None) -> Iterator[FieldChange]:
    old: dict[FieldName, str] = {}
    if existing:
        old = {
            "name": existing.name,
            "displayName": existing.display_name,
            "domainId": existing.domain,
            "statusId": existing.status,
            "typeId": existing.type,
        }
    for name, new in desired.fields.items():
        if name not in old or not same_name(old[name], new):
            yield FieldChange(name=name, old=old.get(name), new=new)


def _managed_values(
    desired: DesiredValue, stored: list[StoredValue], accounts: frozenset[str], asset_creator: str
) -> list[StoredValue]:
    """The value to keep up to date, and then the duplicates to remove."""
    stored.sort(key=attrgetter("id"))
    if desired.ownership is Ownership.ALWAYS and desired.value is None:
        return stored
    if desired.ownership in (Ownership.ALWAYS, Ownership.ORIGINAL):
        # An asset's creator may be Soda's script, under an account that the sync does not know.
        own = [each for each in stored if each.author in accounts or each.author == asset_creator]
        edited = [each for each in stored if each.creator in accounts or each.creator == asset_creator]
        return own or edited[:1] or (stored[:1] if desired.ownership is Ownership.ALWAYS else [])
    if desired.ownership is Ownership.OWN_ACCOUNT:
        return [each for each in stored if each.author in accounts]
    return [each for each in stored if each.author in accounts or _linked_ids(each.value) & _linked_ids(desired.value)]


def _linked_ids(value: object) -> set[str]:
    return {link.check_id for link in linked_checks(str(value))}


def _diff_value(desired: DesiredValue, managed: list[StoredValue]) -> Iterator[ValueChange]:
    attribute, new = desired.type, desired.value
    if not managed:
        if new is not None:
            yield ValueChange(type=attribute, id=None, old=None, new=new, is_sync_date=desired.is_sync_date)
        return
    kept, *duplicates = managed
    for duplicate in duplicates:
        is_lost = desired.is_custom and not attribute.matches(duplicate.value, kept.value)
        yield ValueChange(type=attribute, id=duplicate.id, old=duplicate.value, new=None, is_guarded=is_lost)
    if new is None or not _is_current(desired, kept.value):
        yield ValueChange(
            type=attribute,
            id=kept.id,
            old=kept.value,
            new=new,
            is_sync_date=desired.is_sync_date,
            is_guarded=desired.is_custom and new is None,
            # An adopted asset is recognised by its link, so the old link must stay.
            remove_if_refused=desired.ownership is not Ownership.SAME_LINK,
        )


def _is_current(desired: DesiredValue, stored: object) -> bool:
    if desired.type.matches(stored, desired.value):
        return True
    # A link with the right target keeps its text, such as the one that Soda's script gives it.
    is_hyperlink = desired.ownership is Ownership.SAME_LINK and desired.type.rich
    return is_hyperlink and rich_text.parse(str(stored)).targets == rich_text.parse(desired.value).targets


def _mark_guarded(changes: Sequence[RelationChange], desired: DesiredAsset) -> tuple[RelationChange, ...]:
    """Mark the removals that are not of a duplicate, of a replaced relation, or for a type conversion."""
    still_related = {other.id for relations in desired.relations for other in relations.others}
    replaced = {_purpose(change) for change in changes if change.id is None and not change.is_to_subject}
    if desired.row and desired.row.subject is not None:
        replaced.add("subject")
    marked = []
    for change in changes:
        is_lost = change.id is not None and change.other not in still_related and _purpose(change) not in replaced
        marked.append(replace(change, is_guarded=is_lost and not change.precedes_type_change))
    return tuple(marked)


def _purpose(change: RelationChange) -> str:
    """A new relation replaces a removed one only if it has the same purpose."""
    return change.type if change.kind == "other" else change.kind


def _diff_relations(
    desired: DesiredRelations, stored: Sequence[StoredRelation], accounts: frozenset[str]
) -> Iterator[RelationChange]:
    of_type = [each for each in stored if each.type == desired.type and each.own_end == desired.own_end]
    missing = {other.id: other.name for other in desired.others}
    unwanted = []
    # Other accounts' relations come first, so that of two duplicates the sync's own is removed.
    for relation in sorted(of_type, key=lambda each: (each.author in accounts, each.id)):
        if missing.pop(relation.other, None) is None and relation.author in accounts:
            unwanted.append(relation)
    for other, name in missing.items():
        kind = desired.kinds.get(other, desired.kind)
        yield RelationChange(kind=kind, type=desired.type, other=other, other_name=name, own_end=desired.own_end)
    kind = "subject" if desired.kind in ("table", "column") else desired.kind
    for each in unwanted:
        yield RelationChange(
            kind=kind,
            type=each.type,
            other=each.other,
            other_name=each.other_name,
            own_end=each.own_end,
            id=each.id,
            precedes_type_change=not desired.allowed,
        )
