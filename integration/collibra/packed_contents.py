"""Holds the contents of many assets. Values are kept as JSON lines, because a million objects would fill a pod."""

import threading
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from integration.collibra.model import StoredRelation, StoredValue
from integration.collibra.rows import AttributeRow

_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder()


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
        self._relations: dict[str, tuple[StoredRelation, ...]] = {}
        self._relations_lock = threading.Lock()
        # Thousands of rows have the same type and author, so a row holds only their indexes.
        self._indexes = _Indexes()

    def add_values(self, rows: Sequence[AttributeRow]) -> None:
        index, buffers, encode = self._indexes, self._values, _ENCODER.encode
        for row in rows:
            creator = index[row.created_by]
            author = index[row.last_modified_by] if row.last_modified_by else creator
            line = encode((index[row.type.id], author, row.id, row.value, row.last_modified_on, creator))
            buffers[row.asset.id].extend(line + b"\n")

    def add_relations(self, relations: Sequence[StoredRelation]) -> None:
        with self._relations_lock:
            for relation in relations:
                self._relations[relation.asset] = (*self._relations.get(relation.asset, ()), relation)

    def values(self, asset: str) -> list[StoredValue]:
        shared = self._indexes.texts
        return [
            StoredValue(row_id, asset, shared[type_index], value, shared[author], modified_on or 0, shared[creator])
            for type_index, author, row_id, value, modified_on, creator in _DECODER.decode_lines(
                self._values.get(asset, b"")
            )
        ]

    def relations(self, asset: str) -> list[StoredRelation]:
        return list(self._relations.get(asset, ()))
