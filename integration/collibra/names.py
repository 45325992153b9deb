"""The rules for the full names of tables and columns, and for Soda's column names."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from integration.collibra.model import CatalogAsset
from integration.model import unquoted

Path = tuple[str, ...]

_MAX_LISTED = 5
_MAX_NESTING = 20
# The full names of a catalog share most of their segments.
_CACHED_SEGMENTS = 16_384
_COLUMN_SUFFIX = re.compile(r"\s*\(column\)\s*$", re.IGNORECASE)
_CAST = re.compile(r"::[\w (),:\[\]]+$")
_IDENTIFIER = r""""[^"]+"|`[^`]+`|[\w$]+"""
_FIELD = re.compile(rf"({_IDENTIFIER})(?:\[\d*\])*")
_FIELD_PATH = re.compile(rf"{_FIELD.pattern}(?:[.:]{_FIELD.pattern})*")


@lru_cache(maxsize=_CACHED_SEGMENTS)
def split_name(name: str, delimiter: str) -> Path:
    """The segments, without the spaces and quotes around them."""
    return tuple(map(_plain, name.split(delimiter.strip())))


def split_column_name(name: str, delimiter: str) -> Path:
    """The segments of a column's full name, each without the suffix that some tenants give to columns."""
    return tuple(map(_column_segment, name.split(delimiter.strip())))


def is_column_name(name: str) -> bool:
    return bool(_COLUMN_SUFFIX.search(name))


@lru_cache(maxsize=_CACHED_SEGMENTS)
def _column_segment(segment: str) -> str:
    return _plain(_COLUMN_SUFFIX.sub("", segment))


@lru_cache(maxsize=_CACHED_SEGMENTS)
def column_paths(column: str, delimiter: str) -> tuple[Path, ...]:
    """What Soda's column may be called below its table, deepest first: `a.b` is `a.b`, or `a>b`, or else `a`."""
    text = _CAST.sub("", column.strip())
    paths = [split_name(unquoted(text), delimiter)]
    if _FIELD_PATH.fullmatch(text):
        fields = tuple(map(unquoted, _FIELD.findall(text)))[:_MAX_NESTING]
        for depth in range(len(fields), 0, -1):
            paths += [(".".join(fields[:depth]),), fields[:depth]]
    return tuple(dict.fromkeys(paths))


def in_source(asset: CatalogAsset, table: CatalogAsset | None = None) -> bool:
    """Whether a table, or a column of `table`, still exists. A dropped table's columns may keep their status."""
    return all(each.status_name.casefold() != "missing from source" for each in (asset, table) if each)


def listed(assets: Sequence[CatalogAsset]) -> str:
    """The first few full names, for a message."""
    shown = assets[:_MAX_LISTED]
    names = [each.name for each in shown]
    labels = [f"{each.name} in {each.domain_name}" if names.count(each.name) > 1 else each.name for each in shown]
    if len(assets) > len(shown):
        labels.append(f"and {len(assets) - len(shown):,} more")
    return ", ".join(labels)


def lower_case(path: Path) -> Path:
    # Not casefold, which joins names that a search by name keeps apart, such as "Maße" and "Masse".
    return tuple(map(_lower, path))


@lru_cache(maxsize=_CACHED_SEGMENTS)
def _lower(segment: str) -> str:
    return sys.intern(segment.lower())


@lru_cache(maxsize=_CACHED_SEGMENTS)
def _plain(segment: str) -> str:
    # Interned, because a hundred thousand paths share most of their segments.
    return sys.intern(unquoted(segment))


class TablesByName:
    """Decides which table a column belongs to: the one that its full name starts with, preferably in its domain."""

    def __init__(self, tables: Iterable[CatalogAsset], delimiter: str) -> None:
        self.delimiter = delimiter
        self.by_id = {table.id: table for table in tables}
        self._by_path: defaultdict[Path, list[CatalogAsset]] = defaultdict(list)
        for table in self.by_id.values():
            self._by_path[split_name(table.name, delimiter)].append(table)

    def of(self, column: CatalogAsset) -> list[CatalogAsset]:
        """Several tables can have the same full name, in different domains."""
        path = split_column_name(column.name, self.delimiter)
        prefixes = (path[:length] for length in range(len(path) - 1, 0, -1))
        tables = next((self._by_path[prefix] for prefix in prefixes if prefix in self._by_path), [])
        return [table for table in tables if table.domain == column.domain] or tables


@dataclass(frozen=True, slots=True)
class KnownTables:
    """The tables and columns that a run has already read to match its datasets."""

    by_name: TablesByName
    # By id, the table of each such column, and each such table itself.
    of_subject: Mapping[str, CatalogAsset] = field(default_factory=dict)
    # By check key, the ids of its table and of the columns that fit it.
    subjects_by_check: Mapping[str, Sequence[str]] = field(default_factory=dict)


class ColumnsByName:
    """Decides which of a table's columns a name refers to. Several candidates are an ambiguous match."""

    def __init__(self, columns: Iterable[CatalogAsset], tables: TablesByName) -> None:
        self._tables = tables
        self._by_path: defaultdict[Path, list[CatalogAsset]] = defaultdict(list)
        for column in columns:
            self._by_path[lower_case(split_column_name(column.name, tables.delimiter))].append(column)

    def named(self, table: CatalogAsset, column: str) -> list[CatalogAsset]:
        """`column` is spelt as in a check."""
        paths = full_column_paths(table, column, self._tables.delimiter)
        return next(filter(None, (self.at(table, path) for path in paths)), [])

    def at(self, table: CatalogAsset, path: Path) -> list[CatalogAsset]:
        return _preferring(
            [column for column in self._by_path.get(lower_case(path), ()) if table in self._tables.of(column)],
            lambda each: each.domain == table.domain,
            lambda each: split_column_name(each.name, self._tables.delimiter) == path,
            in_source,
        )


def full_column_paths(table: CatalogAsset, column: str, delimiter: str) -> list[Path]:
    start = split_name(table.name, delimiter)
    return [start + each for each in column_paths(column, delimiter)]


def _preferring(candidates: list[CatalogAsset], *preferences: Callable[[CatalogAsset], bool]) -> list[CatalogAsset]:
    for preferred in preferences:
        if len(candidates) > 1:
            candidates = list(filter(preferred, candidates)) or candidates
    return candidates
