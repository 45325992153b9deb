"""Which datasets and checks a run covers, and the domain that each dataset's checks belong in."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from integration.collibra.attribute_values import to_text
from integration.config import Config
from integration.errors import ConfigError
from integration.model import Check, Dataset, Snapshot, named
from integration.sync.options import Options
from integration.util.warnings import Notices

log = logging.getLogger(__name__)

_NOT_SET = ("false", "no", "off", "0", "null")


@dataclass(frozen=True)
class Selection:
    # Those that pass the filters, with or without checks.
    datasets: tuple[Dataset, ...]
    # By dataset id, for the datasets that have any.
    checks: dict[str, list[Check]]


def select(snapshot: Snapshot, config: Config, options: Options, notices: Notices, filtered: bool) -> Selection:
    """`filtered` says whether the source's datasets can carry the sync attribute."""
    datasets = _narrowed(list(snapshot.datasets), "--datasource", options.datasources, lambda each: [each.datasource])
    datasets = _narrowed(datasets, "--dataset", options.datasets, lambda each: [each.name, each.qualified_name])
    if filtered and config.soda.general.filter_datasets_to_sync_to_collibra:
        datasets = _marked(datasets, config.soda.attributes.soda_collibra_sync_dataset_attribute, notices)
    ids = {dataset.id for dataset in datasets}
    checks = defaultdict(list)
    for check in snapshot.checks:
        if check.dataset.id in ids and (config.soda.general.sync_monitors or not check.is_monitor):
            checks[check.dataset.id].append(check)
    return Selection(tuple(datasets), dict(checks))


def domain_of(dataset: Dataset, config: Config, notices: Notices) -> str:
    domains = config.collibra.domains
    attribute = config.soda.attributes.soda_collibra_domain_dataset_attribute_name
    names = attribute_texts(dataset, attribute)
    mapped = {named(domains.soda_collibra_domain_mapping, name) for name in names} - {None}
    if len(mapped) == 1:
        return str(mapped.pop())
    if names and domains.soda_collibra_domain_mapping:
        message = f"Datasets whose '{attribute}' names no single domain of the mapping use the default domain"
        notices.warn(message, f"{dataset.qualified_name}: {', '.join(names)}")
    return domains.soda_collibra_default_domain


def dimensions_of(check: Check, config: Config) -> list[str]:
    setting = config.soda.attributes.soda_dimension_attribute_name
    values = [named(check.attributes, attribute.strip()) for attribute in setting.split(",")]
    names = (name.strip() for value in values for text in _texts(value) for name in text.split(","))
    return list(dict.fromkeys(filter(None, names)))


def attribute_texts(dataset: Dataset, attribute: str) -> list[str]:
    return list(filter(None, _texts(named(dataset.attributes, attribute))))


def is_marked(dataset: Dataset, attribute: str) -> bool:
    return any(text.casefold() not in _NOT_SET for text in attribute_texts(dataset, attribute))


def _marked(datasets: list[Dataset], attribute: str, notices: Notices) -> list[Dataset]:
    marked = []
    for dataset in datasets:
        if is_marked(dataset, attribute):
            marked.append(dataset)
        else:
            log.debug("Skipping dataset %s: its attribute '%s' is not set", dataset.qualified_name, attribute)
    if datasets and not marked:
        notices.warn(
            f"No dataset has the attribute '{attribute}' set, so nothing is synced. Set it in Soda, or set"
            " soda.general.filter_datasets_to_sync_to_collibra to false."
        )
    return marked


def _texts(value: Any) -> list[str]:
    return [to_text(each).strip() for each in (value if isinstance(value, list) else [value]) if each is not None]


def _narrowed(
    datasets: list[Dataset], flag: str, patterns: tuple[str, ...], names_of: Callable[[Dataset], list[str]]
) -> list[Dataset]:
    """A pattern that matches nothing is an error, or a typo would pass for a run that is in sync."""
    names = {name for dataset in datasets for name in names_of(dataset)} if patterns else set()
    chosen: set[str] = set()
    for pattern in patterns:
        folded = pattern.strip().casefold()
        matched = {name for name in names if name.casefold() == folded or fnmatchcase(name.casefold(), folded)}
        if not matched:
            nearest = ", ".join(get_close_matches(pattern, sorted(names), cutoff=0)) or "none"
            raise ConfigError(f"{flag} {pattern} matches no dataset. The nearest names are: {nearest}.")
        chosen |= matched
    return [dataset for dataset in datasets if not patterns or chosen.intersection(names_of(dataset))]
