"""Policies that hold changes back. Each says why, and what the way on is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from integration.config.schema import Removal
from integration.model import Snapshot
from integration.sync.plan.changes import AssetChange, Hold, Plan


@dataclass(frozen=True)
class Removals:
    """What would go, before any guard has looked at it."""

    # By the key of the check that is absent.
    absent: dict[str, list[AssetChange]]
    leftovers: list[AssetChange]
    # How many of our assets stand in the configured domains, retired ones aside.
    standing: int


def guard_removals(
    plan: Plan,
    removals: Removals,
    snapshot: Snapshot,
    recheck_existing_keys: Callable[[], frozenset[str] | None],
    limits: Removal,
    allowed: int | None,
) -> Plan:
    incomplete_reason, absent = snapshot.incomplete_reason if snapshot.prunes else None, removals.absent
    if absent and not incomplete_reason:
        existing_keys = recheck_existing_keys()
        incomplete_reason = "Soda's second listing of checks was incomplete" if existing_keys is None else None
        absent = {key: changes for key, changes in absent.items() if key not in (existing_keys or ())}
    going = (*(change for changes in absent.values() for change in changes), *removals.leftovers)
    if incomplete_reason:
        return hold(plan, f"{incomplete_reason}, so nothing is removed. Mend that, or wait for the next run.", going)
    objection = _objection(len(going), removals.standing, bool(snapshot.existing_keys), limits) if going else None
    if objection is None or (allowed is not None and len(going) <= allowed):
        return replace(plan, changes=plan.changes + going)
    too_few = "" if allowed is None else f" --allow-removals {allowed} does not cover that."
    reason = (
        f"{len(going):,} of our {removals.standing:,} assets would go, {objection}.{too_few} None is removed."
        f" See them with --dry-run. If this is right, run once with --allow-removals {len(going)}."
    )
    return hold(plan, reason, going)


def _objection(going: int, standing: int, has_checks: bool, limits: Removal) -> str | None:
    if not has_checks:
        return "and Soda lists no checks at all, which is also how lost access looks"
    if going > limits.max_assets:
        return f"which is more than {limits.max_assets:,} (removal.max_assets)"
    if going > limits.percent_applies_above and going * 100 > limits.max_percent * standing:
        return f"which is over {limits.max_percent:g}% (removal.max_percent)"
    return None


def hold_creates(plan: Plan, unidentified: int) -> Plan:
    creates = tuple(change for change in plan.changes if change.action == "create")
    if not creates:
        return plan
    reason = (
        f"{len(creates):,} new assets are held: {unidentified:,} check assets of our account may already stand for"
        " these checks, and only their links can tell. Set collibra.attribute_types.check_cloud_url_attribute to the"
        " attribute type that holds those links, or clear the old assets with --retire-leftovers."
    )
    others = tuple(change for change in plan.changes if change.action != "create")
    return hold(replace(plan, changes=others), reason, creates)


def hold(plan: Plan, reason: str, changes: tuple[AssetChange, ...] = ()) -> Plan:
    return replace(plan, holds=(*plan.holds, Hold(reason, changes)))
