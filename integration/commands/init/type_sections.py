"""The sections of a generated config that name asset, attribute and relation types."""

from collections.abc import Iterator
from functools import partial

from integration import builtin_ids
from integration.attributes.checks import LINK
from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.collibra.model import Metamodel, RelationType
from integration.collibra.resolve.config import closest_relations
from integration.commands.init.settings import Drafted, Setting, reference
from integration.commands.init.tenant import Tenant, rule_governs_column
from integration.commands.verdict.recommended import CHECK_TYPES, SUMMARY_TYPES, is_recommended

_COLUMN_RELATION_KEY = "table_column_to_check_relation_type"
_DIMENSION_RELATION_KEY = "check_to_dq_dimension_relation_type"


def asset_types(tenant: Tenant) -> Iterator[Drafted]:
    model = tenant.model
    builtins = {
        "table_asset_type": builtin_ids.TABLE,
        "column_asset_type": builtin_ids.COLUMN,
        "soda_check_asset_type": tenant.check_type,
        "dimension_asset_type": builtin_ids.DIMENSION,
    }
    for key, builtin in builtins.items():
        found = model.find_asset_type(builtin)
        is_required = not found and builtin in (builtin_ids.TABLE, tenant.check_type)
        yield reference(f"collibra.asset_types.{key}", "asset type", found, model, is_required=is_required)
    if tenant.check_type == builtin_ids.RULE:
        yield "Checks become Data Quality Rules, which Collibra's built-in Quality tab aggregates."
    else:
        yield (
            f'Checks become Data Quality Metrics, because the tenant lacks "{builtin_ids.RULE_GOVERNS_COLUMN.name}".'
            " The Quality tab then needs a custom aggregation."
        )


def attribute_types(tenant: Tenant) -> Iterator[Setting]:
    enabled = _enabled_attributes(tenant)
    for key, wanted in CHECK_TYPES.items():
        if found := enabled.get(key) or wanted.find(tenant.model):
            path = f"collibra.attribute_types.{key}"
            yield reference(path, "attribute type", found, tenant.model, is_suggestion=key not in enabled)


def _enabled_attributes(tenant: Tenant) -> dict[str, str]:
    """The type of each recommended check attribute, or an empty id if the tenant has none."""
    model, are_rules = tenant.model, tenant.check_type == builtin_ids.RULE
    found = {key: wanted.find(model) for key, wanted in CHECK_TYPES.items() if is_recommended(key, are_rules)}
    if tenant.check_assignment and found[LINK] not in tenant.check_assignment.characteristics:
        result_link = model.find(builtin_ids.RESULT_LINK, CHECK_TYPES[LINK].candidates(model))
        if result_link in tenant.check_assignment.characteristics:
            found[LINK] = result_link
    return found


def table_summary(tenant: Tenant) -> Iterator[Drafted]:
    """--setup creates these types, but only an admin can assign them. Until then, Collibra may refuse their values."""
    enabled, assignment = _enabled_attributes(tenant), tenant.table_assignment
    for key, wanted in SUMMARY_TYPES.items():
        needs, found = SUMMARY_ATTRIBUTES[key].needs, wanted.find(tenant.model)
        if found and not (needs and not any(map(enabled.get, needs))):
            is_assigned = assignment is None or found in assignment.characteristics
            yield reference(
                f"table_summary.{key}", "attribute type", found, tenant.model, is_suggestion=not is_assigned
            )
            if not is_assigned:
                yield "A table summary's line is a comment until its type is assigned to tables."


def relation_types(tenant: Tenant) -> Iterator[Drafted]:
    model = tenant.model
    if tenant.check_type == builtin_ids.RULE and (governs := rule_governs_column(model)):
        yield from _relation(_COLUMN_RELATION_KEY, [governs], model)
        yield from _relation("table_to_check_relation_type", _rule_table_relations(tenant), model)
    else:
        relations = _relations_to_checks(tenant, [builtin_ids.TABLE, builtin_ids.COLUMN])
        yield from _relation(_COLUMN_RELATION_KEY, relations, model)
    relations, assignment = _dimension_relations(tenant), tenant.dimension_assignment
    # Collibra may refuse a relation that is not assigned at both ends.
    if len(relations) == 1 and assignment and relations[0].id not in assignment.characteristics:
        key = f"collibra.relation_types.{_DIMENSION_RELATION_KEY}"
        yield reference(key, "relation type", relations[0].id, model, is_suggestion=True)
        yield "The relation to dimensions is a comment until it is assigned to Data Quality Dimension."
    else:
        yield from _relation(_DIMENSION_RELATION_KEY, relations, model)


def _rule_table_relations(tenant: Tenant) -> list[RelationType]:
    """A table's page shows only assigned relations, so "governed by" is preferred where it is assigned."""
    governed_by = tenant.model.find_relation_type(builtin_ids.GOVERNED_BY)
    if governed_by and tenant.table_assignment and governed_by.id in tenant.table_assignment.characteristics:
        return [governed_by]
    return _relations_to_checks(tenant, [builtin_ids.TABLE])


def _relations_to_checks(tenant: Tenant, sources: list[builtin_ids.BuiltinId]) -> list[RelationType]:
    """The built-in "complies to", or else every relation type that leads from all of `sources` to checks."""
    model = tenant.model
    check_type = model.find_asset_type(tenant.check_type)
    source_types = [found for each in sources if (found := model.find_asset_type(each))]
    fitting = [
        relation
        for relation in model.relation_types.values()
        if source_types and all(model.joins(relation, source, check_type) for source in source_types)
    ]
    complies_to = model.find_relation_type(builtin_ids.COMPLIES_TO)
    if complies_to and complies_to in fitting:
        return [complies_to]
    # A relation type that leads to any asset at all says nothing about checks.
    return [relation for relation in fitting if model.parents.get(relation.target)]


def _dimension_relations(tenant: Tenant) -> list[RelationType]:
    model = tenant.model
    check_type, dimension = model.find_asset_type(tenant.check_type), model.find_asset_type(builtin_ids.DIMENSION)
    # A relation to any governance asset fits a dimension too, but means something else.
    fitting = [each for each in closest_relations(model, check_type, dimension) if each.target == dimension]
    classified_by = model.find_relation_type(builtin_ids.RULE_CLASSIFIED_BY_DIMENSION)
    if classified_by and classified_by in fitting:
        return [classified_by]
    return fitting


def _relation(key: str, fitting: list[RelationType], model: Metamodel) -> Iterator[Drafted]:
    setting = partial(reference, f"collibra.relation_types.{key}", "relation type", model=model)
    yield setting(fitting[0].id if len(fitting) == 1 else "")
    if len(fitting) > 1:
        yield f"Several relation types fit {key}, so it is off: pick one in the file."
        yield from (setting(each.id, is_suggestion=True) for each in fitting)
