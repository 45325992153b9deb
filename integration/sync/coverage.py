"""Decides which critical columns have a check with a current result, and why the others have none."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from integration.collibra.model import CatalogAsset, ExistingAsset, Group, Person, StoredRelation
from integration.config import Config
from integration.sync.inputs import Inputs
from integration.sync.match.stored_results import is_retired
from integration.sync.match.tables import mapped_tables, match_tables
from integration.sync.plan.changes import AssetChange, CheckRow
from integration.sync.plan.results import is_managed, shows_current_result

Reason = Literal["table not in Soda", "no check", "only stale checks"]


@dataclass(frozen=True, kw_only=True, slots=True)
class CoverageInputs:
    columns: Sequence[CatalogAsset]
    # By column id, where the table is known.
    table_of: Mapping[str, CatalogAsset] = field(default_factory=dict)
    tables_in_soda: frozenset[str] = frozenset()
    # By table id.
    owners: Mapping[str, set[Person | Group]] = field(default_factory=dict)
    # The relations from the columns to checks, before the run.
    links: Sequence[StoredRelation] = ()
    # The linked assets that belong to none of the run's checks, by id.
    other_checks: Mapping[str, ExistingAsset] = field(default_factory=dict)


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


def tables_with_datasets(tables: Collection[CatalogAsset], inputs: Inputs, config: Config) -> set[str]:
    """The ids of the tables that fit any of the source's datasets, including those that are not synced."""
    matches = dict(inputs.matches.tables)
    others = [dataset for dataset in inputs.snapshot.datasets if dataset.id not in matches]
    matches.update(match_tables(others, mapped_tables(others, config), tables, config))
    return {table.id for match in matches.values() for table in (*match.candidates, match.table) if table}


def measure_coverage(
    found: CoverageInputs, rows: Iterable[CheckRow], applied: Sequence[AssetChange], inputs: Inputs, config: Config
) -> Coverage:
    """`applied` has the changes that were written, so a check whose asset or link was refused covers nothing."""
    is_current = {row.asset_id: row.check.passed is not None and not row.is_stale for row in rows}
    for asset in found.other_checks.values():
        if is_managed(asset, inputs.current.accounts) and not is_retired(asset, inputs.resolved, config):
            is_current[asset.id] = shows_current_result(asset, inputs.resolved, inputs.now, config)
    results = defaultdict(list)
    for column_id, asset_id in _links_after(found.links, applied):
        if asset_id in is_current:
            results[column_id].append(is_current[asset_id])

    columns = []
    for column in sorted(found.columns, key=lambda each: (each.domain_name, each.name, each.id)):
        table = found.table_of.get(column.id)
        table_id = table.id if table else ""
        owners = sorted({name for owner in found.owners.get(table_id, ()) for name in _labels(owner)})
        reason = _reason(results[column.id], table_id in found.tables_in_soda)
        columns.append(CriticalColumn(column=column, table=table, owners=tuple(owners), reason=reason))
    return Coverage(tuple(columns))


def _links_after(links: Iterable[StoredRelation], applied: Sequence[AssetChange]) -> list[tuple[str, str]]:
    """Pairs of a column's id and a check asset's id."""
    removed_relations = {relation.id for change in applied for relation in change.relations}
    removed_assets = {change.asset_id for change in applied if change.is_removal}
    pairs = [(link.asset, link.other) for link in links if link.id not in removed_relations]
    for change in applied:
        pairs += [(each.other, change.asset_id) for each in change.relations if each.is_to_subject and not each.id]
    return [(column_id, asset_id) for column_id, asset_id in pairs if asset_id not in removed_assets]


def _reason(are_current: Sequence[bool], is_in_soda: bool) -> Reason | None:
    if any(are_current):
        return None
    if are_current:
        return "only stale checks"
    return "no check" if is_in_soda else "table not in Soda"


def _labels(owner: Person | Group) -> Iterator[str]:
    """A group's name is read only with `owners.groups`. Otherwise its members are the owners."""
    if isinstance(owner, Person):
        yield owner.email or owner.name
    elif owner.name:
        yield owner.name
    else:
        yield from (member.email or member.name for member in owner.members)
