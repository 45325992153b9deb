"""Which datasets and checks a run covers, and the domain that each dataset's checks belong in."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, TypeVar

from integration.collibra.names import listed
from integration.collibra.values import to_text
from integration.config import Config
from integration.errors import ConfigError
from integration.model import Check, Dataset, Snapshot, named
from integration.sync.match.tables import TableMatch
from integration.sync.scope import Scope
from integration.util.text import matches_glob
from integration.util.warnings import RunWarning

T = TypeVar("T")

log = logging.getLogger(__name__)

_INCLUDE_KEY = "soda.general.include_datasources"
_EXCLUDE_KEY = "soda.general.exclude_datasources"
_ATTRIBUTE_KEY = "soda.general.filter_datasets_to_sync_to_collibra"
_MONITORS_KEY = "soda.general.sync_monitors"
_UNMATCHED_KEY = "soda.general.soda_no_collibra_dataset_skip_checks"
_NOT_SET = ("false", "no", "off", "0", "null")
_NONE_MARKED = (
    "No dataset has the attribute '{attribute}' set, so nothing is synced. Set it in Soda, or set"
    " soda.general.filter_datasets_to_sync_to_collibra to false."
)
_NO_SINGLE_TABLE = "Datasets with no single table in Collibra are skipped, as soda_no_collibra_dataset_skip_checks asks"


@dataclass(frozen=True, slots=True)
class SkippedDataset:
    dataset: Dataset
    reason: str
    # The config key or flag behind it. Empty if no setting is.
    key: str


@dataclass(frozen=True, slots=True)
class SkippedCheck:
    check: Check
    reason: str
    key: str


@dataclass(frozen=True, slots=True)
class Selection:
    # Those that pass the filters, with or without checks.
    datasets: tuple[Dataset, ...] = ()
    # By dataset id, for the datasets that have any.
    checks: dict[str, list[Check]] = field(default_factory=dict)
    warnings: tuple[RunWarning, ...] = ()
    # Every other dataset of the source.
    skipped: tuple[SkippedDataset, ...] = ()
    # The checks that are left out although their dataset passes the filters.
    skipped_checks: tuple[SkippedCheck, ...] = ()
    # The domain for each dataset's checks, by dataset id. An invalid one is as the config gives it.
    domains: Mapping[str, str] = field(default_factory=dict)

    def all_checks(self) -> Iterator[Check]:
        return (check for checks in self.checks.values() for check in checks)

    def with_checks(self) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset.id in self.checks]


def select(snapshot: Snapshot, scope: Scope, config: Config) -> Selection:
    requested, not_requested = _requested(snapshot.datasets, scope)
    datasets, filtered = [], []
    for dataset in requested:
        if skipped := _filtered(dataset, scope, config):
            log.debug("Skipping dataset %s: %s", dataset.qualified_name, skipped.reason)
            filtered.append(skipped)
        else:
            datasets.append(dataset)
    warnings = _filter_warnings(filtered, bool(datasets), config, scope)
    if scope.covers_source:
        warnings += _unused_patterns(snapshot.datasets, config)

    ids = {dataset.id for dataset in datasets}
    checks, skipped_checks = defaultdict(list), []
    for check in snapshot.checks:
        if check.dataset.id not in ids:
            continue
        if check.is_monitor and not config.soda.general.sync_monitors:
            skipped_checks.append(SkippedCheck(check=check, reason="It is a metric monitor.", key=_MONITORS_KEY))
        else:
            checks[check.dataset.id].append(check)
    return Selection(
        datasets=tuple(datasets),
        checks=dict(checks),
        warnings=tuple(warnings),
        skipped=(*not_requested, *filtered),
        skipped_checks=tuple(skipped_checks),
    )


def selected_datasets(datasets: Sequence[Dataset], scope: Scope, config: Config) -> list[Dataset]:
    """The datasets that `select` will keep, for a source that reads only their checks."""
    requested, _ = _requested(datasets, scope)
    return [dataset for dataset in requested if not _filtered(dataset, scope, config)]


def without_empty(selection: Selection) -> Selection:
    """Leave out the datasets that have no check to sync."""
    with_monitors = {each.check.dataset.id for each in selection.skipped_checks}
    datasets, skipped = [], list(selection.skipped)
    for dataset in selection.datasets:
        if dataset.id in selection.checks:
            datasets.append(dataset)
        elif dataset.id in with_monitors:
            skipped.append(SkippedDataset(dataset=dataset, reason="It has only metric monitors.", key=_MONITORS_KEY))
        else:
            skipped.append(SkippedDataset(dataset=dataset, reason="It has no checks.", key=""))
    return replace(selection, datasets=tuple(datasets), skipped=tuple(skipped))


def without_unmatched(
    selection: Selection, tables: Mapping[str, TableMatch], with_kept_links: Collection[str]
) -> Selection:
    """Leave out the datasets that have checks, but neither a single table nor a link that stays. Both are by id."""
    datasets = []
    warnings = list(selection.warnings)
    for dataset in selection.datasets:
        match = tables.get(dataset.id)
        if dataset.id not in selection.checks or match is None or match.table or dataset.id in with_kept_links:
            datasets.append(dataset)
            continue
        log.info("Skipping dataset %s: it has no single table in Collibra", dataset.qualified_name)
        if not match.is_mapped_to_none:
            found = listed(match.candidates) or "no table"
            warnings.append(RunWarning(_NO_SINGLE_TABLE, f"{dataset.qualified_name}: {found}", (dataset.id,)))
    checks = {dataset.id: selection.checks[dataset.id] for dataset in datasets if dataset.id in selection.checks}
    kept = {dataset.id for dataset in datasets}
    skipped = selection.skipped + tuple(
        SkippedDataset(dataset=dataset, reason="It has no single table in Collibra.", key=_UNMATCHED_KEY)
        for dataset in selection.datasets
        if dataset.id not in kept
    )
    return replace(selection, datasets=tuple(datasets), checks=checks, warnings=tuple(warnings), skipped=skipped)


def with_domains(selection: Selection, config: Config, domain_ids: Mapping[str, str]) -> Selection:
    """`domain_ids` has the id of each valid domain, by the text that the config has for it."""
    settings = config.collibra.domains
    mapping = {name: domain_ids.get(given, given) for name, given in settings.soda_collibra_domain_mapping.items()}
    default = domain_ids.get(settings.soda_collibra_default_domain, settings.soda_collibra_default_domain)
    attribute = config.soda.attributes.soda_collibra_domain_dataset_attribute_name
    domains, warnings = {}, list(selection.warnings)
    for dataset in selection.with_checks():
        names = attribute_texts(dataset, attribute)
        mapped = {named(mapping, name) for name in names} - {None}
        if len(mapped) == 1:
            domains[dataset.id] = str(mapped.pop())
            continue
        domains[dataset.id] = default
        if names and mapping:
            message = f"Datasets whose '{attribute}' names no single domain of the mapping use the default domain"
            warnings.append(RunWarning(message, f"{dataset.qualified_name}: {', '.join(names)}", (dataset.id,)))
    return replace(selection, domains=domains, warnings=tuple(warnings))


def dimensions_of(check: Check, config: Config) -> tuple[str, ...]:
    return split_at_commas(",".join(check_texts(check, config.soda.attributes.soda_dimension_attribute_name)))


def check_texts(check: Check, attributes: str) -> list[str]:
    """The values of the check's attributes. Commas separate the attributes' names."""
    texts: list[str] = []
    for attribute in split_at_commas(attributes):
        texts += filter(None, _texts(named(check.attributes, attribute)))
    return texts


@lru_cache(maxsize=4096)
def split_at_commas(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def attribute_texts(dataset: Dataset, attribute: str) -> list[str]:
    return list(filter(None, _texts(named(dataset.attributes, attribute))))


def is_marked(dataset: Dataset, attribute: str) -> bool:
    return any(text.casefold() not in _NOT_SET for text in attribute_texts(dataset, attribute))


def _requested(datasets: Sequence[Dataset], scope: Scope) -> tuple[list[Dataset], list[SkippedDataset]]:
    """The datasets that the flags choose, and the others."""
    flags: list[tuple[str, tuple[str, ...], Callable[[Dataset], list[str]]]] = [
        ("--datasource", scope.datasources, lambda each: [each.datasource]),
        ("--dataset", scope.datasets, lambda each: [each.name, each.qualified_name]),
    ]
    remaining, skipped = [], []
    for dataset in datasets:
        if scope.is_changed(dataset.id, dataset.last_updated):
            remaining.append(dataset)
        else:
            skipped.append(SkippedDataset(dataset=dataset, reason="It has not changed.", key="--since"))
    for flag, patterns, names_of in flags:
        chosen = narrowed(remaining, flag, patterns, names_of, must_match=scope.since is None)
        ids = {dataset.id for dataset in chosen}
        reason = f"It does not match {flag}."
        skipped += [SkippedDataset(dataset=each, reason=reason, key=flag) for each in remaining if each.id not in ids]
        remaining = chosen
    return remaining, skipped


def _filtered(dataset: Dataset, scope: Scope, config: Config) -> SkippedDataset | None:
    """The first of the config's filters that excludes the dataset, if any does."""
    if skipped := excluded_by_source(dataset, config):
        return skipped
    attribute = config.soda.attributes.soda_collibra_sync_dataset_attribute
    is_filtered = scope.is_cloud and config.soda.general.filter_datasets_to_sync_to_collibra
    if is_filtered and not is_marked(dataset, attribute):
        return SkippedDataset(dataset=dataset, reason=f"Its attribute '{attribute}' is not set.", key=_ATTRIBUTE_KEY)
    return None


