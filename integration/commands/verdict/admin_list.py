"""Decides the admin's list: everything to change in Collibra, in order. Nothing here sends a request."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from integration import builtin_ids
from integration.collibra.model import Assignment, Metamodel, RelationUse
from integration.collibra.resolve.config import ResolvedConfig, closest_relations, ids_named
from integration.collibra.values import AttributeType, InvalidValue, choose
from integration.commands.verdict.permissions import permission_steps
from integration.commands.verdict.recommended import CHECK_TYPES, SUMMARY_TYPES, WantedType, is_recommended
from integration.commands.verdict.steps import AdminStep, quoted
from integration.commands.verdict.tenant_setup import TenantSetup, with_subtypes

_CONSOLE = AdminStep(
    "Ask Collibra Support to enable support for external quality tools in Collibra Console. The Quality tab needs it.",
    is_verified=False,
)
_DATES, _SUMMARY = "Status and dates of checks", "Table summaries"
_ON_TABLES, _DIMENSIONS, _OTHER_LINKS = "Checks on a whole table", "Dimensions", "Links to other assets"
_PAGES = "Values on asset pages"


@dataclass(frozen=True, kw_only=True, slots=True)
class _Need:
    """An attribute or relation type that some asset types must have in their assignments and page layouts."""

    kind: str
    name: str
    # For a relation type, the first is at one end and the others are at the other.
    asset_types: list[str]
    # Empty for a type that is still to be created.
    id: str = ""
    # The step that creates or changes the type itself, if it needs one.
    change: str = ""
    # For one of the tool's own attribute types that is still to be created, its kind.
    own_kind: str = ""
    feature: str = ""


def admin_list(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> list[AdminStep]:
    if not resolved.check_type:
        return list(_missing_resources(resolved, model))
    needs = [*_attribute_needs(resolved, model), *_relation_needs(resolved, model)]
    steps = [
        *_missing_resources(resolved, model),
        *_creation_steps(needs),
        *(AdminStep(need.change, feature=need.feature) for need in needs if need.change),
        *_assignment_steps(needs, model, setup),
        *_aggregation_steps(resolved.column_relation, model, setup),
        *permission_steps(resolved, model, setup),
        _CONSOLE,
        *_layout_steps(needs, model),
    ]
    return list(dict.fromkeys(steps))


def is_builtin(use: RelationUse, model: Metamodel) -> bool:
    """Whether the built-in aggregations follow a relation. The deprecated listing may not include them."""
    return model.relation_types[use.type] == model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)


def is_aggregated(use: RelationUse, model: Metamodel, setup: TenantSetup) -> bool:
    return is_builtin(use, model) or use.type in (setup.aggregated_relations or ())


def _missing_resources(resolved: ResolvedConfig, model: Metamodel) -> Iterator[AdminStep]:
    """An invalid id is the config's error, and not the admin's task, if the tenant has the built-in type."""
    if not resolved.domains:
        yield AdminStep(
            f'Create a Rulebook domain named "{builtin_ids.CHECK_DOMAIN.name}", as --setup does,'
            " or let the account see an existing Rulebook."
        )
    asset_types = [
        (builtin_ids.TABLE, resolved.table_types),
        (builtin_ids.COLUMN, resolved.column_types),
        (builtin_ids.METRIC, resolved.check_type),
    ]
    for builtin, configured in asset_types:
        if not configured and not model.find_asset_type(builtin):
            yield AdminStep(f'Create the asset type "{builtin.name}".')
    if "collibra.domains.data_quality_dimensions_domain" in resolved.errors:
        text = f'Create a domain named "{builtin_ids.DIMENSIONS_DOMAIN.name}", or let the account see it.'
        yield AdminStep(text, feature=_DIMENSIONS)


def _attribute_needs(resolved: ResolvedConfig, model: Metamodel) -> Iterator[_Need]:
    checks, tables = [resolved.check_type], with_subtypes(model, resolved.table_types)
    are_rules = model.is_a(resolved.check_type, model.find_asset_type(builtin_ids.RULE) or builtin_ids.RULE.id)
    recommended = [key for key in CHECK_TYPES if is_recommended(key, are_rules)]
    sections = [
        (CHECK_TYPES, resolved.attributes, recommended, checks),
        (SUMMARY_TYPES, resolved.table_summary, list(SUMMARY_TYPES), tables),
    ]
    for wanted_types, configured, recommended_keys, asset_types in sections:
        is_summary = wanted_types is SUMMARY_TYPES
        for key, wanted in wanted_types.items():
            found = wanted.find(model)
            if key in configured:
                need = _existing(configured[key], asset_types, wanted.options)
            elif found and is_summary:
                need = _existing(model.attribute_types[found], asset_types, wanted.options)
            elif key in recommended_keys and not found:
                need = _missing(wanted, asset_types, model)
            else:
                continue
            # Collibra may refuse a configured type that is not assigned, and the first sync then exits 3.
            feature = _SUMMARY if is_summary else _DATES if wanted.is_own and key not in configured else ""
            yield replace(need, feature=feature)
    for attribute in resolved.custom.values():
        yield _existing(attribute, checks)


def _existing(attribute: AttributeType, asset_types: list[str], options: tuple[str, ...] = ()) -> _Need:
    lacking = [each for each in options if not _offers(attribute, each)]
    change = f'Add the options {quoted(lacking)} to the attribute type "{attribute.name}".' if lacking else ""
    return _Need(kind="attribute", name=attribute.name, asset_types=asset_types, id=attribute.id, change=change)


def _offers(attribute: AttributeType, option: str) -> bool:
    try:
        choose(option, attribute.allowed)
    except InvalidValue:
        return False
    return True


def _missing(wanted: WantedType, asset_types: list[str], model: Metamodel) -> _Need:
    need = _Need(kind="attribute", name=wanted.default.name, asset_types=asset_types)
    step = f'Create the attribute type "{need.name}" of the kind {wanted.kind_name}.'
    if ids_named({each.id: each.name for each in model.attribute_types.values()}, [need.name]):
        return replace(need, change=f"{step} It must be the only one of that name, so rename what has the name now.")
    return replace(need, own_kind=wanted.kind_name) if wanted.is_own else replace(need, change=step)


def _creation_steps(needs: list[_Need]) -> Iterator[AdminStep]:
    for feature in dict.fromkeys(need.feature for need in needs if need.own_kind):
        items = tuple(f'"{need.name}": {need.own_kind}' for need in needs if need.own_kind and need.feature == feature)
        yield AdminStep("Run --setup, or create these attribute types:", items=items, feature=feature)


def _relation_needs(resolved: ResolvedConfig, model: Metamodel) -> Iterator[_Need]:
    check_type, dimension = resolved.check_type, model.find_asset_type(builtin_ids.DIMENSION)
    uses = [
        (resolved.column_relation, with_subtypes(model, resolved.column_types), ""),
        (resolved.table_relation, with_subtypes(model, resolved.table_types), _ON_TABLES),
        *(
            (each.use, [each.asset_type], _DIMENSIONS if each.asset_type == dimension else _OTHER_LINKS)
            for each in resolved.attribute_relations
        ),
    ]
    for use, other_ends, feature in uses:
        if use:
            name, ends = model.relation_types[use.type].name, [check_type, *other_ends]
            yield _Need(kind="relation", name=name, asset_types=ends, id=use.type, feature=feature)

    subjects = [(resolved.column_relation, resolved.column_types), (resolved.table_relation, resolved.table_types)]
    for use, asset_types in subjects:
        if not use and asset_types and not _are_joined(model, asset_types[0], check_type):
            yield _new_relation(model, asset_types[0], "is checked by", check_type)
    has_dimensions = any(each.asset_type == dimension for each in resolved.attribute_relations)
    fitting = [each for each in closest_relations(model, check_type, dimension) if each.target == dimension]
    if dimension and not has_dimensions and len(fitting) == 1:
        ends = [check_type, dimension]
        yield _Need(kind="relation", name=fitting[0].name, asset_types=ends, id=fitting[0].id, feature=_DIMENSIONS)
    elif dimension and not has_dimensions and not fitting:
        yield replace(_new_relation(model, check_type, "is classified by", dimension), feature=_DIMENSIONS)


def _are_joined(model: Metamodel, subject: str, check_type: str) -> bool:
    """A relation type that leads to any asset at all says nothing about checks."""
    to_checks = (each for each in model.relation_types.values() if model.joins(each, subject, check_type))
    governs = model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)
    if governs and model.joins(governs, check_type, subject):
        return True
    return any(model.parents.get(each.target) for each in to_checks)


def _new_relation(model: Metamodel, source: str, role: str, target: str) -> _Need:
    head, tail = model.asset_types[source], model.asset_types[target]
    change = f'Create a relation type from "{head}" to "{tail}" with the role "{role}".'
    return _Need(kind="relation", name=f"{head} {role} {tail}", asset_types=[source, target], change=change)


def _assignment_steps(needs: list[_Need], model: Metamodel, setup: TenantSetup) -> Iterator[AdminStep]:
    """One step for each assignment that lacks types, and one for each restriction that excludes a related type."""
    lacking: defaultdict[tuple[str, bool, str], list[_Need]] = defaultdict(list)
    for need in needs:
        for asset_type in need.asset_types:
            other_ends = need.asset_types[1:] if asset_type == need.asset_types[0] else need.asset_types[:1]
            for assignment, place, is_verified in _assignments_of(asset_type, model, setup):
                if assignment is None or need.id not in assignment.characteristics:
                    lacking[place, is_verified, need.feature].append(need)
                elif excluded := [each for each in other_ends if not model.assigns(assignment, need.id, each)]:
                    names = quoted(model.asset_types[each] for each in excluded)
                    text = f'Allow {names} in the restriction of the relation type "{need.name}" in {place}.'
                    yield AdminStep(text, is_verified=is_verified, feature=need.feature)
    for (place, is_verified, feature), its_needs in lacking.items():
        yield AdminStep(f"Add these to {place}:", _labels(its_needs), is_verified, feature)


def _assignments_of(
    asset_type: str, model: Metamodel, setup: TenantSetup
) -> Iterator[tuple[Assignment | None, str, bool]]:
    """Each assignment that may apply, how a step names it, and whether it is known to apply."""
    for assignment in setup.assignments.get(asset_type, (None,)):
        yield assignment, _assignment_name(assignment, asset_type, model), assignment is not None
    for assignment in setup.scoped.get(asset_type, ()):
        name = _assignment_name(assignment, asset_type, model)
        yield assignment, f"{name}, if checks are linked to assets in that scope", False


def _assignment_name(assignment: Assignment | None, asset_type: str, model: Metamodel) -> str:
    # An inherited assignment is changed where it is defined.
    holder = model.asset_types.get(assignment.asset_type if assignment else "") or model.asset_types[asset_type]
    scope = f' for the scope "{assignment.scope.name}"' if assignment and assignment.scope else ""
    return f'the assignment of the asset type "{holder}"{scope}'


def _aggregation_steps(use: RelationUse | None, model: Metamodel, setup: TenantSetup) -> Iterator[AdminStep]:
    if use and not is_aggregated(use, model, setup):
        name = model.relation_types[use.type].name
        yield AdminStep(
            f'Create a quality score aggregation that ends in the relation type "{name}",'
            " and add it to the assignments of tables and columns.",
            is_verified=setup.aggregated_relations is not None,
        )


def _layout_steps(needs: list[_Need], model: Metamodel) -> Iterator[AdminStep]:
    """An assigned type stays hidden until it is on the layout. No route reads a layout, so every type is listed."""
    for asset_type in dict.fromkeys(each for need in needs for each in need.asset_types):
        names = quoted(dict.fromkeys(need.name for need in needs if asset_type in need.asset_types))
        text = f'Publish a page layout for the asset type "{model.asset_types[asset_type]}" that shows {names}.'
        yield AdminStep(text, is_verified=False, feature=_PAGES)


def _labels(needs: list[_Need]) -> tuple[str, ...]:
    labels = (f'{need.kind} type "{need.name}"' + (f" ({need.id})" if need.id else "") for need in needs)
    return tuple(dict.fromkeys(labels))
