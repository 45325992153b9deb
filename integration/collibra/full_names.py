"""Splits Collibra's full names into their segments."""

import sys
from functools import lru_cache

from integration.model import unquoted

Path = tuple[str, ...]


def split_name(name: str, delimiter: str) -> Path:
    """The segments, without the spaces and quotes around them."""
    return tuple(map(_plain, name.split(delimiter.strip())))


def lower_case(path: Path) -> Path:
    # Not casefold, which joins names that a search by name keeps apart, such as "Maße" and "Masse".
    return tuple(map(sys.intern, map(str.lower, path)))


@lru_cache(maxsize=4096)
def _plain(segment: str) -> str:
    # Cached and interned, because a hundred thousand paths share most of their segments.
    return sys.intern(unquoted(segment))
