"""Reads what is attached to the assets that a plan removes, and to their successors."""

from integration.collibra.client import CollibraClient
from integration.collibra.model import COPYABLE_KINDS
from integration.collibra.read.attachments import read_full_contents, read_type_details
from integration.sync.inputs import Inputs
from integration.sync.match.successors import candidates, find_successors, predecessor
from integration.sync.plan.changes import Plan
from integration.sync.plan.copies import RemovalInputs, has_copyable


def read_removals(plan: Plan, inputs: Inputs, client: CollibraClient, delimiter: str) -> RemovalInputs:
    """Covers held removals too. A plan without removals costs no request."""
    held = (change for hold in plan.holds for change in hold.changes)
    removed = [change.asset_id for change in (*plan.changes, *held) if change.is_removal]
    if not removed:
        return RemovalInputs()
    contents = read_full_contents(client, removed)
    assets = inputs.current.by_id()
    predecessors = [predecessor(assets[each], assets[each].relations, inputs, delimiter) for each in removed]
    successions = find_successors(predecessors, candidates(plan.checks, inputs))
    existing_successors = [
        each.successor.asset_id
        for old, each in successions.items()
        if each.successor and each.successor.asset_id in assets and has_copyable(contents[old], inputs)
    ]
    contents |= read_full_contents(client, existing_successors, COPYABLE_KINDS)
    return RemovalInputs(contents=contents, successions=successions, types=read_type_details(client))
