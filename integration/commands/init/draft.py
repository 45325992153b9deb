"""Chooses a config's settings for a tenant. Nothing here has a side effect."""

from collections import Counter
from collections.abc import Iterable, Iterator

from integration import builtin_ids
from integration.collibra.model import Metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.references import ResourceKind, find_reference
from integration.collibra.resolve.resolver import resolve_config
from integration.commands.init import type_sections
from integration.commands.init.settings import Drafted, Setting, reference, yaml_lines
from integration.commands.init.tenant import Tenant
from integration.config.json_schema import SCHEMA_FILE
from integration.config.schema import CUSTOM_KEY, Config
from integration.model import Dataset, named
from integration.sync.match.selection import attribute_texts
from integration.util.text import yaml_quoted

_SODA_IN_EUROPE = "https://cloud.soda.io/api/v1"
_OWNER_KEY = "collibra.responsibilities.owner_role_id"
_TABLE_RELATION_KEY = "collibra.relation_types.table_to_check_relation_type"
_MAPPING_KEY = ("collibra", "domains", "soda_collibra_domain_mapping")


def draft_config(config: Config, tenant: Tenant, datasets: list[Dataset]) -> list[Drafted]:
    """`config` gives the connections. `datasets` is empty if Soda was not read."""
    return [
        Setting(key=("collibra", "base_url"), value=config.collibra.base_url),
        *_variables("collibra", _credential_keys(config)),
        *type_sections.asset_types(tenant),
        *type_sections.attribute_types(tenant),
        *type_sections.relation_types(tenant),
        *_responsibilities(tenant.model),
        *_domains(tenant, datasets),
        *_soda(config, tenant.model, datasets),
        *type_sections.table_summary(tenant),
    ]


def file_text(draft: Iterable[Drafted], model: Metamodel) -> str:
    lines = [
        f"# yaml-language-server: $schema=./{SCHEMA_FILE}",
        "# Written by --init, without the settings that are at their default. See docs/configuration.md for every key.",
        *yaml_lines(
            each for each in draft if isinstance(each, Setting) and (each.is_suggestion or not each.is_default)
        ),
        *_governance(model),
    ]
    return "".join(f"{line}\n" for line in lines)


def additions(draft: Iterable[Drafted], config: Config, model: Metamodel) -> list[Setting]:
    """The settings that an existing config lacks or has wrong. A valid value is the user's choice, and stays."""
    resolved = resolve_config(config, model)
    return [each for each in _references(draft) if each.id and _improves(each, config, resolved, model)]


def _references(draft: Iterable[Drafted]) -> list[Setting]:
    return [each for each in draft if isinstance(each, Setting) and each.kind and not each.is_suggestion]


def _improves(setting: Setting, config: Config, resolved: ResolvedConfig, model: Metamodel) -> bool:
    key, value = ".".join(setting.key), setting.value_in(config)
    on_checks = (*resolved.attributes.values(), *resolved.custom.values())
    filled = resolved.table_summary.values() if setting.key[0] == "table_summary" else on_checks
    # Only one key may fill an attribute type.
    if any(each.id == setting.id for each in filled):
        return False
    if value:
        first, *others = value if isinstance(value, tuple) else (value,)
        # One line in place of a list would drop the list's valid entries.
        is_replaceable = not others and setting.kind and find_reference(model, setting.kind, first).id != setting.id
        return bool(is_replaceable) and key in resolved.errors
    if setting.key[:3] == _MAPPING_KEY:
        return not named(config.collibra.domains.soda_collibra_domain_mapping, setting.key[3])
    # Without this key, tables are linked by the columns' relation type.
    if key == _TABLE_RELATION_KEY:
        return resolved.table_relation is None
    # An empty role stops the write-back of owners, and access is never granted on a guess.
    return key in resolved.errors or (key != _OWNER_KEY and setting.key[-2] != CUSTOM_KEY)


def config_with_draft(config: Config, has_file: bool, tenant: Tenant) -> Config:
    """The config that the user has after following --init."""
    draft = draft_config(config, tenant, [])
    document = config.model_dump(exclude_unset=True)
    for setting in additions(draft, config, tenant.model) if has_file else _references(draft):
        section = document
        for name in setting.key[:-1]:
            section = section.setdefault(name, {})
        section[setting.key[-1]] = setting.value
    return Config.model_validate(document)


