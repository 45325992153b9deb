"""Tells from a check's definition whether it tests for missing values, duplicates, valid values or freshness."""

import re
from typing import Literal, NamedTuple, get_args

from integration.model import unquoted
from integration.soda.definitions import parse_definition
from integration.util.json_values import as_map

Kind = Literal["missing", "duplicate", "invalid"]

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_START = r"^[ \t]*(?:-[ \t]*)?"
_ARGUMENT = re.compile(r'(?:"[^"\n]*"|[^(),"\n])+')
_SODACL_METRIC = re.compile(
    rf"{_START}['\"]?(missing|duplicate|invalid)_(?:count|percent)[ \t]*\(((?:\"[^\"\n]*\"|[^()\"\n])*)\)", re.MULTILINE
)
_SODACL_REFERENCE = re.compile(rf"{_START}values in[ \t]*\(([^(),\n]*)\)[ \t]*must exist in", re.MULTILINE)
_CONTRACT_TYPE = re.compile(r"^(?:# Check type: (\w+)$|[ \t]*- (missing|duplicate|invalid):)", re.MULTILINE)
# Only the line after the header counts, because Soda's definition can end with the comments of the next check.
_SODACL_FRESHNESS = re.compile(r".*\n\W*freshness(?:\s*\(|\s+using\s)")
_VALUE_LIST = re.compile(r"(?<!\w)valid[ _](?:values|reference_data)[ \t]*:")


class CheckKind(NamedTuple):
    # None for any other check, including an invalid check that has only a format or a range.
    kind: Kind | None = None
    # Empty if the definition leaves it to the check's own column.
    columns: tuple[str, ...] = ()


def check_kind(definition: str | None) -> CheckKind:
    text = definition or ""
    found = CheckKind()
    if reference := _SODACL_REFERENCE.search(text):
        return CheckKind("invalid", (unquoted(reference[1]),))
    if metric := _SODACL_METRIC.search(text):
        found = CheckKind(_KINDS[metric[1]], tuple(map(unquoted, _ARGUMENT.findall(metric[2]))))
    elif check_type := _CONTRACT_TYPE.search(text):
        kind = _KINDS.get(check_type[1] or check_type[2])
        found = CheckKind(kind, _key_columns(text) if kind == "duplicate" else ())
    if found.kind == "invalid" and not _VALUE_LIST.search(text):
        return found._replace(kind=None)
    return found


def is_sodacl_freshness(definition: str | None) -> bool:
    return bool(_SODACL_FRESHNESS.match(definition or ""))


def _key_columns(definition: str) -> tuple[str, ...]:
    """The columns of a duplicate check on a dataset. Soda gives its options with or without the check's type."""
    checks = as_map(parse_definition(definition)).get("checks")
    options = as_map(checks[0]) if isinstance(checks, list) and checks else {}
    columns = as_map(options.get("duplicate", options)).get("columns")
    return tuple(unquoted(each) for each in columns if isinstance(each, str)) if isinstance(columns, list) else ()
