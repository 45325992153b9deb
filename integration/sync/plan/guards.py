"""Every policy that holds changes. A guard adds no write, and says why it holds and how to proceed."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from integration.attributes.checks import LINK
from integration.config import Config
from integration.config.schema import RemovalSettings
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, CheckAsset, Origin
from integration.sync.plan.changes import AssetChange, Hold, Plan
from integration.sync.plan.copies import RemovalEvidence
from integration.util.warnings import RunWarning

_OUTSIDE_DOMAINS = (
    "Assets that hold the creates are outside the configured domains, where --retire-leftovers does not apply."
    " Move them in, or remove them in Collibra"
)
_NO_DATASETS = (
    "Soda lists no datasets, which is also how lost access looks, so nothing is removed."
    " Check what the API key may view."
)
_COPIES_HELD = "Assets stay until their successors are created, because they have additions to copy."


def guard(plan: Plan, evidence: RemovalEvidence, inputs: Inputs, catalog: Catalog, limits: RemovalSettings) -> Plan:
    snapshot, allowed = inputs.snapshot, inputs.scope.allow_removals
    if not inputs.scope.applies_guarded_changes:
        # This is no hold: the next full sync plans these again, and counts them among all the others.
        plan = replace(_hold_parts(hold(plan, "", _is_removal), "", _guarded_part), holds=plan.holds)
    active = [asset for asset in catalog.managed() if not asset.is_retired]
    plan = _guard_creates(plan, catalog)
    if inputs.scope.covers_source and _may_have_lost_access(catalog):
        plan = hold(plan, _NO_DATASETS)
    plan = _guard_relations(plan, active, catalog.accounts, limits, allowed)
    plan = _guard_values(plan, active, catalog.accounts, limits, allowed)
    for message in snapshot.failed_scans:
        plan = hold(plan, message)
    if cause := (inputs.scope.removes_absent_checks and snapshot.incomplete_reason) or evidence.failure:
        return hold(plan, f"{cause}, so nothing is removed. Fix that, or wait for the next run.", _is_removal)
    managed_since = sorted(asset.created_on for asset in active)
    plan = guard_removals(plan, managed_since, limits, allowed, bool(snapshot.existing_keys))
    return _guard_copies(plan, evidence, allowed)


def guard_owners(plan: Plan, config: Config, allowed: int | None) -> Plan:
    """The datasets' attributes go ahead."""
    held = tuple(replace(update, attributes=()) for update in plan.updates if update.owners)
    count, limit = len(held), config.owners.max_changes
    if count <= max(limit, allowed or 0):
        return plan
    too_few = "" if allowed is None else f" --allow-owner-changes {allowed} does not cover that."
    reason = (
        f"The owners of {count:,} datasets would change, which is more than {limit:,} (owners.max_changes).{too_few}"
        f" None is changed. If this is right, run once with --allow-owner-changes {count}."
    )
    rest = tuple(replace(update, owners=None) for update in plan.updates if update.attributes)
    return _with_hold(replace(plan, updates=rest), Hold(reason, updates=held))


def _with_hold(plan: Plan, new: Hold) -> Plan:
    """Each reason is reported once, with everything that it holds."""
    holds = {each.reason: each for each in plan.holds}
    old = holds.get(new.reason, Hold(new.reason))
    holds[new.reason] = Hold(new.reason, old.changes + new.changes, old.updates + new.updates)
    return replace(plan, holds=tuple(holds.values()))


def hold(plan: Plan, reason: str, is_held: Callable[[AssetChange], bool] = lambda _: False) -> Plan:
    """Holding a removal holds its copies too. They are made in the run that removes the asset."""
    held = tuple(change for change in plan.changes if is_held(change))
    held_ids = {change.asset_id for change in held}
    rest = (
        each.without_copies() if each.copied_from in held_ids else each for each in plan.changes if not is_held(each)
    )
    return _with_hold(replace(plan, changes=tuple(filter(None, rest))), Hold(reason, held))


