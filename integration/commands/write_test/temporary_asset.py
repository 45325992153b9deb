"""The temporary asset of --test-write. It uses the same bulk calls as a sync, with one item in each."""

from collections.abc import Callable
from typing import Any, TypeVar

from integration.collibra.client import CollibraClient
from integration.collibra.model import RelationUse, StoredRelation, StoredValue
from integration.collibra.read.contents import read_relations, read_values
from integration.collibra.values import AttributeType
from integration.collibra.write.items import BulkCall
from integration.errors import ClientError, ServiceError, TransientError
from integration.identity import asset_id

T = TypeVar("T")

# No source has this scope, so no sync manages the asset. The id is fixed, so that a later test finds the asset.
ASSET_ID = asset_id(("test-write",), "temporary asset")
ASSET_NAME = "soda-collibra --test-write (temporary, safe to delete)"


class TemporaryAsset:
    """Each write is read back, and raises ServiceError if it had no effect."""

    def __init__(self, client: CollibraClient) -> None:
        self._client = client
        # Whether a create was sent and not refused.
        self.may_exist = False

    def exists(self) -> bool:
        return self._client.find(f"/assets/{ASSET_ID}") is not None

    def create(self, asset_type: str, domain: str) -> None:
        item = {"id": ASSET_ID, "name": ASSET_NAME, "displayName": ASSET_NAME, "typeId": asset_type, "domainId": domain}

        def read_back() -> bool:
            self.may_exist = True
            return self.exists()

        try:
            self._write(BulkCall.CREATE_ASSETS, item, read_back)
        except ServiceError as error:
            # An error other than a refusal, such as a reply that is not JSON, leaves the outcome unknown.
            self.may_exist |= not isinstance(error, ClientError)
            raise

    def delete(self) -> None:
        self._delete(BulkCall.DELETE_ASSETS, ASSET_ID, lambda: not self.exists())

    def values(self, attribute: AttributeType) -> list[StoredValue]:
        return read_values(self._client, {ASSET_ID}, [attribute.id])

    def add_value(self, attribute: AttributeType, value: Any) -> StoredValue:
        # A workflow or a default may have added a value already.
        before = {row.id for row in self.values(attribute)}

        def added() -> list[StoredValue]:
            return [row for row in self.values(attribute) if row.id not in before]

        rows = self._write(BulkCall.CREATE_VALUES, {"assetId": ASSET_ID, "typeId": attribute.id, "value": value}, added)
        return rows[0]

    def change_value(self, attribute: AttributeType, stored: StoredValue, value: Any) -> StoredValue:
        def changed() -> list[StoredValue]:
            return [row for row in self.values(attribute) if row.id == stored.id and row.value != stored.value]

        return self._write(BulkCall.CHANGE_VALUES, {"id": stored.id, "value": value}, changed)[0]

    def relations(self, use: RelationUse) -> list[StoredRelation]:
        return read_relations(self._client, {ASSET_ID}, use.type, use.own_end)

    def add_relation(self, use: RelationUse, other: str) -> StoredRelation:
        item = {"sourceId": other, "targetId": other, "typeId": use.type}
        item[f"{use.own_end}Id"] = ASSET_ID

        def added() -> list[StoredRelation]:
            return [row for row in self.relations(use) if row.other == other]

        return self._write(BulkCall.CREATE_RELATIONS, item, added)[0]

    def delete_relation(self, use: RelationUse, relation: StoredRelation) -> None:
        self._delete(BulkCall.DELETE_RELATIONS, relation.id, lambda: relation not in self.relations(use))

    def _write(self, step: BulkCall, item: Any, read_back: Callable[[], T]) -> T:
        """Return what `read_back` finds. After a lost reply, that decides whether the write succeeded."""
        route = f"/{step.resource}/bulk"
        error = ServiceError(f"Collibra accepted {step.method} {route}, but a read does not show the change.")
        try:
            self._client.write(step.method, route, [item])
        except TransientError as lost_reply:
            error = lost_reply
        result = read_back()
        if not result:
            raise error
        return result

    def _delete(self, step: BulkCall, row_id: str, is_gone: Callable[[], bool]) -> None:
        try:
            self._client.retry.run(lambda: self._write(step, row_id, is_gone), (TransientError,))
        except ClientError as error:
            if error.status != 404 or not is_gone():
                raise
