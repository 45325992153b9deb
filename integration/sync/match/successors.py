"""Finds the live check that takes the place of a removed asset: the one with the same table, column and name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from integration.collibra.model import ExistingAsset, StoredRelation
from integration.sync.inputs import Inputs
from integration.sync.match.asset_names import column_in_name, dataset_in_name, display_name, normalised
from integration.sync.plan.changes import CheckRow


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
    row: CheckRow
    # The full name of the check's table in Collibra.
    table: str | None


@dataclass(frozen=True, slots=True)
class Succession:
    successor: CheckRow | None = None
    is_ambiguous: bool = False


def predecessor(
    asset: ExistingAsset, relations: Iterable[StoredRelation], inputs: Inputs, delimiter: str
) -> Predecessor:
    uses = inputs.resolved.subject_uses()
    links = [each for each in relations if (each.type, each.own_end) in uses]
    # A steward may have linked the asset to further tables.
    own_links = [each for each in links if each.author in inputs.current.accounts]
    dataset = dataset_in_name(asset, delimiter)
    return Predecessor(
        asset_id=asset.id,
        name=asset.display_name,
        subjects=frozenset(each.other_name for each in (own_links if dataset else own_links or links)),
        dataset=dataset,
        column=column_in_name(asset, delimiter),
    )


def candidates(rows: Iterable[CheckRow], inputs: Inputs) -> Iterable[Candidate]:
    for row in rows:
        table = inputs.matches.table_of(row.check.dataset)
        yield Candidate(row=row, table=table.name if table else None)


def find_successors(removed: Iterable[Predecessor], live: Iterable[Candidate]) -> Mapping[str, Succession]:
    """By the id of each removed asset. A match must be the only one for both of its sides."""
    # Thousands of checks can share a name, so they are indexed by their table or column too.
    index: defaultdict[tuple[str, str], list[Candidate]] = defaultdict(list)
    for candidate in live:
        check = candidate.row.check
        for place in {candidate.row.subject, candidate.table, _name_parts(check.dataset.name)[-1]}:
            if place:
                index[_folded(display_name(check)), place].append(candidate)
    matches: dict[str, dict[str, CheckRow]] = {}
    for old in removed:
        places = (*old.subjects, _name_parts(old.dataset)[-1])
        nearby = [each for place in places for each in index.get((_folded(old.name), place), ())]
        matches[old.asset_id] = {each.row.asset_id: each.row for each in nearby if _is_same_place(old, each)}
    claims = Counter(asset_id for found in matches.values() for asset_id in found)
    successions = {}
    for old_id, found in matches.items():
        rows = list(found.values())
        if len(rows) == 1 and claims[rows[0].asset_id] == 1:
            successions[old_id] = Succession(successor=rows[0])
        else:
            successions[old_id] = Succession(is_ambiguous=bool(rows))
    return successions


def _is_same_place(old: Predecessor, new: Candidate) -> bool:
    check, subject = new.row.check, new.row.subject
    is_same_column = _folded(old.column or "") == _folded(check.column or "")
    if old.subjects and subject:
        if subject != new.table and subject in old.subjects:
            return True
        # A check is linked to the table if it has no column, or if Collibra lacks that column.
        return new.table in old.subjects and is_same_column
    if old.column is None or not is_same_column or not check.dataset.path:
        return False
    if old.dataset == check.dataset.qualified_name:
        return True
    # Soda v4 puts the data source before the database, so only the ends of the names are compared.
    path = _name_parts(".".join(check.dataset.path))
    return _name_parts(old.dataset)[-len(path) :] == path


def _name_parts(qualified_name: str) -> list[str]:
    return [_folded(part) for part in re.split(r"[./]", qualified_name)]


def _folded(name: str) -> str:
    return normalised(name).strip('"`').casefold()
