"""Reads that show what became of writes, after a lost reply or when another run is writing too."""

from collections import defaultdict
from dataclasses import replace

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.model import StoredRelation, StoredValue
from integration.collibra.read.contents import read_relations, read_tags, read_values
from integration.collibra.write.items import BulkCall, Write, grouped

Stored = StoredValue | StoredRelation


def are_applied(client: CollibraClient, accounts: frozenset[str], writes: list[Write]) -> list[bool]:
    """For the POSTs or DELETEs of one step, whether Collibra is already as each would leave it."""
    if writes[0].step.resource == "assets":
        return client.tasks.map(lambda write: _is_asset_applied(client, write), writes)
    if writes[0].step is BulkCall.ADD_TAGS:
        return [set(write.item["tagNames"]) <= set(read_tags(client, write.asset)) for write in writes]
    return [_is_applied(write, rows, accounts) for write, rows in _with_rows(client, writes)]


def duplicate_deletes(client: CollibraClient, accounts: frozenset[str], posts: list[Write]) -> list[Write]:
    """The deletes that remove what these POSTs of one step duplicated. The lowest id stays, so two runs agree."""
    step = BulkCall.DELETE_VALUES if posts[0].step is BulkCall.CREATE_VALUES else BulkCall.DELETE_RELATIONS
    deletes = {}
    for write, rows in _with_rows(client, posts):
        managed_ids = sorted({row.id for row in rows if row.author in accounts})
        for row_id in managed_ids[1:]:
            deletes[row_id] = replace(write, step=step, item=row_id)
    return list(deletes.values())


def _is_asset_applied(client: CollibraClient, write: Write) -> bool:
    asset = client.find(f"/assets/{write.asset}")
    if write.step is BulkCall.DELETE_ASSETS:
        return asset is None
    return asset is not None and id_of(asset, "type") == write.type


def _is_applied(write: Write, rows: list[Stored], accounts: frozenset[str]) -> bool:
    if write.step.method == "DELETE":
        return all(row.id != write.item for row in rows)
    for row in rows:
        if isinstance(row, StoredRelation) or row.author in accounts:
            return True
        if write.attribute_type and write.attribute_type.matches(row.value, write.item["value"]):
            return True
    return False


def _concerns(write: Write, row: Stored) -> bool:
    """Another copied value of the same type is neither this copy nor a duplicate of it."""
    if write.is_copy and write.attribute_type and isinstance(row, StoredValue):
        return write.attribute_type.matches(row.value, write.item["value"])
    return True


def _with_rows(client: CollibraClient, writes: list[Write]) -> list[tuple[Write, list[Stored]]]:
    """Each write with the stored values of its asset and type, or the stored relations between its two assets."""
    rows: dict[tuple[str, ...], list[Stored]] = defaultdict(list)
    if writes[0].step.resource == "attributes":
        for value in read_values(client, {write.asset for write in writes}, {write.type for write in writes}):
            rows[value.asset, value.type].append(value)
        return [(write, [row for row in rows[write.asset, write.type] if _concerns(write, row)]) for write in writes]
    for group in grouped(writes, lambda write: (write.type, write.own_end)):
        relation_type, own_end = group[0].type, group[0].own_end
        for relation in read_relations(client, {write.asset for write in group}, relation_type, own_end):
            rows[relation.asset, relation_type, own_end, relation.other].append(relation)
    return [(write, rows[write.asset, write.type, write.own_end, write.other]) for write in writes]
