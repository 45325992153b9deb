"""Turns a change into the items of bulk calls, and says which of them must wait for which.

A run can end after any call, and the next one knows only what Collibra then shows. So whatever is the only sign of
unfinished work, such as an old name or an old type, is changed last.
"""

from collections.abc import Iterator
from functools import partial

from integration.collibra.write.items import BulkCall, Write
from integration.sync.plan.changes import AssetChange, FieldChange, RelationChange, ValueChange

# Represents all of a change's tags, where a write names the part of the change that it is for.
TAGS = "Tags"
# The stages of a batch that come before and after the steps. The rename has a request of its own, because the
# relations that it waits for must outlast a conversion that is refused.
BEFORE_CONVERSION = "remove the relations that the new type forbids"
RENAME = "rename the assets whose outdated relations are gone"


def stage_of(write: Write) -> BulkCall | str:
    _, part = write.origin
    if isinstance(part, RelationChange) and part.precedes_type_change:
        return BEFORE_CONVERSION
    if isinstance(part, FieldChange):
        return RENAME
    return write.step


def must_wait(failed: Write, write: Write) -> bool:
    """Whether `write` must wait for the next run, because an earlier write for the same asset failed."""
    change, _ = failed.origin
    if change.is_removal or failed.step is BulkCall.CREATE_ASSETS:
        return True
    if stage_of(failed) == BEFORE_CONVERSION:
        # Only an asset of the old type is searched for relations that the new type forbids, so the type must stay.
        return bool(write.other) or write.step is BulkCall.CHANGE_ASSETS
    if failed.step is BulkCall.CHANGE_ASSETS and "typeId" in failed.item:
        # The old type does not allow the new relations, and the old name shows that the relations are outdated.
        return bool(write.other) or stage_of(write) == RENAME
    if failed.step is BulkCall.DELETE_RELATIONS and _links_subject(failed):
        # Only an asset without a link of the configured type is searched for links of an earlier type.
        return stage_of(write) == RENAME or (_links_subject(write) and write.type != failed.type)
    return False


def _links_subject(write: Write) -> bool:
    _, part = write.origin
    return isinstance(part, RelationChange) and part.is_to_subject


def late_rename(change: AssetChange) -> FieldChange | None:
    """The change of the full name, if it must wait for the removal of a relation."""
    if not any(relation.precedes_rename for relation in change.relations):
        return None
    return next((field for field in change.fields if field.name == "name"), None)


def writes_of(change: AssetChange) -> Iterator[Write]:
    """The writes that follow the creation of the asset, if it is new."""
    write = partial(Write, asset=change.asset_id, domain=change.domain, type=change.asset_type, origin=(change, None))
    rename = late_rename(change)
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
        yield value_write(change, value)
    for relation in change.relations:
        yield _relation_write(change, relation)
    if change.tags:
        yield write(step=BulkCall.ADD_TAGS, item={"tagNames": list(change.tags)}, origin=(change, TAGS))


def create_write(change: AssetChange) -> Write:
    fields = {str(field.name): field.new for field in change.fields}
    return Write(
        step=BulkCall.CREATE_ASSETS,
        item={"id": change.asset_id, **fields, "typeId": change.asset_type},
        asset=change.asset_id,
        domain=change.domain,
        type=change.asset_type,
        origin=(change, None),
    )


def value_write(change: AssetChange, value: ValueChange) -> Write:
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
