"""Everything that a run reads before it plans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from integration.collibra.model import CatalogAsset, CurrentState, Group, Person
from integration.collibra.names import TablesByName
from integration.collibra.resolve.config import ResolvedConfig
from integration.identity import IdScope
from integration.model import Capabilities, Dataset, DatasetAttribute, Link, Owner, Reject, Snapshot
from integration.sync.coverage import CriticalColumns
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Rules
from integration.sync.match.selection import Selection
from integration.sync.match.tables import TableMatch
from integration.sync.options import Options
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

    def table_by_subject(self) -> dict[str, CatalogAsset]:
        """The table of each matched column and each matched table itself, by id."""
        tables = {match.table.id: match.table for match in self.tables.values() if match.table}
        return tables | {column.id: tables[table] for (table, _), found in self.columns.items() for column in found}

    def confirmed_table_of(self, dataset: Dataset) -> CatalogAsset | None:
        match = self.tables.get(dataset.id, _NO_MATCH)
        return match.table if match.confirmed else None


@dataclass(frozen=True, kw_only=True, slots=True)
class WriteBackInputs:
    # These two are by table id. The metadata has the stored values for each of Soda's attributes.
    table_owners: Mapping[str, set[Person | Group]] = field(default_factory=dict)
    table_metadata: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)
    # Soda's users and groups, and its dataset attributes. Each is None if it was not read.
    soda_owners: Sequence[Owner] | None = None
    dataset_attributes: Sequence[DatasetAttribute] | None = None
    # One for each part that the account was not allowed to read.
    rejects: tuple[Reject, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Inputs:
    options: Options
    capabilities: Capabilities
    rules: Rules
    snapshot: Snapshot
    scopes: frozenset[IdScope]
    selection: Selection
    current: CurrentState
    matches: Matches
    write_back: WriteBackInputs = field(default_factory=WriteBackInputs)
    # None unless the run measures their coverage.
    critical_columns: CriticalColumns | None = None
    # Links to failed-row samples by check key, or None if they were not read.
    samples: Mapping[str, Link] | None = None
    warnings: tuple[RunWarning, ...] = ()

    @property
    def resolved(self) -> ResolvedConfig:
        return self.rules.resolved

    @property
    def covers_source(self) -> bool:
        """Whether the run has every check of a whole organisation."""
        return self.capabilities.lists_all_checks and not self.options.narrowed

    def table_ids(self) -> set[str]:
        """The tables of the datasets that have checks."""
        return {table.id for table in map(self.matches.table_of, self.selection.with_checks()) if table}

    @property
    def known_checks(self) -> KnownChecks:
        return known_checks(self.snapshot, self.selection, self.scopes, self.capabilities)


def known_checks(
    snapshot: Snapshot, selection: Selection, scopes: frozenset[IdScope], capabilities: Capabilities
) -> KnownChecks:
    return KnownChecks(
        scopes=scopes,
        adopts=capabilities.lists_all_checks,
        checks=snapshot.checks,
        existing_keys=snapshot.existing_keys,
        selected_keys=frozenset(check.key for check in selection.all_checks()),
    )
