"""Reads the tenant, creates what the plan has, and says what is left for the admin."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from difflib import get_close_matches
from string import capwords

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import Domain, Metamodel, applying_assignment
from integration.collibra.read.assignments import read_applying, read_assignments, read_scopes
from integration.collibra.read.metamodel import names_by_id
from integration.collibra.resolve.config import DEFAULT_DOMAIN_KEY, domain_keys, ids_named
from integration.collibra.resolve.references import domain_search_text, find_reference, is_name
from integration.collibra.resolve.resolver import resolve_config
from integration.commands.init.draft import config_with_draft
from integration.commands.init.tenant import Tenant, read_tenant
from integration.commands.setup.plan import (
    CheckDomain,
    Creation,
    SetupPlan,
    WantedAssignment,
    plan_assignments,
    plan_attribute_types,
    plan_domain,
)
from integration.commands.verdict.command import assess
from integration.commands.verdict.recommended import CHECK_TYPES
from integration.commands.verdict.steps import format_admin_list, indented, quoted
from integration.commands.verdict.tenant_setup import read_global_permissions
from integration.config import Config
from integration.errors import ConfigError, ServiceError, SyncError
from integration.sync.result import ExitCode
from integration.util.concurrency import CancelToken
from integration.util.json_values import Json, as_maps

_ADMINISTRATION = "SYSTEM_ADMINISTRATION"
_LACKS_ADMINISTRATION = f"The account lacks the global permission System administration ({_ADMINISTRATION})."
_LACKS_DOMAIN_ADD = "The account lacks the permission to add a domain (DOMAIN_ADD) in that community."


def run_setup(
    config: Config, has_file: bool, community: str, dry_run: bool, cancel: CancelToken, say: Callable[[str], None]
) -> ExitCode:
    """Without a file, `config` has only what the environment sets."""
    with closing(CollibraClient(config, cancel)) as client:
        plan = _plan(client, config, has_file, _community(client, community))
        granted = read_global_permissions(client)
        needs_administration = any(each.route != "/domains" for each in plan.creations)
        is_forbidden = needs_administration and granted is not None and _ADMINISTRATION not in granted
        if is_forbidden and not dry_run:
            raise SyncError(f"{_LACKS_ADMINISTRATION} Nothing was written. Run --setup with an admin's credentials.")
        if dry_run:
            say(_listed("Dry run: nothing was written. --setup would create:", plan.creations))
        else:
            _create(client, plan.creations, say)
        if problems := (*plan.problems, *[_LACKS_ADMINISTRATION] * is_forbidden):
            say("\n".join(["", "Needs attention:", *(indented(f"- {each}") for each in problems)]))
        if not dry_run:
            client.clear_caches()
            drafted = config_with_draft(config, has_file, read_tenant(client, config if has_file else None))
            say(f"\n{format_admin_list(assess(client, drafted, is_sync_account=False)[1].admin_steps)}")
            say("\nNext, run --init with the credentials of the sync's own account.")
    return ExitCode.NEEDS_ATTENTION if problems else ExitCode.IN_SYNC


def _create(client: CollibraClient, creations: Sequence[Creation], say: Callable[[str], None]) -> None:
    """The domain comes first, because only trying it shows whether the account may add one."""
    for done, creation in enumerate(creations):
        try:
            client.write("POST", creation.route, creation.body)
        except SyncError as error:
            say(_listed("Created:", creations[:done]) if done else "Nothing is known to have been created.")
            lacking = _LACKS_DOMAIN_ADD if creation.route == "/domains" else _LACKS_ADMINISTRATION
            cause = lacking if isinstance(error, ServiceError) and error.status == 403 else str(error)
            failed = creation.text.partition(", with")[0] if creation.items else creation.text
            raise SyncError(f"Could not create {failed}. {cause} Run --setup again to create the rest.") from None
    say(_listed("Created:", creations))


def _listed(title: str, creations: Sequence[Creation]) -> str:
    lines = (" ".join(filter(None, (each.text, ", ".join(each.items)))) for each in creations)
    return (
        "\n".join([title, *(indented(f"- {line}") for line in lines)]) if creations else "There is nothing to create."
    )


def _community(client: CollibraClient, reference: str) -> Json:
    rows = {row["id"]: row for row in client.rows("/communities")}
    names, wanted = names_by_id(rows.values()), reference.strip()
    found = [each for each in names if wanted in (each, names[each])] or ids_named(names, [wanted])
    if len(found) == 1:
        return rows[found[0]]
    if found:
        raise ConfigError(f'--community: several communities are named "{wanted}". Give one id: {", ".join(found)}.')
    nearest = get_close_matches(wanted, names.values(), cutoff=0)
    raise ConfigError(f'--community: Collibra has no community "{wanted}". The nearest names are: {quoted(nearest)}.')


def _plan(client: CollibraClient, config: Config, has_file: bool, community: Json) -> SetupPlan:
    tenant = read_tenant(client, config if has_file else None)
    model = tenant.model
    if not (check_type := model.find_asset_type(tenant.check_type)):
        raise SyncError(f'Collibra has no asset type "{tenant.check_type.name}". Create it, and run --setup again.')
    assignments = read_assignments(client, model, check_type)
    existing, missing = _check_domains(client, config, tenant, community)
    domains = [
        CheckDomain(id=each, name=model.domains[each].name, assignment=read_applying(client, assignments, each))
        for each in existing
    ]
    plan = SetupPlan()
    for name in missing:
        above = {community["id"], *(str(each.get("id")) for each in _breadcrumb(client, community))}
        before = applying_assignment(assignments, "", frozenset(above))
        domains.append(CheckDomain(id=_domain_id(name), name=name, assignment=before))
        plan += plan_domain(domains[-1], community, _rulebook_type(tenant))
    types = plan_attribute_types(model)
    before = next((each.assignment for each in domains), None)
    wanted = _wanted(config, has_file, replace(tenant, check_assignment=before), types, check_type)
    return plan + types + plan_assignments(domains, wanted, read_scopes(client), model)


def _breadcrumb(client: CollibraClient, community: Json) -> list[Json]:
    return as_maps(client.get(f"/communities/{community['id']}/breadcrumb")) if community.get("parent") else []


def _rulebook_type(tenant: Tenant) -> str:
    if len(tenant.rulebook_types) != 1:
        raise SyncError(
            "It is unclear which domain type is Rulebook. Create the domain by hand, and run --setup again."
        )
    return tenant.rulebook_types[0]


def _check_domains(
    client: CollibraClient, config: Config, tenant: Tenant, community: Json
) -> tuple[list[str], list[str]]:
    """The ids of the domains for checks, and the name of the default one if it is still to be created."""
    model, existing, missing = tenant.model, [], []
    for key, reference in domain_keys(config).items():
        found = find_reference(model, "domain", reference)
        if found.id:
            existing.append(found.id)
        elif key == DEFAULT_DOMAIN_KEY and is_name(reference) and not found.candidates:
            missing.append(_new_domain_name(config, reference, community, model))
        else:
            raise ConfigError(config.error_message(key, found.error))
    if existing or missing:
        return list(dict.fromkeys(existing)), missing
    default = builtin_ids.CHECK_DOMAIN.name
    in_community = names_by_id(client.rows("/domains", {"communityId": community["id"], "name": default}))
    same = {builtin_ids.CHECK_DOMAIN.id} & model.domains.keys() or set(ids_named(in_community, [default]))
    if not same <= tenant.rulebooks.keys():
        raise SyncError(f'That community has a domain "{default}" that is no Rulebook. Rename it, or choose another.')
    return (sorted(same), []) if same else ([], [default])


def _new_domain_name(config: Config, reference: str, community: Json, model: Metamodel) -> str:
    """Refuses a domain that the config would not find afterwards, because every run would try to create it again."""
    # The config's reader has put the reference in lower case.
    name = capwords(domain_search_text(reference), " ")
    created = {_domain_id(name): Domain(name, "", str(community.get("name")))}
    if earlier := model.domains.get(_domain_id(name)):
        problem = f'The domain that --setup created for this is now named "{earlier.community}>{earlier.name}".'
    elif not find_reference(replace(model, domains=created), "domain", reference).id:
        problem = f'"{reference}" is not in the community "{community.get("name")}", which --community names.'
    else:
        return name
    raise ConfigError(config.error_message(DEFAULT_DOMAIN_KEY, problem))


def _domain_id(name: str) -> str:
    is_default = name.casefold() == builtin_ids.CHECK_DOMAIN.name.casefold()
    return builtin_ids.CHECK_DOMAIN.id if is_default else builtin_ids.own_id("domain", name.casefold())


def _wanted(config: Config, has_file: bool, tenant: Tenant, types: SetupPlan, check_type: str) -> WantedAssignment:
    """What a config from --init writes on checks, and the optional types, which could not be added later."""
    model = tenant.model
    resolved = resolve_config(config_with_draft(config, has_file, tenant), model)
    names = {each.id: each.name for each in (*resolved.attributes.values(), *resolved.custom.values())}
    created = {each.body["id"] for each in types.creations}
    for wanted in CHECK_TYPES.values():
        if wanted.default.id in created:
            names[wanted.default.id] = wanted.default.name
        elif (wanted.is_own or wanted.default == builtin_ids.THRESHOLD) and (found := wanted.find(model)):
            names[found] = model.attribute_types[found].name
    return WantedAssignment(check_type=check_type, attribute_types=names, relations=sorted(resolved.relation_uses()))
