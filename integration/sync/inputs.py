"""Everything that a run reads before it plans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from integration.collibra.model import CatalogAsset
from integration.collibra.names import KnownTables, TablesByName
from integration.collibra.resolve.config import ResolvedConfig
from integration.identity import IdScope
from integration.model import Dataset, Link, Snapshot
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.selection import Selection
from integration.sync.match.tables import TableMatch
from integration.sync.read.results import MarkedColumns, WriteBackInputs
from integration.sync.scope import Scope
from integration.util.warnings import RunWarning

_NO_MATCH = TableMatch()


@dataclass(frozen=True, kw_only=True, slots=True)
class Matches:
    """The candidates in Collibra for each name in Soda. Several candidates are an ambiguous match."""

    # By dataset id.
    tables: Mapping[str, TableMatch] = field(default_factory=dict)
    # Every table that was read to match the datasets.
    known_tables: TablesByName = field(default_factory=lambda: TablesByName((), ">"))
    # By table id and Soda's column name.
    columns: Mapping[tuple[str, str], list[CatalogAsset]] = field(default_factory=dict)
    # By the key of an attribute relation, and the name in a check's attribute.
    named_assets: Mapping[str, Mapping[str, list[CatalogAsset]]] = field(default_factory=dict)
    # Tables to suggest where no name matches, by the text that was searched for.
    near_tables: Mapping[str, Sequence[CatalogAsset]] = field(default_factory=dict)

    def table_of(self, dataset: Dataset) -> CatalogAsset | None:
        return self.tables.get(dataset.id, _NO_MATCH).table

    def is_mapped_to_none(self, dataset: Dataset) -> bool:
        return self.tables.get(dataset.id, _NO_MATCH).is_mapped_to_none

    def confirmed_table_of(self, dataset: Dataset) -> CatalogAsset | None:
        match = self.tables.get(dataset.id, _NO_MATCH)
        return match.table if match.confirmed else None


@dataclass(frozen=True, kw_only=True, slots=True)
class Inputs:
    scope: Scope
    resolved: ResolvedConfig
    snapshot: Snapshot
    id_scopes: frozenset[IdScope]
    selection: Selection
    matches: Matches
    write_back: WriteBackInputs = field(default_factory=WriteBackInputs)
    # None unless the run measures their coverage.
    critical_columns: MarkedColumns | None = None
    # Links to failed-row samples by check key, or None if they were not read.
    samples: Mapping[str, Link] | None = None
    warnings: tuple[RunWarning, ...] = ()

    def known_tables(self) -> KnownTables:
        matches = self.matches
        tables = {match.table.id: match.table for match in matches.tables.values() if match.table}
        columns = {column.id: tables[table] for (table, _), found in matches.columns.items() for column in found}
        subjects = {
            check.key: [table.id, *(each.id for each in matches.columns.get((table.id, check.column or ""), ()))]
            for check in (() if self.scope.reads_whole_catalog else self.selection.all_checks())
            if (table := matches.table_of(check.dataset))
        }
        return KnownTables(matches.known_tables, tables | columns, subjects)

    def table_ids(self) -> set[str]:
        """The tables of the datasets that have checks."""
        return {table.id for table in map(self.matches.table_of, self.selection.with_checks()) if table}

    @property
    def known_checks(self) -> KnownChecks:
        return KnownChecks(
            scopes=self.id_scopes,
            adopts=self.scope.is_cloud,
            checks=self.snapshot.checks,
            existing_keys=self.snapshot.existing_keys,
            selected_keys=frozenset(check.key for check in self.selection.all_checks()),
        )
