"""Describes the writes that Collibra refused, and those that were not sent."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from integration.collibra.write.bulk_writer import BulkResult
from integration.collibra.write.items import Category, Write
from integration.collibra.write.limits import EXTRA_REQUESTS, FAILURES_BEFORE_STOPPING, UnassignedTypeError
from integration.errors import ClientError, ServiceError
from integration.model import Reject
from integration.sync.apply.result import NotAttempted, WriteResult
from integration.sync.plan.changes import AssetChange, FieldChange, RelationChange, ValueChange

# Later runs send only the known bad records, so a few refusals with no success do not show a systematic failure.
_MAX_TOLERABLE_REFUSALS = 25


UNASSIGNED_WARNING = (
    "Collibra refuses types that are not assigned, so the run stopped sending them."
    " Run --test-collibra, and send the list that it prints to your Collibra admin."
)


def _refusal_scope(write: Write, error: ServiceError) -> Category:
    """Permissions are granted by domain, so a 403 is counted across types."""
    if error.status == 403:
        return replace(write.category, type="")
    return write.category


def describe_failures(
    outcome: BulkResult, accepted: set[Category], names: Mapping[str, str]
) -> WriteResult[AssetChange]:
    accepted_scopes = accepted | {replace(category, type="") for category in accepted}
    refusals = Counter(_refusal_scope(write, error) for write, error in outcome.rejected)
    rejected = []
    for write, error in outcome.rejected:
        reason = _reason(error)
        if name := _part_name(write):
            reason = f"{name}: {reason}"
        scope = _refusal_scope(write, error)
        is_systematic = refusals[scope] > _MAX_TOLERABLE_REFUSALS and scope not in accepted_scopes
        record = _reject(write, reason, tolerable=isinstance(error, ClientError) and not is_systematic)
        answer = f"status {error.status}" if error.status else "no answer"
        problem = f"Collibra did not accept {_records(write, names)} ({answer})"
        rejected.append(replace(record, problem=problem, fix=_fix(error)))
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
    records = _records(write, names)
    domain = names.get(write.domain, write.domain)
    cause = f"{FAILURES_BEFORE_STOPPING} {write.step.method} requests in a row failed for {records}"
    return f"{cause} in the domain {domain}: {_reason(stopped_by)}"


def _records(write: Write, names: Mapping[str, str]) -> str:
    if write.attribute_type:
        return f"{write.step.resource} of the type {write.attribute_type.name}"
    return (
        f"{write.step.resource} of the type {names.get(write.type, write.type)}" if write.other else write.step.resource
    )


def _fix(error: ServiceError) -> str:
    if error.status == 403:
        return "Ask your Collibra admin for the permissions that --test-collibra lists."
    if isinstance(error, ClientError):
        return "Correct what Collibra names. If it refuses a whole type, --test-collibra and --test-write show why."
    return "Run again when Collibra is healthy."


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
