"""The rules that match a dataset to its table: by `table_mapping`, or else by the end of the table's full name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from integration.collibra.model import CatalogAsset
from integration.collibra.names import Path, TablesByName, in_source, lower_case, split_name
from integration.config import Config
from integration.config.fields import is_uuid
from integration.config.schema import TableMappingEntry
from integration.model import Dataset, named
from integration.util.text import matches_glob
from integration.util.warnings import RunWarning

PREFIXES_KEY = "collibra.general.datasource_prefixes"
_PLACEHOLDER = re.compile(r"\{\s*(name|schema|database)\s*\}", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[]")
_SEGMENTS_FROM_END = {"name": 1, "schema": 2, "database": 3}

SHARED_TABLE = (
    "Datasets get no owners or attributes while several data sources match their table. Leave out a development"
    f" copy with soda.general.exclude_datasources, or confirm the right source in table_mapping or {PREFIXES_KEY}"
)
_MISSING_FROM_SOURCE = 'Tables with the status "Missing from source" give their datasets no owners or attributes'
_UNKNOWN_TABLE = "Entries of table_mapping name tables that Collibra does not have"


@dataclass(frozen=True, slots=True)
class TableMatch:
    """How a dataset was matched to a table."""

    # The tables that fit. Several are an ambiguous match.
    candidates: Sequence[CatalogAsset] = ()
    table: CatalogAsset | None = None
    # The config key that chose or narrowed the candidates, if any did.
    key: str = ""
    # What was looked for, to follow "Collibra has no table".
    wanted: str = ""
    # The data sources of all the datasets that match the table, if there are several and no setting chose it.
    shared_by: tuple[str, ...] = ()
    # Every table whose name has the same last segment.
    same_name: Sequence[CatalogAsset] = ()
    # Whether `table: none` says that the dataset has no table.
    is_mapped_to_none: bool = False
    # Whether the entry gives an id or a full name without placeholders, and Collibra has no such table.
    names_missing_table: bool = False

    @property
    def confirmed(self) -> bool:
        """Whether the table is certain enough to give the dataset its owners."""
        return self.table is not None and in_source(self.table) and not self.shared_by

    @property
    def is_partial(self) -> bool:
        """Whether one table fits, but the dataset has too little of its full name to be sure."""
        return self.table is None and len(self.candidates) == 1


def only(candidates: Sequence[CatalogAsset]) -> CatalogAsset | None:
    return candidates[0] if len(candidates) == 1 else None


def entry_matches(entry: TableMappingEntry, dataset: Dataset) -> bool:
    return matches_glob(dataset.datasource, entry.datasource) and matches_glob(dataset.qualified_name, entry.dataset)


def mapped_name(template: str, dataset: Dataset) -> str:
    """A placeholder for a segment that the dataset lacks stays as it is, so that no table matches."""

    def segment(placeholder: re.Match[str]) -> str:
        position = _SEGMENTS_FROM_END[placeholder[1].lower()]
        return dataset.path[-position] if position <= len(dataset.path) else placeholder[0]

    return _PLACEHOLDER.sub(segment, template)


def mapped_tables(datasets: Iterable[Dataset], config: Config) -> dict[str, tuple[int, str]]:
    """By dataset id: the position of the first matching entry, and the id or full name that it gives."""
    mapped = {}
    for dataset, positions in _matching_entries(datasets, config):
        if dataset.path and positions:
            position = min(positions)
            target = config.table_mapping[position].table
            table = target.lower() if is_uuid(target.lower()) else mapped_name(target, dataset)
            mapped[dataset.id] = position, table
    return mapped


def match_tables(
    datasets: Iterable[Dataset], mapped: Mapping[str, tuple[int, str]], tables: Iterable[CatalogAsset], config: Config
) -> dict[str, TableMatch]:
    """By dataset id. `tables` has every table whose last segment is that of a dataset or of a mapped table."""
    general = config.collibra.general
    index = _TableIndex(tables, general.naming_delimiter)
    matches = {}
    for dataset in datasets:
        if not dataset.path:
            continue
        path = index.path(*dataset.path)
        if dataset.id in mapped:
            match = _by_mapping(index, *mapped[dataset.id], config)
        else:
            match = _by_name(index, dataset, path, config)
        table = only(match.candidates)
        # A full name starts with a system, which Soda does not know. MySQL has no level between database and table.
        if table and not match.key and len(path) < min(len(_SEGMENTS_FROM_END), len(index.path(table.name)) - 1):
            table = None
        matches[dataset.id] = replace(match, table=table, same_name=index.ending_in(path[-1:]))
    return matches


def with_shared_tables(
    matches: Mapping[str, TableMatch], datasets: Sequence[Dataset], tables: TablesByName, config: Config
) -> dict[str, TableMatch]:
    """Two data sources on one table are often a development copy beside production, even if only one has checks."""
    all_matches = _with_other_datasets(matches, datasets, tables.by_id.values(), config)
    sources: defaultdict[CatalogAsset | None, set[str]] = defaultdict(set)
    for dataset in datasets:
        sources[all_matches.get(dataset.id, TableMatch()).table].add(dataset.datasource)
    shared = {table: tuple(sorted(names)) for table, names in sources.items() if table and len(names) > 1}
    return {
        key: replace(match, shared_by=shared[match.table]) if match.table in shared and not match.key else match
        for key, match in matches.items()
    }


def _with_other_datasets(
    matches: Mapping[str, TableMatch], datasets: Iterable[Dataset], tables: Iterable[CatalogAsset], config: Config
) -> Mapping[str, TableMatch]:
    others = [dataset for dataset in datasets if dataset.id not in matches]
    return {**matches, **match_tables(others, mapped_tables(others, config), tables, config)} if others else matches


def tables_with_datasets(
    datasets: Iterable[Dataset], matches: Mapping[str, TableMatch], config: Config, tables: Iterable[CatalogAsset]
) -> frozenset[str]:
    """The ids of the tables that fit any of the datasets, including those that have no match yet."""
    all_matches = _with_other_datasets(matches, datasets, tables, config).values()
    return frozenset(table.id for match in all_matches for table in match.candidates)


def unused_settings(datasets: Sequence[Dataset], config: Config) -> Iterator[RunWarning]:
    """`datasets` must be all that the source has."""
    used = {position for _, positions in _matching_entries(datasets, config) for position in positions}
    for position, entry in enumerate(config.table_mapping):
        if position not in used:
            case = f"table_mapping[{position}]: dataset {entry.dataset}, data source {entry.datasource}"
            yield RunWarning("Entries of table_mapping that match no dataset in Soda Cloud", case)
    datasources = {dataset.datasource.strip().casefold() for dataset in datasets}
    for name in config.collibra.general.datasource_prefixes:
        if name.casefold() not in datasources:
            yield RunWarning(f"Keys of {PREFIXES_KEY} that name no data source in Soda Cloud", name)


def match_warnings(datasets: Iterable[Dataset], matches: Mapping[str, TableMatch]) -> Iterator[RunWarning]:
    for dataset in datasets:
        match = matches.get(dataset.id, TableMatch())
        if match.table and match.shared_by:
            yield RunWarning(SHARED_TABLE, f"{match.table.name}: {', '.join(match.shared_by)}", (dataset.id,))
        elif match.table and not match.confirmed:
            yield RunWarning(_MISSING_FROM_SOURCE, match.table.name, (dataset.id,))
        elif match.names_missing_table:
            case = f"{match.key}: no table {match.wanted}"
            yield RunWarning(_UNKNOWN_TABLE, case, (dataset.id,), needs_attention=True)


class _TableIndex:
    """Finds tables by the end of their full name, in time proportional to the number found."""

    def __init__(self, tables: Iterable[CatalogAsset], delimiter: str) -> None:
        self._delimiter = delimiter
        self._by_ending: defaultdict[Path, list[CatalogAsset]] = defaultdict(list)
        self._best: dict[tuple[Path, Path], list[CatalogAsset]] = {}
        self.by_id = {table.id: table for table in sorted(tables, key=lambda each: (each.name, each.id))}
        self._paths = {table.id: self.path(table.name) for table in self.by_id.values()}
        for table in self.by_id.values():
            path = lower_case(self._paths[table.id])
            for start in range(len(path)):
                self._by_ending[path[start:]].append(table)

    def path(self, *names: str) -> Path:
        return tuple(segment for name in names for segment in split_name(name, self._delimiter))

    def ending_in(self, ending: Path) -> list[CatalogAsset]:
        return self._by_ending.get(lower_case(ending), [])

    def best_ending_in(self, ending: Path, start: Path) -> list[CatalogAsset]:
        """`start` is in lower case. Many datasets can share one name, so the answer is kept."""
        if (ending, start) not in self._best:
            tables = [
                each for each in self.ending_in(ending) if lower_case(self._paths[each.id][: len(start)]) == start
            ]
            self._best[ending, start] = self._best_of(tables, ending)
        return self._best[ending, start]

    def best_named(self, path: Path) -> list[CatalogAsset]:
        return self._best_of([each for each in self.ending_in(path) if len(self._paths[each.id]) == len(path)], path)

    def _best_of(self, tables: Iterable[CatalogAsset], ending: Path) -> list[CatalogAsset]:
        # Letter case decides only between full names that differ in nothing else.
        spellings: defaultdict[Path, list[CatalogAsset]] = defaultdict(list)
        for table in tables:
            spellings[lower_case(self._paths[table.id])].append(table)
        remaining = []
        for group in spellings.values():
            remaining += [each for each in group if self._paths[each.id][-len(ending) :] == ending] or group
        return list(filter(in_source, remaining)) or remaining


def _matching_entries(datasets: Iterable[Dataset], config: Config) -> Iterator[tuple[Dataset, list[int]]]:
    """The positions of each dataset's entries. There can be one per dataset, so only those that may fit are tried."""
    entries = config.table_mapping
    by_start: defaultdict[str, list[int]] = defaultdict(list)
    for position, entry in enumerate(entries):
        by_start[_WILDCARD.split(entry.dataset.casefold())[0]].append(position)
    for dataset in datasets:
        name = dataset.qualified_name.casefold()
        possible = [position for length in range(len(name) + 1) for position in by_start.get(name[:length], ())]
        yield dataset, [position for position in possible if entry_matches(entries[position], dataset)]


