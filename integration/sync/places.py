"""Reads where the selected checks belong in Collibra, and what Collibra says about their tables."""

import logging
from dataclasses import dataclass
from typing import Any

from integration.collibra.client import CollibraClient
from integration.collibra.facts import read_facts
from integration.collibra.people import Group, Person, read_owners
from integration.collibra.setup import Setup
from integration.collibra.tables import Found, Matcher
from integration.errors import Refused
from integration.model import Check, Dataset, Reject
from integration.sync.selection import Selection, dimensions_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Places:
    # The datasets that the run works on, and their checks.
    datasets: list[Dataset]
    checks: list[Check]
    # The candidates by dataset id, by table id and column, and by name.
    tables: dict[str, list[Found]]
    columns: dict[tuple[str, str], list[Found]]
    dimensions: dict[str, list[Found]]
    # These two are by table id.
    owners: dict[str, set[Person | Group]]
    facts: dict[str, dict[str, list[Any]]]
    rejects: list[Reject]

    def table_of(self, dataset: Dataset) -> Found | None:
        return only(self.tables.get(dataset.id, []))


def only(candidates: list[Found]) -> Found | None:
    return candidates[0] if len(candidates) == 1 else None


def read_places(client: CollibraClient, setup: Setup, selection: Selection, writes_back: bool) -> Places:
    context, matcher = client.context, Matcher(client, setup)
    config = context.config
    owners_wanted, facts_wanted = (writes_back and bool(part) for part in (setup.owner_role, setup.table_facts))
    everything = config.owners.all_datasets and (owners_wanted or facts_wanted)
    datasets = [dataset for dataset in selection.datasets if everything or dataset.id in selection.checks]
    names = {name for checks in selection.checks.values() for check in checks for name in dimensions_of(check, config)}
    tables, dimensions = context.tasks.together(
        lambda: matcher.tables(datasets),
        lambda: matcher.dimensions(names) if names and setup.dimension_relation else {},
    )
    matched = {key: table for key, candidates in tables.items() if (table := only(candidates))}
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        datasets = [dataset for dataset in datasets if _has_table(client, dataset, tables.get(dataset.id))]
    checks = [check for dataset in datasets for check in selection.checks.get(dataset.id, ())]
    wanted = {
        (matched[check.dataset.id], check.column) for check in checks if check.column and check.dataset.id in matched
    }
    distinct = set(matched.values())
    rejects: list[Reject] = []
    columns, owners, facts = context.tasks.together(
        lambda: matcher.columns(wanted) if setup.column_type and setup.subject_relation else {},
        lambda: _owners(client, setup, distinct, rejects) if owners_wanted else {},
        lambda: read_facts(client, setup, distinct) if facts_wanted else {},
    )
    return Places(datasets, checks, tables, columns, dimensions, owners, facts, rejects)


def _owners(
    client: CollibraClient, setup: Setup, tables: set[Found], rejects: list[Reject]
) -> dict[str, set[Person | Group]]:
    """An account that may not see users can still sync the checks."""
    try:
        return read_owners(client, setup.owner_role, tables)
    except Refused as error:
        rejects.append(Reject("dataset", "", "", f"No owners are synced: {error}"))
        return {}


def _has_table(client: CollibraClient, dataset: Dataset, candidates: list[Found] | None) -> bool:
    if candidates is None or len(candidates) == 1:
        return True
    log.info("Skipping dataset %s: it has no single table in Collibra", dataset.qualified_name)
    found = ", ".join(each.name for each in candidates) or "no table"
    message = "Datasets with no single table in Collibra are skipped, as soda_no_collibra_dataset_skip_checks asks"
    client.context.notices.warn(message, f"{dataset.qualified_name}: {found}")
    return False
