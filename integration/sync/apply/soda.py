"""Sends dataset updates to Soda. A part that Soda refuses does not block the others."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, product
from random import Random

from integration.context import Context
from integration.errors import ClientError, ServiceError, TransientError
from integration.model import Owner, Reject
from integration.soda.cloud.client import SodaClient
from integration.sync.plan.changes import DatasetUpdate
from integration.sync.plan.dataset_attributes import is_empty, same
from integration.sync.result import RunResult
from integration.util.json_values import Json, as_map

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")

# Soda grants the permission by dataset, so a few refusals do not suggest that it is lacking everywhere.
_FORBIDDEN_BEFORE_STOPPING = 20
# So many datasets with a 500, and no update accepted, are an outage.
_BROKEN_BEFORE_FAILING = 5
_PERMISSION = "(the API key needs 'Configure dataset')"
# Enough for every choice among the owners and four attributes.
_MOST_PARTS_TRIED = 32


class DatasetWriter:
    def __init__(self, client: SodaClient, context: Context, result: RunResult) -> None:
        self._client = client
        self._context = context
        self._result = result
        self._forbidden: list[str] = []
        self._broken: set[str] = set()
        self._owners_refused: list[str] = []

    def write_all(self, updates: tuple[DatasetUpdate, ...]) -> None:
        def write(update: DatasetUpdate) -> None:
            self._write(update)
            self._context.advance("Soda dataset updates", 1, len(updates))

        result = self._result
        # In a fixed order, the same forbidden datasets would keep a permitted one waiting for ever.
        shuffled = Random(result.started.timestamp()).sample(updates, len(updates))
        try:
            self._context.tasks.map(write, shuffled)
        finally:
            failures = result.plan.ownership_failures + len(self._owners_refused)
            result.plan = replace(result.plan, ownership_failures=failures)

    def _write(self, update: DatasetUpdate) -> None:
        if len(self._forbidden) >= _FORBIDDEN_BEFORE_STOPPING and not self._result.updates:
            reason = f"Not sent, as Soda forbade every update: {self._forbidden[0]}"
            self._reject(update, DatasetUpdate(update.dataset), reason, tolerable=False)
            return
        landed, reason = self._send(update)
        name = update.dataset.qualified_name
        if landed.owners or landed.attributes:
            self._result.updates.append(landed)
            log.info("Successfully updated dataset %s in Soda", name)
        if landed.owners:
            audit.info("Owners of %s were: %s; now: %s", name, _labels(update.dataset.owners), _labels(landed.owners))
        if landed != update:
            self._reject(update, landed, reason, tolerable=update.dataset.id not in self._broken)
        if len(self._broken) >= _BROKEN_BEFORE_FAILING and not self._result.updates:
            raise ServiceError(f"Soda fails on every dataset update: {reason}")

    def _send(self, update: DatasetUpdate) -> tuple[DatasetUpdate, str]:
        """What landed, and why the rest did not. The first body that Soda takes ends it."""
        reason, dataset_id = "", update.dataset.id
        for part, body in _attempts(update):
            # Each 500 has been retried already, so only the owners get another try.
            if dataset_id in self._broken and part.attributes:
                continue
            try:
                reply = self._client.update_dataset(dataset_id, body)
            except (ClientError, TransientError) as error:
                if isinstance(error, TransientError) and error.status != 500:
                    _log_unanswered(part)
                    raise
                # The last refusal of the whole update is the one that is not about how a value is cleared.
                reason = error.reason if part == update else reason
                if error.status == 403:
                    reason = f"{error.reason} {_PERMISSION}"
                    self._forbidden.append(reason)
                if error.status not in (400, 422, 500):
                    break
                if error.status == 500:
                    self._broken.add(dataset_id)
            else:
                return _judged(part, reply, reason if part != update else "")
        if dataset_id in self._broken:
            _log_unanswered(update)
        return DatasetUpdate(update.dataset), reason

    def _reject(self, update: DatasetUpdate, landed: DatasetUpdate, reason: str, tolerable: bool) -> None:
        owners = None if landed.owners else update.owners
        if owners:
            self._owners_refused.append(update.dataset.id)
        attributes = {each.name: each.new for each in update.attributes if each not in landed.attributes}
        record = {"datasetId": update.dataset.id, "owners": owners and _owner_items(owners), "attributes": attributes}
        parts = ", ".join([*(["owners"] if owners else []), *attributes])
        name = update.dataset.qualified_name
        self._result.rejects.append(Reject("dataset", name, "", f"{parts}: {reason}", record, tolerable))


def _labels(owners: tuple[Owner, ...]) -> str:
    return ", ".join(sorted(owner.label for owner in owners)) or "none"


def _log_unanswered(update: DatasetUpdate) -> None:
    """If the update landed after all, no later run knows the previous owners."""
    if update.owners:
        dataset = update.dataset
        audit.info("Owners of %s were: %s; they may have changed", dataset.qualified_name, _labels(dataset.owners))


def _attempts(update: DatasetUpdate) -> Iterator[tuple[DatasetUpdate, Json]]:
    sent: list[Json] = []
    for part in (*islice(_parts(update), _MOST_PARTS_TRIED), replace(update, attributes=())):
        for body in _bodies(part):
            if body and body not in sent:
                sent.append(body)
                yield part, body


def _parts(update: DatasetUpdate) -> Iterator[DatasetUpdate]:
    """The update, then ever less of it. Soda's refusal does not say which part it is about."""
    pieces = [*update.attributes, *([None] if update.owners else [])]
    for size in range(len(pieces)):
        for left_out in combinations(pieces, size):
            attributes = tuple(each for each in update.attributes if each not in left_out)
            yield DatasetUpdate(update.dataset, None if None in left_out else update.owners, attributes)


def _bodies(update: DatasetUpdate) -> Iterator[Json]:
    """Soda does not say how to clear a value: by its type's empty value, by null, or by leaving it out."""
    owners = {"owners": _owner_items(update.owners)} if update.owners else {}
    if not update.attributes:
        yield owners
        return
    kept = {name: value for name, value in update.dataset.attributes.items() if value is not None}
    for empties, nulls in product((True, False), repeat=2):
        changed = {each.name: each.new if empties or not is_empty(each.new) else None for each in update.attributes}
        # The whole map is right whether Soda merges or replaces.
        whole = {name: value for name, value in (kept | changed).items() if nulls or value is not None}
        yield {**owners, "attributes": whole}


def _owner_items(owners: tuple[Owner, ...]) -> list[Json]:
    return [{"type": owner.kind, f"{owner.kind}Id": owner.id} for owner in owners]


def _judged(sent: DatasetUpdate, reply: Json, refusal: str) -> tuple[DatasetUpdate, str]:
    """Soda answers with the dataset, which shows a value that it took no notice of. It may leave the map out."""
    if "attributes" not in reply:
        return sent, refusal
    held = as_map(reply["attributes"])
    landed = tuple(each for each in sent.attributes if same(held.get(each.name), each.new))
    ignored = ", ".join(each.name for each in sent.attributes if each not in landed)
    notice = ignored and f"Soda took the update but kept its own {ignored}. Change or clear it in Soda."
    return replace(sent, attributes=landed), " ".join(filter(None, (refusal, notice)))
