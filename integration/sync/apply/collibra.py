"""Applies a plan's asset changes to Collibra in concurrent batches."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from integration.collibra.client import CollibraClient
from integration.collibra.values import to_text
from integration.collibra.write.bulk_writer import BulkResult, BulkWriter
from integration.collibra.write.items import BulkCall, Category, Write, grouped
from integration.collibra.write.limits import (
    EXTRA_REQUESTS,
    FAILURES_BEFORE_STOPPING,
    INVALID_STATUSES,
    MissingAssignment,
    UnassignedTypeError,
)
from integration.collibra.write.verification import are_applied, duplicate_deletes
from integration.errors import ClientError, ServiceError
from integration.model import Reject
from integration.sync.apply.batches import into_batches
from integration.sync.apply.result import NotAttempted, WriteResult
from integration.sync.plan.changes import AssetChange, FieldChange, RelationChange, ValueChange

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")

# Results go before the status, or a run that died between the two would leave them in the roll-ups.
_REMOVAL_STEPS = (BulkCall.DELETE_VALUES, BulkCall.CHANGE_ASSETS, BulkCall.DELETE_ASSETS)
# Later runs send only the known bad records, so a few refusals with no success do not show a systematic failure.
_MAX_TOLERABLE_REFUSALS = 25
# Represents all of a change's tags, where a write names the part of the change that it is for.
_TAGS = "Tags"
# The stages of a batch that come before and after the steps. The rename has a request of its own, because the
# relations that it waits for must outlast a conversion that is refused.
_BEFORE_CONVERSION = "remove the relations that the new type forbids"
_RENAME = "rename the assets whose outdated relations are gone"
UNASSIGNED_WARNING = (
    "Collibra refuses types that are not assigned, so the run stopped sending them."
    " Run --test-collibra, and send the list that it prints to your Collibra admin."
)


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
        writer.write([_create_write(change) for change in batch if change.action == "create"], outcome)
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
    result = _failures(failures, accepted, names)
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
    writes = [write for change in batch for write in _writes(change)]
    for stage in (_BEFORE_CONVERSION, *steps, _RENAME):
        failed: defaultdict[str, list[Write]] = defaultdict(list)
        for write, _ in (*outcome.rejected, *outcome.not_attempted):
            failed[write.asset].append(write)
        due = [write for write in writes if _stage(write) == stage]
        ready = [write for write in due if not any(_blocks(each, write) for each in failed.get(write.asset, ()))]
        writer.write(ready, outcome)
    outdated = []
    for write, error in outcome.rejected:
        change, value = write.origin
        if write.step is BulkCall.CHANGE_VALUES and error.status in INVALID_STATUSES and value.remove_if_refused:
            outdated.append(_value_write(change, replace(value, new=None)))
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
    writer.write([_value_write(each, value) for each in changes for value in each.removal.instead_of_status], outcome)
    return [f"Retired assets show no result, but keep their status: {error.reason}" for _, error in refused]


def _stage(write: Write) -> BulkCall | str:
    _, part = write.origin
    if isinstance(part, RelationChange) and part.precedes_type_change:
        return _BEFORE_CONVERSION
    if isinstance(part, FieldChange):
        return _RENAME
    return write.step


def _blocks(failed: Write, write: Write) -> bool:
    """Whether `write` must wait for the next run, because an earlier write for the same asset failed."""
    change, _ = failed.origin
    if change.is_removal or failed.step is BulkCall.CREATE_ASSETS:
        return True
    if _stage(failed) == _BEFORE_CONVERSION:
        # Forbidden relations are looked for only before a conversion, so it waits until they are gone.
        return bool(write.other) or write.step is BulkCall.CHANGE_ASSETS
    if failed.step is BulkCall.CHANGE_ASSETS and "typeId" in failed.item:
        # An asset that could not be converted keeps the relations of its old type, and so its name.
        return bool(write.other) or _stage(write) == _RENAME
    if failed.step is BulkCall.DELETE_RELATIONS and _links_subject(failed):
        # Once an asset has a relation of the new type, no later run would find the one that it replaces.
        return _stage(write) == _RENAME or (_links_subject(write) and write.type != failed.type)
    return False


def _links_subject(write: Write) -> bool:
    _, part = write.origin
    return isinstance(part, RelationChange) and part.is_to_subject


def _late_rename(change: AssetChange) -> FieldChange | None:
    """The change of the full name, if it must wait for the removal of a relation."""
    if not any(relation.precedes_rename for relation in change.relations):
        return None
    return next((field for field in change.fields if field.name == "name"), None)


def _writes(change: AssetChange) -> Iterator[Write]:
    """The writes that follow the creation of the asset, if it is new."""
    write = partial(Write, asset=change.asset_id, domain=change.domain, type=change.asset_type, origin=(change, None))
    rename = _late_rename(change)
    fields = {str(field.name): field.new for field in change.fields if field is not rename}
    if change.action == "delete":
        yield write(step=BulkCall.DELETE_ASSETS, item=change.asset_id)
    elif fields and change.action != "create":
        yield write(step=BulkCall.CHANGE_ASSETS, item={"id": change.asset_id, **fields})
    if rename:
        yield write(
            step=BulkCall.CHANGE_ASSETS, item={"id": change.asset_id, "name": rename.new}, origin=(change, rename)
        )
    for value in change.values:
        yield _value_write(change, value)
    for relation in change.relations:
        yield _relation_write(change, relation)
    if change.tags:
        yield write(step=BulkCall.ADD_TAGS, item={"tagNames": list(change.tags)}, origin=(change, _TAGS))


def _create_write(change: AssetChange) -> Write:
    fields = {str(field.name): field.new for field in change.fields}
    return Write(
        step=BulkCall.CREATE_ASSETS,
        item={"id": change.asset_id, **fields, "typeId": change.asset_type},
        asset=change.asset_id,
        domain=change.domain,
        type=change.asset_type,
        origin=(change, None),
    )


def _value_write(change: AssetChange, value: ValueChange) -> Write:
    asset, type_id = change.asset_id, value.type.id
    write = partial(
        Write, asset=asset, domain=change.domain, type=type_id, origin=(change, value), attribute_type=value.type
    )
    if value.new is None:
        return write(step=BulkCall.DELETE_VALUES, item=value.id)
    if value.id:
        return write(step=BulkCall.CHANGE_VALUES, item={"id": value.id, "value": value.new})
    return write(
        step=BulkCall.CREATE_VALUES,
        item={"assetId": asset, "typeId": type_id, "value": value.new},
        is_copy=value.is_copy,
    )


def _relation_write(change: AssetChange, relation: RelationChange) -> Write:
    write = partial(
        Write,
        asset=change.asset_id,
        domain=change.domain,
        type=relation.type,
        origin=(change, relation),
        other=relation.other,
        own_end=relation.own_end,
    )
    if relation.id:
        return write(step=BulkCall.DELETE_RELATIONS, item=relation.id)
    source, target = change.asset_id, relation.other
    if relation.own_end == "target":
        source, target = target, source
    return write(step=BulkCall.CREATE_RELATIONS, item={"sourceId": source, "targetId": target, "typeId": relation.type})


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
        rename = _late_rename(change)
        fields = tuple(each for each in change.fields if each in parts or (is_asset_written and each is not rename))
        values = tuple(part for part in parts if isinstance(part, ValueChange))
        relations = tuple(part for part in parts if isinstance(part, RelationChange))
        tags = change.tags if _TAGS in parts else ()
        applied.append(replace(change, fields=fields, values=values, relations=relations, tags=tags))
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


def _refusal_scope(write: Write, error: ServiceError) -> Category:
    """Permissions are granted by domain, so a 403 is counted across types."""
    if error.status == 403:
        return replace(write.category, type="")
    return write.category


def _failures(outcome: BulkResult, accepted: set[Category], names: Mapping[str, str]) -> WriteResult[AssetChange]:
    accepted_scopes = accepted | {replace(category, type="") for category in accepted}
    refusals = Counter(_refusal_scope(write, error) for write, error in outcome.rejected)
    rejected = []
    for write, error in outcome.rejected:
        reason = _reason(error)
        if name := _part_name(write):
            reason = f"{name}: {reason}"
        scope = _refusal_scope(write, error)
        is_systematic = refusals[scope] > _MAX_TOLERABLE_REFUSALS and scope not in accepted_scopes
        rejected.append(_reject(write, reason, tolerable=isinstance(error, ClientError) and not is_systematic))
    not_attempted, warnings = [], []
    for write, stopped_by in outcome.not_attempted:
        cause = _limit_reached(write, stopped_by, names)
        is_unassigned = isinstance(stopped_by, UnassignedTypeError)
        warnings.append(UNASSIGNED_WARNING if is_unassigned else f"Some records were not attempted, because {cause}")
        name = _part_name(write) or "the asset"
        if is_unassigned and write.other:
            name = names.get(write.type, write.type)
        not_attempted.append(
            NotAttempted.of(_reject(write, f"Not attempted ({name})", tolerable=False), cause, warnings[-1])
        )
    distinct_warnings = tuple(dict.fromkeys(warnings))
    return WriteResult(rejected=tuple(rejected), not_attempted=tuple(not_attempted), warnings=distinct_warnings)


def _limit_reached(write: Write, stopped_by: ServiceError | None, names: Mapping[str, str]) -> str:
    if stopped_by is None:
        return (
            f"the run used all {EXTRA_REQUESTS} extra requests for finding bad records. "
            "Fix the rejected records, or run again to continue in a different order."
        )
    if isinstance(stopped_by, UnassignedTypeError):
        return f"the {'relation' if write.other else 'attribute'} type is not assigned, and Collibra refuses it."
    records = write.step.resource
    if write.attribute_type:
        records += f" of the type {write.attribute_type.name}"
    elif write.other:
        records += f" of the type {write.type}"
    domain = names.get(write.domain, write.domain)
    cause = f"{FAILURES_BEFORE_STOPPING} {write.step.method} requests in a row failed for {records}"
    return f"{cause} in the domain {domain}: {_reason(stopped_by)}"


def _reason(error: ServiceError) -> str:
    if error.status == 403:
        return f"{error.reason.rstrip('.')}. Ask your Collibra admin for the permission to edit in the asset's domain."
    return error.reason


def _part_name(write: Write) -> str:
    _, part = write.origin
    if isinstance(part, ValueChange):
        return part.type.name
    if isinstance(part, RelationChange):
        return part.other_name
    if isinstance(part, FieldChange):
        return "Full name"
    return part or ""


def _reject(write: Write, reason: str, tolerable: bool) -> Reject:
    change, part = write.origin
    reject = partial(
        Reject, dataset=change.dataset, check=change.check, reason=reason, record=write.item, tolerable=tolerable
    )
    if isinstance(part, ValueChange):
        return reject(kind="value")
    if isinstance(part, RelationChange):
        return reject(kind="relation")
    return reject(kind="asset")
