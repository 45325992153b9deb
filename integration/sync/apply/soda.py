"""Sends dataset updates to Soda. A part that Soda refuses does not block the others."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from integration.errors import Cancelled, ClientError, ServiceError, SyncError, TransientError
from integration.model import Owner, Reject
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.current import CurrentDatasets
from integration.soda.cloud.parse import read_owners
from integration.sync.apply.result import NotAttempted, WriteResult, merge
from integration.sync.plan.changes import AttributeUpdate, DatasetUpdate
from integration.sync.plan.dataset_attributes import is_empty, same
from integration.sync.plan.write_back import rebased
from integration.util.json_values import Json

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")

# Soda grants the permission by dataset, so a few refusals do not suggest that it is missing everywhere.
_REFUSALS_BEFORE_STOPPING = 20
_SERVER_ERRORS_BEFORE_FAILING = 5
_IGNORED = "Soda accepted the update but kept its own value. Change or clear it in Soda."


def write_datasets(
    updates: Sequence[DatasetUpdate], client: SodaClient, *, seed: float, progress: Callable[[int], None]
) -> WriteResult[DatasetUpdate]:
    """Send the updates. An error is returned with what was applied before it."""
    counts, current = _FailureCounts(), CurrentDatasets(client)
    results: list[WriteResult[DatasetUpdate]] = []

    def write(update: DatasetUpdate) -> None:
        if cause := counts.reason_to_stop():
            warning = f"Some dataset updates were not attempted, because {cause}"
            record = NotAttempted.of(_reject(update, "Not attempted", tolerable=False), cause, warning)
            results.append(WriteResult(not_attempted=(record,), warnings=(warning,)))
        else:
            writer = _DatasetWriter(update, client, current)
            try:
                writer.write()
            finally:
                results.append(writer.result())
            counts.record(writer)
            counts.raise_if_outage(is_finished=False)
        progress(1)

    try:
        # In a fixed order, the same refused datasets would block a permitted one on every run.
        client.tasks.map(write, Random(seed).sample(updates, len(updates)))
        counts.raise_if_outage(is_finished=True)
    except Exception as error:  # noqa: BLE001 - returned to the caller
        return replace(merge(results), error=error)
    return merge(results)


class _NotReadError(SyncError):
    """The read before an update failed. It has been retried, so the update must not retry it again."""

    def __init__(self, error: ServiceError) -> None:
        self.error = error


class _DatasetWriter:
    """Writes one update in at most two requests plus one per attribute. Each follows a read of the dataset."""

    def __init__(self, update: DatasetUpdate, client: SodaClient, current: CurrentDatasets) -> None:
        self.is_accepted = False
        # The last error, but a 5xx is kept: it has been retried already, so only the owners get another try.
        self.error: ServiceError | None = None
        self._update = update
        self._client = client
        self._current = current
        self._is_rebased = False
        self._sent_owners: tuple[Owner, ...] = ()
        # The attempts that were sent, less those that Soda accepted or refused.
        self._unanswered = 0
        self._requests_left = 2 + len(update.attributes)
        self._applied = DatasetUpdate(dataset=update.dataset)
        # Why each part was not applied, by the attribute's name. The owners are under None.
        self._reasons: dict[str | None, str] = {}
        self._sent: list[object] = []
        # The values that Soda has accepted, and the attributes that later requests leave out.
        self._accepted: Json = {}
        self._omitted: frozenset[str] = frozenset()

    def write(self) -> None:
        update = self._update
        planned = {each.name: each.new for each in update.attributes}
        if self._send(update.owners is not None, planned or None):
            return
        if update.owners is not None and self._error_is_in((400, 422, *range(500, 600))):
            self._send(True, None)
        if self._applied.owners is not None:
            # The owners were not the cause, so the same attributes would be refused again.
            self._sent.append(self._signature(False, planned))
        # Soda does not document how to clear a value: with its type's empty value, with null, or by leaving it out.
        to_clear = [each for each in update.attributes if is_empty(each.new)]
        self._omitted = frozenset(each.name for each in to_clear)
        attempts = [{each.name: each.new} for each in update.attributes if each.name not in self._omitted]
        attempts += [{each.name: each.new} for each in to_clear]
        attempts += [{each.name: None} for each in to_clear]
        if to_clear:
            attempts.append({})
        for values in attempts:
            missing = {each.name for each in self._missing_attributes()}
            if missing and missing.issuperset(values) and self._error_is_in((400, 422)):
                self._send(False, values)

    def result(self) -> WriteResult[DatasetUpdate]:
        update, applied = self._update, replace(self._applied, dataset=self._update.dataset)
        name = update.dataset.qualified_name
        result: WriteResult[DatasetUpdate] = WriteResult()
        if applied.owners is not None or applied.attributes:
            log.info("Successfully updated dataset %s in Soda", name)
            result = WriteResult(applied=(applied,))
        if applied.owners is not None:
            audit.info("Owners of %s were: %s; now: %s", name, _labels(update.dataset.owners), _labels(applied.owners))
        missing = replace(
            update, owners=update.owners if applied.owners is None else None, attributes=self._missing_attributes()
        )
        if self._unanswered > 0 and (missing.owners is not None or missing.attributes):
            result = replace(result, unconfirmed=(missing,))
        parts_by_reason: dict[str, list[str]] = {}
        for part, reason in self._reasons.items():
            if part is None and missing.owners is not None:
                parts_by_reason.setdefault(reason, []).append("owners")
            elif part and any(each.name == part for each in missing.attributes):
                parts_by_reason.setdefault(reason, []).append(part)
        if not parts_by_reason:
            return result
        reason = " ".join(f"{', '.join(parts)}: {reason}" for reason, parts in parts_by_reason.items())
        tolerable = not isinstance(self.error, TransientError)
        trace = self.error.trace if self.error else ""
        return replace(result, rejected=(replace(_reject(missing, reason, tolerable), trace=trace),))

    def _error_is_in(self, statuses: tuple[int, ...]) -> bool:
        return self.error is not None and self.error.status in statuses

    def _missing_attributes(self) -> tuple[AttributeUpdate, ...]:
        return tuple(each for each in self._update.attributes if each not in self._applied.attributes)

    def _signature(self, has_owners: bool, values: Json | None) -> object:
        """What a request changes, whatever the dataset holds by then."""
        return has_owners, values is not None and (self._accepted | values, self._omitted - {*self._accepted, *values})

    def _send(self, has_owners: bool, values: Json | None) -> bool:
        """Send one request, unless it was sent before or none is left. Returns whether Soda accepted it."""
        if self._signature(has_owners, values) in self._sent or not self._requests_left:
            return False
        self._sent.append(self._signature(has_owners, values))
        self._requests_left -= 1
        parts: list[str | None] = [*([None] if has_owners else []), *(values or ())]
        dataset = self._update.dataset
        try:
            reply = self._client.update_dataset(dataset.id, lambda: self._body(has_owners, values))
        except _NotReadError as failed:
            self.error, self._requests_left = failed.error, 0
            self._reasons.update(dict.fromkeys(parts, f"Not sent without reading the dataset: {failed.error.reason}"))
            return False
        except (ServiceError, Cancelled) as error:
            self._unanswered -= isinstance(error, ClientError)
            if has_owners and not isinstance(error, ClientError):
                # If the update was applied after all, no later run knows the previous owners.
                previous = _labels(dataset.owners)
                audit.info("Owners of %s were: %s; they may have changed", dataset.qualified_name, previous)
            if not isinstance(error, ClientError | TransientError) or error.status is None:
                raise
            if not isinstance(self.error, TransientError):
                self.error = error
            self._reasons.update(dict.fromkeys(parts, _reason(error)))
            return False
        self.is_accepted = True
        self._unanswered -= 1
        self._reasons.update(dict.fromkeys(parts, _IGNORED))
        if has_owners:
            self._record_owners(self._sent_owners, reply)
        if values is not None:
            self._record_attributes(values, reply)
        return True

    def _body(self, has_owners: bool, values: Json | None) -> Json:
        """Only the planned difference is applied, so that what someone changed during the run stays."""
        try:
            current = self._current.read(self._update.dataset.id)
        except ServiceError as error:
            raise _NotReadError(error) from error
        update = rebased(self._update, current)
        self._sent_owners = update.owners or ()
        # A later read may show what an earlier request wrote, and then it does not have the old values.
        if not self._is_rebased or (has_owners and _ids(self._sent_owners) != _ids(current.owners)):
            self._update, self._is_rebased = update, True
        body: Json = {"owners": _owner_items(self._sent_owners)} if has_owners else {}
        if values is not None:
            # Every request has the whole map, which is right whether Soda merges or replaces it.
            kept = {
                name: each
                for name, each in current.attributes.items()
                if each is not None and name not in self._omitted
            }
            body["attributes"] = kept | self._accepted | values
        self._unanswered += 1
        return body

    def _record_owners(self, owners: tuple[Owner, ...], reply: Json) -> None:
        """Soda answers with the dataset, which shows the owners that it stored. It may leave the list out."""
        dataset = self._update.dataset
        stored = read_owners(reply.get("owners"))
        if not isinstance(reply.get("owners"), list) or _ids(stored) == _ids(owners):
            self._applied = replace(self._applied, owners=owners)
            return
        self._reasons[None] = f"Soda accepted the update, but the dataset's owners are: {_labels(stored)}."
        if _ids(stored) != _ids(dataset.owners):
            audit.info(
                "Owners of %s were: %s; now: %s", dataset.qualified_name, _labels(dataset.owners), _labels(stored)
            )

    def _record_attributes(self, values: Json, reply: Json) -> None:
        """Soda answers with the dataset, which shows a value that it ignored. It may leave the map out."""
        self._accepted |= values
        stored = reply.get("attributes")
        for each in self._missing_attributes():
            is_stored = same(stored.get(each.name), each.new) if isinstance(stored, dict) else each.name in values
            if is_stored:
                self._applied = replace(self._applied, attributes=(*self._applied.attributes, each))


class _FailureCounts:
    """The datasets that failed since Soda last accepted a request. All threads share it."""

    def __init__(self) -> None:
        self.any_accepted = False
        self._errors: list[ServiceError] = []
        self._lock = threading.Lock()

    def record(self, writer: _DatasetWriter) -> None:
        with self._lock:
            if writer.is_accepted:
                self.any_accepted = True
                self._errors.clear()
            elif writer.error:
                self._errors.append(writer.error)

    def reason_to_stop(self) -> str | None:
        with self._lock:
            if self.any_accepted or len(self._errors) < _REFUSALS_BEFORE_STOPPING:
                return None
            first = self._errors[0]
            return (
                f"{_REFUSALS_BEFORE_STOPPING} other datasets failed and none succeeded: {_reason(first)}{first.trace}"
            )

    def raise_if_outage(self, is_finished: bool) -> None:
        with self._lock:
            server_errors = [error for error in self._errors if isinstance(error, TransientError)]
        # A 500 for a single dataset says nothing about the service.
        is_significant = [error.status for error in server_errors] not in ([], [500])
        all_failed = is_finished and is_significant and not self.any_accepted
        if all_failed or len(server_errors) >= _SERVER_ERRORS_BEFORE_FAILING:
            reason = server_errors[-1].reason + server_errors[-1].trace
            if self.any_accepted:
                raise ServiceError(f"Soda failed on {len(server_errors)} dataset updates in a row: {reason}")
            raise ServiceError(f"Soda fails on every dataset update: {reason}")


def _reason(error: ServiceError) -> str:
    if error.status == 403:
        return f"{error.reason} (the API key needs 'Configure dataset')"
    return error.reason


def _reject(update: DatasetUpdate, reason: str, tolerable: bool) -> Reject:
    record = {
        "datasetId": update.dataset.id,
        "owners": None if update.owners is None else _owner_items(update.owners),
        "attributes": {each.name: each.new for each in update.attributes},
    }
    name = update.dataset.qualified_name
    return Reject(kind="dataset", dataset=name, check="", reason=reason, record=record, tolerable=tolerable)


def _owner_items(owners: tuple[Owner, ...]) -> list[Json]:
    return [{"type": owner.kind, f"{owner.kind}Id": owner.id} for owner in owners]


def _ids(owners: tuple[Owner, ...]) -> set[tuple[str, str]]:
    return {(owner.kind, owner.id) for owner in owners}


def _labels(owners: tuple[Owner, ...]) -> str:
    return ", ".join(sorted(owner.label for owner in owners)) or "none"
