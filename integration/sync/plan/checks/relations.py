"""The relations that a check's asset should have: to its table or column, and to the assets that it names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from integration.collibra.model import CatalogAsset, RelationUse, StoredRelation
from integration.collibra.names import listed
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.relation_uses import FormerUse
from integration.model import Check, Dataset, unquoted
from integration.sync.inputs import Matches
from integration.sync.match.asset_names import column_in_name, has_moved
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.match.tables import TableMatch, only
from integration.sync.plan.changes import RelationKind, Unlinked
from integration.sync.plan.checks.named_relations import describe_named
from integration.sync.plan.desired import DesiredRelations
from integration.util.warnings import RunWarning

_SETTINGS = "table_mapping or collibra.general.datasource_prefixes"
_NO_TABLE = "Datasets with no table in Collibra: their checks are not linked"
_AMBIGUOUS = f"Datasets that fit several tables: their checks are not linked until {_SETTINGS} chooses one"
_KEPT = (
    "Datasets that no longer match a single table keep their existing links. Their other checks are not linked, and"
    f" nothing is written back to Soda. Check naming_delimiter, {_SETTINGS}"
)
_WRONG_DELIMITER = "Tables whose names do not contain collibra.general.naming_delimiter keep their links to columns"
_PARTIAL = f"Datasets that have too little of their table's full name are not linked until {_SETTINGS} confirms it"
_FIX_RELATION_TYPE = "Ask the sync's operator to correct collibra.relation_types. --test-collibra shows what is wrong."
_NO_RELATION = Unlinked("The config names no valid relation type for tables or columns.", _FIX_RELATION_TYPE)
_NO_TABLE_RELATION = Unlinked(
    "collibra.relation_types.table_to_check_relation_type names no relation type for tables.", _FIX_RELATION_TYPE
)
_NO_DATASET = Unlinked("The check names no table.", "Ask the check's author to define it under a dataset.")
_FORBIDDEN_RELATION = (
    "Converted assets have relations from other accounts that their new type does not allow."
    " The sync leaves them, but Collibra may hide them, remove them or refuse the conversion"
)


@dataclass(frozen=True, slots=True)
class DescribedRelations:
    relations: tuple[DesiredRelations, ...] = ()
    unlinked: tuple[Unlinked, ...] = ()
    # The table or column that the check is linked to.
    subject: CatalogAsset | None = None
    warnings: tuple[RunWarning, ...] = ()


def describe_relations(check: Check, matches: Matches, catalog: Catalog) -> DescribedRelations:
    asset = catalog.by_key.get(check.key)
    subject = _describe_subject(check, matches, catalog)
    named, unmatched = describe_named(check, matches, catalog.resolved)
    replaced = DescribedRelations()
    if asset:
        is_settled = subject.subject is not None or matches.is_mapped_to_none(check.dataset)
        is_relinked = is_settled or has_moved(asset, check.dataset, catalog.resolved.delimiter)
        replaced = _describe_replaced(asset, is_relinked, catalog)
    return DescribedRelations(
        relations=subject.relations + named + replaced.relations,
        unlinked=subject.unlinked + unmatched,
        subject=subject.subject,
        warnings=subject.warnings + replaced.warnings,
    )


def datasets_with_kept_links(checks: Iterable[Check], catalog: Catalog) -> set[str]:
    """A link of an earlier relation type does not count, because it no longer shows once its asset is converted."""
    uses = catalog.resolved.subject_uses()
    return {each.dataset.id for each in checks for link in _kept_links(each, catalog) if link.use in uses}


def datasets_to_unlink(checks: Iterable[Check], matches: Matches, catalog: Catalog) -> set[str]:
    """Those with `table: none` and an active asset. Skipping them would leave their links in place."""
    active = {key for key, asset in catalog.by_key.items() if not asset.is_retired}
    return {each.dataset.id for each in checks if each.key in active and matches.is_mapped_to_none(each.dataset)}


def _describe_subject(check: Check, matches: Matches, catalog: Catalog) -> DescribedRelations:
    resolved, dataset = catalog.resolved, check.dataset
    if not resolved.subject_uses():
        return DescribedRelations(unlinked=(_NO_RELATION,))
    match = matches.tables.get(dataset.id)
    if match is None:
        return DescribedRelations(_subject_relations("subject", [], resolved), (_NO_DATASET,))
    if match.is_mapped_to_none:
        unlinked = Unlinked(why_no_table(match), "If it has one, ask the sync's operator to change that entry.")
        return DescribedRelations(_subject_relations("subject", [], resolved), (unlinked,))
    if match.table is None:
        return _keeping(_kept_links(check, catalog), dataset, match, resolved)
    described = _link_to_table(check, match.table, matches, catalog)
    if check.column and described.unlinked and resolved.delimiter.strip() not in match.table.name:
        # With a wrong delimiter no column is found, but that does not show that the existing link is wrong.
        to_column = [each for each in _kept_links(check, catalog) if _names_column(each.other_name, check.column)]
        to_column = [each for each in to_column if each.other_name.startswith(match.table.name)]
        if any(each.other != match.table.id for each in to_column):
            return _keeping(to_column, dataset, match, resolved)
    return described


def _link_to_table(check: Check, table: CatalogAsset, matches: Matches, catalog: Catalog) -> DescribedRelations:
    resolved, asset = catalog.resolved, catalog.by_key.get(check.key)
    unlinked: tuple[Unlinked, ...] = ()
    if check.column and resolved.column_relation:
        candidates = matches.columns[table.id, check.column]
        if column := only(candidates):
            relations = _subject_relations("column", [(resolved.column_relation, column)], resolved)
            return DescribedRelations(relations, subject=column)
        unlinked = (_no_column(check.column, table, candidates),)
    elif check.column and asset:
        links = (each for each in catalog.subjects_of(asset) if each.use in resolved.subject_uses())
        if any(each.author in catalog.accounts for each in links):
            # With columns disabled, nothing shows that an existing relation to a column is wrong.
            return DescribedRelations(subject=table)
    if resolved.table_relation is None:
        return DescribedRelations(_subject_relations("table", [], resolved), (*unlinked, _NO_TABLE_RELATION))
    return DescribedRelations(
        _subject_relations("table", [(resolved.table_relation, table)], resolved), unlinked, table
    )


def _keeping(
    kept: list[StoredRelation], dataset: Dataset, match: TableMatch, resolved: ResolvedConfig
) -> DescribedRelations:
    """A link that is kept only stays. It says nothing about the dataset's table."""
    links = [(each.use, CatalogAsset(id=each.other, name=each.other_name)) for each in kept]
    relations = _subject_relations("subject", links, resolved)
    subject = next((subject for use, subject in links if use in resolved.subject_uses()), None)
    if subject is None:
        return DescribedRelations(relations, (_no_table(dataset, match),))
    if match.table:
        return DescribedRelations(
            relations, subject=subject, warnings=(RunWarning(_WRONG_DELIMITER, match.table.name),)
        )
    warning = RunWarning(_KEPT, f"{_dataset_label(dataset)}: {why_no_table(match)}")
    return DescribedRelations(relations, subject=subject, warnings=(warning,))


