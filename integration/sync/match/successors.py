"""Finds the live check that takes the place of a removed asset: the one with the same table, column and name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from integration.collibra.model import CatalogAsset, ExistingAsset
from integration.model import Dataset
from integration.sync.match.asset_names import column_in_name, dataset_in_name, display_name, normalised
from integration.sync.match.classify import Catalog
from integration.sync.plan.changes import Plan, PlannedCheck

# One way to say where a check is. Thousands of checks can share a name, so they are indexed by these too.
Place = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Predecessor:
    """What the asset of a removed check still tells about that check."""

    asset_id: str
    name: str
    # The full names of the tables and columns that it is linked to.
    subjects: frozenset[str]
    # These two come from a full name that the sync generated. Otherwise they are empty and None.
    dataset: str
    column: str | None


@dataclass(frozen=True, slots=True)
class Candidate:
    row: PlannedCheck
    # The full name of the check's table in Collibra.
    table: str | None


@dataclass(frozen=True, slots=True)
class Succession:
    successor: PlannedCheck | None = None
    is_ambiguous: bool = False


def plan_successions(
    plan: Plan, table_of: Callable[[Dataset], CatalogAsset | None], catalog: Catalog
) -> dict[str, Succession]:
    """By the id of each check asset that the plan removes."""
    removed = [catalog.assets[change.asset_id] for change in plan.changes if change.kind == "check" and change.removal]
    if not removed:
        return {}
    live = [Candidate(row, table.name if (table := table_of(row.check.dataset)) else None) for row in plan.checks]
    successions: dict[str, Succession] = {}
    # An asset that was retired earlier must not make the match of an active one ambiguous.
    for is_retired in {asset.is_retired for asset in removed}:
        group = [_predecessor(asset, catalog) for asset in removed if asset.is_retired == is_retired]
        successions.update(find_successors(group, live))
    return successions


def _predecessor(asset: ExistingAsset, catalog: Catalog) -> Predecessor:
    delimiter = catalog.resolved.delimiter
    links = catalog.subjects_of(asset)
    # A steward may have linked the asset to further tables.
    own_links = [each for each in links if each.author in catalog.accounts]
    dataset = dataset_in_name(asset, delimiter)
    return Predecessor(
        asset_id=asset.id,
        name=asset.display_name,
        subjects=frozenset(each.other_name for each in (own_links if dataset else own_links or links)),
        dataset=dataset,
        column=column_in_name(asset, delimiter),
    )


def find_successors(removed: Iterable[Predecessor], live: Iterable[Candidate]) -> Mapping[str, Succession]:
    """By the id of each removed asset. A match must be the only one for both of its sides."""
    index: defaultdict[tuple[str, Place], list[PlannedCheck]] = defaultdict(list)
    for candidate in live:
        for place in _places_of_check(candidate):
            index[_folded(display_name(candidate.row.check)), place].append(candidate.row)
    matches = {
        old.asset_id: {
            row.asset_id: row for place in _places_of_asset(old) for row in index.get((_folded(old.name), place), ())
        }
        for old in removed
    }
    claims = Counter(asset_id for found in matches.values() for asset_id in found)
    successions = {}
    for old_id, found in matches.items():
        rows = list(found.values())
        if len(rows) == 1 and claims[rows[0].asset_id] == 1:
            successions[old_id] = Succession(successor=rows[0])
        else:
            successions[old_id] = Succession(is_ambiguous=bool(rows))
    return successions


def _places_of_check(new: Candidate) -> Iterator[Place]:
    check, subject = new.row.check, new.row.subject
    column = _folded(check.column or "")
    if subject and subject != new.table:
        yield "column", subject
    if subject and new.table:
        # A check is linked to the table if it has no column, or if Collibra lacks that column.
        yield "table", new.table, column
    if check.dataset.path:
        kind = "name of a linked check" if subject else "name of an unlinked check"
        yield kind, column, check.dataset.qualified_name
        yield kind, column, *_name_parts(".".join(check.dataset.path))


def _places_of_asset(old: Predecessor) -> Iterator[Place]:
    column = _folded(old.column or "")
    for subject in old.subjects:
        yield "column", subject
        yield "table", subject, column
    if old.column is None:
        return
    # Soda's names count only if one of the two is not linked.
    for kind in ["name of an unlinked check", *([] if old.subjects else ["name of a linked check"])]:
        yield kind, column, old.dataset
        # Soda v4 puts the data source before the database, so only the ends of the names are compared.
        parts = _name_parts(old.dataset)
        yield from ((kind, column, *parts[start:]) for start in range(len(parts)))


def _name_parts(qualified_name: str) -> list[str]:
    return [_folded(part) for part in re.split(r"[./]", qualified_name)]


def _folded(name: str) -> str:
    return normalised(name).strip('"`').casefold()
