"""The relations that a check's asset should have: to its table or column, and to the assets that it names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from integration.collibra.model import CatalogAsset, ExistingAsset, StoredRelation
from integration.collibra.names import listed
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.relation_uses import RelationUse
from integration.config import Config
from integration.identity import derived_prefix
from integration.model import Check, Dataset, unquoted
from integration.sync.inputs import Inputs, TableMatch, only
from integration.sync.plan.changes import RelationKind, Unlinked
from integration.sync.plan.desired import DesiredRelations
from integration.sync.plan.named_relations import describe_named
from integration.util.warnings import RunWarning

_SETTINGS = "table_mapping or collibra.general.datasource_prefixes"
_NO_TABLE = "Datasets with no table in Collibra: their checks are not linked"
_AMBIGUOUS = f"Datasets that fit several tables: their checks are not linked until {_SETTINGS} chooses one"
_KEPT = f"Datasets that no longer match a single table keep their existing links. Check naming_delimiter, {_SETTINGS}"
_WRONG_DELIMITER = "Tables whose names do not contain collibra.general.naming_delimiter keep their links to columns"
_UNCONFIRMED = (
    "Datasets with no database or schema are linked by their name alone."
    f" Nothing is written back to Soda for them until {_SETTINGS} confirms the table"
)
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
_CONTINUES_A_NAME = re.compile(r"\s*[\w.$#-]")


@dataclass(frozen=True, slots=True)
class DescribedRelations:
    relations: tuple[DesiredRelations, ...] = ()
    unlinked: tuple[Unlinked, ...] = ()
    # The table or column that the check is linked to.
    subject: CatalogAsset | None = None
    warnings: tuple[RunWarning, ...] = ()


def describe_relations(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    subject = _describe_subject(check, asset, inputs, config)
    named, unmatched = describe_named(check, inputs)
    replaced = _describe_replaced(asset, subject.subject is not None, inputs)
    return DescribedRelations(
        relations=subject.relations + named + replaced.relations,
        unlinked=subject.unlinked + unmatched,
        subject=subject.subject,
        warnings=subject.warnings + replaced.warnings,
    )


def _describe_subject(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    if not inputs.resolved.subject_uses():
        return DescribedRelations(unlinked=(_NO_RELATION,))
    dataset = check.dataset
    match = inputs.matches.tables.get(dataset.id)
    if match is None:
        return DescribedRelations(_subject_relations("subject", [], inputs), (_NO_DATASET,))
    delimiter = config.collibra.general.naming_delimiter
    if match.table is None:
        return _keeping(kept_links(asset, dataset, inputs.resolved, delimiter), dataset, match, inputs)
    described = _link_to_table(check, asset, match.table, inputs)
    if check.column and described.unlinked and delimiter.strip() not in match.table.name:
        # With a wrong delimiter no column is found, but that does not show that the existing link is wrong.
        kept = kept_links(asset, dataset, inputs.resolved, delimiter)
        to_column = [each for each in kept if names_column(each.other_name, check.column)]
        to_column = [each for each in to_column if each.other_name.startswith(match.table.name)]
        if any(each.other != match.table.id for each in to_column):
            return _keeping(to_column, dataset, match, inputs)
    warnings = tuple(_match_warnings(dataset, match))
    return replace(described, warnings=warnings) if warnings else described


def _link_to_table(
    check: Check, asset: ExistingAsset | None, table: CatalogAsset, inputs: Inputs
) -> DescribedRelations:
    resolved = inputs.resolved
    unlinked: tuple[Unlinked, ...] = ()
    if check.column and resolved.column_relation:
        candidates = inputs.matches.columns[table.id, check.column]
        if column := only(candidates):
            relations = _subject_relations("column", [(resolved.column_relation, column)], inputs)
            return DescribedRelations(relations, subject=column)
        unlinked = (_no_column(check.column, table, candidates),)
    elif check.column and any(
        each.author in inputs.current.accounts for each in _existing(asset, resolved.subject_uses())
    ):
        # With columns disabled, nothing shows that an existing relation to a column is wrong.
        return DescribedRelations(subject=table)
    if resolved.table_relation is None:
        return DescribedRelations(_subject_relations("table", [], inputs), (*unlinked, _NO_TABLE_RELATION))
    return DescribedRelations(_subject_relations("table", [(resolved.table_relation, table)], inputs), unlinked, table)


def _keeping(kept: list[StoredRelation], dataset: Dataset, match: TableMatch, inputs: Inputs) -> DescribedRelations:
    links = [(RelationUse(each.type, each.own_end), CatalogAsset(id=each.other, name=each.other_name)) for each in kept]
    relations = _subject_relations("subject", links, inputs)
    uses = inputs.resolved.subject_uses()
    subject = next((subject for use, subject in links if use in uses), None)
    if subject is None:
        return DescribedRelations(relations, (_no_table(dataset, match),))
    return DescribedRelations(relations, subject=subject, warnings=(_kept_warning(dataset, match),))


def _subject_relations(
    kind: RelationKind, links: Sequence[tuple[RelationUse, CatalogAsset]], inputs: Inputs
) -> tuple[DesiredRelations, ...]:
    """These links to tables and columns, and no others."""
    relations = []
    for use in inputs.resolved.subject_uses():
        subjects = [subject for its_use, subject in links if its_use == use]
        relations.append(DesiredRelations(kind, use.type, use.own_end, tuple(subjects)))
    return tuple(relations)


def _describe_replaced(asset: ExistingAsset | None, has_subject: bool, inputs: Inputs) -> DescribedRelations:
    """Relations of an earlier config are removed once others replace them, or if the new asset type forbids them."""
    if asset is None:
        return DescribedRelations()
    resolved = inputs.resolved
    has_dimensions = any(each.kind == "dimension" for each in resolved.attribute_relations)
    is_replaced = {"subject": has_subject, "dimension": has_dimensions}
    relations, warnings = [], []
    for use, kind, allowed in resolved.former_relations:
        if is_replaced[kind] or not allowed:
            relations.append(DesiredRelations(kind, use.type, use.own_end, (), allowed))
    if asset.type != resolved.check_type:
        forbidden = [former.use for former in resolved.former_relations if not former.allowed]
        for relation in _existing(asset, forbidden):
            if relation.author not in inputs.current.accounts:
                warnings.append(RunWarning(_FORBIDDEN_RELATION, f"{asset.name}: {relation.other_name}"))
    return DescribedRelations(tuple(relations), warnings=tuple(warnings))


def _existing(asset: ExistingAsset | None, uses: Sequence[RelationUse]) -> list[StoredRelation]:
    if asset is None:
        return []
    return [relation for relation in asset.relations if (relation.type, relation.own_end) in uses]


def _match_warnings(dataset: Dataset, match: TableMatch) -> Iterator[RunWarning]:
    if match.method == "kept":
        yield _kept_warning(dataset, match)
    elif match.table and not match.confirmed:
        yield RunWarning(_UNCONFIRMED, f"{_dataset_label(dataset)}: {match.table.name}")


def _kept_warning(dataset: Dataset, match: TableMatch) -> RunWarning:
    if match.table and match.method != "kept":
        return RunWarning(_WRONG_DELIMITER, match.table.name)
    table = f" Its table stays {match.table.name}." if match.table else ""
    return RunWarning(_KEPT, f"{_dataset_label(dataset)}: {why_no_table(match)}{table}")


def why_no_table(match: TableMatch) -> str:
    setting = f" ({match.key})" if match.key else ""
    if match.candidates:
        return f"Several tables fit{setting}: {listed(match.candidates)}."
    return f"Collibra has no table {match.wanted}{setting}."


def _no_table(dataset: Dataset, match: TableMatch) -> Unlinked:
    reason = why_no_table(match)
    if match.candidates:
        warning = RunWarning(_AMBIGUOUS, f"{_dataset_label(dataset)}: {listed(match.candidates)}")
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


def kept_links(
    asset: ExistingAsset | None, dataset: Dataset, resolved: ResolvedConfig, delimiter: str
) -> list[StoredRelation]:
    """The asset's relations to tables and columns, unless its check has moved to another dataset."""
    if asset is None or has_moved(asset, dataset, delimiter):
        return []
    uses = resolved.subject_uses() + [each.use for each in resolved.former_relations if each.kind == "subject"]
    return [relation for relation in asset.relations if (relation.type, relation.own_end) in uses]


def has_moved(asset: ExistingAsset, dataset: Dataset, delimiter: str) -> bool:
    """A generated full name starts with the dataset that the check had. An adopted asset's name does not tell."""
    if not derived_prefix(asset.id):
        return False
    name, start = asset.name.lower(), dataset.qualified_name.strip().lower()
    if not name.startswith(start):
        return True
    rest = name[len(start) :]
    if delimiter.lower() not in rest:
        return False  # The name was written with another delimiter, which may be a dot or a dash.
    return not rest.startswith(delimiter.lower()) and bool(_CONTINUES_A_NAME.match(rest))


def names_column(full_name: str, column: str) -> bool:
    """Whether the full name ends in the column, with any delimiter. `order_id` does not end in `id`."""
    name = re.escape(unquoted(column))
    return bool(re.search(rf"(?<![\w$]){name}\W*(\(column\)\s*)?$", full_name, re.IGNORECASE))


def shows_table(asset: ExistingAsset, relation: StoredRelation, dataset: Dataset, match: TableMatch) -> bool:
    """Soda's script guessed between tables, so an adopted asset's link counts only where there is nothing to guess."""
    if derived_prefix(asset.id):
        return True
    return not match.candidates and dataset.path[-1].lower() in relation.other_name.lower()
