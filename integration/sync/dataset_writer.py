"""Sends dataset updates to Soda. A part that Soda refuses does not block the others."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from integration.changes import DatasetUpdate
from integration.context import Context
from integration.errors import Refused, ServiceError, Unanswered
from integration.model import Owner, Reject
from integration.outcome import Outcome
from integration.reading import Json, as_map
from integration.soda.client import SodaClient
from integration.sync.dataset_attributes import same

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")

# Soda grants the permission by dataset, so a few refusals do not prove that it is lacking everywhere.
_REFUSALS_THAT_PROVE = 20


class DatasetWriter:
    def __init__(self, client: SodaClient, context: Context, outcome: Outcome) -> None:
        self._client = client
        self._context = context
        self._outcome = outcome
        self._forbidden: list[str] = []

    def write_all(self, updates: tuple[DatasetUpdate, ...]) -> None:
        def write(update: DatasetUpdate) -> None:
            self._write(update)
            self._context.advance("Soda dataset updates", 1, len(updates))

        self._context.tasks.map(write, updates)

    def _write(self, update: DatasetUpdate) -> None:
        if len(self._forbidden) >= _REFUSALS_THAT_PROVE and not self._outcome.updates:
            reason = f"Not sent: Soda forbids every update ({self._forbidden[0]}). The key needs 'Configure dataset'."
            self._reject(update, None, reason)
            return
        refusal: ServiceError | None = None
        for part, nulls in _attempts(update):
            try:
                reply = self._client.update_dataset(update.dataset.id, _body(part, nulls))
            except (Refused, Unanswered) as error:
                if isinstance(error, Unanswered) and error.status != 500:
                    raise
                refusal = refusal or error
                if error.status in (400, 422):
                    continue
                self._forbidden += [error.reason] if error.status == 403 else []
                break
            self._record(update, _as_landed(part, reply), refusal)
            return
        self._record(update, DatasetUpdate(update.dataset), refusal)

    def _record(self, update: DatasetUpdate, landed: DatasetUpdate, refusal: ServiceError | None) -> None:
        name = update.dataset.qualified_name
        if landed.owners or landed.attributes:
            self._outcome.updates.append(landed)
            log.info("Successfully updated dataset %s in Soda", name)
        if landed.owners:
            audit.info("Owners of %s were: %s; now: %s", name, labels(update.dataset.owners), labels(landed.owners))
        if landed != update:
            self._reject(update, landed, refusal.reason if refusal else "Soda took the update but kept its own value")

    def _reject(self, update: DatasetUpdate, landed: DatasetUpdate | None, reason: str) -> None:
        owners = None if landed and landed.owners else update.owners
        attributes = {each.name: each.new for each in update.attributes if not landed or each not in landed.attributes}
        record = {"datasetId": update.dataset.id, "owners": owners and _owner_items(owners), "attributes": attributes}
        parts = ", ".join([*(["owners"] if owners else []), *attributes])
        self._outcome.rejects.append(Reject("dataset", update.dataset.qualified_name, "", f"{parts}: {reason}", record))


def labels(owners: tuple[Owner, ...]) -> str:
    return ", ".join(sorted(owner.label for owner in owners)) or "none"


def _attempts(update: DatasetUpdate) -> Iterator[tuple[DatasetUpdate, bool]]:
    """Ever smaller parts of the update, each with whether it clears by null. The first that Soda takes ends it."""
    attributes = update.attributes
    parts = [update]
    parts += [replace(update, attributes=tuple(each for each in attributes if each != left)) for left in attributes]
    parts += [replace(update, owners=None), replace(update, attributes=())]
    for place, part in enumerate(parts):
        if (part.owners or part.attributes) and part not in parts[:place]:
            yield part, True
            # Soda does not say how to clear a value: by null, or by leaving it out of the whole map.
            if any(each.new is None for each in part.attributes):
                yield part, False


def _body(update: DatasetUpdate, nulls: bool) -> Json:
    body: Json = {"owners": _owner_items(update.owners)} if update.owners else {}
    if update.attributes:
        # The whole map is right whether Soda merges or replaces.
        kept = {name: value for name, value in update.dataset.attributes.items() if value is not None}
        whole = kept | {each.name: each.new for each in update.attributes}
        body["attributes"] = {name: value for name, value in whole.items() if nulls or value is not None}
    return body


def _owner_items(owners: tuple[Owner, ...]) -> list[Json]:
    return [{"type": owner.kind, f"{owner.kind}Id": owner.id} for owner in owners]


def _as_landed(update: DatasetUpdate, reply: Json) -> DatasetUpdate:
    held = as_map(reply.get("attributes"))
    landed = (each for each in update.attributes if each.new is not None or same(held.get(each.name), None))
    return replace(update, attributes=tuple(landed))
