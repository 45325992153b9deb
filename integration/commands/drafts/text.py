"""A draft's file name and YAML text. Both depend on nothing but the dataset, the catalog and the check attributes."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from integration.collibra.client import asset_url
from integration.collibra.model import CatalogAsset
from integration.commands.drafts.rules import Column, Draft, DraftCheck
from integration.model import Dataset, DatasetAttribute, named
from integration.report.text import one_line
from integration.util.text import yaml_quoted

# Soda refuses two checks of one type on a column unless their qualifiers differ.
_QUALIFIER = "collibra"
_MAX_NAME_LENGTH = 200
# By check type: the end of its name, and its dimension.
_CHECKS = {
    "missing": ("is never missing", "Completeness"),
    "duplicate": ("is unique", "Uniqueness"),
    "invalid": ("has only allowed values", "Validity"),
}


def dataset_parts(dataset: Dataset) -> tuple[str, ...]:
    return (dataset.datasource, *dataset.path)


def contract_name(dataset: Dataset) -> str:
    return dataset.contract_name or "/".join(dataset_parts(dataset))


def _dimension_lines(attribute: DatasetAttribute, dimension: str) -> list[str]:
    """A value that Soda does not allow may stop a whole scan, so it becomes a comment."""
    name = yaml_quoted(attribute.name)
    value = dimension if attribute.type == "text" else named({each: each for each in attribute.allowed}, dimension)
    if not value:
        return [f"# Left out: the dimension {dimension} is not an allowed value of Soda's check attribute {name}."]
    text = f"[{yaml_quoted(value)}]" if attribute.type == "multi_select" else yaml_quoted(value)
    return ["attributes:", f"  {name}: {text}"]


def file_name(dataset: Dataset) -> str:
    """A name that had to be changed gets a hash, so that it still belongs to one dataset."""
    parts = dataset_parts(dataset)
    safe_parts = tuple(re.sub(r"[^A-Za-z0-9_-]+", "_", part) or "_" for part in parts)
    name = ".".join(safe_parts)
    if safe_parts != parts or len(name) > _MAX_NAME_LENGTH:
        name = f"{name[:_MAX_NAME_LENGTH]}~{hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]}"
    return f"{name}.yml"


class ContractWriter:
    def __init__(self, collibra_url: str, dimension_attribute: DatasetAttribute | None) -> None:
        self._collibra_url = collibra_url
        self._dimension_attribute = dimension_attribute

    def text(self, dataset: Dataset, table: CatalogAsset, draft: Draft, warnings: Iterable[str]) -> str:
        by_column: defaultdict[Column, list[DraftCheck]] = defaultdict(list)
        on_dataset = []
        for check in draft.checks:
            if len(check.columns) == 1:
                by_column[check.columns[0]].append(check)
            else:
                on_dataset.append(check)
        lines = [
            "# A draft for review, with only the checks that the dataset lacks. Merge it into any existing contract.",
            "# Do not verify it with --publish: Soda Cloud may take it for the dataset's whole set of checks.",
            *(f"# Warning: {warning}." for warning in warnings),
            self._comment(f"Table {table.name}", table.id),
            *(f"# Left out: {one_line(reason, width=None)}." for reason in draft.left_out),
            f"dataset: {yaml_quoted(contract_name(dataset))}",
            "columns:" if by_column else "columns: []",
        ]
        for column in sorted(by_column, key=lambda each: (each.name, each.id)):
            lines.append(f"  - name: {yaml_quoted(column.name)}")
            lines += (f"    {line}" for line in self._checks(by_column[column]))
        return "\n".join([*lines, *self._checks(on_dataset), ""])

    def _checks(self, checks: Sequence[DraftCheck]) -> Iterator[str]:
        if any(check.kind for check in checks):
            yield "checks:"
        for check in checks:
            comments = [self._comment(citation.text, citation.asset_id) for citation in check.citations]
            if check.kind:
                # Soda Core would make a comment above a check part of the previous check's definition.
                yield f"  - {check.kind}:"
                yield from (f"      {line}" for line in (*comments, *self._options(check.kind, check.columns)))
            else:
                yield from comments

    def _options(self, kind: str, columns: Sequence[Column]) -> Iterator[str]:
        ending, dimension = _CHECKS[kind]
        names = [column.name for column in columns]
        subject = names[0] if len(names) == 1 else f"The key ({', '.join(names)})"
        yield f"name: {yaml_quoted(f'{subject} {ending}')}"
        yield f"qualifier: {_QUALIFIER}"
        if len(names) > 1:
            yield f"columns: [{', '.join(map(yaml_quoted, names))}]"
        if kind == "invalid":
            yield from _valid_values(columns[0])
        if self._dimension_attribute:
            yield from _dimension_lines(self._dimension_attribute, dimension)

    def _comment(self, text: str, asset_id: str) -> str:
        return "# " + one_line(f"{text}: {asset_url(self._collibra_url, asset_id)}", width=None)


def _valid_values(column: Column) -> Iterator[str]:
    literals, invalid_codes = column.valid_values
    for codes, reason in ((column.obsolete_codes, "is obsolete"), (invalid_codes, f"does not fit {column.data_type}")):
        for code in codes:
            yield "# " + one_line(f"Left out: the code {yaml_quoted(code)} {reason}.", width=None)
    yield "valid_values:"
    yield from (f"  - {literal}" for literal in literals)
