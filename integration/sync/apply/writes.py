"""A plan's changes as the items of Collibra's bulk calls."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from integration.sync.plan.changes import AssetChange, RelationChange, ValueChange


class Step(Enum):
    CREATE_ASSETS = "POST", "/assets/bulk"
    CHANGE_ASSETS = "PATCH", "/assets/bulk"
    DELETE_VALUES = "DELETE", "/attributes/bulk"
    CHANGE_VALUES = "PATCH", "/attributes/bulk"
    CREATE_VALUES = "POST", "/attributes/bulk"
    CREATE_RELATIONS = "POST", "/relations/bulk"
    DELETE_RELATIONS = "DELETE", "/relations/bulk"
    DELETE_ASSETS = "DELETE", "/assets/bulk"

    def __init__(self, method: str, route: str) -> None:
        self.method = method
        self.route = route
        self.things = route.split("/")[1]


class Write(NamedTuple):
    step: Step
    change: AssetChange
    # None for the asset itself.
    part: ValueChange | RelationChange | None
    item: Any

    @property
    def type(self) -> str:
        """The attribute type or relation type; empty for an asset."""
        if isinstance(self.part, ValueChange):
            return self.part.type.id
        return self.part.type if self.part else ""

    @property
    def opens_the_way(self) -> bool:
        """Whether the asset's later steps need this one to have landed."""
        return self.step is Step.CREATE_ASSETS or self.change.is_removal

    @property
    def assets(self) -> tuple[str, ...]:
        own = self.change.asset_id
        return (own, self.part.other) if isinstance(self.part, RelationChange) else (own,)


def writes_of(change: AssetChange, check_type: str) -> Iterator[Write]:
    asset = change.asset_id
    fields: dict[str, str] = {"id": asset, **{str(field.name): field.new for field in change.fields}}
    if change.action == "create":
        yield Write(Step.CREATE_ASSETS, change, None, {**fields, "typeId": check_type})
    elif change.action == "delete":
        yield Write(Step.DELETE_ASSETS, change, None, asset)
    elif change.fields:
        yield Write(Step.CHANGE_ASSETS, change, None, fields)
    for value in change.values:
        if value.new is None:
            yield Write(Step.DELETE_VALUES, change, value, value.id)
        elif value.id:
            yield Write(Step.CHANGE_VALUES, change, value, {"id": value.id, "value": value.new})
        else:
            item = {"assetId": asset, "typeId": value.type.id, "value": value.new}
            yield Write(Step.CREATE_VALUES, change, value, item)
    for relation in change.relations:
        if relation.id:
            yield Write(Step.DELETE_RELATIONS, change, relation, relation.id)
        else:
            source, target = (asset, relation.other) if relation.kind == "dimension" else (relation.other, asset)
            item = {"sourceId": source, "targetId": target, "typeId": relation.type}
            yield Write(Step.CREATE_RELATIONS, change, relation, item)
