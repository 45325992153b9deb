"""The known keys, and what an unknown key was probably meant to be."""

import difflib
from collections.abc import Iterator

from integration.config.fields import Section
from integration.config.schema import Config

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


_PATHS = sorted({path for key in known_keys() for path in (key, key.rpartition(".")[0]) if path})


def nearest_key(key: str) -> str:
    leaf = key.rpartition(".")[2]

    def score(known: str) -> tuple[float, float]:
        by_leaf = _similarity(leaf, known.rpartition(".")[2])
        by_path = _similarity(key, known)
        return by_leaf + by_path / 2, by_path

    return max(_PATHS, key=score)


def _similarity(given: str, known: str) -> float:
    return difflib.SequenceMatcher(None, given[:_MAX_COMPARED], known).ratio()
