"""The known keys, and what an unknown key was probably meant to be."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from integration.config.fields import Section
from integration.config.schema import Config

_SAFETY_SECTIONS = ("removal", "owners")
# Low enough for two swapped letters in a word of four.
_MIN_SIMILARITY = 0.75
# A comparison takes quadratic time, so a very long key is truncated.
_MAX_COMPARED = 200


def known_keys(section: type[Section] = Config, prefix: str = "") -> Iterator[str]:
    for name in section.model_fields:
        if inner := subsection(section, name):
            yield from known_keys(inner, f"{prefix}{name}.")
        else:
            yield prefix + name


def subsection(section: type[Section], name: str) -> type[Section] | None:
    default = section.model_fields[name].default
    return type(default) if isinstance(default, Section) else None


def _bare_name(key: str) -> str:
    """The last segment without separators, and without the value of a `key:value` that lacks its space."""
    return re.sub(r"[\W_]", "", key.lower().partition(":")[0].rpartition(".")[2])[:_MAX_COMPARED]


_PATHS = sorted({path for key in known_keys() for path in (key, key.rpartition(".")[0]) if path})
_NAMES = {_bare_name(path) for path in _PATHS}
_SAFETY_PATHS = {_bare_name(path): path for path in _PATHS if path.partition(".")[0] in _SAFETY_SECTIONS}


def nearest_key(key: str) -> str:
    leaf = key.rpartition(".")[2]

    def score(known: str) -> tuple[float, float]:
        by_leaf = _similarity(leaf, known.rpartition(".")[2])
        by_path = _similarity(key, known)
        return by_leaf + by_path / 2, by_path

    return max(_PATHS, key=score)


def is_mistaken_safety_key(key: str, name: str, value: Any, configured: Mapping[str, Any]) -> bool:
    """Whether an unknown key, or a key below it, was probably meant for `removal` or `owners`."""
    if key.partition(".")[0] in _SAFETY_SECTIONS:
        return True
    # An unknown section may only define YAML anchors. Its keys are then also configured in the right place.
    below = (_safety_key(each) for each in _names_below(value))
    return bool(_safety_key(name)) or any(each and each not in configured for each in below)


def _safety_key(name: str) -> str | None:
    """The safety section or key that `name` resembles, unless it is closer to another known name."""
    bare = _bare_name(name)
    if not difflib.get_close_matches(bare, _SAFETY_PATHS, 1, _MIN_SIMILARITY):
        return None
    return _SAFETY_PATHS.get(difflib.get_close_matches(bare, _NAMES, 1, _MIN_SIMILARITY)[0])


def _names_below(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield str(name)
            yield from _names_below(inner)


def _similarity(given: str, known: str) -> float:
    return difflib.SequenceMatcher(None, given[:_MAX_COMPARED], known).ratio()
