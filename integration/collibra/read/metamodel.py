"""Reads a tenant's types, roles and statuses."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.model import Assignment, Domain, Metamodel, RelationType, applying_assignment
from integration.collibra.read.assignments import (
    own_or_inherited,
    parse_assignments,
    read_applying,
    read_assignments,
    read_own_assignments,
)
from integration.collibra.resolve.config import domain_keys
from integration.collibra.resolve.references import domain_search_text, find_reference, is_name
from integration.collibra.values import AttributeType
from integration.config import Config
from integration.config.fields import is_uuid
from integration.errors import ClientError
from integration.util.json_values import Json, as_map, as_text


def read_configured_metamodel(client: CollibraClient, config: Config, with_statuses: bool = True) -> Metamodel:
    """Roles are listed only if the run needs them, because an account may be forbidden to."""
    collibra = config.collibra
    domains = [*domain_keys(config).values(), collibra.domains.data_quality_dimensions_domain]
    domains += [entry.domain for entry in config.check_relations]
    unneeded = [] if collibra.responsibilities.owner_role_id else ["/roles"]
    unneeded += [] if with_statuses else ["/statuses"]
    model = read_metamodel(client, collibra.asset_types.soda_check_asset_type, domains, unneeded)
    return _with_configured_assignments(client, config, model)


def _with_configured_assignments(client: CollibraClient, config: Config, model: Metamodel) -> Metamodel:
    asset_types = config.collibra.asset_types
    assignments = dict(model.assignments)
    for_checks = assignments.get(find_reference(model, "asset type", asset_types.soda_check_asset_type).id, ())
    domains = dict.fromkeys(find_reference(model, "domain", each).id for each in domain_keys(config).values())
    by_domain = {domain: read_applying(client, for_checks, domain) for domain in domains if domain}
    by_domain = by_domain or {"": applying_assignment(for_checks)}
    others = [asset_types.dimension_asset_type]
    if any(getattr(config.table_summary, name) for name in SUMMARY_ATTRIBUTES):
        others += asset_types.table_asset_type
    # To keep this to one request for each type, an inherited assignment stays unknown.
    for other in {find_reference(model, "asset type", each).id for each in others if each}:
        assignments[other] = parse_assignments(read_own_assignments(client, other) or [])
    return replace(model, assignments=assignments, domain_assignments=by_domain)


def read_metamodel(
    client: CollibraClient, check_type: str, domain_references: Collection[str], unneeded: Collection[str] = ()
) -> Metamodel:
    """The check type and the domains are ids or names. `unneeded` names the listings to leave out."""

    def listing(route: str, **params: str) -> Callable[[], list[Json]]:
        return lambda: [] if route in unneeded else list(client.rows(route, params))

    searches = {domain_search_text(each) if is_name(each) else each for each in domain_references}
    account = as_map(client.get("/users/current"))
    reads: list[Callable[[], Any]] = [
        listing("/assetTypes", excludeMeta="false"),
        listing("/attributeTypes"),
        listing("/relationTypes"),
        listing("/roles"),
        partial(_unless_forbidden, listing("/statuses")),
        lambda: read_own_assignments(client, check_type),
        *(partial(_unless_forbidden, partial(_domains, client, each)) for each in searches if each),
    ]
    assets, attributes, relations, roles, statuses, own, *domains = client.tasks.map(lambda read: read(), reads)
    asset_types = names_by_id(assets)
    model = Metamodel(
        account_id=str(account.get("id") or ""),
        account_name=str(account.get("userName") or ""),
        asset_types=asset_types,
        parents={row["id"]: id_of(row, "parent") for row in assets},
        attribute_types={row["id"]: AttributeType.of(row) for row in attributes},
        relation_types={row["id"]: _relation_type(row, asset_types) for row in relations},
        roles=names_by_id(roles),
        statuses=names_by_id(statuses),
        domains={row["id"]: _domain(row) for rows in domains for row in rows},
        public_ids=_texts_by_id([*assets, *attributes, *relations], "publicId"),
        products=_texts_by_id(assets, "product"),
    )
    client.asset_type_parents = model.parents
    if is_name(check_type):
        check_type = find_reference(model, "asset type", check_type).id
        own = read_own_assignments(client, check_type)
    assignments = own_or_inherited(client, model, check_type, own)
    return replace(model, assignments={check_type: assignments})


def read_statuses(client: CollibraClient) -> dict[str, str]:
    """The names by id. There are none if the account may not list them."""
    return names_by_id(_unless_forbidden(lambda: list(client.rows("/statuses"))))


def read_all_domains(client: CollibraClient) -> dict[str, Domain]:
    return {row["id"]: _domain(row) for row in client.rows("/domains", {"excludeMeta": "false"})}


def read_global_assignment(client: CollibraClient, model: Metamodel, asset_type: str) -> Assignment | None:
    """The assignment that applies to an asset type outside every scope. None if it is unknown."""
    return applying_assignment(read_assignments(client, model, asset_type))


def names_by_id(rows: Iterable[Json]) -> dict[str, str]:
    return {row["id"]: str(row.get("name")) for row in rows}


def _texts_by_id(rows: Iterable[Json], field: str) -> dict[str, str]:
    return {row["id"]: text for row in rows if (text := as_text(row.get(field)))}


def _relation_type(row: Json, asset_types: dict[str, str]) -> RelationType:
    source, target = id_of(row, "sourceType"), id_of(row, "targetType")
    name = f"{asset_types.get(source, '?')} {row.get('role')} {asset_types.get(target, '?')}"
    return RelationType(id=row["id"], name=name, source=source, target=target)


def _domain(row: Json) -> Domain:
    return Domain(name=str(row.get("name")), type=id_of(row, "type"), community=name_of(row, "community"))


def _domains(client: CollibraClient, id_or_text: str) -> list[Json]:
    if is_uuid(id_or_text):
        return list(filter(None, [client.find(f"/domains/{id_or_text}")]))
    # The match mode EXACT is case-sensitive. Built-in domains may count as meta domains.
    return list(client.rows("/domains", {"name": id_or_text, "nameMatchMode": "ANYWHERE", "excludeMeta": "false"}))


def _unless_forbidden(read: Callable[[], list[Json]]) -> list[Json]:
    """A domain or status that the account may not see counts as missing, which need not stop a run."""
    try:
        return read()
    except ClientError as error:
        if error.status == 403:
            return []
        raise