def excluded_by_source(dataset: Dataset, config: Config) -> SkippedDataset | None:
    general, source = config.soda.general, dataset.datasource
    if general.include_datasources and not any(matches_glob(source, each) for each in general.include_datasources):
        return SkippedDataset(dataset=dataset, reason=f"Its data source '{source}' is not included.", key=_INCLUDE_KEY)
    if any(matches_glob(source, each) for each in general.exclude_datasources):
        return SkippedDataset(dataset=dataset, reason=f"Its data source '{source}' is excluded.", key=_EXCLUDE_KEY)
    return None


def _filter_warnings(
    filtered: list[SkippedDataset], any_remain: bool, config: Config, scope: Scope
) -> list[RunWarning]:
    """The filters are reported if they exclude a dataset that was asked for by name, or leave nothing to sync."""
    # It is normal that only excluded datasets changed.
    if not filtered or scope.since or (any_remain and not scope.datasets):
        return []
    if not scope.is_narrowed and all(each.key == _ATTRIBUTE_KEY for each in filtered):
        attribute = config.soda.attributes.soda_collibra_sync_dataset_attribute
        return [RunWarning(_NONE_MARKED.format(attribute=attribute))]
    return [
        RunWarning(
            f"Datasets that {each.key} excludes are not synced",
            f"{each.dataset.qualified_name}: {each.reason}",
            (each.dataset.id,),
        )
        for each in filtered
    ]


