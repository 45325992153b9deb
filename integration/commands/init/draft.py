"""Builds a config for a tenant. Each function returns the lines of one section, and none has a side effect."""

from collections import Counter
from collections.abc import Iterator

from integration import builtin_ids
from integration.commands.init import type_sections
from integration.commands.init.lines import Line, id_line, plain
from integration.commands.init.tenant import Tenant
from integration.config.json_schema import SCHEMA_FILE
from integration.config.schema import CUSTOM_KEY, Config
from integration.model import Dataset, named
from integration.sync.match.selection import attribute_texts
from integration.util.text import yaml_quoted

_SODA_IN_EUROPE = "https://cloud.soda.io/api/v1"


def draft_config(config: Config, tenant: Tenant, datasets: list[Dataset] | None) -> list[Line]:
    """`config` holds what the environment sets. `datasets` is None if Soda was not read."""
    return [
        Line(f"# yaml-language-server: $schema=./{SCHEMA_FILE}"),
        Line("# Written by --init. Every key is described in docs/configuration.md."),
        Line(""),
        *_collibra(config),
        *type_sections.asset_types(tenant),
        *type_sections.attribute_types(tenant),
        *type_sections.relation_types(tenant),
        *_responsibilities(tenant),
        *_domains(tenant, datasets or []),
        *_soda(config, tenant, datasets or []),
        *type_sections.table_summary(tenant),
        *_governance(tenant),
    ]


def _collibra(config: Config) -> list[Line]:
    return plain(
        "collibra:",
        f"  base_url: {yaml_quoted(config.collibra.base_url)}",
        *(f"  {key}: ${{COLLIBRA_{key.upper()}}}" for key in _credential_keys(config)),
    )


def _credential_keys(config: Config) -> tuple[str, ...]:
    if config.collibra.client_id:
        return ("client_id", "client_secret")
    if config.collibra.token.get_secret_value():
        return ("token",)
    return ("username", "password")


def _responsibilities(tenant: Tenant) -> Iterator[Line]:
    roles = tenant.model.roles
    owner = tenant.model.find(builtin_ids.OWNER, roles)
    yield Line("  responsibilities:")
    yield id_line("owner_role_id", owner, roles)
    if owner:
        yield Line(
            choice="A table's owners in Collibra are added to its owners in Soda, which gives them the Manager role"
            " on the dataset. An empty owner_role_id stops that."
        )
    else:
        yield Line(choice='No role is named "Owner", so no owners are written to Soda until you set owner_role_id.')


def _domains(tenant: Tenant, datasets: list[Dataset]) -> Iterator[Line]:
    rulebooks = tenant.rulebooks
    likely = [each for word in ("soda", "quality") for each, name in rulebooks.items() if word in name.casefold()]
    default = next(iter(likely or rulebooks), "")
    yield Line("  domains:")
    yield id_line("soda_collibra_default_domain", default, rulebooks, required=True)
    if default:
        others = " The file lists the other rulebooks." if len(rulebooks) > 1 else ""
        yield Line(choice=f'Checks go to the domain "{rulebooks[default]}".{others}')
    yield Line("    soda_collibra_domain_mapping:  # A dataset's `rulebook` attribute in Soda -> a domain")
    yield from _domain_mapping(rulebooks, datasets)
    names = tenant.dimension_domains
    found = tenant.model.find(builtin_ids.DIMENSIONS_DOMAIN, names)
    yield id_line("data_quality_dimensions_domain", found, names)


def _domain_mapping(rulebooks: dict[str, str], datasets: list[Dataset]) -> Iterator[Line]:
    """Every rulebook, commented out unless a dataset names it and no other has its name."""
    used = {text.casefold() for each in datasets for text in attribute_texts(each, "rulebook")}
    name_counts = Counter(name.strip().casefold() for name in rulebooks.values())
    for domain_id, name in rulebooks.items():
        folded = name.strip().casefold()
        mark = "" if folded in used and name_counts[folded] == 1 else "# "
        yield Line(f"      {mark}{yaml_quoted(name)}: {yaml_quoted(domain_id)}")
    for name in sorted(each for each in used if name_counts[each] != 1):
        yield Line(choice=f'No single rulebook is named "{name}": map it, or its datasets use the default domain.')


def _soda(config: Config, tenant: Tenant, datasets: list[Dataset]) -> Iterator[Line]:
    url = config.soda.base_url
    if not url:
        yield Line(choice="soda.base_url is Soda's EU region. In the US it is https://cloud.us.soda.io/api/v1.")
    # An empty listing may be a missing permission, and is no reason to sync all that appears later.
    filtered = not datasets or any(named(each.attributes, "collibra_sync") is not None for each in datasets)
    if filtered:
        yield Line(choice="Only datasets whose attribute collibra_sync is set in Soda are synced.")
    else:
        yield Line(
            choice="No dataset in Soda has the attribute collibra_sync, so the filter is off and all are synced."
        )
    yield from plain(
        "",
        "soda:",
        f"  base_url: {yaml_quoted(url or _SODA_IN_EUROPE)}",
        "  api_key_id: ${SODA_API_KEY_ID}",
        "  api_key_secret: ${SODA_API_KEY_SECRET}",
        "  general:",
        f"    filter_datasets_to_sync_to_collibra: {str(filtered).lower()}  # true: only those with collibra_sync",
        "  attributes:",
        f"    {CUSTOM_KEY}:",
    )
    names = {each.id: each.name for each in tenant.model.attribute_types.values()}
    found = tenant.model.find(builtin_ids.DESCRIPTION, names)
    yield id_line("description", found, names, indent=6)


def _governance(tenant: Tenant) -> Iterator[Line]:
    """These stay comments, because only the user knows whether the catalog is used in this way."""
    model = tenant.model
    implemented_by = model.find_relation_type(builtin_ids.IMPLEMENTED_BY)
    if implemented_by:
        yield from plain(
            "",
            "# Links each check to the business rules that its attribute in Soda names.",
            "# check_relations:",
            "#   - attribute: business_rule",
            f"#     relation_type: {yaml_quoted(implemented_by.id)}  # {builtin_ids.IMPLEMENTED_BY.name}",
        )
    represents = model.find_relation_type(builtin_ids.REPRESENTS)
    element_type = model.find_asset_type(builtin_ids.CRITICAL_DATA_ELEMENT)
    if represents and element_type:
        yield from plain(
            "",
            "# Reports which critical columns have no check.",
            "# critical_columns:",
            f"#   relation_type: {yaml_quoted(represents.id)}  # {builtin_ids.REPRESENTS.name}",
            f"#   asset_type: {yaml_quoted(element_type)}  # {builtin_ids.CRITICAL_DATA_ELEMENT.name}",
        )
