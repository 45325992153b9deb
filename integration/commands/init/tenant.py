"""Reads what --init needs from Collibra, and chooses between the Rule and the Metric model."""

from dataclasses import dataclass

from integration import builtin_ids
from integration.builtin_ids import BuiltinId
from integration.collibra.client import CollibraClient
from integration.collibra.model import Assignment, Metamodel, RelationType
from integration.collibra.read.metamodel import names_by_id, read_global_assignment, read_metamodel
from integration.collibra.resolve.config import ids_named


@dataclass(frozen=True, slots=True)
class Tenant:
    model: Metamodel
    # Data Quality Rule or Data Quality Metric.
    check_type: BuiltinId
    check_assignment: Assignment | None
    table_assignment: Assignment | None
    # These two are names by id.
    rulebooks: dict[str, str]
    dimension_domains: dict[str, str]


def read_tenant(client: CollibraClient) -> Tenant:
    model = read_metamodel(client, "", [builtin_ids.DIMENSIONS_DOMAIN.id])
    check_type = builtin_ids.RULE if rule_governs_column(model) else builtin_ids.METRIC
    check_assignment = read_global_assignment(client, model, model.find_asset_type(check_type))
    # Where the type Rulebook was renamed, the assignment tells which domains take checks.
    domain_types = ids_named(names_by_id(client.rows("/domainTypes")), ["Rulebook"])
    if not domain_types and check_assignment:
        domain_types = sorted(check_assignment.domain_types)
    rulebooks = names_by_id(row for each in domain_types for row in client.rows("/domains", {"typeId": each}))
    dimensions = {domain_id: domain.name for domain_id, domain in model.domains.items()}
    if not dimensions:
        # A built-in domain may count as a meta domain, which Collibra omits by default.
        query = {"name": builtin_ids.DIMENSIONS_DOMAIN.name, "excludeMeta": "false"}
        dimensions = names_by_id(client.rows("/domains", query))
    return Tenant(
        model=model,
        check_type=check_type,
        check_assignment=check_assignment,
        table_assignment=read_global_assignment(client, model, model.find_asset_type(builtin_ids.TABLE)),
        rulebooks=dict(sorted(rulebooks.items(), key=lambda pair: pair[1])),
        dimension_domains=dimensions,
    )


def rule_governs_column(model: Metamodel) -> RelationType | None:
    """The relation type that Collibra's built-in aggregations follow, if the tenant has it and both of its ends."""
    relation = model.find_relation_type(builtin_ids.RULE_GOVERNS_COLUMN)
    rule, column = model.find_asset_type(builtin_ids.RULE), model.find_asset_type(builtin_ids.COLUMN)
    if relation and rule and column and model.joins(relation, rule, column):
        return relation
    return None
