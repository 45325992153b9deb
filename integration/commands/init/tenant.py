"""Reads what --init needs from Collibra, and chooses between the Rule and the Metric model."""

from dataclasses import dataclass, replace
from itertools import chain

from integration import builtin_ids
from integration.builtin_ids import BuiltinId
from integration.collibra.client import CollibraClient
from integration.collibra.model import Assignment, Metamodel, RelationType, applying_assignment
from integration.collibra.read.assignments import read_applying, read_assignments
from integration.collibra.read.metamodel import names_by_id, read_all_domains, read_global_assignment, read_metamodel
from integration.collibra.resolve.config import ids_named
from integration.collibra.resolve.references import find_reference
from integration.config import Config


@dataclass(frozen=True, slots=True)
class Tenant:
    model: Metamodel
    # Data Quality Rule or Data Quality Metric, unless an existing config has another.
    check_type: BuiltinId
    # The one that applies in the default domain.
    check_assignment: Assignment | None
    table_assignment: Assignment | None
    dimension_assignment: Assignment | None
    # The ids of the domain types that take checks, and the names of their domains by id.
    rulebook_types: list[str]
    rulebooks: dict[str, str]
    default_domain: str


def read_tenant(client: CollibraClient, existing: Config | None) -> Tenant:
    """An existing config's check type and default domain are kept."""
    # Only a listing of every domain shows whether a name is unique.
    model = replace(read_metamodel(client, "", ()), domains=read_all_domains(client))
    check_type = builtin_ids.RULE if rule_governs_column(model) else builtin_ids.METRIC
    default = ""
    if existing:
        check_type = _configured_type(model, existing.collibra.asset_types.soda_check_asset_type) or check_type
        default = find_reference(model, "domain", existing.collibra.domains.soda_collibra_default_domain).id
    assignments = read_assignments(client, model, model.find_asset_type(check_type))
    # Where the type Rulebook was renamed, the assignment tells which domains take checks.
    types = ids_named(names_by_id(client.rows("/domainTypes")), ["Rulebook"])
    if not types and (unscoped := applying_assignment(assignments)):
        types = sorted(unscoped.domain_types)
    found = sorted((each.name, key) for key, each in model.domains.items() if each.type in types)
    rulebooks = {key: name for name, key in found}
    default = default or _likeliest(rulebooks)
    return Tenant(
        model=model,
        check_type=check_type,
        check_assignment=read_applying(client, assignments, default) if default else applying_assignment(assignments),
        table_assignment=read_global_assignment(client, model, model.find_asset_type(builtin_ids.TABLE)),
        dimension_assignment=read_global_assignment(client, model, model.find_asset_type(builtin_ids.DIMENSION)),
        rulebook_types=types,
        rulebooks=rulebooks,
        default_domain=default,
    )


def _configured_type(model: Metamodel, reference: str) -> BuiltinId | None:
    if not (found := find_reference(model, "asset type", reference).id):
        return None
    builtins = (each for each in (builtin_ids.RULE, builtin_ids.METRIC) if model.find_asset_type(each) == found)
    return next(builtins, BuiltinId(found, model.asset_types[found]))


def _likeliest(rulebooks: dict[str, str]) -> str:
    own = builtin_ids.CHECK_DOMAIN
    from_setup = [own.id] if own.id in rulebooks else ids_named(rulebooks, [own.name])
    likely = (each for word in ("soda", "quality") for each, name in rulebooks.items() if word in name.casefold())
    return next(chain(from_setup, likely, rulebooks), "")


def rule_governs_column(model: Metamodel) -> RelationType | None:
    """The relation type that Collibra's built-in aggregations follow, if the tenant has it and both of its ends."""
    relation = model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)
    rule, column = model.find_asset_type(builtin_ids.RULE), model.find_asset_type(builtin_ids.COLUMN)
    if relation and rule and column and model.joins(relation, rule, column):
        return relation
    return None
