"""The relations that a check's asset should have: to its table or column, and to its dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

from integration.collibra.model import CatalogAsset, ExistingAsset, StoredRelation
from integration.collibra.relation_uses import RelationUse
from integration.config import Config
from integration.identity import derived_prefix
from integration.model import Check, Dataset, named
from integration.sync.plan.changes import RelationKind
from integration.sync.plan.desired import DesiredRelations
from integration.sync.plan.inputs import Inputs, only
from integration.sync.plan.selection import dimensions_of
from integration.util.warnings import RunWarning

_NO_TABLE_RELATION = "collibra.relation_types.table_to_check_relation_type names no relation type for tables."
_FORBIDDEN_RELATION = (
    "Converted assets have relations from other accounts that their new type does not allow."
    " The sync leaves them, but Collibra may hide them, remove them or refuse the conversion"
)


class Unlinked(NamedTuple):
    """Why a check is not linked to something."""

    reason: str
    warning: RunWarning | None = None


class DescribedRelations(NamedTuple):
    relations: tuple[DesiredRelations, ...] = ()
    unlinked: tuple[Unlinked, ...] = ()
    # The table or column that the check is linked to.
    subject: CatalogAsset | None = None
    warnings: tuple[RunWarning, ...] = ()


def describe_relations(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    subject = _describe_subject(check, asset, inputs, config)
    dimensions = _describe_dimensions(check, inputs, config)
    replaced = _describe_replaced(asset, subject.subject is not None, inputs)
    return DescribedRelations(
        relations=subject.relations + dimensions.relations + replaced.relations,
        unlinked=subject.unlinked + dimensions.unlinked,
        subject=subject.subject,
        warnings=replaced.warnings,
    )


def _describe_subject(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    resolved = inputs.resolved
    uses = resolved.subject_uses()
    if not uses:
        return DescribedRelations()

    def only_to(kind: RelationKind, chosen: RelationUse | None, subject: CatalogAsset) -> tuple[DesiredRelations, ...]:
        return tuple(DesiredRelations(kind, *use, others=(subject,) if use == chosen else ()) for use in uses)

    table = inputs.matches.table_of(check.dataset)
    if table is None:
        kept = (DesiredRelations("subject", *use, others=_plausible(check, asset, use, inputs)) for use in uses)
        return DescribedRelations(tuple(kept), (_no_table(check.dataset, inputs, config),))
    unlinked: tuple[Unlinked, ...] = ()
    if check.column and resolved.column_relation:
        candidates = inputs.matches.columns[table.id, check.column]
        if column := only(candidates):
            return DescribedRelations(only_to("column", resolved.column_relation, column), subject=column)
        unlinked = (_no_column(check.column, table, candidates),)
    elif check.column and any(each.author in inputs.current.accounts for each in _existing(asset, uses)):
        # With columns disabled, nothing shows that an existing relation to a column is wrong.
        return DescribedRelations(subject=table)
    if resolved.table_relation is None:
        return DescribedRelations(only_to("table", None, table), (*unlinked, Unlinked(_NO_TABLE_RELATION)))
    return DescribedRelations(only_to("table", resolved.table_relation, table), unlinked, subject=table)


def _describe_dimensions(check: Check, inputs: Inputs, config: Config) -> DescribedRelations:
    use = inputs.resolved.dimension_relation
    if use is None:
        return DescribedRelations()
    dimensions, unlinked = [], []
    for name in dimensions_of(check, config):
        candidates = inputs.matches.dimensions[name]
        if dimension := only(candidates):
            dimensions.append(dimension)
        else:
            unlinked.append(_no_dimension(name, candidates))
    return DescribedRelations((DesiredRelations("dimension", *use, others=tuple(dimensions)),), tuple(unlinked))


def _describe_replaced(asset: ExistingAsset | None, has_subject: bool, inputs: Inputs) -> DescribedRelations:
    """Relations of an earlier config are removed once others replace them, or if the new asset type forbids them."""
    if asset is None:
        return DescribedRelations()
    resolved = inputs.resolved
    is_replaced = {"subject": has_subject, "dimension": resolved.dimension_relation is not None}
    relations, warnings = [], []
    for use, kind, allowed in resolved.former_relations:
        if is_replaced[kind] or not allowed:
            relations.append(DesiredRelations(kind, *use, others=(), allowed=allowed))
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


def _plausible(check: Check, asset: ExistingAsset | None, use: RelationUse, inputs: Inputs) -> tuple[CatalogAsset, ...]:
    """The related tables and columns to keep when no single table matches."""
    subjects = tuple(CatalogAsset(id=each.other, name=each.other_name) for each in _existing(asset, [use]))
    if asset and not derived_prefix(asset.id):
        # Soda's script matched tables in its own way, so an adopted asset keeps its relations.
        return subjects
    candidates = tuple(table.name for table in inputs.matches.tables.get(check.dataset.id, ()))
    return tuple(subject for subject in subjects if subject.name.startswith(candidates))


def _no_table(dataset: Dataset, inputs: Inputs, config: Config) -> Unlinked:
    if not dataset.path:
        return Unlinked("The check names no table.")
    candidates = inputs.matches.tables[dataset.id]
    if candidates:
        message = (
            "Datasets that fit several tables: their checks are not linked until"
            " collibra.general.datasource_prefixes settles it"
        )
        case = f"{dataset.qualified_name} (data source {dataset.datasource}): {_listed(candidates)}"
        return Unlinked(f"Several tables fit: {_listed(candidates)}.", RunWarning(message, case))
    general = config.collibra.general
    prefix = named(general.datasource_prefixes, dataset.datasource)
    start = f"starts with {prefix} and " if prefix else ""
    return Unlinked(
        f"Collibra has no table whose name {start}ends in {general.naming_delimiter.join(dataset.path)}.",
        RunWarning("Datasets with no table in Collibra: their checks are not linked", dataset.qualified_name),
    )


def _no_column(name: str, table: CatalogAsset, candidates: Sequence[CatalogAsset]) -> Unlinked:
    effect = "their checks are linked to the table"
    if candidates:
        return Unlinked(
            f"Several columns fit {name}: {_listed(candidates)}.",
            RunWarning(f"Columns that fit several assets: {effect}", f"{table.name}: {name}: {_listed(candidates)}"),
        )
    return Unlinked(
        f"Collibra has no column {name} in {table.name}.",
        RunWarning(f"Columns that Collibra does not have: {effect}", f"{table.name}: {name}"),
    )


def _no_dimension(name: str, candidates: Sequence[CatalogAsset]) -> Unlinked:
    effect = "checks are not linked to them"
    if candidates:
        return Unlinked(
            f"Several dimensions fit {name}: {_listed(candidates)}.",
            RunWarning(f"Dimensions that fit several assets: {effect}", f"{name}: {_listed(candidates)}"),
        )
    return Unlinked(
        f"Collibra has no dimension {name}.", RunWarning(f"Dimensions that Collibra does not have: {effect}", name)
    )


def _listed(candidates: Sequence[CatalogAsset]) -> str:
    names = [each.name for each in candidates]
    return ", ".join(
        f"{each.name} in {each.domain_name}" if names.count(each.name) > 1 else each.name for each in candidates
    )
