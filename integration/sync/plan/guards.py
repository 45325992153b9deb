"""The removal guard, and the other policies that hold changes. Each says why, and how to proceed."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from integration.config import Config
from integration.config.builtin_attributes import LINK
from integration.config.schema import Removal
from integration.sync.inputs import Inputs
from integration.sync.plan.changes import AssetChange, Hold, Plan
from integration.sync.plan.removals import is_active
from integration.util.warnings import RunWarning

_OUTSIDE_DOMAINS = (
    "Assets that hold the creates are outside the configured domains, where --retire-leftovers does not apply."
    " Move them in, or remove them in Collibra"
)
_NO_DATASETS = (
    "Soda lists no datasets, which is also how lost access looks, so nothing is removed."
    " Check what the API key may view."
)


def guard(plan: Plan, inputs: Inputs, config: Config) -> Plan:
    plan = _guard_creates(plan, inputs, config)
    if _may_have_lost_access(inputs, config):
        plan = hold(plan, _NO_DATASETS)
    plan = _guard_relations(plan, inputs, config)
    snapshot = inputs.snapshot
    for message in snapshot.failed_scans:
        plan = hold(plan, message)
    if inputs.capabilities.removes and snapshot.incomplete_reason:
        return hold_removals(plan, snapshot.incomplete_reason)
    return guard_removals(plan, config.removal, inputs.options.allow_removals, bool(snapshot.existing_keys))


def needs_confirmation(plan: Plan) -> bool:
    return any(change.removal and change.removal.absent_key for change in plan.changes)


def keep_confirmed_removals(plan: Plan, existing_keys: frozenset[str] | None) -> Plan:
    """`existing_keys` is from a second read of the source, and is None if that read was incomplete."""
    if existing_keys is None:
        return hold_removals(plan, "Soda's second listing of checks was incomplete")
    changes = (each for each in plan.changes if not (each.removal and each.removal.absent_key in existing_keys))
    return replace(plan, changes=tuple(changes))


def guard_removals(plan: Plan, limits: Removal, allowed: int | None, source_has_checks: bool) -> Plan:
    count = sum(change.is_removal for change in plan.changes)
    if count == 0 or (allowed is not None and count <= allowed):
        return plan
    exceeded = _exceeded_at_any_time(plan, limits, source_has_checks)
    if exceeded is None:
        return plan
    return hold(plan, _guard_reason(exceeded, count, allowed), lambda change: change.is_removal)


def _guard_relations(plan: Plan, inputs: Inputs, config: Config) -> Plan:
    count = sum(relation.is_guarded for change in plan.changes for relation in change.relations)
    allowed = inputs.options.allow_removals
    if count <= (allowed or 0):
        return plan
    current = inputs.current
    assets = (asset for asset in current.by_id().values() if is_active(asset, inputs, config))
    active_count = sum(relation.author in current.accounts for asset in assets for relation in asset.relations)
    # An asset that this run moves into a configured domain is not active yet.
    managed = max(active_count, count)
    limit = exceeded_limit(count, managed, source_has_checks=True, limits=config.removal)
    if limit is None:
        return plan
    exceeded = f"{count:,} of {managed:,} managed relations would be removed and not replaced, {limit}"
    return _hold_relations(plan, _guard_reason(exceeded, count, allowed))


def _hold_relations(plan: Plan, reason: str) -> Plan:
    """Hold the guarded relation removals, and the renames that must follow them. The rest of each change goes ahead."""
    held, others = [], []
    for change in plan.changes:
        relations = tuple(each for each in change.relations if each.is_guarded)
        if not relations:
            others.append(change)
            continue
        keeps_name = any(each.precedes_rename for each in relations)
        fields = tuple(each for each in change.fields if keeps_name and each.name == "name")
        part = replace(change, fields=fields, values=(), relations=relations, tags=())
        held.append(part)
        if rest := change.without(part):
            others.append(rest)
    return replace(plan, changes=tuple(others), holds=(*plan.holds, Hold(reason, tuple(held))))


def _guard_reason(exceeded: str, count: int, allowed: int | None) -> str:
    too_few = "" if allowed is None else f" --allow-removals {allowed} does not cover that."
    return (
        f"{exceeded}.{too_few} None is removed."
        f" See them with --dry-run. If this is right, run once with --allow-removals {count}."
    )


def _exceeded_at_any_time(plan: Plan, limits: Removal, source_has_checks: bool) -> str | None:
    """Assets created since the checks were last seen must not dilute the share, or a hold would end by itself."""
    times = sorted(change.removal.last_seen for change in plan.changes if change.removal)
    for time in sorted({math.inf, *times}, reverse=True):
        removals, managed = bisect_right(times, time), bisect_right(plan.managed_since, time)
        if limit := exceeded_limit(removals, managed, source_has_checks, limits):
            if managed == len(plan.managed_since):
                return f"{removals:,} of {managed:,} managed assets would be removed, {limit}"
            assets = f"{managed:,} managed assets that existed when their checks were last seen"
            return f"{removals:,} of the {assets} would be removed, {limit}"
    return None


def exceeded_limit(removals: int, managed: int, source_has_checks: bool, limits: Removal) -> str | None:
    if not source_has_checks:
        return "and Soda lists no checks at all, which is also how lost access looks"
    if removals > limits.max_assets:
        return f"which is more than {limits.max_assets:,} (removal.max_assets)"
    if removals > limits.percent_applies_above and removals * 100 > limits.max_percent * managed:
        return f"which is over {limits.max_percent:g}% (removal.max_percent)"
    return None


def hold_removals(plan: Plan, cause: str) -> Plan:
    reason = f"{cause}, so nothing is removed. Fix that, or wait for the next run."
    return hold(plan, reason, lambda change: change.is_removal)


def hold(plan: Plan, reason: str, is_held: Callable[[AssetChange], bool] = lambda _: False) -> Plan:
    held = tuple(change for change in plan.changes if is_held(change))
    others = tuple(change for change in plan.changes if not is_held(change))
    return replace(plan, changes=others, holds=(*plan.holds, Hold(reason, held)))


def _guard_creates(plan: Plan, inputs: Inputs, config: Config) -> Plan:
    """Without working links, assets of Soda's script cannot be adopted, so new ones might duplicate them."""
    unidentified = [asset for asset in inputs.current.unlinked if asset.status != config.removal.retired_status_id]
    creates = sum(change.action == "create" for change in plan.changes)
    if not creates or not unidentified or _links_work(inputs):
        return plan
    reason = (
        f"{creates:,} new assets are held: {len(unidentified):,} check assets of the sync's account may already belong"
        " to these checks, and only their links can tell. Set collibra.attribute_types.check_cloud_url_attribute to the"
        " attribute type that holds those links, or clear the old assets with --retire-leftovers."
    )
    outside = [asset for asset in unidentified if asset.domain not in inputs.resolved.domains]
    plan = replace(plan, warnings=(*plan.warnings, *(RunWarning(_OUTSIDE_DOMAINS, asset.name) for asset in outside)))
    return hold(plan, reason, lambda change: change.action == "create")


def _links_work(inputs: Inputs) -> bool:
    link = inputs.resolved.attributes.get(LINK)
    if link is None:
        return False
    if f"collibra.attribute_types.{LINK}" not in inputs.resolved.warnings:
        return True
    # A type that is not assigned may have every value refused, unless an existing value shows otherwise.
    assets = (*inputs.current.linked, *inputs.current.derived)
    return any(value.type == link.id for asset in assets for value in asset.values)


def _may_have_lost_access(inputs: Inputs, config: Config) -> bool:
    """With no dataset there is no organisation id, so the managed assets look like another organisation's."""
    if not inputs.capabilities.lists_all_checks or inputs.current.scopes or inputs.options.narrowed:
        return False
    return any(is_active(asset, inputs, config) for asset in inputs.current.foreign)
