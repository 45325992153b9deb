"""Finds the table of a dataset, the column of a check, and dimensions by name. It never guesses between two."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.full_names import Path, lower_case, split_name
from integration.collibra.lookup import look_up
from integration.collibra.model import CatalogAsset
from integration.config.schema import CollibraGeneral
from integration.model import Dataset, named, unquoted
from integration.util.json_values import Json

_MISSING_STATUS = "missing from source"
_COLUMN_SUFFIX = re.compile(r"\s*\(column\)\s*$", re.IGNORECASE)
_CAST = re.compile(r"::[\w (),:\[\]]+$")
# Keeps a URL under 4,000 characters even when each one is escaped.
LONGEST_SEARCH = 300


def catalog_asset(row: Json) -> CatalogAsset:
    return CatalogAsset(
        id=row["id"],
        name=str(row.get("name")),
        domain=sys.intern(id_of(row, "domain")),
        domain_name=sys.intern(name_of(row, "domain")),
        status_name=sys.intern(name_of(row, "status")),
    )


class Matcher:
    """Each method gives the candidates that remain: one is a match, and several are an ambiguous match."""

    def __init__(self, client: CollibraClient, resolved: ResolvedConfig, general: CollibraGeneral) -> None:
        self._client = client
        self._resolved = resolved
        self._delimiter = general.naming_delimiter.strip()
        self._prefixes = general.datasource_prefixes
        # The domain and full name of each table that `tables` has considered.
        self._seen: set[tuple[str, str]] = set()

    def tables(self, datasets: Iterable[Dataset]) -> dict[str, list[CatalogAsset]]:
        """By dataset id."""
        paths = {dataset.id: (dataset, self._path(*dataset.path)) for dataset in datasets if dataset.path}
        endings = {lower_case(path) for _, path in paths.values()}
        lengths = {len(ending) for ending in endings}

        def keep(row: Json) -> tuple[set[Path], CatalogAsset] | None:
            path = lower_case(self._path(str(row.get("name"))))
            fits = {path[-length:] for length in lengths} & endings
            return (fits, catalog_asset(row)) if fits else None

        # Quotes or spaces may follow the last part, which rules out a search by the end.
        names = {path[-1].lower(): path[-1] for _, path in paths.values()}
        targets = [{"name": name[:LONGEST_SEARCH], "nameMatchMode": "ANYWHERE"} for name in names.values()]
        candidates: defaultdict[Path, set[CatalogAsset]] = defaultdict(set)
        for fits, table in look_up(self._client, "/assets", {"typeIds": [self._resolved.table_type]}, targets, keep):
            self._seen.add((table.domain, table.name))
            for ending in fits:
                candidates[ending].add(table)
        return {key: self._best_tables(*entry, candidates[lower_case(entry[1])]) for key, entry in paths.items()}

    def columns(self, wanted: Iterable[tuple[CatalogAsset, str]]) -> dict[tuple[str, str], list[CatalogAsset]]:
        """By the table's id and the column as Soda spells it."""
        paths = {(table, column): self._column_path(table, column) for table, column in wanted}
        folded = set(map(lower_case, paths.values()))

        def keep(row: Json) -> tuple[Path, CatalogAsset] | None:
            path = self._path(_COLUMN_SUFFIX.sub("", str(row.get("name"))))
            return (path, catalog_asset(row)) if lower_case(path) in folded else None

        names = {table.name[:LONGEST_SEARCH] for table, _ in paths}
        targets = [{"name": name, "nameMatchMode": "START"} for name in sorted(names)]
        candidates: defaultdict[Path, dict[CatalogAsset, Path]] = defaultdict(dict)
        for path, column in look_up(self._client, "/assets", {"typeIds": [self._resolved.column_type]}, targets, keep):
            candidates[lower_case(path)][column] = path
        return {
            (table.id, column): self._best_columns(table, path, candidates[lower_case(path)])
            for (table, column), path in paths.items()
        }

    def dimensions(self, names: Iterable[str]) -> dict[str, list[CatalogAsset]]:
        query = {"typeIds": [self._resolved.dimension_type], "domainId": self._resolved.dimension_domain}
        candidates: defaultdict[str, set[CatalogAsset]] = defaultdict(set)
        for row in self._client.rows("/assets", query):
            for name in filter(None, (row.get("name"), row.get("displayName"))):
                candidates[name.strip().casefold()].add(catalog_asset(row))
        return {name: _preferring(candidates[name.casefold()], _is_named(name)) for name in names}

    def _path(self, *names: str) -> Path:
        return tuple(segment for name in names for segment in split_name(name, self._delimiter))

    def _column_path(self, table: CatalogAsset, column: str) -> Path:
        return self._path(table.name, unquoted(_CAST.sub("", column.strip())))

    def _best_tables(self, dataset: Dataset, path: Path, candidates: set[CatalogAsset]) -> list[CatalogAsset]:
        if prefix := named(self._prefixes, dataset.datasource):
            start = tuple(filter(None, lower_case(self._path(prefix))))
            candidates = {each for each in candidates if lower_case(self._path(each.name))[: len(start)] == start}
        return _preferring(candidates, lambda each: self._path(each.name)[-len(path) :] == path, _in_source)

    def _best_columns(
        self, table: CatalogAsset, path: Path, candidates: Mapping[CatalogAsset, Path]
    ) -> list[CatalogAsset]:
        # A table whose name differs only in case is another table, with columns of its own.
        start = self._path(table.name)
        own = [column for column, its_path in candidates.items() if its_path[: len(start)] == start]
        # So is one of the very same name in another domain.
        own = [each for each in own if each.domain == table.domain or (each.domain, table.name) not in self._seen]
        return _preferring(
            own, lambda each: each.domain == table.domain, lambda each: candidates[each] == path, _in_source
        )


def _in_source(found: CatalogAsset) -> bool:
    return found.status_name.casefold() != _MISSING_STATUS


def _is_named(name: str) -> Callable[[CatalogAsset], bool]:
    return lambda found: found.name == name


def _preferring(candidates: Iterable[CatalogAsset], *preferences: Callable[[CatalogAsset], bool]) -> list[CatalogAsset]:
    best = sorted(candidates, key=lambda each: (each.name, each.id))
    for preferred in preferences:
        if len(best) > 1:
            best = list(filter(preferred, best)) or best
    return best
