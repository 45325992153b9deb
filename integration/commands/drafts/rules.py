"""Decides which checks a table's contract needs. Nothing here sends a request."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from integration.collibra.model import CatalogAsset
from integration.commands.drafts.codes import ValidValues, valid_values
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
    # False if it is missing from the source.
    exists: bool = True
    data_type: str = ""
    is_required: bool = False
    is_key: bool = False
    is_critical: bool = False
    codes: tuple[str, ...] = ()
    obsolete_codes: tuple[str, ...] = ()
    # Whether some codes are related to the column itself, and the code sets that have the others.
    has_own_codes: bool = False
    code_sets: tuple[CatalogAsset, ...] = ()

    @property
    def valid_values(self) -> ValidValues:
        return valid_values(self.codes, self.data_type)


@dataclass(frozen=True, slots=True)
class ExistingCheck:
    kind: Kind | None
    # The ids of its columns. None stands for a name that fits no single column.
    columns: frozenset[str | None]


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
    current = [column for column in columns if column.exists]
    needed = [*_column_checks(current), *_key_check(columns)]
    # A check on several columns is linked to the table, so it covers none of them.
    has_check = {each for check in existing if len(check.columns) == 1 for each in check.columns}
    has_check.update(check.columns[0].id for check in needed if len(check.columns) == 1)
    for column in current:
        if column.is_critical and column.id not in has_check:
            citation = Citation("This column is critical, but has no check. Add one", column.id)
            needed.append(DraftCheck(None, (column,), (citation,)))

    checks, left_out = [], []
    for check in needed:
        names = [column.name for column in check.columns]
        if ExistingCheck(check.kind, frozenset(column.id for column in check.columns)) in existing:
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
        elif column.is_key:
            # A duplicate check ignores missing values.
            yield DraftCheck("missing", (column,), (Citation("The column is in the primary key", column.id),))
        if column.codes or column.obsolete_codes or column.code_sets:
            citations = [
                Citation(f"Allowed values from the code set {each.name}", each.id) for each in column.code_sets
            ]
            if column.has_own_codes:
                citations.append(Citation("Allowed values of the column", column.id))
            yield DraftCheck("invalid", (column,), tuple(citations))


def _key_check(columns: Sequence[Column]) -> Iterator[DraftCheck]:
    key = tuple(column for column in columns if column.is_key)
    if any(column.exists for column in key):
        citations = (Citation(f"The column {column.name} is in the primary key", column.id) for column in key)
        yield DraftCheck("duplicate", key, tuple(citations))


def _why_not_writable(check: DraftCheck) -> str | None:
    for column in check.columns:
        if not column.exists:
            return f"the key's column {column.name} is missing from the source, and the rest may not be unique"
        if column.is_nested:
            return "a nested field needs an expression in the data source's own SQL"
        if VARIABLE.search(column.name) or _ENDS_QUOTED_NAME.search(column.name) or not column.name.isprintable():
            return "the column's name has a quote, a bracket, a backslash, a control character or a Soda variable"
        if check.kind == "invalid" and not (column.codes or column.obsolete_codes):
            return "its code set has no values that the account can see"
        if check.kind != "invalid":
            continue
        literals, invalid_codes = column.valid_values
        if not literals:
            return "each of its codes is obsolete or does not fit the column's data type"
        if any(
            VARIABLE.search(each) or _ENDS_QUOTED_VALUE.search(each) for each in set(column.codes) - set(invalid_codes)
        ):
            return "an allowed value has a Soda variable, or a backslash that Soda does not escape"
    return None