def _subject_relations(
    kind: RelationKind, links: Sequence[tuple[RelationUse, CatalogAsset]], resolved: ResolvedConfig
) -> tuple[DesiredRelations, ...]:
    """These links to tables and columns, and no others."""
    return tuple(
        DesiredRelations(kind, *use, tuple(subject for its_use, subject in links if its_use == use))
        for use in resolved.subject_uses()
    )


def _describe_replaced(asset: CheckAsset, is_relinked: bool, catalog: Catalog) -> DescribedRelations:
    """Relations of an earlier config are removed once they are outdated, or if the new asset type forbids them."""
    resolved = catalog.resolved
    has_dimensions = any(each.kind == "dimension" for each in resolved.attribute_relations)
    relations = _without_former(resolved.former_relations, is_relinked, has_dimensions)
    if asset.type == resolved.check_type:
        return DescribedRelations(relations)
    forbidden = [former.use for former in resolved.former_relations if not former.allowed]
    others = (each for each in asset.relations if each.use in forbidden and each.author not in catalog.accounts)
    warnings = (RunWarning(_FORBIDDEN_RELATION, f"{asset.name}: {each.other_name}") for each in others)
    return DescribedRelations(relations, warnings=tuple(warnings))


@lru_cache(maxsize=8)
def _without_former(
    former: tuple[FormerUse, ...], is_relinked: bool, has_dimensions: bool
) -> tuple[DesiredRelations, ...]:
    is_outdated = {"subject": is_relinked, "dimension": has_dimensions}
    return tuple(
        DesiredRelations(kind, *use, (), allowed) for use, kind, allowed in former if not allowed or is_outdated[kind]
    )


