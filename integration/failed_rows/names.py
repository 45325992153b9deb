"""Compares dataset and column names, which may or may not be quoted or qualified."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

_QUOTES = re.compile(r"""["'`\[\]]""")
# The suffix that databases add to a duplicate column name in a join: status_1, status:1.
_DUPLICATE_SUFFIX = "[_:][0-9]*"


def parts(name: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in _QUOTES.sub("", name).casefold().split("."))


def same(one: str, other: str) -> bool:
    """Return whether two names match, ignoring leading qualifiers that only one of them has."""
    pairs = zip(reversed(parts(one)), reversed(parts(other)), strict=False)
    return all(left == right for left, right in pairs)


class Exclusion:
    """The `exclude_columns` rules for one dataset. A column is excluded if any reading of a rule matches it."""

    def __init__(self, rules: Mapping[str, Iterable[str]], dataset: str | None) -> None:
        # A query with no dataset can read any table, so every entry applies to it.
        self._patterns: list[str] = []
        for dataset_pattern, column_patterns in rules.items():
            if not dataset or _matches(dataset, dataset_pattern):
                self._patterns += column_patterns

    def covers(self, column: str) -> bool:
        return any(
            _matches(column, pattern, suffix) for pattern in self._patterns for suffix in ("", _DUPLICATE_SUFFIX)
        )


def _matches(name: str, pattern: str, suffix: str = "") -> bool:
    names = parts(name)
    patterns = [part.replace("%", "*").replace("?", "[?]") for part in parts(pattern)]
    patterns[-1] += suffix
    by_part = all(map(fnmatchcase, reversed(names), reversed(patterns)))
    return by_part or fnmatchcase(".".join(names), ".".join(patterns))