def _by_mapping(index: _TableIndex, position: int, table: str, config: Config) -> TableMatch:
    key = f"table_mapping[{position}]"
    # The entry decides, because {name} can also give "none".
    if config.table_mapping[position].table.casefold() == "none":
        return TableMatch(key=key, is_mapped_to_none=True)
    if is_uuid(table):
        candidates = [index.by_id[table]] if table in index.by_id else []
        wanted = f"with the id {table}"
    else:
        candidates = index.best_named(index.path(table))
        wanted = f"named {table}"
    is_missing = not candidates and not _PLACEHOLDER.search(config.table_mapping[position].table)
    return TableMatch(candidates=candidates, key=key, wanted=wanted, names_missing_table=is_missing)


def _by_name(index: _TableIndex, dataset: Dataset, path: Path, config: Config) -> TableMatch:
    general = config.collibra.general
    ending = f"ends in {general.naming_delimiter.join(dataset.path)}"
    prefix = named(general.datasource_prefixes, dataset.datasource)
    if not prefix:
        candidates = index.best_ending_in(path, ())
        return TableMatch(candidates=candidates, wanted=f"whose name {ending}")
    start = tuple(filter(None, lower_case(index.path(prefix))))
    return TableMatch(
        candidates=index.best_ending_in(path, start),
        key=f"{PREFIXES_KEY}.{dataset.datasource}",
        wanted=f"whose name starts with {prefix} and {ending}",
    )
