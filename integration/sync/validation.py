"""Decides which faults in the configured ids stop a run, and which only switch a part off."""

from collections.abc import Mapping

from integration.collibra.config_resolution import DEFAULT_DOMAIN_KEY, ResolvedConfig, domain_keys
from integration.config import Config
from integration.errors import ConfigError
from integration.model import Dataset
from integration.util.warnings import Notices

_VITAL = ("collibra.asset_types.soda_check_asset_type", "collibra.asset_types.table_asset_type")


def require_types(setup: ResolvedConfig, config: Config) -> None:
    if any(key in setup.faults for key in _VITAL):
        raise ConfigError(config.fault(key, message) for key, message in setup.faults.items())


def require_domains(setup: ResolvedConfig, domains: Mapping[str, str], datasets: list[Dataset], config: Config) -> None:
    faults = dict(setup.faults)
    if homeless := [dataset.qualified_name for dataset in datasets if domains.get(dataset.id) == ""]:
        faults[DEFAULT_DOMAIN_KEY] = f"This is missing, and the mapping has no domain for {homeless[0]}. Give an id."
    for key, domain in domain_keys(config).items():
        if key in setup.faults and key != DEFAULT_DOMAIN_KEY and domain in domains.values():
            faults[key] += " A dataset needs it. Without this entry, its checks go to the default domain."
    if not setup.domains.issuperset(domains.values()):
        raise ConfigError(config.fault(key, message) for key, message in faults.items())


def warn_of_faults(setup: ResolvedConfig, config: Config, notices: Notices) -> None:
    domains = domain_keys(config)
    for key, message in setup.faults.items():
        effect = "This run does not need it." if key in domains else "That part of the sync is off."
        notices.warn(config.fault(key, f"{message} {effect}"))
    for key, message in setup.advice.items():
        notices.warn(config.fault(key, message))
