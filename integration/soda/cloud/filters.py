"""Turns --dataset and --since into the filters of Soda's listing of datasets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle

from integration.model import Dataset
from integration.util.json_values import Json

# Soda allows ten listings of datasets a minute, and a complete one may have to follow.
_MAX_DATASET_QUERIES = 5
_GLOB_CHARACTERS = frozenset("*?[]")


@dataclass(frozen=True, kw_only=True, slots=True)
class Narrowing:
    datasets: Sequence[str]
    since: datetime | None
    # Whether `since` covers a dataset, by its id and its `lastUpdated`.
    is_changed: Callable[[str, datetime | None], bool]
    # Returns the datasets whose checks the run needs. It raises ConfigError if a pattern must match and does not.
    choose: Callable[[Sequence[Dataset]], list[Dataset]]


def changed_filter(since: datetime) -> Json:
    return {"from": since.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")}


def search_texts(patterns: Sequence[str]) -> list[str]:
    """Searches that together find every dataset that the patterns match, or none if there are no such searches.

    Patterns ignore letter case, and Soda does not say whether its search does. The texts are in alternating case, so
    that the reply shows it.
    """
    # A pattern may be for the qualified name, but Soda searches only the name.
    names = {pattern.strip().rpartition(".")[2] for pattern in patterns}
    if not all(name and name.isascii() and _GLOB_CHARACTERS.isdisjoint(name) for name in names):
        return []
    texts = sorted(set(map(_alternating_case, names)))
    return texts if len(texts) <= _MAX_DATASET_QUERIES else []


def found_any_case(text: str, found_names: Iterable[str]) -> bool:
    """Whether the names that a search returned show that it missed none for its letter case."""
    has_no_letters = text.lower() == text.upper()
    return has_no_letters or any(text.lower() in name.lower() and text not in name for name in found_names)


def _alternating_case(name: str) -> str:
    cases = cycle((str.upper, str.lower))
    return "".join(next(cases)(character) if character.isalpha() else character for character in name)
