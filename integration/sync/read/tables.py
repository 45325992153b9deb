"""Finds each dataset's table: by the config and its name, or else by the links that its checks already have."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, CurrentState
from integration.collibra.read.catalog import read_full_names, read_tables_named, read_tables_of
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.fields import is_uuid
from integration.model import Dataset
from integration.sync.inputs import TableMatch
from integration.sync.match.adoption import adopt
from integration.sync.match.selection import Selection
from integration.sync.match.tables import mapped_tables, match_tables
from integration.sync.plan.relations import kept_links, shows_table


def read_table_matches(
    collibra: CollibraClient,
    resolved: ResolvedConfig,
    config: Config,
    selection: Selection,
    current_state: Callable[[], CurrentState],
) -> tuple[dict[str, TableMatch], set[CatalogAsset]]:
    """The matches by dataset id, and every table that was considered."""
    mapped = mapped_tables(selection.datasets, config)
    targets = {table for _, table in mapped.values()}
    names = [dataset.path[-1] for dataset in selection.datasets if dataset.path]
    names += [each for each in sorted(targets) if not is_uuid(each)]
    names += read_full_names(collibra, filter(is_uuid, targets))
    tables = read_tables_named(collibra, resolved, names, config.collibra.general.naming_delimiter)
    matches = match_tables(selection.datasets, mapped, tables, config)

    unmatched = [each for each in selection.datasets if each.id in matches and matches[each.id].table is None]
    unmatched = [dataset for dataset in unmatched if dataset.id in selection.checks]
    if unmatched:
        subjects = _linked_subjects(unmatched, matches, selection, current_state(), resolved, config)
        names_by_id = {subject: name for of_dataset in subjects.values() for subject, name in of_dataset.items()}
        table_of = read_tables_of(collibra, resolved, names_by_id)
        bare_names = {dataset.id for dataset in unmatched if len(dataset.path) == 1}
        for dataset_id, of_dataset in subjects.items():
            linked = {table_of[subject] for subject in of_dataset if subject in table_of}
            if len(linked) == 1:
                # A prefix or mapping that does not match the table does not confirm a link made by a bare name.
                confirmed = dataset_id not in bare_names
                match = matches[dataset_id]
                matches[dataset_id] = replace(match, table=linked.pop(), method="kept", confirmed=confirmed)
    return matches, tables


def _linked_subjects(
    datasets: list[Dataset],
    matches: Mapping[str, TableMatch],
    selection: Selection,
    current: CurrentState,
    resolved: ResolvedConfig,
    config: Config,
) -> dict[str, dict[str, str]]:
    """By dataset id: the full names by id of the tables and columns that the sync has linked its checks to."""
    keys = frozenset(check.key for checks in selection.checks.values() for check in checks)
    adoption = adopt(current, keys, keys, resolved.domains, config.removal.retired_status_id)
    subjects: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for dataset in datasets:
        for asset in filter(None, (adoption.asset_of(check.key) for check in selection.checks[dataset.id])):
            for link in kept_links(asset, dataset, resolved, config.collibra.general.naming_delimiter):
                if link.author in current.accounts and shows_table(asset, link, dataset, matches[dataset.id]):
                    subjects[dataset.id][link.other] = link.other_name
    return subjects
