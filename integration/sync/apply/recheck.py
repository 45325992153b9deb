"""A second look at Collibra, for when a write's fate is unknown or another run may be at work."""

from collections import defaultdict
from collections.abc import Iterable

from integration.collibra.asset_contents import StoredRelation, StoredValue, read_relations, read_values
from integration.collibra.client import CollibraClient, id_of
from integration.collibra.config_resolution import ResolvedConfig
from integration.sync.apply.writes import Step, Write
from integration.sync.plan.changes import RelationChange, ValueChange


class Recheck:
    def __init__(self, client: CollibraClient, setup: ResolvedConfig, accounts: frozenset[str]) -> None:
        self._client = client
        self._setup = setup
        self._accounts = accounts

    def landed(self, writes: list[Write]) -> list[bool]:
        """For writes of one step, whether Collibra now is as each would leave it."""
        step = writes[0].step
        if step.things == "assets":
            return self._client.context.tasks.map(self._asset_landed, writes)
        rows = self._rows(writes)
        if step.method == "DELETE":
            ids = {row.id for row in rows}
            return [write.item not in ids for write in writes]
        held = self._by_slot(rows)
        return [any(self._serves(row, write) for row in held[_slot_of(write)]) for write in writes]

    def surplus(self, writes: list[Write]) -> list[Write]:
        """Deletes for what these POSTs of one step doubled. The lowest id stays, so that two runs agree."""
        held = self._by_slot(self._rows(writes))
        deletes = []
        for write in writes:
            ours = [row for row in held.pop(_slot_of(write), ()) if row.author in self._accounts]
            for row in sorted(ours, key=lambda each: each.id)[1:]:
                if isinstance(write.part, ValueChange):
                    deletes.append(Write(Step.DELETE_VALUES, write.change, write.part._replace(id=row.id), row.id))
                elif write.part:
                    deletes.append(Write(Step.DELETE_RELATIONS, write.change, write.part._replace(id=row.id), row.id))
        return deletes

    def _serves(self, row: StoredValue | StoredRelation, write: Write) -> bool:
        if isinstance(row, StoredValue) and isinstance(write.part, ValueChange) and row.author not in self._accounts:
            return write.part.type.holds(row.value, write.part.new)
        return True

    def _asset_landed(self, write: Write) -> bool:
        row = self._client.find(f"/assets/{write.change.asset_id}")
        if write.step is Step.DELETE_ASSETS:
            return row is None
        return row is not None and id_of(row, "type") == self._setup.check_type

    def _rows(self, writes: list[Write]) -> list[StoredValue | StoredRelation]:
        assets, types = {write.change.asset_id for write in writes}, {write.type for write in writes}
        if writes[0].step.things == "attributes":
            return list(read_values(self._client, assets, types))
        ends = {(write.type, write.part.own_end) for write in writes if isinstance(write.part, RelationChange)}
        return [tie for relation_type, end in ends for tie in read_relations(self._client, assets, relation_type, end)]

    @staticmethod
    def _by_slot(
        rows: Iterable[StoredValue | StoredRelation],
    ) -> defaultdict[tuple[str, str, str], list[StoredValue | StoredRelation]]:
        slots = defaultdict(list)
        for row in rows:
            slots[row.asset, row.type, row.other if isinstance(row, StoredRelation) else ""].append(row)
        return slots


def _slot_of(write: Write) -> tuple[str, str, str]:
    return write.change.asset_id, write.type, write.part.other if isinstance(write.part, RelationChange) else ""
