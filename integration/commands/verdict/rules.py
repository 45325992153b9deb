"""Decides the verdict from what was read. Nothing here sends a request."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from integration import builtin_ids
from integration.attributes.checks import FRACTION
from integration.collibra.model import Metamodel, RelationUse
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.verdict.admin_list import admin_list, is_aggregated, is_builtin
from integration.commands.verdict.steps import AdminStep, quoted
from integration.commands.verdict.tenant_setup import TenantSetup, with_subtypes

_COLUMN_RELATION_KEY = "table_column_to_check_relation_type"
_ALWAYS_UNKNOWN = (
    "Whether the Quality tab reads Passing Fraction or Data Quality Score, and whether all aggregations were listed.",
    "Whether Collibra refuses types that are not assigned, or only hides them.",
)


@dataclass(frozen=True, slots=True)
class Answer:
    shows: Literal["yes", "no", "partly", "unknown"]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    # For checks on columns, and for checks on a whole table.
    quality_tab: Answer
    quality_tab_for_tables: Answer
    table_page: Answer
    column_page: Answer
    admin_steps: list[AdminStep]
    unknowns: list[str]


def decide(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> Verdict:
    steps = admin_list(resolved, model, setup)
    if not resolved.check_type:
        no = Answer("no", "soda_check_asset_type is not valid.")
        return Verdict(
            quality_tab=no, quality_tab_for_tables=no, table_page=no, column_page=no, admin_steps=steps, unknowns=[]
        )
    return Verdict(
        quality_tab=_column_checks_on_tab(resolved, model, setup),
        quality_tab_for_tables=_table_checks_on_tab(resolved, model, setup),
        table_page=_page(resolved.table_types, resolved.table_relation, resolved.check_type, model, setup),
        column_page=_page(resolved.column_types, resolved.column_relation, resolved.check_type, model, setup),
        admin_steps=steps,
        unknowns=[*_unreadable(model, setup), *_ALWAYS_UNKNOWN],
    )


def _is_assigned(
    model: Metamodel, setup: TenantSetup, asset_type: str, characteristic: str, other_end: str = ""
) -> bool | None:
    """Whether every assignment that applies includes a type. None if that depends on one that could not be read."""
    assignments = setup.assignments.get(asset_type, (None,))
    if any(each and not model.assigns(each, characteristic, other_end) for each in assignments):
        return False
    return None if None in assignments else True


def _column_checks_on_tab(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> Answer:
    use = resolved.column_relation
    if not use or not resolved.column_types:
        return Answer("no", f"Checks are not related to columns. Set column_asset_type and {_COLUMN_RELATION_KEY}.")
    governs = model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)
    if is_aggregated(use, model, setup):
        return _score_on_tab(resolved, model, setup, is_custom=not is_builtin(use, model))
    if setup.aggregated_relations is None:
        return Answer("unknown", "The aggregations could not be read.")
    reason = f'No aggregation was found that follows "{model.relation_types[use.type].name}".'
    if governs:
        reason += (
            f" To use the built-in ones instead of a custom one, set soda_check_asset_type to {governs.source},"
            f" {_COLUMN_RELATION_KEY} to {governs.id}, and the other relation types as --init does."
        )
    return Answer("no", reason)


def _table_checks_on_tab(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> Answer:
    if resolved.table_relation and resolved.table_relation.type in (setup.aggregated_relations or ()):
        return _score_on_tab(resolved, model, setup, is_custom=True)
    return Answer("no", "The built-in aggregations only follow columns. table_summary includes these checks.")


def _score_on_tab(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup, is_custom: bool) -> Answer:
    """The answer for checks that an aggregation reaches."""
    scores = {model.find_attribute_type(each) for each in (builtin_ids.PASSING_FRACTION, builtin_ids.QUALITY_SCORE)}
    written = [each for each in resolved.attributes.values() if each.id in scores]
    if not written:
        return Answer(
            "no", "No score is written. Set check_passing_fraction_attribute and check_quality_score_attribute."
        )
    check_type = model.asset_types[resolved.check_type]
    if None in setup.assignments[resolved.check_type]:
        return Answer("unknown", f'The assignment of "{check_type}" could not be read.')
    unassigned = [each.name for each in written if not _is_assigned(model, setup, resolved.check_type, each.id)]
    if unassigned:
        reason = f'"{check_type}" does not have {quoted(unassigned)} assigned, which the tab may read.'
        return Answer("no" if len(unassigned) == len(written) else "unknown", reason)
    if not resolved.uses_percent and resolved.attributes.get(FRACTION) in written:
        return Answer("partly", "The tab reads scores as percentages. Set passing_fraction_scale to percent.")
    if is_custom:
        return Answer("unknown", "A custom aggregation follows the relation. Ask whether it is assigned to tables.")
    return Answer("yes")


def _page(
    asset_types: tuple[str, ...], use: RelationUse | None, check_type: str, model: Metamodel, setup: TenantSetup
) -> Answer:
    """An asset's page shows only the relations in its type's assignment."""
    if not asset_types or not use:
        return Answer("no", "The config has no valid asset type or relation type for it.")
    assigned = {
        each: _is_assigned(model, setup, each, use.type, check_type) for each in with_subtypes(model, asset_types)
    }
    lacking = [model.asset_types[each] for each, state in assigned.items() if state is False]
    if lacking:
        reason = f'"{model.relation_types[use.type].name}" is not assigned to {quoted(lacking)}.'
        return Answer("partly" if any(assigned.values()) else "no", reason)
    if None in assigned.values():
        return Answer("unknown", "An assignment could not be read.")
    scoped = (each for asset_type in assigned for each in setup.scoped.get(asset_type, ()))
    if scopes := {each.scope.name for each in scoped if each.scope and not model.assigns(each, use.type, check_type)}:
        relation = model.relation_types[use.type].name
        return Answer("partly", f'"{relation}" is not assigned in the scope {quoted(sorted(scopes))}.')
    return Answer("yes")


def _unreadable(model: Metamodel, setup: TenantSetup) -> Iterator[str]:
    names = [model.asset_types[each] for each, assignments in setup.assignments.items() if None in assignments]
    if names:
        yield f"What is assigned to {quoted(names)}: Collibra returned no assignment."
