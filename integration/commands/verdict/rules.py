"""Decides the verdict from what was read. Nothing here sends a request."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from integration.collibra.model import Metamodel, RelationUse
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.verdict.tenant_setup import TenantSetup, with_subtypes
from integration.config import builtin_ids

# The product that is assumed to own the check type on a server that does not name one.
_DEFAULT_PRODUCT = "POLICY_MANAGER"
_COLUMN_RELATION_KEY = "table_column_to_check_relation_type"
_ALWAYS_UNKNOWN = (
    "Whether support for external quality tools is enabled in Collibra Console. The Quality tab needs it.",
    "Whether the Quality tab reads Passing Fraction or Data Quality Score, and whether all aggregations were listed.",
    "Whether Collibra refuses types that are not assigned, or only hides them, and which scoped assignment applies.",
    "Whether the account may write in each domain. --test-write tries a write.",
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
    admin_steps: list[str]
    unknowns: list[str]


@dataclass(frozen=True, slots=True)
class _Need:
    """An attribute or relation type that an asset type's assignment must include."""

    asset_type: str
    characteristic: str
    description: str


def decide(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup, score_scale: str | None) -> Verdict:
    if not resolved.check_type:
        no = Answer("no", "soda_check_asset_type is not valid.")
        return Verdict(
            quality_tab=no, quality_tab_for_tables=no, table_page=no, column_page=no, admin_steps=[], unknowns=[]
        )
    steps = _assignment_steps(resolved, model, setup)
    steps += _permission_steps(resolved, model, setup)
    if resolved.column_relation and not _is_aggregated(resolved.column_relation, model, setup):
        relation = model.relation_types[resolved.column_relation.type]
        steps.append(
            f'Create a quality score aggregation that ends in the relation type "{relation.name}",'
            " and add it to the assignments of tables and columns."
        )
    return Verdict(
        quality_tab=_column_checks_on_tab(resolved, model, setup, score_scale),
        quality_tab_for_tables=_table_checks_on_tab(resolved, model, setup, score_scale),
        table_page=_page(resolved.table_types, resolved.table_relation, model, setup),
        column_page=_page(resolved.column_types, resolved.column_relation, model, setup),
        admin_steps=steps,
        unknowns=[*_unreadable(model, setup), *_ALWAYS_UNKNOWN],
    )


def _assignment_steps(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> list[str]:
    steps = []
    for need in _needs(resolved, model):
        assignment = setup.assignments.get(need.asset_type)
        if assignment and need.characteristic not in assignment.characteristics:
            # An inherited assignment is changed where it is defined.
            name = model.asset_types.get(assignment.asset_type) or model.asset_types[need.asset_type]
            steps.append(f'Add {need.description} to the assignment of the asset type "{name}".')
    return list(dict.fromkeys(steps))


def _needs(resolved: ResolvedConfig, model: Metamodel) -> Iterator[_Need]:
    tables = with_subtypes(model, resolved.table_types)
    columns = with_subtypes(model, resolved.column_types)
    attributes = [
        ([resolved.check_type], [*resolved.attributes.values(), *resolved.custom.values()]),
        (tables, list(resolved.table_summary.values())),
    ]
    for asset_types, attribute_types in attributes:
        for asset_type in asset_types:
            for attribute in attribute_types:
                yield _Need(asset_type, attribute.id, f'the attribute type "{attribute.name}" ({attribute.id})')
    relations = [
        (resolved.column_relation, columns),
        (resolved.table_relation, tables),
        *((each.use, [each.asset_type]) for each in resolved.attribute_relations),
    ]
    for use, other_ends in relations:
        if use is None:
            continue
        for asset_type in (resolved.check_type, *other_ends):
            yield _Need(asset_type, use.type, f'the relation type "{model.relation_types[use.type].name}" ({use.type})')


def _is_assigned(setup: TenantSetup, asset_type: str, characteristic: str) -> bool | None:
    """None if the assignment could not be read."""
    assignment = setup.assignments.get(asset_type)
    if assignment is None:
        return None
    return characteristic in assignment.characteristics


def _permission_steps(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> list[str]:
    if setup.global_permissions is None:
        return []
    needed = {model.products.get(resolved.check_type, _DEFAULT_PRODUCT)}
    if resolved.table_summary:
        needed.update(model.products[each] for each in resolved.table_types if each in model.products)
    account = resolved.account_name or resolved.account_id
    return [
        f'Give the account "{account}" a global role with the permission {permission}.'
        for permission in sorted(needed - setup.global_permissions)
    ]


def _is_builtin(use: RelationUse, model: Metamodel) -> bool:
    """Whether the built-in aggregations follow a relation. The deprecated listing may not include them."""
    return model.relation_types[use.type] == model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)


def _is_aggregated(use: RelationUse, model: Metamodel, setup: TenantSetup) -> bool:
    return _is_builtin(use, model) or use.type in setup.aggregated_relations


def _column_checks_on_tab(
    resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup, score_scale: str | None
) -> Answer:
    use = resolved.column_relation
    if not use or not resolved.column_types:
        return Answer("no", f"Checks are not related to columns. Set column_asset_type and {_COLUMN_RELATION_KEY}.")
    governs = model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)
    if _is_aggregated(use, model, setup):
        return _score_on_tab(resolved, model, setup, score_scale, is_builtin=_is_builtin(use, model))
    reason = f'No aggregation was found that follows "{model.relation_types[use.type].name}".'
    if governs:
        reason += (
            f" To use the built-in ones instead of a custom one, set soda_check_asset_type to {governs.source},"
            f" {_COLUMN_RELATION_KEY} to {governs.id}, and the other relation types as --init does."
        )
    return Answer("no", reason)


