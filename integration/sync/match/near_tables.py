"""Ranks the tables that a dataset may belong to, and chooses the searches for tables with a similar name."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from integration.collibra.model import CatalogAsset
from integration.collibra.names import in_source
from integration.model import Dataset
from integration.sync.match.tables import TableMatch

MAX_SEARCHES = 10
_MAX_CANDIDATES = 4
_MIN_SIMILARITY = 0.6
_WORD = re.compile(r"[^\W_]+")
# The naming delimiter may be the wrong one, so any punctuation that is unusual in a name ends a segment.
_SEGMENT = re.compile(r"[\w$-]+")


def near_name_searches(datasets: Iterable[Dataset], matches: Mapping[str, TableMatch]) -> list[str]:
    """The texts to search for. Those that serve the most datasets come first."""
    counts: Counter[str] = Counter()
    for dataset in datasets:
        match = matches.get(dataset.id)
        if match and not (match.table or match.same_name or match.is_mapped_to_none):
            counts.update(_search_texts(dataset))
    return sorted(counts, key=lambda text: (-counts[text], text))[:MAX_SEARCHES]


def similar_tables(dataset: Dataset, found: Mapping[str, Sequence[CatalogAsset]]) -> list[CatalogAsset]:
    """`found` has the results of the searches, by their text."""
    tables = {table for text in _search_texts(dataset) for table in found.get(text, ())}
    return [table for table in tables if _similarity(dataset.path[-1], table.name) >= _MIN_SIMILARITY]


def nearest(
    dataset: Dataset,
    linked: set[CatalogAsset],
    candidates: Iterable[CatalogAsset],
    tables: Iterable[CatalogAsset],
    prefix: str,
) -> list[CatalogAsset]:
    """The first few: those that its checks are on, those that fit, then by likeness to the data source and prefix."""
    fitting = set(candidates)
    context = _words(" ".join((dataset.datasource, prefix, *dataset.path)))

    def rank(table: CatalogAsset) -> tuple[object, ...]:
        words = _words(table.name)
        return (
            table not in linked,
            table not in fitting,
            not in_source(table),
            -_similarity(dataset.path[-1], table.name),
            -len(words & context),
            len(words - context),
            table.name,
            table.id,
        )

    return heapq.nsmallest(_MAX_CANDIDATES, tables, key=rank)


def _search_texts(dataset: Dataset) -> set[str]:
    """The schema, and the longest word of the name."""
    longest_word = max(_WORD.findall(dataset.path[-1]), key=len, default="")
    return {text.lower() for text in (*dataset.path[-2:-1], longest_word) if text}


def _similarity(name: str, full_name: str) -> float:
    """From 0 to 1: the Dice coefficient of the letter pairs in the last segments."""
    first, second = _letter_pairs(name), _letter_pairs(full_name)
    return 2 * len(first & second) / (len(first) + len(second))


@lru_cache(maxsize=8192)
def _letter_pairs(name: str) -> frozenset[str]:
    last_segment = "".join(_SEGMENT.findall(name.lower())[-1:])
    padded = f"_{last_segment}_"
    return frozenset(padded[start : start + 2] for start in range(len(padded) - 1))


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))
