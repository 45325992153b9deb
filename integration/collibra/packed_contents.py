"""Holds many assets and their contents as JSON, because a million objects would fill a pod."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from sys import intern

import msgspec

from integration.collibra.model import CatalogAsset, StoredRelation, StoredValue
from integration.collibra.rows import AssetRow, AttributeRow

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


class PackedAssets:
    """A listing of assets that is kept, compressed, until it is known which of them are needed."""

    def __init__(self, pages: Iterable[Iterable[AssetRow]]) -> None:
        self._pages = [
            zlib.compress(
                _ENCODER.encode([(row.id, row.name, row.domain.id, row.domain.name, row.status.name) for row in page]),
                1,
            )
            for page in pages
        ]

    def named(self, is_wanted: Callable[[str], bool]) -> list[CatalogAsset]:
        rows = (row for page in self._pages for row in _DECODER.decode(zlib.decompress(page)))
        return [CatalogAsset(*map(intern, row)) for row in rows if is_wanted(row[1])]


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