def _unused_patterns(datasets: Sequence[Dataset], config: Config) -> list[RunWarning]:
    general = config.soda.general
    sources = {dataset.datasource for dataset in datasets}
    warnings = []
    for key, patterns in ((_INCLUDE_KEY, general.include_datasources), (_EXCLUDE_KEY, general.exclude_datasources)):
        for pattern in patterns:
            if not any(matches_glob(source, pattern) for source in sources):
                is_name = not re.search(r"[*?[]", pattern)
                case = f"{pattern} (the nearest names are: {_nearest(pattern, sources)})"
                warnings.append(
                    RunWarning(f"Patterns in {key} that match no data source", case, needs_attention=is_name)
                )
    return warnings


def _nearest(pattern: str, names: Iterable[str]) -> str:
    return ", ".join(get_close_matches(pattern, sorted(names), cutoff=0)) or "none"


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [to_text(each).strip() for each in value if each is not None]
    return [] if value is None else [to_text(value).strip()]


def narrowed(
    datasets: list[T], flag: str, patterns: tuple[str, ...], names_of: Callable[[T], list[str]], must_match: bool
) -> list[T]:
    """With `must_match`, a pattern that matches nothing is an error, because a typo would look like success."""
    names = {name for dataset in datasets for name in names_of(dataset)} if patterns else set()
    chosen: set[str] = set()
    for pattern in patterns:
        matched = {name for name in names if matches_glob(name, pattern)}
        if must_match and not matched:
            raise ConfigError(
                f"{flag} {pattern} matches no dataset. The nearest names are: {_nearest(pattern, names)}."
            )
        chosen |= matched
    return [dataset for dataset in datasets if not patterns or chosen.intersection(names_of(dataset))]
