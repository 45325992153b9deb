"""Finds assets by full name or display name without a full scan."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from integration.sandbox.collibra.rows import Asset

MATCH_MODES = ("START", "END", "ANYWHERE", "EXACT")

_BOUNDARY = "\0"


def matches(name: str, text: str, mode: str) -> bool:
    if mode == "EXACT":
        return name == text
    name, text = name.lower(), text.lower()
    return name.startswith(text) if mode == "START" else name.endswith(text) if mode == "END" else text in name


class NameIndex:
    """A snapshot of names, sorted for prefix searches and concatenated for substring searches."""

    def __init__(self, assets: Iterable[Asset]) -> None:
        owners = [asset for asset in assets for _ in range(2)]
        names = [name.lower() for asset in owners[::2] for name in (asset.name, asset.display_name)]
        order = sorted(range(len(names)), key=names.__getitem__)
        self._names = [names[position] for position in order]
        self._assets = [owners[position] for position in order]

    def find(self, text: str, mode: str) -> list[Asset]:
        folded = text.lower()
        if mode in ("START", "EXACT"):
            candidates = self._starting_with(folded)
        else:
            candidates = self._containing(folded + _BOUNDARY if mode == "END" else folded)
        return [
            asset
            for asset in dict.fromkeys(candidates)
            if matches(asset.name, text, mode) or matches(asset.display_name, text, mode)
        ]

    def _starting_with(self, text: str) -> Iterator[Asset]:
        position = bisect_left(self._names, text)
        while position < len(self._names) and self._names[position].startswith(text):
            yield self._assets[position]
            position += 1

    def _containing(self, text: str) -> Iterator[Asset]:
        joined, ends = self._joined
        found = joined.find(text)
        while 0 <= found < len(joined):
            position = bisect_right(ends, found)
            yield self._assets[position]
            found = joined.find(text, ends[position])

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        """All names in one string, and the end offset of each."""
        return _BOUNDARY.join([*self._names, ""]), list(accumulate(len(name) + 1 for name in self._names))