def guard_removals(
    plan: Plan, managed_since: Sequence[int], limits: RemovalSettings, allowed: int | None, source_has_checks: bool
) -> Plan:
    """`managed_since` has the sorted creation times of the active managed assets."""
    times = sorted(change.removal.last_seen for change in plan.changes if change.removal and _is_removal(change))
    if len(times) <= (allowed or 0):
        return plan
    # Assets created since the checks were last seen must not dilute the share, or a hold would end by itself.
    for time in sorted({math.inf, *times}, reverse=True):
        removals = bisect_right(times, time)
        # Retired assets can be deleted too, although they are not among the active ones.
        managed = max(removals, bisect_right(managed_since, time))
        if limit := exceeded_limit(removals, managed, source_has_checks, limits):
            assets = f"{managed:,} managed assets"
            if managed < len(managed_since):
                assets = f"the {assets} that existed when their checks were last seen"
            reason = _reason(f"{removals:,} of {assets} would be removed, {limit}", len(times), allowed)
            return hold(plan, reason, _is_removal)
    return plan


def exceeded_limit(removals: int, managed: int, source_has_checks: bool, limits: RemovalSettings) -> str | None:
    if not source_has_checks:
        return "and Soda lists no checks at all, which is also how lost access looks"
    if removals > limits.max_assets:
        return f"which is more than {limits.max_assets:,} (removal.max_assets)"
    if removals > limits.percent_applies_above and removals * 100 > limits.max_percent * managed:
        return f"which is over {limits.max_percent:g}% (removal.max_percent)"
    return None


def _is_removal(change: AssetChange) -> bool:
    return change.kind == "check" and change.is_removal


def _reason(exceeded: str, count: int, allowed: int | None) -> str:
    too_few = "" if allowed is None else f" --allow-removals {allowed} does not cover that."
    return f"{exceeded}.{too_few} None is removed. If this is right, run once with --allow-removals {count}."


def _guard_relations(
    plan: Plan, active: Sequence[CheckAsset], accounts: frozenset[str], limits: RemovalSettings, allowed: int | None
) -> Plan:
    count = sum(relation.is_guarded for change in plan.changes for relation in change.relations)
    if count <= (allowed or 0):
        return plan
    # An asset that this run moves into a configured domain is not active yet.
    managed = max(count, sum(relation.author in accounts for asset in active for relation in asset.relations))
    limit = exceeded_limit(count, managed, source_has_checks=True, limits=limits)
    if limit is None:
        return plan
    exceeded = f"{count:,} of {managed:,} managed relations would be removed and not replaced, {limit}"
    return _hold_parts(
        plan, _reason(exceeded, count, allowed), lambda change: replace(_guarded_part(change), values=())
    )


def _guard_values(
    plan: Plan, active: Sequence[CheckAsset], accounts: frozenset[str], limits: RemovalSettings, allowed: int | None
) -> Plan:
    """The share is also taken for each type, because one mistake in the mapping empties one type."""
    removed = Counter(value.type for change in plan.changes for value in change.values if value.is_guarded)
    count = removed.total()
    if count <= (allowed or 0):
        return plan
    existing = Counter(value.type for asset in active for value in asset.values if value.author in accounts)
    groups = [
        (f"values of {each.name}", number, max(number, existing[each.id])) for each, number in removed.most_common()
    ]
    groups.append(("custom values", count, sum(managed for _, _, managed in groups)))

    def held_part(change: AssetChange) -> AssetChange:
        return replace(_guarded_part(change), fields=(), relations=())

    for values, number, managed in groups:
        if limit := exceeded_limit(number, managed, source_has_checks=True, limits=limits):
            exceeded = f"{number:,} of {managed:,} managed {values} would be removed, {limit}"
            return _hold_parts(plan, _reason(exceeded, count, allowed), held_part)
    return plan


