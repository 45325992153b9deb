"""Holds the values and relations of many assets as JSON lines. As objects, a million would fill a pod's memory."""

import sys
import threading
from typing import Any

import msgspec

from integration.collibra.model import RelationEnd, StoredRelation, StoredValue

_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder()


class PackedContents:
    def __init__(self) -> None:
        self._values: dict[str, bytearray] = {}
        self._relations: dict[str, bytearray] = {}
        # Thousands of rows have the same type and author, so a row holds only an index into this list.
        self._shared: list[str] = []
        self._indexes: dict[str, int] = {}
        self._lock = threading.Lock()

    def add_value(self, value: StoredValue) -> None:
        row = (self._index(value.type), self._index(value.author), value.id, value.value, value.modified_on)
        _append(self._values, value.asset, row)

    def add_relation(self, relation: StoredRelation) -> None:
        type_index, author = self._index(relation.type), self._index(relation.author)
        row = (type_index, author, relation.id, relation.own_end, relation.other, relation.other_name)
        _append(self._relations, relation.asset, row)

    def values(self, asset: str) -> list[StoredValue]:
        shared = self._shared
        return [
            StoredValue(row_id, asset, shared[type_index], value, shared[author], modified_on)
            for type_index, author, row_id, value, modified_on in _DECODER.decode_lines(self._values.get(asset, b""))
        ]

    def relations(self, asset: str) -> list[StoredRelation]:
        shared = self._shared
        rows: list[tuple[int, int, str, RelationEnd, str, str]] = _DECODER.decode_lines(self._relations.get(asset, b""))
        return [
            StoredRelation(row_id, asset, shared[type_index], own_end, other, other_name, shared[author])
            for type_index, author, row_id, own_end, other, other_name in rows
        ]

    def _index(self, text: str) -> int:
        # Threads that wait for a lock on every row spend more time switching than working.
        if text not in self._indexes:
            with self._lock:
                self._shared.append(text)
                self._indexes[text] = len(self._shared) - 1
        return self._indexes[text]


def _append(lines: dict[str, bytearray], asset: str, row: tuple[Any, ...]) -> None:
    """Threads may share `lines`, because `setdefault` and `extend` are atomic."""
    buffer = lines.get(asset) or lines.setdefault(sys.intern(asset), bytearray())
    buffer.extend(_ENCODER.encode(row) + b"\n")
