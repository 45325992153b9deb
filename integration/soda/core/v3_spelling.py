"""The parts of a Core 3 check that can differ between runs: its variables' values and its table's letter case."""

import re

import yaml

from integration.model import Core3Spelling
from integration.soda.core.scan import composite_id
from integration.util.json_values import Json, as_map, as_text

VARIABLE = re.compile(r"\$\{[^}]*\}")
_QUOTED_TABLE = re.compile(r"""checks for (?:\S*\.)?\\?["`\[]""")


def has_quoted_table(definition: str) -> bool:
    return _QUOTED_TABLE.search(definition.partition("\n")[0]) is not None


def name_as_written(item: Json) -> str:
    """Return the check's name with its variables unresolved, as its definition has them."""
    name, definition = item["name"].strip(), item.get("definition") or ""
    if "${" not in definition:
        return str(name)
    line, options = _line_and_options(definition)
    levels = [f"{level} {options[level]}" for level in ("warn", "fail") if options.get(level)]
    written = as_text(options.get("name")) or " ".join((line, *levels))
    if label := as_text(as_map(item.get("group")).get("distinctLabel")):
        written += f" [{label}]"
    return written if resolves_to(written, name) else str(name)


def _line_and_options(definition: str) -> tuple[str, Json]:
    if "\n  - " not in definition:
        return definition.partition("\n")[2].strip(), {}
    try:
        ((check,),) = yaml.load(definition, yaml.BaseLoader).values()
        ((line, options),) = check.items()
    except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
        return "", {}
    return line, as_map(options)


def resolves_to(written: str, name: str) -> bool:
    pattern = ".*".join(re.escape(literal.strip()) for literal in VARIABLE.split(written))
    return re.fullmatch(pattern, name, re.DOTALL) is not None


def check_ids(spelling: Core3Spelling, name: str) -> tuple[str, str]:
    """Return the stable id and the exact id."""
    parts, identity = (spelling.dataset_filter, spelling.column, name), spelling.user_identity
    if not identity:
        return composite_id(*parts), composite_id(*parts, spelling.soda_hash)
    # All groups of a `group by` inherit the same identity.
    stable_id = composite_id(identity, spelling.group) if spelling.group else composite_id(identity)
    return stable_id, composite_id(identity, *parts, spelling.soda_hash)
