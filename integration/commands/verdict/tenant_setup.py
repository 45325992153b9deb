"""Reads the parts of a tenant's setup that the verdict needs and a sync does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import Assignment, Metamodel, applying_assignment
from integration.collibra.read.assignments import read_applying, read_assignments
from integration.collibra.resolve.config import ResolvedConfig
from integration.util.json_values import as_map, as_maps
from integration.util.optional_reads import read_optional

# Servers from 2024 have only the second route.
_PERMISSION_ROUTES = ("/users/current/globalPermissions", "/users/current/permissions")


@dataclass(frozen=True, slots=True)
class TenantSetup:
    # By asset type: the assignment in each configured domain, or else the global one. None means that it is unknown.
    assignments: Mapping[str, tuple[Assignment | None, ...]]
    # The scoped assignments of the types whose domains the config does not name. Any of them may apply.
    scoped: Mapping[str, tuple[Assignment, ...]]
    # None if they could not be read.
    global_permissions: frozenset[str] | None
    # The relation types that any listed aggregation follows, or None if the listing could not be read.
    aggregated_relations: frozenset[str] | None
    # Otherwise an admin is signed in, whose permissions say nothing about the sync's.
    is_sync_account: bool = True


def read_tenant_setup(
    client: CollibraClient, model: Metamodel, resolved: ResolvedConfig, is_sync_account: bool
) -> TenantSetup:
    assignments: dict[str, tuple[Assignment | None, ...]] = {}
    scoped = {}
    related = [(each, "") for each in with_subtypes(model, resolved.table_types + resolved.column_types)]
    related += [(each.asset_type, each.domain) for each in resolved.attribute_relations]
    # --init enables dimensions once their relation is assigned, so the list asks for that before.
    if (dimension := model.find_asset_type(builtin_ids.DIMENSION)) and dimension not in dict(related):
        related.append((dimension, ""))
    for asset_type, domain in dict.fromkeys(related):
        defined = read_assignments(client, model, asset_type)
        applying = read_applying(client, defined, domain) if domain else applying_assignment(defined)
        assignments[asset_type] = (*assignments.get(asset_type, ()), applying)
        if not domain:
            scoped[asset_type] = tuple(each for each in defined if each.scope)
    assignments[resolved.check_type] = tuple(model.domain_assignments.values())
    return TenantSetup(
        assignments=assignments,
        scoped=scoped,
        global_permissions=read_global_permissions(client) if is_sync_account else None,
        is_sync_account=is_sync_account,
        aggregated_relations=read_optional(lambda: _aggregated_relations(client), None),
    )


def with_subtypes(model: Metamodel, asset_types: tuple[str, ...]) -> list[str]:
    """The sync matches assets of subtypes too, such as views, and these can have assignments of their own."""
    subtypes = [each for each in model.asset_types if any(model.is_a(each, parent) for parent in asset_types)]
    return list(dict.fromkeys([*asset_types, *sorted(subtypes, key=model.asset_types.__getitem__)]))


def read_global_permissions(client: CollibraClient) -> frozenset[str] | None:
    for route in _PERMISSION_ROUTES:
        permissions = as_map(read_optional(partial(client.get, route), None)).get("globalPermissions")
        if isinstance(permissions, list):
            return frozenset(map(str, permissions))
    return None


def _aggregated_relations(client: CollibraClient) -> frozenset[str]:
    traces = [as_map(each.get("relationTrace")) for each in client.rows("/dataQualityRules")]
    entries = [entry for trace in traces for entry in as_maps(trace.get("relationTraceEntries"))]
    fields = ("relationTypeId", "outBoundRelationTypeId")
    return frozenset(str(entry[field]) for entry in entries for field in fields if entry.get(field))