def why_no_table(match: TableMatch) -> str:
    setting = f" ({match.key})" if match.key else ""
    if match.is_mapped_to_none:
        return f"The config says that the dataset has no table{setting}."
    if match.is_partial:
        return f"The dataset's name lacks the database or schema that would confirm {listed(match.candidates)}."
    if match.candidates:
        return f"Several tables fit{setting}: {listed(match.candidates)}."
    return f"Collibra has no table {match.wanted}{setting}."


def _no_table(dataset: Dataset, match: TableMatch) -> Unlinked:
    reason = why_no_table(match)
    if match.candidates:
        warning = RunWarning(
            _PARTIAL if match.is_partial else _AMBIGUOUS, f"{_dataset_label(dataset)}: {listed(match.candidates)}"
        )
        return Unlinked(reason, f"Ask the sync's operator to name the right table in {_SETTINGS}.", warning)
    hint = (
        "Ask your Collibra admin to register the table. If it exists under another name, ask the sync's operator"
        " to put that name in table_mapping."
    )
    case = f"{dataset.qualified_name}: {reason}" if match.key else dataset.qualified_name
    return Unlinked(reason, hint, RunWarning(_NO_TABLE, case))


def _dataset_label(dataset: Dataset) -> str:
    return f"{dataset.qualified_name} (data source {dataset.datasource})"


def _no_column(name: str, table: CatalogAsset, candidates: Sequence[CatalogAsset]) -> Unlinked:
    effect = "their checks are linked to the table"
    if candidates:
        return Unlinked(
            f"Several columns fit {name}: {listed(candidates)}.",
            "Ask the table's owner in Collibra to remove the duplicate column.",
            RunWarning(f"Columns that fit several assets: {effect}", f"{table.name}: {name}: {listed(candidates)}"),
        )
    return Unlinked(
        f"Collibra has no column {name} in {table.name}.",
        "Ask the table's owner to refresh its columns in Collibra, or the check's author to correct the name.",
        RunWarning(f"Columns that Collibra does not have: {effect}", f"{table.name}: {name}"),
    )


def _kept_links(check: Check, catalog: Catalog) -> list[StoredRelation]:
    """The links that stay while no single table matches, as after a rename in Collibra or a typo in the config."""
    asset = catalog.by_key.get(check.key)
    if asset is None or has_moved(asset, check.dataset, catalog.resolved.delimiter):
        return []
    links = catalog.subjects_of(asset)
    former_column = column_in_name(asset, catalog.resolved.delimiter)
    if not former_column or unquoted(former_column).lower() == unquoted(check.column or "").lower():
        return links
    return [each for each in links if not _names_column(each.other_name, former_column)]


def _names_column(full_name: str, column: str) -> bool:
    """Whether the full name ends in the column, with any delimiter. `order_id` does not end in `id`."""
    name = re.escape(unquoted(column))
    return bool(re.search(rf"(?<![\w$]){name}\W*(\(column\)\s*)?$", full_name, re.IGNORECASE))
