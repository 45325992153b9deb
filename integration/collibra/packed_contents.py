"""Holds the values and relations of many assets in one buffer. As objects, a million would fill a pod's memory."""

import marshal
import sys
import threading
from array import array
from collections.abc import Iterator
from typing import Any, NamedTuple

from integration.collibra.model import RelationEnd, StoredRelation, StoredValue


class _Header(NamedTuple):
    """The fields that thousands of rows have in common, which are stored once."""

    type: str
    author: str
    # None for an attribute value.
    own_end: RelationEnd | None


class PackedContents:
    def __init__(self) -> None:
        self._buffer = bytearray()
        # For each asset, pairs of a header's index and a row's offset in the buffer.
        self._index: dict[str, array[int]] = {}
        self._header_numbers: dict[tuple[str, str, RelationEnd | None], int] = {}
        self._headers: list[_Header] = []
        self._lock = threading.Lock()

    def add_value(self, value: StoredValue) -> None:
        self._add(value.asset, (value.type, value.author, None), (value.id, value.value, value.modified_on))

    def add_relation(self, relation: StoredRelation) -> None:
        header = (relation.type, relation.author, relation.own_end)
        self._add(relation.asset, header, (relation.id, relation.other, relation.other_name))

    def values(self, asset: str) -> list[StoredValue]:
        rows = self._rows(asset, relations=False)
        return [
            StoredValue(row_id, asset, header.type, value, header.author, modified_on)
            for header, (row_id, value, modified_on) in rows
        ]

    def relations(self, asset: str) -> list[StoredRelation]:
        return [
            StoredRelation(row_id, asset, header.type, header.own_end, other, other_name, header.author)
            for header, (row_id, other, other_name) in self._rows(asset, relations=True)
            if header.own_end
        ]

    def _add(self, asset: str, header: tuple[str, str, RelationEnd | None], row: tuple[Any, ...]) -> None:
        packed = marshal.dumps(row)
        with self._lock:
            number = self._header_numbers.setdefault(header, len(self._headers))
            if number == len(self._headers):
                self._headers.append(_Header(*header))
            if asset not in self._index:
                self._index[sys.intern(asset)] = array("I")
            self._index[asset].extend((number, len(self._buffer)))
            self._buffer += packed

    def _rows(self, asset: str, relations: bool) -> Iterator[tuple[_Header, Any]]:
        index = self._index.get(asset, array("I"))
        with memoryview(self._buffer) as buffer:
            for number, offset in zip(index[::2], index[1::2], strict=True):
                header = self._headers[number]
                if bool(header.own_end) == relations:
                    # marshal reads one value and ignores the bytes after it.
                    yield header, marshal.loads(buffer[offset:])
