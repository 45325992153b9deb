"""Reads where the selected checks belong in Collibra, and what Collibra says about their tables."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.matching import CatalogAsset, Matcher
from integration.collibra.owners import Group, Person, read_owners
from integration.collibra.table_metadata import read_table_metadata
from integration.errors import ClientError
from integration.model import Check, Dataset, Reject
from integration.sync.plan.selection import Selection, dimensions_of

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Places:
    # The datasets that the run works on, and their checks.
    datasets: list[Dataset]
    checks: list[Check]
    # The candidates by dataset id, by table id and column, and by name.
    tables: dict[str, list[CatalogAsset]]
    columns: dict[tuple[str, str], list[CatalogAsset]]
    dimensions: dict[str, list[CatalogAsset]]
    # These two are by table id.
    owners: dict[str, set[Person | Group]]
    facts: dict[str, dict[str, list[Any]]]
    rejects: list[Reject]

    def table_of(self, dataset: Dataset) -> CatalogAsset | None:
        return only(self.tables.get(dataset.id, []))


def only(candidates: list[CatalogAsset]) -> CatalogAsset | None:
    return candidates[0] if len(candidates) == 1 else None


def unless_refused(part: str, read: Callable[[], T], rejects: list[Reject]) -> T | None:
    """An account that may not read what goes back to Soda can still sync the checks."""
    try:
        return read()
    except ClientError as error:
        rejects.append(Reject("dataset", "", "", f"No {part} are synced: {error}", tolerable=False))
        return None


def read_places(client: CollibraClient, setup: ResolvedConfig, selection: Selection, writes_back: bool) -> Places:
    context, matcher = client.context, Matcher(client, setup)
    config = context.config
    everything = config.owners.all_datasets and writes_back and bool(setup.owner_role or setup.table_metadata)
    datasets = [dataset for dataset in selection.datasets if everything or dataset.id in selection.checks]
    names = {name for checks in selection.checks.values() for check in checks for name in dimensions_of(check, config)}
    tables, dimensions = context.tasks.together(
        lambda: matcher.tables(datasets),
        lambda: matcher.dimensions(names) if names and setup.dimension_relation else {},
    )
    matched = {key: table for key, candidates in tables.items() if (table := only(candidates))}
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        datasets = [each for each in datasets if each.id not in selection.checks or _has_table(client, each, tables)]
    checks = [check for dataset in datasets for check in selection.checks.get(dataset.id, ())]
    wanted = {
        (matched[check.dataset.id], check.column) for check in checks if check.column and check.dataset.id in matched
    }
    steering = set(matched.values()) if writes_back else set()
    rejects: list[Reject] = []
    columns, owners, facts = context.tasks.together(
        lambda: matcher.columns(wanted) if setup.column_type and setup.subject_relation else {},
        lambda: unless_refused("owners", lambda: read_owners(client, setup.owner_role, steering), rejects),
        lambda: unless_refused("dataset attributes", lambda: read_table_metadata(client, setup, steering), rejects),
    )
    return Places(datasets, checks, tables, columns, dimensions, owners or {}, facts or {}, rejects)


def _has_table(client: CollibraClient, dataset: Dataset, tables: dict[str, list[CatalogAsset]]) -> bool:
    candidates = tables.get(dataset.id)
    if candidates is None or len(candidates) == 1:
        return True
    log.info("Skipping dataset %s: it has no single table in Collibra", dataset.qualified_name)
    found = ", ".join(each.name for each in candidates) or "no table"
    message = "Datasets with no single table in Collibra are skipped, as soda_no_collibra_dataset_skip_checks asks"
    client.context.notices.warn(message, f"{dataset.qualified_name}: {found}")
    return False
