"""Decides which checks a table's contract needs. Nothing here sends a request."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from integration.collibra.model import CatalogAsset
from integration.soda.check_kinds import Kind

# Soda Core replaces this with a variable, which may be a secret from the environment, even in a quoted string.
VARIABLE = re.compile(r"\$\{ *\w+\.")
# Soda Core puts a column's name between quotes without escaping it, and escapes no backslash in a value.
_ENDS_QUOTED_NAME = re.compile(r'["`\]\\]')
_ENDS_QUOTED_VALUE = re.compile(r"\\(?:'|\Z)")


@dataclass(frozen=True, slots=True)
class Column:
    """What Collibra knows about one column."""

    id: str
    name: str
    # Whether it is a field inside another column.
    is_nested: bool = False
    is_required: bool = False
    is_key: bool = False
    is_critical: bool = False
    codes: tuple[str, ...] = ()
    # Whether some codes are related to the column itself, and the code sets that have the others.
    has_own_codes: bool = False
    code_sets: tuple[CatalogAsset, ...] = ()


@dataclass(frozen=True, slots=True)
class ExistingCheck:
    kind: Kind | None
    # In lower case.
    columns: frozenset[str]


@dataclass(frozen=True, slots=True)
class Citation:
    text: str
    asset_id: str


@dataclass(frozen=True, slots=True)
class DraftCheck:
    # None is a comment that asks for a check.
    kind: Kind | None
    columns: tuple[Column, ...]
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Draft:
    checks: tuple[DraftCheck, ...]
    # Why each check that cannot be written safely is left out.
    left_out: tuple[str, ...]


def draft_contract(columns: Sequence[Column], existing: Collection[ExistingCheck]) -> Draft:
    needed = [*_column_checks(columns), *_key_check(columns)]
    # A check on several columns is linked to the table, so it covers none of them.
    has_check = {name for check in existing if len(check.columns) == 1 for name in check.columns}
    has_check.update(check.columns[0].name.lower() for check in needed if len(check.columns) == 1)
    for column in columns:
        if column.is_critical and column.name.lower() not in has_check:
            citation = Citation("This column is critical, but has no check. Add one", column.id)
            needed.append(DraftCheck(None, (column,), (citation,)))

    checks, left_out = [], []
    for check in needed:
        names = [column.name for column in check.columns]
        if ExistingCheck(check.kind, frozenset(map(str.lower, names))) in existing:
            continue
        if reason := _why_not_writable(check):
            left_out.append(f"{check.kind or 'any'} check on {', '.join(names)}: {reason}")
        else:
            checks.append(check)
    return Draft(tuple(checks), tuple(left_out))


def _column_checks(columns: Sequence[Column]) -> Iterator[DraftCheck]:
    for column in columns:
        if column.is_required:
            yield DraftCheck("missing", (column,), (Citation("The column is not nullable", column.id),))
        if column.codes or column.code_sets:
            citations = [
                Citation(f"Allowed values from the code set {each.name}", each.id) for each in column.code_sets
            ]
            if column.has_own_codes:
                citations.append(Citation("Allowed values of the column", column.id))
            yield DraftCheck("invalid", (column,), tuple(citations))


def _key_check(columns: Sequence[Column]) -> Iterator[DraftCheck]:
    if key := tuple(column for column in columns if column.is_key):
        citations = (Citation(f"The column {column.name} is in the primary key", column.id) for column in key)
        yield DraftCheck("duplicate", key, tuple(citations))


def _why_not_writable(check: DraftCheck) -> str | None:
    for column in check.columns:
        if column.is_nested:
            return "a nested field needs an expression in the data source's own SQL"
        if VARIABLE.search(column.name) or _ENDS_QUOTED_NAME.search(column.name) or not column.name.isprintable():
            return "the column's name has a quote, a bracket, a backslash, a control character or a Soda variable"
        if check.kind == "invalid" and not column.codes:
            return "its code set has no values that the account can see"
        if check.kind == "invalid" and any(
            VARIABLE.search(each) or _ENDS_QUOTED_VALUE.search(each) for each in column.codes
        ):
            return "an allowed value has a Soda variable, or a backslash that Soda does not escape"
    return None