def _table_checks_on_tab(
    resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup, score_scale: str | None
) -> Answer:
    if resolved.table_relation and resolved.table_relation.type in setup.aggregated_relations:
        return _score_on_tab(resolved, model, setup, score_scale, is_builtin=False)
    return Answer("no", "The built-in aggregations only follow columns. table_summary includes these checks.")


def _score_on_tab(
    resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup, score_scale: str | None, is_builtin: bool
) -> Answer:
    """The answer for checks that an aggregation reaches."""
    scores = {model.find_attribute_type(each) for each in (builtin_ids.PASSING_FRACTION, builtin_ids.QUALITY_SCORE)}
    written = [each for each in resolved.attributes.values() if each.id in scores]
    if not written:
        return Answer(
            "no", "No score is written. Set check_passing_fraction_attribute and check_quality_score_attribute."
        )
    check_type = model.asset_types[resolved.check_type]
    if setup.assignments.get(resolved.check_type) is None:
        return Answer("unknown", f'The assignment of "{check_type}" could not be read.')
    unassigned = [each.name for each in written if not _is_assigned(setup, resolved.check_type, each.id)]
    if unassigned:
        reason = f'"{check_type}" does not have {_names(unassigned)} assigned, which the tab may read.'
        return Answer("no" if len(unassigned) == len(written) else "unknown", reason)
    if score_scale != "percent":
        return Answer("partly", "The tab reads scores as percentages. Set passing_fraction_scale to percent.")
    if not is_builtin:
        return Answer("unknown", "A custom aggregation follows the relation. Ask whether it is assigned to tables.")
    return Answer("yes")


def _page(asset_types: tuple[str, ...], use: RelationUse | None, model: Metamodel, setup: TenantSetup) -> Answer:
    """An asset's page shows only the relations in its type's assignment."""
    if not asset_types or not use:
        return Answer("no", "The config has no valid asset type or relation type for it.")
    assigned = {each: _is_assigned(setup, each, use.type) for each in with_subtypes(model, asset_types)}
    lacking = [model.asset_types[each] for each, state in assigned.items() if state is False]
    if lacking:
        reason = f'"{model.relation_types[use.type].name}" is not assigned to {_names(lacking)}.'
        return Answer("partly" if any(assigned.values()) else "no", reason)
    if None in assigned.values():
        return Answer("unknown", "An assignment could not be read.")
    return Answer("yes")


def _unreadable(model: Metamodel, setup: TenantSetup) -> Iterator[str]:
    names = [model.asset_types[each] for each, assignment in setup.assignments.items() if assignment is None]
    if names:
        yield f"What is assigned to {_names(names)}: Collibra returned no assignment."
    if setup.global_permissions is None:
        yield f"Whether the account has the global permission to write checks, which is probably {_DEFAULT_PRODUCT}."


def _names(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
