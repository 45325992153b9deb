"""The parts of a Core 3 check that can differ between runs: its variables' values and its table's letter case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from integration.identity import Scope, asset_id
from integration.soda.core.scan import composite_id
from integration.util.json_values import Json, as_map, as_text

_VARIABLE = re.compile(r"\$\{[^}]*\}")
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
    return written if _resolves_to(written, name) else str(name)


def _line_and_options(definition: str) -> tuple[str, Json]:
    if "\n  - " not in definition:
        return definition.partition("\n")[2].strip(), {}
    try:
        ((check,),) = yaml.load(definition, yaml.BaseLoader).values()
        ((line, options),) = check.items()
    except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
        return "", {}
    return line, as_map(options)


def _resolves_to(written: str, name: str) -> bool:
    pattern = ".*".join(re.escape(literal.strip()) for literal in _VARIABLE.split(written))
    return re.fullmatch(pattern, name, re.DOTALL) is not None


def check_ids(parts: tuple[str, str, str], user_identity: str, group: str, soda_hash: str) -> tuple[str, str]:
    """Return the stable id and the exact id. `parts` are the dataset filter, the column and the name."""
    if not user_identity:
        return composite_id(*parts), composite_id(*parts, soda_hash)
    # All groups of a `group by` inherit the same identity.
    stable_id = composite_id(user_identity, group) if group else composite_id(user_identity)
    return stable_id, composite_id(user_identity, *parts, soda_hash)


@dataclass(frozen=True, slots=True)
class Core3FormerIds:
    """Version 1 of the derivation used the table as written, and the name with its variables resolved."""

    scope: Scope
    ignores_case: bool
    name: str
    written_name: str
    dataset_filter: str
    column: str
    user_identity: str
    group: str
    soda_hash: str

    def is_same_table(self, scope: Scope, definition: str) -> bool:
        return scope == self.scope or (self.ignores_case and not has_quoted_table(definition))

    def keys(self, scope: Scope, name_text: str, definition: str) -> Iterator[str]:
        for name in self._names(name_text, definition):
            parts = (self.dataset_filter, self.column, name)
            for check_id in check_ids(parts, self.user_identity, self.group, self.soda_hash):
                yield asset_id(scope, check_id)

    def _names(self, name_text: str, definition: str) -> Iterator[str]:
        yield self.name
        variables = _VARIABLE.findall(self.written_name)
        # Without the variables, the stored definition is of another check that has a fixed value in their place.
        if not variables or (definition and not all(each.split()[0] in definition for each in variables)):
            return
        yield self.written_name
        # The delimiter before the check's name may have been configured differently at the time.
        endings = (name_text[start:] for start in range(len(name_text)))
        yield from (ending for ending in endings if _resolves_to(self.written_name, ending))
