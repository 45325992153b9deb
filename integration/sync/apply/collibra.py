"""Applies a plan's asset changes to Collibra in concurrent batches."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from integration.collibra.client import CollibraClient
from integration.collibra.values import to_text
from integration.collibra.write.bulk_writer import BulkResult, BulkWriter
from integration.collibra.write.items import BulkCall, Category, Write, grouped
from integration.collibra.write.limits import (
    INVALID_STATUSES,
    MissingAssignment,
)
from integration.collibra.write.verification import are_applied, duplicate_deletes
from integration.errors import ClientError
from integration.model import Reject
from integration.sync.apply.batches import into_batches
from integration.sync.apply.failures import describe_failures
from integration.sync.apply.result import NotAttempted, WriteResult
from integration.sync.apply.writes import (
    BEFORE_CONVERSION,
    RENAME,
    TAGS,
    create_write,
    late_rename,
    must_wait,
    stage_of,
    value_write,
    writes_of,
)
from integration.sync.plan.changes import AssetChange, RelationChange, ValueChange

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")

# Results go before the status, or a run that died between the two would leave them in the roll-ups.
_REMOVAL_STEPS = (BulkCall.DELETE_VALUES, BulkCall.CHANGE_ASSETS, BulkCall.DELETE_ASSETS)


def write_assets(
    changes: Sequence[AssetChange],
    client: CollibraClient,
    *,
    accounts: frozenset[str],
    names: Mapping[str, str],
    batch_size: int,
    seed: float,
    progress: Callable[[int], None],
    missing_assignment: MissingAssignment | None = None,
) -> WriteResult[AssetChange]:
    """Write the changes, removals last. An error is returned with what was applied before it."""
    writer = BulkWriter(client, partial(are_applied, client, accounts), seed, missing_assignment)
    applied: list[AssetChange] = []
    accepted: set[Category] = set()
    failures, warnings = BulkResult(), list[str]()

    # The outcome so far of each batch that has started, by the id of its first asset.
    started: dict[str, BulkResult] = {}

    def record(outcome: BulkResult) -> None:
        applied.extend(_applied_changes(outcome))
        accepted.update({write.category for write in outcome.applied})
        failures.rejected.extend(outcome.rejected)
        failures.not_attempted.extend(outcome.not_attempted)

    def create_assets(batch: list[AssetChange]) -> None:
        outcome = started[batch[0].asset_id] = BulkResult()
        writer.write([create_write(change) for change in batch if change.action == "create"], outcome)
        # The request items are no longer needed, and a first load has very many.
        outcome.applied = [replace(write, item=None) for write in outcome.applied]

    def write_batch(batch: list[AssetChange]) -> list[Write]:
        outcome = started.pop(batch[0].asset_id, BulkResult())
        try:
            _write_steps(batch, writer, outcome)
            warnings.extend(_retire_without_status(writer, outcome))
        finally:
            record(outcome)
        progress(len(batch))
        return outcome.possible_duplicates()

    postponed: list[AssetChange] = []
    error: Exception | None
    try:
        batches = into_batches([change for change in changes if not change.is_removal], batch_size, seed)
        # The removal guard relies on this order: every asset of a run is older than the values that the run writes.
        client.tasks.map(create_assets, batches)
        possible_duplicates = client.tasks.map(write_batch, batches)
        cleanup = BulkResult()
        for posts in grouped(chain(*possible_duplicates), lambda write: write.step):
            writer.write(duplicate_deletes(client, accounts, posts), cleanup)
        failures.rejected.extend(cleanup.rejected)
        failures.not_attempted.extend(cleanup.not_attempted)
        removals, postponed = _split_removals(changes, applied)
        client.tasks.map(write_batch, into_batches(removals, batch_size, seed))
        error = writer.failures.outage()
    except Exception as raised:  # noqa: BLE001 - returned to the caller
        error = raised
    for unfinished in started.values():
        record(unfinished)
    result = describe_failures(failures, accepted, names)
    not_attempted = (*result.not_attempted, *map(_postponed_removal, postponed))
    return replace(
        result,
        applied=tuple(applied),
        not_attempted=not_attempted,
        warnings=(*result.warnings, *set(warnings)),
        error=error,
    )


def _split_removals(
    planned: Sequence[AssetChange], applied: Sequence[AssetChange]
) -> tuple[list[AssetChange], list[AssetChange]]:
    """The removals that may go ahead, and those with an addition that did not reach the successor."""
    written = {change.asset_id: change.copy_count for change in applied}
    incomplete = {change.asset_id for change in planned if change.copy_count > written.get(change.asset_id, 0)}
    ready, postponed = [], []
    for change in planned:
        if change.removal and change.removal.depends_on & incomplete:
            postponed.append(change)
        elif change.is_removal:
            ready.append(change)
    return ready, postponed


def _postponed_removal(change: AssetChange) -> NotAttempted:
    record = Reject("asset", change.dataset, change.check, f"Not attempted ({change.action})", change.asset_id)
    return NotAttempted.of(record, "not all additions were copied to the successor.")


def _write_steps(batch: list[AssetChange], writer: BulkWriter, outcome: BulkResult) -> None:
    is_removal = batch[0].is_removal
    steps = _REMOVAL_STEPS if is_removal else tuple(BulkCall)
    writes = [write for change in batch for write in writes_of(change)]
    for stage in (BEFORE_CONVERSION, *steps, RENAME):
        failed: defaultdict[str, list[Write]] = defaultdict(list)
        for write, _ in (*outcome.rejected, *outcome.not_attempted):
            failed[write.asset].append(write)
        due = [write for write in writes if stage_of(write) == stage]
        ready = [write for write in due if not any(must_wait(each, write) for each in failed.get(write.asset, ()))]
        writer.write(ready, outcome)
    # If Collibra refuses a new value, the old one is no longer true either.
    outdated = []
    for write, error in outcome.rejected:
        change, value = write.origin
        if write.step is BulkCall.CHANGE_VALUES and error.status in INVALID_STATUSES and value.remove_if_refused:
            outdated.append(value_write(change, replace(value, new=None)))
    writer.write(outdated, outcome)


def _retire_without_status(writer: BulkWriter, outcome: BulkResult) -> list[str]:
    """The results are gone by now, which is what matters, so a refused status is only a warning."""
    refused = [
        (write, error)
        for write, error in (*outcome.rejected, *outcome.not_attempted)
        if write.step is BulkCall.CHANGE_ASSETS and write.origin[0].is_removal and isinstance(error, ClientError)
    ]
    handled = {id(write) for write, _ in refused}
    outcome.rejected = [each for each in outcome.rejected if id(each[0]) not in handled]
    outcome.not_attempted = [each for each in outcome.not_attempted if id(each[0]) not in handled]
    changes = [write.origin[0] for write, _ in refused]
    writer.write([value_write(each, value) for each in changes for value in each.removal.instead_of_status], outcome)
    return [f"Retired assets show no result, but keep their status: {error.reason}" for _, error in refused]


def _applied_changes(outcome: BulkResult) -> tuple[AssetChange, ...]:
    """Each change, reduced to the parts that were written."""
    applied = []
    for writes in grouped(outcome.applied, lambda write: id(write.origin[0])):
        change: AssetChange = writes[0].origin[0]
        parts = [write.origin[1] for write in writes]
        is_asset_written = None in parts
        if change.action == "create":
            log.info("Successfully created the asset of '%s' on %s", change.check, change.dataset)
        elif change.action == "update":
            log.debug("Successfully updated the asset of '%s' on %s", change.check, change.dataset)
        elif is_asset_written:
            audit.info("Successfully %sd the asset '%s' (%s)", change.action, change.check, change.asset_id)
            _log_additions(change)
        _log_lost_values(change, parts)
        is_marked = change.removal and any(each in parts for each in change.removal.instead_of_status)
        if change.fields and not (is_asset_written or is_marked):
            change = replace(change, action="update")
        rename = late_rename(change)
        fields = tuple(each for each in change.fields if each in parts or (is_asset_written and each is not rename))
        values = tuple(part for part in parts if isinstance(part, ValueChange))
        relations = tuple(part for part in parts if isinstance(part, RelationChange))
        tags = change.tags if TAGS in parts else ()
        written = replace(change, fields=fields, values=values, relations=relations, tags=tags)
        # A large run keeps both the plan and what was applied, so equal changes share their memory.
        applied.append(change if written == change else written)
    return tuple(applied)


def _log_lost_values(change: AssetChange, parts: Sequence[object]) -> None:
    """A custom value or a copy may have been a steward's work."""
    for part in parts:
        if isinstance(part, ValueChange) and (part.is_guarded or (part.is_copy and part.id)):
            old = " ".join(to_text(part.type.plain(part.old)).split())
            audit.info("%s of '%s' (%s) was: %s", part.type.name, change.check, change.asset_id, old)


def _log_additions(change: AssetChange) -> None:
    if change.removal is None:
        return
    if change.removal.successor:
        audit.info("The successor of %s is %s", change.asset_id, change.removal.successor)
    # The list is never shortened, because it may be the only record of what was deleted.
    if additions := "; ".join(each.describe(is_applied=True) for each in change.removal.additions):
        audit.info("Others had added to %s: %s", change.asset_id, " ".join(additions.split()))
