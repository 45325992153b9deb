"""Everything that a run reads before it plans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from integration.collibra.model import CatalogAsset, CurrentState, Group, Person, TableSummaries
from integration.collibra.resolve.config import ResolvedConfig
from integration.model import Capabilities, Check, Dataset, DatasetAttribute, Link, Owner, Reject, Snapshot
from integration.sync.options import Options
from integration.util.warnings import RunWarning


@dataclass(frozen=True, slots=True)
class SkippedDataset:
    dataset: Dataset
    reason: str
    # The config key or flag behind it. Empty if no setting is.
    key: str


@dataclass(frozen=True, slots=True)
class SkippedCheck:
    check: Check
    reason: str
    key: str


@dataclass(frozen=True, slots=True)
class TableMatch:
    """How a dataset was matched to a table."""

    # The tables that fit. Several are an ambiguous match.
    candidates: Sequence[CatalogAsset] = ()
    table: CatalogAsset | None = None
    # "kept" is the table that the dataset's checks are already linked to, while no single one fits.
    method: Literal["name", "mapping", "kept"] = "name"
    # The config key that chose or narrowed the candidates, if any did.
    key: str = ""
    # What was looked for, to follow "Collibra has no table".
    wanted: str = ""
    # False if nothing but a name without a database or schema points to the table.
    confirmed: bool = True
    # Every table whose name has the same last segment.
    same_name: Sequence[CatalogAsset] = ()


_NO_MATCH = TableMatch()


@dataclass(frozen=True, kw_only=True, slots=True)
class Matches:
    """The candidates in Collibra for each name in Soda. Several candidates are an ambiguous match."""

    # By dataset id.
    tables: Mapping[str, TableMatch] = field(default_factory=dict)
    # By table id and Soda's column name.
    columns: Mapping[tuple[str, str], list[CatalogAsset]] = field(default_factory=dict)
    # By the key of an attribute relation, and the name in a check's attribute.
    named_assets: Mapping[str, Mapping[str, list[CatalogAsset]]] = field(default_factory=dict)
    # Tables to suggest where no name matches, by the text that was searched for.
    near_tables: Mapping[str, Sequence[CatalogAsset]] = field(default_factory=dict)

    def table_of(self, dataset: Dataset) -> CatalogAsset | None:
        return self.tables.get(dataset.id, _NO_MATCH).table

    def confirmed_table_of(self, dataset: Dataset) -> CatalogAsset | None:
        match = self.tables.get(dataset.id, _NO_MATCH)
        return match.table if match.confirmed else None


@dataclass(frozen=True, kw_only=True, slots=True)
class WriteBackInputs:
    # These two are by table id.
    table_owners: Mapping[str, set[Person | Group]] = field(default_factory=dict)
    table_metadata: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)
    # Soda's users and groups, and its dataset attributes. Each is None if it was not read.
    soda_owners: Sequence[Owner] | None = None
    dataset_attributes: Sequence[DatasetAttribute] | None = None
    # One for each part that the account was not allowed to read.
    rejects: tuple[Reject, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Inputs:
    now: datetime
    options: Options
    capabilities: Capabilities
    resolved: ResolvedConfig
    snapshot: Snapshot
    current: CurrentState
    # The datasets and checks that pass every filter.
    datasets: Sequence[Dataset]
    checks: Sequence[Check]
    # Every other dataset, and the checks that are left out although their dataset passes the filters.
    skipped: tuple[SkippedDataset, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()
    # The domain for each dataset's checks, by dataset id.
    domains: Mapping[str, str]
    matches: Matches
    write_back: WriteBackInputs = field(default_factory=WriteBackInputs)
    table_summaries: TableSummaries = field(default_factory=TableSummaries)
    # Links to failed-row samples by check key, or None if they were not read.
    samples: Mapping[str, Link] | None = None
    warnings: tuple[RunWarning, ...] = ()


def only(candidates: Sequence[CatalogAsset]) -> CatalogAsset | None:
    return candidates[0] if len(candidates) == 1 else None
