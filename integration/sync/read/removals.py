"""Reads the evidence for a plan's removals: whether their checks are really gone, and what others added to them."""

from collections.abc import Mapping
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.model import COPYABLE_KINDS
from integration.collibra.read.attachments import read_full_contents, read_type_details
from integration.errors import ServiceError
from integration.model import Snapshot, Source
from integration.sync.match.classify import Catalog
from integration.sync.match.successors import Succession
from integration.sync.plan.changes import Plan
from integration.sync.plan.copies import RemovalEvidence, has_copyable


def list_again(plan: Plan, source: Source, snapshot: Snapshot) -> RemovalEvidence:
    """Only the removal of a deleted check's asset needs a second listing."""
    if snapshot.incomplete_reason or not any(each.removal and each.removal.absent_key for each in plan.changes):
        return RemovalEvidence()
    keys = source.recheck_existing_keys()
    if keys is None:
        return RemovalEvidence(failure="Soda's second listing of checks was incomplete")
    return RemovalEvidence(listed_again=keys)


def read_additions(
    evidence: RemovalEvidence, successions: Mapping[str, Succession], catalog: Catalog, client: CollibraClient
) -> RemovalEvidence:
    """Only the removals need these reads, so the other changes go ahead if Collibra fails on them."""
    if not successions:
        return evidence
    try:
        contents = read_full_contents(client, list(successions))
        existing_successors = {
            each.successor.asset_id
            for old, each in successions.items()
            if each.successor
            and each.successor.asset_id in catalog.assets
            and has_copyable(contents[old], catalog.rules.resolved)
        }
        contents |= read_full_contents(client, existing_successors, COPYABLE_KINDS)
        return replace(evidence, contents=contents, successions=successions, types=read_type_details(client))
    except ServiceError as error:
        failure = f"What others added to the assets to remove could not be read ({error})"
        return replace(evidence, failure=evidence.failure or failure)
