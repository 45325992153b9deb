"""Holds the values and relations of many assets in one buffer. As objects, a million would fill a pod's memory."""

import marshal
import sys
import threading
from array import array
from collections.abc import Iterator
from typing import Any

from integration.collibra.asset_contents import StoredRelation, StoredValue


class PackedContents:
    def __init__(self) -> None:
        self._packed = bytearray()
        self._places: dict[str, array[int]] = {}
        # The fields that thousands of rows have in common, each stored once.
        self._numbers: dict[tuple[str, ...], int] = {}
        self._common: list[tuple[str, ...]] = []
        self._lock = threading.Lock()

    def add_value(self, value: StoredValue) -> None:
        self._add(value.asset, ("", value.type, value.author), value.id, value.value)

    def add_relation(self, tie: StoredRelation) -> None:
        self._add(tie.asset, (tie.our_end, tie.type, tie.author), tie.id, (tie.other, tie.other_name))

    def values(self, asset: str) -> list[StoredValue]:
        rows = self._rows(asset, ties=False)
        return [StoredValue(row_id, asset, type_id, value, author) for (_, type_id, author), row_id, value in rows]

    def ties(self, asset: str) -> list[StoredRelation]:
        rows = self._rows(asset, ties=True)
        return [
            StoredRelation(row_id, asset, kind, "source" if end == "source" else "target", far, name, author)
            for (end, kind, author), row_id, (far, name) in rows
        ]

    def _add(self, asset: str, common: tuple[str, ...], row_id: str, content: Any) -> None:
        packed = marshal.dumps((row_id, content))
        with self._lock:
            number = self._numbers.setdefault(common, len(self._common))
            if number == len(self._common):
                self._common.append(common)
            if asset not in self._places:
                self._places[sys.intern(asset)] = array("I")
            self._places[asset].extend((number, len(self._packed)))
            self._packed += packed

    def _rows(self, asset: str, ties: bool) -> Iterator[tuple[tuple[str, ...], str, Any]]:
        places = self._places.get(asset, array("I"))
        with memoryview(self._packed) as packed:
            for number, start in zip(places[::2], places[1::2], strict=True):
                if bool(self._common[number][0]) == ties:
                    # marshal reads one value and ignores the bytes after it.
                    row_id, content = marshal.loads(packed[start:])
                    yield self._common[number], row_id, content
