"""Suggests `table_mapping` entries for the datasets that have no table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from integration.collibra.model import CatalogAsset
from integration.collibra.names import TablesByName, lower_case, split_name
from integration.config import Config
from integration.config.schema import TableMappingEntry
from integration.model import Dataset, named
from integration.sync.inputs import Inputs
from integration.sync.match.near_tables import nearest, similar_tables
from integration.sync.match.tables import TableMatch, entry_matches
from integration.sync.plan.changes import PlannedCheck, SuggestedTable, Suggestion

# The config loader would take "${" for the start of a variable, and would strip spaces from both ends.
_SPECIAL = re.compile(r"[*?[]|\$(?=\{)|^\s|\s$")


@dataclass(frozen=True, slots=True)
class _Options:
    """The tables that an entry may give a dataset, best first. One that needs no entry has only its current table."""

    dataset: Dataset
    match: TableMatch
    needs_entry: bool
    tables: tuple[SuggestedTable, ...]
    # For each table, its full name with {name} at the end, or None if that would not find it.
    templates: tuple[str | None, ...]


def suggest(inputs: Inputs, rows: Iterable[PlannedCheck], config: Config) -> tuple[Suggestion, ...]:
    matches = inputs.matches.tables
    checked = {check.dataset.id for check in inputs.snapshot.checks}
    unsettled = {
        key for key, match in matches.items() if key in checked and not (match.table or match.is_mapped_to_none)
    }
    if not unsettled:
        return ()
    linked: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.subject and row.check.dataset.id in unsettled:
            linked[row.check.dataset.id].add(row.subject)
    by_source: defaultdict[str, list[_Options]] = defaultdict(list)
    for dataset in sorted(inputs.snapshot.datasets, key=lambda each: (each.qualified_name, each.id)):
        if dataset.id in matches:
            options = _options(dataset, dataset.id in unsettled, linked[dataset.id], inputs, config)
            by_source[dataset.datasource.casefold()].append(options)
    # A narrowed run does not know the tables of the other datasets that a glob would match.
    use_globs = not inputs.scope.is_narrowed
    return tuple(each for source in sorted(by_source) for each in _suggest_for_source(by_source[source], use_globs))


def _options(dataset: Dataset, needs_entry: bool, linked: set[str], inputs: Inputs, config: Config) -> _Options:
    """`linked` has the full names of the tables and columns that the dataset's checks are linked to."""
    general = config.collibra.general
    match = inputs.matches.tables[dataset.id]
    current = [match.table] if match.table else []
    known = {*current, *match.candidates}
    best = current
    if needs_entry:
        known.update(match.same_name or similar_tables(dataset, inputs.matches.near_tables))
        by_name = TablesByName(known, general.naming_delimiter)
        current += [table for table in known if table.name in linked]
        current += [table for name in linked for table in by_name.of(CatalogAsset("", name))]
        prefix = named(general.datasource_prefixes, dataset.datasource) or ""
        best = nearest(dataset, set(current), match.candidates, known, prefix)
    name_counts = Counter(lower_case(split_name(table.name, general.naming_delimiter)) for table in known)
    tables, templates = [], []
    for table in best:
        is_unique = name_counts[lower_case(split_name(table.name, general.naming_delimiter))] == 1
        # Braces could be taken for a placeholder or a variable.
        if is_unique and "{" not in table.name:
            tables.append(SuggestedTable(table=table.name))
            templates.append(_template(table, dataset))
        else:
            tables.append(SuggestedTable(table=table.id, note=f"{table.name} in {table.domain_name}"))
            templates.append(None)
    return _Options(
        dataset=dataset, match=match, needs_entry=needs_entry, tables=tuple(tables), templates=tuple(templates)
    )


def _template(table: CatalogAsset, dataset: Dataset) -> str | None:
    name = dataset.path[-1]
    if name and table.name[-len(name) :].lower() == name.lower():
        return table.name[: -len(name)] + "{name}"
    return None


def _suggest_for_source(datasets: Sequence[_Options], use_globs: bool) -> Iterator[Suggestion]:
    groups: defaultdict[str, list[_Options]] = defaultdict(list)
    by_name: defaultdict[str, list[_Options]] = defaultdict(list)
    for each in datasets:
        qualified_name = each.dataset.qualified_name
        by_name[qualified_name.casefold()].append(each)
        if each.needs_entry and each.tables:
            groups[qualified_name[: max(qualified_name.rfind(each.dataset.path[-1]), 0)]].append(each)
    covered: set[str] = set()
    for start, group in sorted(groups.items()):
        if use_globs and sum(each.dataset.id not in covered for each in group) > 1:
            pattern = _escape(start) + "*"
            entry = TableMappingEntry(dataset=pattern, table="{name}")
            matched = [each for each in datasets if entry_matches(entry, each.dataset)]
            if templates := _shared_templates(matched):
                fixed = [each for each in matched if each.needs_entry and each.tables]
                covered.update(each.dataset.id for each in fixed)
                yield _suggestion(pattern, templates, fixed)
        for each in group:
            if each.dataset.id not in covered:
                # No entry can tell apart names that differ only in letter case, but {name} follows each of them.
                same_name = by_name[each.dataset.qualified_name.casefold()]
                covered.update(other.dataset.id for other in same_name)
                tables = each.tables
                if len(same_name) > 1:
                    tables = _shared_templates(same_name) or tables
                yield _suggestion(_escape(each.dataset.qualified_name), tables, same_name)


def _shared_templates(matched: Sequence[_Options]) -> tuple[SuggestedTable, ...]:
    """The templates that suit every dataset that an entry matches. The first gives each its best table."""
    # No template finds a table for a dataset whose name is not in Collibra at all. It would still override `none`.
    affected = [each for each in matched if each.tables or each.match.same_name or each.match.is_mapped_to_none]
    firsts = {each.templates[0] if each.templates else None for each in affected}
    if len(firsts) > 1 or None in firsts:
        return ()
    shared = [each for each in affected[0].templates if each and all(each in other.templates for other in affected)]
    if len(shared) == 1 and any(len(each.match.candidates) > 1 for each in affected):
        # One entry would hide the choice between tables that fit equally well.
        return ()
    return tuple(SuggestedTable(table=template) for template in shared)


def _suggestion(pattern: str, tables: tuple[SuggestedTable, ...], datasets: Sequence[_Options]) -> Suggestion:
    return Suggestion(
        datasource=_escape(datasets[0].dataset.datasource) or "*",
        dataset=pattern,
        candidates=tables,
        datasets=tuple(each.dataset.qualified_name for each in datasets),
    )


def _escape(name: str) -> str:
    return _SPECIAL.sub(r"[\g<0>]", name)
