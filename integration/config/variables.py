"""Substitutes `${NAME}` and `${NAME:-default}` in a config's values, as a shell does."""

import re
from collections.abc import Mapping

VARIABLE = re.compile(r"\$\{(\w+)(\}|:-)")
_TOKEN = re.compile(r"(\$\{\w+(?:\}|:-)|\})")


def substitute(text: str, environment: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return the parts of the result, and the names of the unset variables, which stay as they are written.

    The caller joins the parts, so that it can first check that the result fits in memory.
    """
    parts: list[str] = []
    unset: list[str] = []
    # For each default whose closing brace is still to come: its variable, and where it starts in both lists.
    open_defaults: list[tuple[str, int, int]] = []
    for token in _TOKEN.split(text):
        found = VARIABLE.fullmatch(token)
        if token == "}" and open_defaults:
            name, first_part, first_unset = open_defaults.pop()
            parts[first_part] = environment.get(name, "")
            if name in environment:
                del parts[first_part + 1 :], unset[first_unset:]
        elif found and found[2] == ":-":
            open_defaults.append((found[1], len(parts), len(unset)))
            parts.append(token)
        elif found:
            parts.append(environment.get(found[1], token))
            if found[1] not in environment:
                unset.append(found[1])
        else:
            parts.append(token)
    return parts, unset
