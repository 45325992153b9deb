"""The relations that a check's asset should have: to its table or column, and to its dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

from integration.collibra.model import CatalogAsset, ExistingAsset
from integration.config import Config
from integration.model import Check, Dataset, named
from integration.sync.plan.changes import RelationKind
from integration.sync.plan.desired import DesiredRelations
from integration.sync.plan.inputs import Inputs, only
from integration.sync.plan.selection import dimensions_of
from integration.util.warnings import RunWarning


class Unlinked(NamedTuple):
    """Why a check is not linked to something."""

    reason: str
    warning: RunWarning | None = None


class DescribedRelations(NamedTuple):
    relations: tuple[DesiredRelations, ...] = ()
    unlinked: tuple[Unlinked, ...] = ()
    # The table or column that the check is linked to.
    subject: CatalogAsset | None = None


def describe_relations(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    subject = _describe_subject(check, asset, inputs, config)
    dimensions = _describe_dimensions(check, inputs, config)
    return DescribedRelations(
        relations=subject.relations + dimensions.relations,
        unlinked=subject.unlinked + dimensions.unlinked,
        subject=subject.subject,
    )


def _describe_subject(check: Check, asset: ExistingAsset | None, inputs: Inputs, config: Config) -> DescribedRelations:
    resolved = inputs.resolved
    if not resolved.subject_relation:
        return DescribedRelations()

    def relations_to(kind: RelationKind, *others: CatalogAsset) -> tuple[DesiredRelations]:
        return (DesiredRelations(kind=kind, type=resolved.subject_relation, own_end="target", others=others),)

    table = inputs.matches.table_of(check.dataset)
    if table is None:
        plausible = _plausible_subjects(check, asset, inputs)
        return DescribedRelations(relations_to("subject", *plausible), (_no_table(check.dataset, inputs, config),))
    if not check.column:
        return DescribedRelations(relations_to("table", table), subject=table)
    if not resolved.column_type:
        # With columns disabled, nothing shows that an existing relation to a column is wrong.
        if any(author in inputs.current.accounts for author, _ in _existing_subjects(asset)):
            return DescribedRelations(subject=table)
        return DescribedRelations(relations_to("table", table), subject=table)
    candidates = inputs.matches.columns[table.id, check.column]
    if column := only(candidates):
        return DescribedRelations(relations_to("column", column), subject=column)
    return DescribedRelations(relations_to("table", table), (_no_column(check.column, table, candidates),), table)


def _describe_dimensions(check: Check, inputs: Inputs, config: Config) -> DescribedRelations:
    relation_type = inputs.resolved.dimension_relation
    if not relation_type:
        return DescribedRelations()
    dimensions, unlinked = [], []
    for name in dimensions_of(check, config):
        candidates = inputs.matches.dimensions[name]
        if dimension := only(candidates):
            dimensions.append(dimension)
        else:
            unlinked.append(_no_dimension(name, candidates))
    relations = DesiredRelations(kind="dimension", type=relation_type, own_end="source", others=tuple(dimensions))
    return DescribedRelations((relations,), tuple(unlinked))


def _existing_subjects(asset: ExistingAsset | None) -> list[tuple[str, CatalogAsset]]:
    """The tables and columns that the asset is related to, each with the author of the relation."""
    if asset is None:
        return []
    relations = [relation for relation in asset.relations if relation.own_end == "target"]
    return [(each.author, CatalogAsset(id=each.other, name=each.other_name)) for each in relations]


def _plausible_subjects(check: Check, asset: ExistingAsset | None, inputs: Inputs) -> list[CatalogAsset]:
    """The existing relations to keep when no single table matches."""
    subjects = [subject for _, subject in _existing_subjects(asset)]
    if asset and asset.id != check.key:
        # Soda's script matched tables in its own way, so an adopted asset keeps its relations.
        return subjects
    candidates = tuple(table.name for table in inputs.matches.tables.get(check.dataset.id, ()))
    return [subject for subject in subjects if subject.name.startswith(candidates)]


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
