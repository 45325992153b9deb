"""Decides which critical columns have a check with a current result, and why the others have none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from integration.collibra.model import CatalogAsset, labels_of
from integration.sync.match.classify import Catalog
from integration.sync.plan.changes import PlannedCheck
from integration.sync.read.results import MarkedColumns

Reason = Literal["table not in Soda", "no check", "only stale checks"]


@dataclass(frozen=True, slots=True)
class CriticalColumn:
    column: CatalogAsset
    table: CatalogAsset | None
    owners: tuple[str, ...]
    # Why it is not covered, or None if it is.
    reason: Reason | None


@dataclass(frozen=True, slots=True)
class Coverage:
    columns: tuple[CriticalColumn, ...]

    @property
    def critical(self) -> int:
        return len(self.columns)

    @property
    def uncovered(self) -> list[CriticalColumn]:
        return [each for each in self.columns if each.reason]

    @property
    def covered(self) -> int:
        return self.critical - len(self.uncovered)


def measure_coverage(found: MarkedColumns, catalog: Catalog, rows: Iterable[PlannedCheck]) -> Coverage:
    """`rows` has the run's own checks, whose age is known even where their assets have no last-run date."""
    stale = {row.asset_id for row in rows if row.is_stale}
    results: dict[str, list[bool]] = {column.id: [] for column in found.columns}
    in_soda = set(found.tables_with_datasets)
    for asset in catalog.counted():
        in_soda |= catalog.tables_of(asset)
        for column_id in results.keys() & {each.other for each in catalog.subjects_of(asset)}:
            results[column_id].append(asset.result.is_current and asset.id not in stale)

    columns = []
    for column in sorted(found.columns, key=lambda each: (each.domain_name, each.name, each.id)):
        table = catalog.state.table_of.get(column.id)
        table_id = table.id if table else ""
        owners = labels_of(found.owners.get(table_id, ()))
        reason = _reason(results[column.id], table_id in in_soda)
        columns.append(CriticalColumn(column=column, table=table, owners=tuple(owners), reason=reason))
    return Coverage(tuple(columns))


def _reason(are_current: Sequence[bool], is_in_soda: bool) -> Reason | None:
    if any(are_current):
        return None
    if are_current:
        return "only stale checks"
    return "no check" if is_in_soda else "table not in Soda"
