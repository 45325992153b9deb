"""Holds the values and relations of many assets as JSON lines. As objects, a million would fill a pod's memory."""

import threading
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from integration.collibra.model import RelationEnd, StoredRelation, StoredValue
from integration.collibra.rows import AttributeRow

_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder()


def _lines(rows: Sequence[object]) -> list[bytes]:
    return _ENCODER.encode_lines(rows).splitlines(keepends=True)


class _Indexes(dict[str, int]):
    """Numbers each distinct text. Threads wait for the lock only to add one."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._lock = threading.Lock()

    def __missing__(self, text: str) -> int:
        with self._lock:
            self.texts.append(text)
            self[text] = len(self.texts) - 1
            return self[text]


class PackedContents:
    def __init__(self) -> None:
        # Threads may share these, because creating a buffer and extending one are both atomic.
        self._values: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._relations: defaultdict[str, bytearray] = defaultdict(bytearray)
        # Thousands of rows have the same type and author, so a row holds only their indexes.
        self._indexes = _Indexes()

    def add_values(self, rows: Sequence[AttributeRow]) -> None:
        index = self._indexes
        packed = [
            (
                index[row.type.id],
                index[row.last_modified_by or row.created_by],
                row.id,
                row.value,
                row.last_modified_on,
                index[row.created_by],
            )
            for row in rows
        ]
        buffers = self._values
        for row, line in zip(rows, _lines(packed), strict=True):
            buffers[row.asset.id].extend(line)

    def add_relations(self, relations: Sequence[StoredRelation]) -> None:
        index = self._indexes
        packed = [
            (index[each.type], index[each.author], each.id, each.own_end, each.other, each.other_name)
            for each in relations
        ]
        for relation, line in zip(relations, _lines(packed), strict=True):
            self._relations[relation.asset].extend(line)

    def values(self, asset: str) -> list[StoredValue]:
        shared = self._indexes.texts
        return [
            StoredValue(row_id, asset, shared[type_index], value, shared[author], modified_on or 0, shared[creator])
            for type_index, author, row_id, value, modified_on, creator in _DECODER.decode_lines(
                self._values.get(asset, b"")
            )
        ]

    def relations(self, asset: str) -> list[StoredRelation]:
        shared = self._indexes.texts
        rows: list[tuple[int, int, str, RelationEnd, str, str]] = _DECODER.decode_lines(self._relations.get(asset, b""))
        return [
            StoredRelation(row_id, asset, shared[type_index], own_end, other, other_name, shared[author])
            for type_index, author, row_id, own_end, other, other_name in rows
        ]
