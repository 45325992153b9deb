"""The owners and attributes that each Soda dataset should have, from its table in Collibra."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from integration.collibra.model import CatalogAsset, Group, Person, labels_of
from integration.collibra.values import AttributeType
from integration.config import Config
from integration.config.schema import Owners
from integration.history.records import Recalled
from integration.model import Dataset, DatasetAttribute, Owner
from integration.sync.directory import Directory, resolve_owners
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog
from integration.sync.plan.changes import DatasetUpdate, Plan
from integration.sync.plan.dataset_attributes import describe_attributes, find_targets
from integration.sync.plan.desired import DesiredDataset
from integration.sync.plan.diff import diff_datasets
from integration.sync.read.results import WriteBackInputs
from integration.util.warnings import RunWarning

_UNMATCHED_OWNER = "Owners in Collibra who have no Soda account of the same e-mail are not owners in Soda"
_NO_OWNER = (
    "Datasets keep their owners in Soda, because their table has no enabled owner in Collibra. Give the table an owner"
)
log = logging.getLogger(__name__)


def plan_write_back(inputs: Inputs, future: Catalog, recalled: Recalled, config: Config) -> Plan:
    """`future` has the tables with the summaries that this run writes."""
    write_back = inputs.write_back
    directory = None if write_back.soda_owners is None else Directory(write_back.soda_owners)
    targets: dict[str, DatasetAttribute] = {}
    warnings: list[RunWarning] = []
    if write_back.dataset_attributes is not None:
        targets, warnings = find_targets(inputs.resolved.table_metadata, write_back.dataset_attributes, config)
    datasets = []
    for dataset in sorted(inputs.selection.datasets, key=lambda each: (each.qualified_name, each.id)):
        if table := inputs.matches.confirmed_table_of(dataset):
            metadata = _metadata(table, write_back, future)
            holders = write_back.table_owners.get(table.id)
            added = recalled.added_owners.get(dataset.id, ())
            datasets.append(_describe_dataset(dataset, holders, added, metadata, directory, targets, config))
    return diff_datasets(datasets) + Plan(warnings=tuple(warnings))


def owners_by_dataset(plan: Plan, inputs: Inputs) -> dict[str, tuple[str, ...]]:
    """Whom the reports name: the table's owners, with or without a Soda account, and the dataset's own."""
    planned = {update.dataset.id: update.owners for update in plan.updates if update.owners is not None}
    owners = {}
    for dataset in inputs.selection.datasets:
        table = inputs.matches.confirmed_table_of(dataset)
        labels = labels_of(inputs.write_back.table_owners.get(table.id, ())) if table else []
        labels += [owner.label for owner in planned.get(dataset.id, dataset.owners)]
        owners[dataset.id] = tuple(sorted({each.lower() if "@" in each else each for each in labels}))
    return owners


def _metadata(table: CatalogAsset, write_back: WriteBackInputs, future: Catalog) -> dict[str, list[Any]]:
    """The table's distinct values as a person reads them, by the Soda attribute that they are written to."""
    resolved = future.resolved
    metadata = {}
    for target, stored in write_back.table_metadata.get(table.id, {}).items():
        attribute = resolved.table_metadata[target]
        if isinstance(attribute, AttributeType):
            if attribute in resolved.table_summary.values():
                stored = [each.value for each in future.state.tables[table.id].values if each.type == attribute.id]
            stored = [
                attribute.plain(each) for value in stored for each in (value if isinstance(value, list) else [value])
            ]
        # Most attribute types let a steward enter the same value twice, or a blank one.
        trimmed = (value.strip() if isinstance(value, str) else value for value in stored)
        metadata[target] = list(dict.fromkeys(value for value in trimmed if value not in (None, "")))
    return metadata


def _describe_dataset(
    dataset: Dataset,
    holders: set[Person | Group] | None,
    added: Collection[str],
    metadata: Mapping[str, list[Any]],
    directory: Directory | None,
    targets: Mapping[str, DatasetAttribute],
    config: Config,
) -> DesiredDataset:
    owners = None
    unmatched: list[Person] = []
    warnings = []
    if directory and holders is not None:
        owners, unmatched = describe_owners(dataset, holders, directory, config.owners, added)
        for person in unmatched:
            warnings.append(RunWarning(_UNMATCHED_OWNER, person.email or f"{person.name} (no e-mail in Collibra)"))
        # An owner without an account has a warning of its own.
        if owners is None and dataset.owners and not unmatched:
            kept = ", ".join(sorted(owner.label for owner in dataset.owners))
            warnings.append(RunWarning(_NO_OWNER, f"{dataset.qualified_name}: {kept}"))
    attributes, rejects = describe_attributes(dataset, metadata, targets)
    return DesiredDataset(
        dataset=dataset,
        owners=owners,
        attributes=attributes,
        unmatched_owners=len(unmatched),
        warnings=tuple(warnings),
        rejects=tuple(rejects),
    )


def describe_owners(
    dataset: Dataset, holders: set[Person | Group], directory: Directory, settings: Owners, added: Collection[str] = ()
) -> tuple[tuple[Owner, ...] | None, list[Person]]:
    """The dataset's owners, or None to leave them as they are, and the table's owners who have no Soda account.

    `added` has the ids of the owners whom the sync itself added. They stay only while Collibra names them.
    """
    resolved = set(resolve_owners(holders, directory, settings))
    unmatched = sorted((each for each in resolved if isinstance(each, Person)), key=lambda person: person.name)
    owners = {each.id: each for each in resolved if isinstance(each, Owner)}
    # Collibra still names a person who is unmatched because two of Soda's accounts have their e-mail.
    named = {each.email.strip().casefold() for each in unmatched if each.email}
    own = {each.id: each for each in dataset.owners if each.id not in added or each.label.strip().casefold() in named}
    if not owners and len(own) in (0, len(dataset.owners)):
        log.debug("Owners of %s stay: Collibra names none that Soda knows", dataset.qualified_name)
        return None, unmatched
    if settings.mode == "add" or not owners:
        owners |= own
    return tuple(sorted(owners.values(), key=lambda owner: (owner.label, owner.id))), unmatched


def rebased(update: DatasetUpdate, current: Dataset) -> DatasetUpdate:
    """The same difference, applied to the dataset as it is now. The owners are not emptied unless that was planned."""
    owners = update.owners
    if owners is not None:
        old, new, now = ({each.id: each for each in side} for side in (update.dataset.owners, owners, current.owners))
        ids = (now.keys() | (new.keys() - old.keys())) - (old.keys() - new.keys())
        merged = tuple(each for key, each in (new | now).items() if key in ids)
        owners = merged if merged or not new else current.owners
    attributes = tuple(each._replace(old=current.attributes.get(each.name)) for each in update.attributes)
    dataset = replace(update.dataset, owners=current.owners, attributes=current.attributes)
    return DatasetUpdate(dataset=dataset, owners=owners, attributes=attributes)
