"""Resolves the config for a run, and decides which invalid ids stop it and which only disable a feature."""

from collections.abc import Iterator

from integration.attributes.checks import BUILTIN_ATTRIBUTES
from integration.collibra.client import CollibraClient
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.resolve.config import DEFAULT_DOMAIN_KEY, ResolvedConfig, domain_keys
from integration.collibra.resolve.resolver import resolve_config
from integration.config import Config
from integration.config.schema import CUSTOM_KEY
from integration.errors import ConfigError
from integration.sync.match.selection import Selection
from integration.sync.result import DisabledPart
from integration.util.warnings import RunWarning

_REQUIRED_KEYS = ("collibra.asset_types.soda_check_asset_type", "collibra.asset_types.table_asset_type")
_CUSTOM_PREFIX = f"soda.attributes.{CUSTOM_KEY}."
# By the start of the config key.
_PART_NAMES = {
    "collibra.relation_types.table_column_to_check_relation_type": "Links to tables and columns",
    "collibra.relation_types.table_to_check_relation_type": "Links to tables",
    "collibra.asset_types.column_asset_type": "Links to columns",
    "collibra.relation_types.check_to_dq_dimension_relation_type": "Links to dimensions",
    "collibra.asset_types.dimension_asset_type": "Links to dimensions",
    "collibra.domains.data_quality_dimensions_domain": "Links to dimensions",
    "check_relations": "Links from an entry of check_relations",
    "critical_columns": "Coverage of critical columns",
    "downstream": "A path to the assets that use a table",
    "collibra.responsibilities.": "Owners in Soda",
    "dataset_attributes.": "A dataset attribute in Soda",
    "table_summary.": "A value of the table summary",
    "removal.retired_status_id": "The status of retired assets",
    "removal.active_status_id": "The status of restored assets",
}


def resolve(collibra: CollibraClient, config: Config) -> ResolvedConfig:
    # Few runs change a status, so the built-in ones are confirmed only by those that do.
    with_statuses = any(map(config.is_chosen, ("removal.retired_status_id", "removal.active_status_id")))
    resolved = collibra.resolved_configs.get(
        None, lambda: resolve_config(config, read_configured_metamodel(collibra, config, with_statuses))
    )
    require_types(resolved, config)
    return resolved


def require_types(resolved: ResolvedConfig, config: Config) -> None:
    if any(key in resolved.errors for key in _REQUIRED_KEYS):
        raise ConfigError(config.error_message(key, message) for key, message in resolved.errors.items())


def require_domains(resolved: ResolvedConfig, selection: Selection, config: Config) -> None:
    domains = selection.domains
    if resolved.domains.issuperset(domains.values()):
        return
    errors = dict(resolved.errors)
    without_domain = [dataset.qualified_name for dataset in selection.datasets if domains.get(dataset.id) == ""]
    if without_domain:
        message = f"This is missing, and the mapping has no domain for {without_domain[0]}. Give a name or an id."
        errors[DEFAULT_DOMAIN_KEY] = message
    for key, domain in domain_keys(config).items():
        if key in resolved.errors and key != DEFAULT_DOMAIN_KEY and domain in domains.values():
            errors[key] += " A dataset needs it. Without this entry, its checks go to the default domain."
    raise ConfigError(config.error_message(key, message) for key, message in errors.items())


def disabled_parts(resolved: ResolvedConfig, config: Config) -> tuple[DisabledPart, ...]:
    domains = domain_keys(config)
    errors = ((key, reason) for key, reason in resolved.errors.items() if key not in domains)
    return tuple(DisabledPart(name=_part_name(key), key=key, reason=reason) for key, reason in errors)


def _part_name(key: str) -> str:
    setting = key.rpartition(".")[2]
    if key.startswith("collibra.attribute_types."):
        return f"{BUILTIN_ATTRIBUTES[setting].default.name} attribute"
    if key.startswith(_CUSTOM_PREFIX):
        return f"{key.removeprefix(_CUSTOM_PREFIX)} attribute"
    return next((name for prefix, name in _PART_NAMES.items() if key.startswith(prefix)), key)


def config_warnings(resolved: ResolvedConfig, config: Config) -> Iterator[RunWarning]:
    domains = domain_keys(config)
    for key, message in resolved.errors.items():
        effect = "This run does not need it." if key in domains else "That part of the sync is off."
        yield RunWarning(config.error_message(key, f"{message} {effect}"), needs_attention=config.is_chosen(key))
    for key, message in resolved.warnings.items():
        yield RunWarning(config.error_message(key, message))
