"""Reads the parts of a tenant's setup that the verdict needs and a sync does not."""

from collections.abc import Mapping
from dataclasses import dataclass

from integration.collibra.client import CollibraClient
from integration.collibra.model import Assignment, Metamodel
from integration.collibra.read.metamodel import read_assignment
from integration.collibra.resolve.config import ResolvedConfig
from integration.errors import ServiceError
from integration.util.json_values import as_map, as_maps

# Servers from 2024 have only the second route.
_PERMISSION_ROUTES = ("/users/current/globalPermissions", "/users/current/permissions")


@dataclass(frozen=True, slots=True)
class TenantSetup:
    # The effective assignments by asset type. None means that it could not be read.
    assignments: Mapping[str, Assignment | None]
    # None if they could not be read.
    global_permissions: frozenset[str] | None
    # The relation types that any listed aggregation follows, or None if the listing could not be read.
    aggregated_relations: frozenset[str] | None


def read_tenant_setup(client: CollibraClient, model: Metamodel, resolved: ResolvedConfig) -> TenantSetup:
    asset_types = with_subtypes(model, resolved.table_types + resolved.column_types)
    asset_types += [each.asset_type for each in resolved.attribute_relations]
    assignments = {each: read_assignment(client, model, each) for each in asset_types}
    return TenantSetup(
        assignments={**assignments, resolved.check_type: model.assignment},
        global_permissions=_global_permissions(client),
        aggregated_relations=_aggregated_relations(client),
    )


def with_subtypes(model: Metamodel, asset_types: tuple[str, ...]) -> list[str]:
    """The sync matches assets of subtypes too, such as views, and these can have assignments of their own."""
    subtypes = [each for each in model.asset_types if any(model.is_a(each, parent) for parent in asset_types)]
    return list(dict.fromkeys([*asset_types, *sorted(subtypes, key=model.asset_types.__getitem__)]))


def _global_permissions(client: CollibraClient) -> frozenset[str] | None:
    for route in _PERMISSION_ROUTES:
        try:
            permissions = as_map(client.get(route)).get("globalPermissions")
        except ServiceError:
            continue
        if isinstance(permissions, list):
            return frozenset(map(str, permissions))
    return None


def _aggregated_relations(client: CollibraClient) -> frozenset[str] | None:
    try:
        aggregations = list(client.rows("/dataQualityRules"))
    except ServiceError:
        return None
    traces = [as_map(each.get("relationTrace")) for each in aggregations]
    entries = [entry for trace in traces for entry in as_maps(trace.get("relationTraceEntries"))]
    fields = ("relationTypeId", "outBoundRelationTypeId")
    return frozenset(str(entry[field]) for entry in entries for field in fields if entry.get(field))