def _guarded_part(change: AssetChange) -> AssetChange:
    """The removals of values and relations that the guard counts, and a new name that must wait for them."""
    values = tuple(each for each in change.values if each.is_guarded)
    relations = tuple(each for each in change.relations if each.is_guarded)
    keeps_name = any(each.precedes_rename for each in relations)
    fields = tuple(each for each in change.fields if keeps_name and each.name == "name")
    return replace(change, fields=fields, values=values, relations=relations, tags=())


def _hold_parts(plan: Plan, reason: str, held_part: Callable[[AssetChange], AssetChange]) -> Plan:
    """The rest of each change goes ahead."""
    held, others = [], []
    for change in plan.changes:
        part = held_part(change)
        if part.is_empty:
            others.append(change)
            continue
        held.append(part)
        if rest := change.without(part):
            others.append(rest)
    return _with_hold(replace(plan, changes=tuple(others)), Hold(reason, tuple(held)))


def _guard_copies(plan: Plan, evidence: RemovalEvidence, allowed: int | None) -> Plan:
    """An asset stays while something that should be copied from it may not reach its successor."""
    removals = [change for change in plan.changes if _is_removal(change)]
    unverified = {
        each.asset_id for each in removals if each.action == "delete" and evidence.is_unverified(each.asset_id)
    }
    if unverified and (allowed or 0) < len(removals):
        reason = (
            f"{len(unverified):,} assets with a successor are not deleted, because the account may not read what"
            f" should be copied. Let it view attributes, relations and tags, or run once with --allow-removals"
            f" {len(removals)}."
        )
        plan = hold(plan, reason, lambda change: change.asset_id in unverified)
    while waiting := _waiting_for_copies(plan):
        plan = hold(plan, _COPIES_HELD, lambda change: change.asset_id in waiting)
    return plan


def _waiting_for_copies(plan: Plan) -> set[str]:
    with_copies = {change.asset_id for change in plan.changes if change.copy_count}
    return {each.asset_id for each in plan.changes if each.removal and not each.removal.depends_on <= with_copies}


def _guard_creates(plan: Plan, catalog: Catalog) -> Plan:
    """Without working links, assets of Soda's script cannot be adopted, so new ones might duplicate them."""
    leftovers = (asset for asset in catalog.assets.values() if asset.origin is Origin.LEFTOVER)
    unidentified = [asset for asset in leftovers if asset.check_key is None and not asset.is_retired]
    creates = {change.asset_id for change in plan.changes if change.kind == "check" and change.action == "create"}
    if not creates or not unidentified or links_work(catalog):
        return plan
    reason = (
        f"{len(creates):,} new assets are held: {len(unidentified):,} check assets of the sync's account may already"
        " belong to these checks, and only their links can tell. Set collibra.attribute_types.check_cloud_url_attribute"
        " to the attribute type that holds those links, or clear the old assets with --retire-leftovers."
    )
    outside = (RunWarning(_OUTSIDE_DOMAINS, asset.name) for asset in unidentified if not catalog.is_in_domains(asset))
    return hold(plan + Plan(warnings=tuple(outside)), reason, lambda change: change.asset_id in creates)


def links_work(catalog: Catalog) -> bool:
    resolved = catalog.resolved
    link = resolved.attributes.get(LINK)
    if link is None:
        return False
    if f"collibra.attribute_types.{LINK}" not in resolved.warnings:
        return True
    # A type that is not assigned may have every value refused, unless an existing value shows otherwise.
    return any(value.type == link.id for asset in catalog.by_key.values() for value in asset.values)


def _may_have_lost_access(catalog: Catalog) -> bool:
    """With no dataset there is no organisation id, so the managed assets look like another organisation's."""
    others = (asset for asset in catalog.assets.values() if asset.origin is Origin.OTHER_SYNC)
    return not catalog.known.scopes and any(catalog.is_in_domains(asset) and not asset.is_retired for asset in others)