def _variables(section: str, keys: Iterable[str]) -> Iterator[Setting]:
    return (Setting(key=(section, key), value=f"${{{section.upper()}_{key.upper()}}}") for key in keys)


def _credential_keys(config: Config) -> tuple[str, ...]:
    if config.collibra.client_id:
        return ("client_id", "client_secret")
    if config.collibra.token.get_secret_value():
        return ("token",)
    return ("username", "password")


def _responsibilities(model: Metamodel) -> Iterator[Drafted]:
    owner = model.find(builtin_ids.OWNER, model.roles)
    yield reference(_OWNER_KEY, "role", owner, model)
    if owner:
        yield (
            "A table's owners in Collibra are added to its owners in Soda, which gives them the Manager role"
            " on the dataset. An empty owner_role_id stops that."
        )
    else:
        yield 'No role is named "Owner", so no owners are written to Soda until you set owner_role_id.'


def _domains(tenant: Tenant, datasets: list[Dataset]) -> Iterator[Drafted]:
    model, rulebooks, default = tenant.model, tenant.rulebooks, tenant.default_domain
    yield reference("collibra.domains.soda_collibra_default_domain", "domain", default, model, is_required=True)
    if default:
        others = " The file lists the other rulebooks." if len(rulebooks) > 1 else ""
        yield f'Checks go to the domain "{model.domains[default].name}".{others}'
    dimensions = model.find(builtin_ids.DIMENSIONS_DOMAIN, {key: each.name for key, each in model.domains.items()})
    yield reference("collibra.domains.data_quality_dimensions_domain", "domain", dimensions, model)
    used = {text.casefold() for each in datasets for text in attribute_texts(each, "rulebook")}
    name_counts = Counter(name.strip().casefold() for name in rulebooks.values())
    # Each rulebook is only a suggestion, unless a dataset names it and no other has its name.
    for domain, name in rulebooks.items():
        is_mapped = name.strip().casefold() in used and name_counts[name.strip().casefold()] == 1
        if is_mapped or domain != default:
            yield reference((*_MAPPING_KEY, name), "domain", domain, model, is_suggestion=not is_mapped)
    for name in sorted(each for each in used if name_counts[each] != 1):
        yield f'No single rulebook is named "{name}": map it, or its datasets use the default domain.'


def _soda(config: Config, model: Metamodel, datasets: list[Dataset]) -> Iterator[Drafted]:
    if not config.soda.base_url:
        yield "soda.base_url is Soda's EU region. In the US it is https://cloud.us.soda.io/api/v1."
    yield Setting(key=("soda", "base_url"), value=config.soda.base_url or _SODA_IN_EUROPE)
    yield from _variables("soda", ("api_key_id", "api_key_secret"))
    # An empty listing may be a missing permission, and is no reason to sync all that appears later.
    if not datasets or any(named(each.attributes, "collibra_sync") is not None for each in datasets):
        yield "Only datasets whose attribute collibra_sync is set in Soda are synced."
    else:
        yield "No dataset in Soda has the attribute collibra_sync, so the filter is off and all are synced."
        yield Setting(key=("soda", "general", "filter_datasets_to_sync_to_collibra"), value=False)
    description = model.find_attribute_type(builtin_ids.DESCRIPTION)
    yield reference(f"soda.attributes.{CUSTOM_KEY}.description", "attribute type", description, model)


def _governance(model: Metamodel) -> Iterator[str]:
    """These stay comments, because only the user knows whether the catalog is used in this way."""

    def text(kind: ResourceKind, found: str) -> str:
        return yaml_quoted(str(reference("", kind, found, model).value))

    if implemented_by := model.find_relation_type(builtin_ids.IMPLEMENTED_BY):
        yield from (
            "",
            "# Links each check to the business rules that its attribute in Soda names.",
            "# check_relations:",
            "#   - attribute: business_rule",
            f"#     relation_type: {text('relation type', implemented_by.id)}",
        )
    represents = model.find_relation_type(builtin_ids.REPRESENTS)
    element_type = model.find_asset_type(builtin_ids.CRITICAL_DATA_ELEMENT)
    if represents and element_type:
        yield from (
            "",
            "# Reports which critical columns have no check.",
            "# critical_columns:",
            f"#   relation_type: {text('relation type', represents.id)}",
            f"#   asset_type: {text('asset type', element_type)}",
        )
