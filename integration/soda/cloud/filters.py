"""Turns --dataset and --datasource into the filters of Soda's listing of datasets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from integration.model import Dataset
from integration.util.json_values import Json

# Soda allows ten listings of datasets a minute, and a complete one may have to follow.
_MAX_DATASET_QUERIES = 5
_GLOB_CHARACTERS = frozenset("*?[]")


@dataclass(frozen=True, slots=True)
class Narrowing:
    datasets: Sequence[str]
    datasources: Sequence[str]
    # Returns the datasets that the patterns choose. It raises ConfigError if a pattern matches none.
    choose: Callable[[Sequence[Dataset]], list[Dataset]]


def dataset_filters(datasets: Sequence[str], datasources: Sequence[str]) -> list[Json]:
    """Filters that together find every dataset that the patterns match, or none if there are no such filters."""
    # A pattern may be for the qualified name, but Soda searches only the name.
    names = [pattern.strip().rpartition(".")[2] for pattern in datasets]
    sources = [pattern.strip() for pattern in datasources]
    for parameter, texts in (("search", names), ("datasourceName", sources)):
        are_literal = all(text and _GLOB_CHARACTERS.isdisjoint(text) for text in texts)
        if are_literal and 0 < len(set(texts)) <= _MAX_DATASET_QUERIES:
            return [{parameter: text} for text in sorted(set(texts))]
    return []
