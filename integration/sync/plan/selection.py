"""Which datasets and checks a run covers, and the domain that each dataset's checks belong in."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from integration.collibra.attribute_values import to_text
from integration.collibra.model import CatalogAsset
from integration.config import Config
from integration.errors import ConfigError
from integration.model import Capabilities, Check, Dataset, Snapshot, named
from integration.sync.options import Options
from integration.util.warnings import RunWarning

log = logging.getLogger(__name__)

_NOT_SET = ("false", "no", "off", "0", "null")
_NONE_MARKED = (
    "No dataset has the attribute '{attribute}' set, so nothing is synced. Set it in Soda, or set"
    " soda.general.filter_datasets_to_sync_to_collibra to false."
)
_NO_SINGLE_TABLE = "Datasets with no single table in Collibra are skipped, as soda_no_collibra_dataset_skip_checks asks"


@dataclass(frozen=True)
class Selection:
    # Those that pass the filters, with or without checks.
    datasets: tuple[Dataset, ...]
    # By dataset id, for the datasets that have any.
    checks: dict[str, list[Check]]
    warnings: tuple[RunWarning, ...] = ()


def select(snapshot: Snapshot, capabilities: Capabilities, config: Config, options: Options) -> Selection:
    general = config.soda.general
    datasets = _narrowed(list(snapshot.datasets), "--datasource", options.datasources, lambda each: [each.datasource])
    datasets = _narrowed(datasets, "--dataset", options.datasets, lambda each: [each.name, each.qualified_name])
    warnings = []
    if datasets and capabilities.filters and general.filter_datasets_to_sync_to_collibra:
        attribute = config.soda.attributes.soda_collibra_sync_dataset_attribute
        datasets = _marked(datasets, attribute)
        if not datasets:
            warnings.append(RunWarning(_NONE_MARKED.format(attribute=attribute)))
    ids = {dataset.id for dataset in datasets}
    checks = defaultdict(list)
    for check in snapshot.checks:
        if check.dataset.id in ids and (general.sync_monitors or not check.is_monitor):
            checks[check.dataset.id].append(check)
    return Selection(datasets=tuple(datasets), checks=dict(checks), warnings=tuple(warnings))


def without_unmatched(selection: Selection, tables: Mapping[str, list[CatalogAsset]]) -> Selection:
    """Leave out the datasets that have checks but no single table. `tables` has the candidates by dataset id."""
    datasets = []
    warnings = list(selection.warnings)
    for dataset in selection.datasets:
        candidates = tables.get(dataset.id)
        if dataset.id not in selection.checks or candidates is None or len(candidates) == 1:
            datasets.append(dataset)
            continue
        log.info("Skipping dataset %s: it has no single table in Collibra", dataset.qualified_name)
        found = ", ".join(each.name for each in candidates) or "no table"
        warnings.append(RunWarning(_NO_SINGLE_TABLE, f"{dataset.qualified_name}: {found}"))
    checks = {dataset.id: selection.checks[dataset.id] for dataset in datasets if dataset.id in selection.checks}
    return Selection(datasets=tuple(datasets), checks=checks, warnings=tuple(warnings))


def assign_domains(datasets: Iterable[Dataset], config: Config) -> tuple[dict[str, str], list[RunWarning]]:
    """The domain for each dataset's checks, by dataset id."""
    settings = config.collibra.domains
    attribute = config.soda.attributes.soda_collibra_domain_dataset_attribute_name
    domains, warnings = {}, []
    for dataset in datasets:
        names = attribute_texts(dataset, attribute)
        mapped = {named(settings.soda_collibra_domain_mapping, name) for name in names} - {None}
        if len(mapped) == 1:
            domains[dataset.id] = str(mapped.pop())
            continue
        domains[dataset.id] = settings.soda_collibra_default_domain
        if names and settings.soda_collibra_domain_mapping:
            message = f"Datasets whose '{attribute}' names no single domain of the mapping use the default domain"
            warnings.append(RunWarning(message, f"{dataset.qualified_name}: {', '.join(names)}"))
    return domains, warnings


def dimensions_of(check: Check, config: Config) -> list[str]:
    setting = config.soda.attributes.soda_dimension_attribute_name
    values = [named(check.attributes, attribute.strip()) for attribute in setting.split(",")]
    names = (name.strip() for value in values for text in _texts(value) for name in text.split(","))
    return list(dict.fromkeys(filter(None, names)))


def attribute_texts(dataset: Dataset, attribute: str) -> list[str]:
    return list(filter(None, _texts(named(dataset.attributes, attribute))))


def is_marked(dataset: Dataset, attribute: str) -> bool:
    return any(text.casefold() not in _NOT_SET for text in attribute_texts(dataset, attribute))


def _marked(datasets: list[Dataset], attribute: str) -> list[Dataset]:
    marked = []
    for dataset in datasets:
        if is_marked(dataset, attribute):
            marked.append(dataset)
        else:
            log.debug("Skipping dataset %s: its attribute '%s' is not set", dataset.qualified_name, attribute)
    return marked


def _texts(value: Any) -> list[str]:
    return [to_text(each).strip() for each in (value if isinstance(value, list) else [value]) if each is not None]


def _narrowed(
    datasets: list[Dataset], flag: str, patterns: tuple[str, ...], names_of: Callable[[Dataset], list[str]]
) -> list[Dataset]:
    """A pattern that matches nothing is an error, because a typo would otherwise look like a successful run."""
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
