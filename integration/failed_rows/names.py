"""Dataset and column names, which arrive as their authors wrote them: quoted or not, qualified or not."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

_QUOTES = re.compile(r"""["'`\[\]]""")
# How a database names a column that a join repeats: status_1, status:1.
_REPEATED = "[_:][0-9]*"


def parts(name: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in _QUOTES.sub("", name).casefold().split("."))


def same(one: str, other: str) -> bool:
    """Whether two names agree, as far as both are qualified."""
    return all(ours == theirs for ours, theirs in zip(reversed(parts(one)), reversed(parts(other)), strict=False))


class Exclusion:
    """What `exclude_columns` means for one dataset. Any doubt excludes."""

    def __init__(self, rules: Mapping[str, Iterable[str]], dataset: str | None) -> None:
        # A query with no dataset can read any table, so every entry applies to it.
        applying = (columns for pattern, columns in rules.items() if not dataset or _fits(dataset, pattern))
        self._patterns = [pattern for columns in applying for pattern in columns]

    def covers(self, column: str) -> bool:
        return any(_fits(column, pattern, ending) for pattern in self._patterns for ending in ("", _REPEATED))


def _fits(name: str, pattern: str, ending: str = "") -> bool:
    names, patterns = parts(name), [part.replace("%", "*").replace("?", "[?]") for part in parts(pattern)]
    patterns[-1] += ending
    by_part = all(map(fnmatchcase, reversed(names), reversed(patterns)))
    return by_part or fnmatchcase(".".join(names), ".".join(patterns))
