"""The owners and attributes that each Soda dataset should have, from its table in Collibra."""

from collections.abc import Mapping

from integration.collibra.model import CatalogAsset
from integration.config import Config
from integration.model import Dataset, DatasetAttribute
from integration.sync.plan.dataset_attributes import describe_attributes, find_targets
from integration.sync.plan.desired import DesiredDataset
from integration.sync.plan.inputs import Inputs, WriteBackInputs
from integration.sync.plan.owners import Directory, describe_owners
from integration.util.warnings import RunWarning

_UNMATCHED_OWNER = "Owners in Collibra who have no Soda account of the same e-mail are not owners in Soda"


def describe_datasets(inputs: Inputs, config: Config) -> tuple[tuple[DesiredDataset, ...], list[RunWarning]]:
    if not inputs.capabilities.writes_back:
        return (), []
    write_back = inputs.write_back
    directory = None if write_back.soda_owners is None else Directory(write_back.soda_owners)
    targets: dict[str, DatasetAttribute] = {}
    warnings: list[RunWarning] = []
    if write_back.dataset_attributes is not None:
        targets, warnings = find_targets(inputs.resolved.table_metadata, write_back.dataset_attributes, config)
    datasets = []
    for dataset in sorted(inputs.datasets, key=lambda each: (each.qualified_name, each.id)):
        if table := inputs.matches.confirmed_table_of(dataset):
            datasets.append(_describe_dataset(dataset, table, write_back, directory, targets, config))
    return tuple(datasets), warnings


def _describe_dataset(
    dataset: Dataset,
    table: CatalogAsset,
    write_back: WriteBackInputs,
    directory: Directory | None,
    targets: Mapping[str, DatasetAttribute],
    config: Config,
) -> DesiredDataset:
    owners = None
    warnings = []
    if directory and table.id in write_back.table_owners:
        owners, unmatched = describe_owners(dataset, write_back.table_owners[table.id], directory, config.owners)
        for person in unmatched:
            warnings.append(RunWarning(_UNMATCHED_OWNER, person.email or f"{person.name} (no e-mail in Collibra)"))
    attributes, rejects = describe_attributes(dataset, write_back.table_metadata.get(table.id, {}), targets)
    return DesiredDataset(
        dataset=dataset,
        owners=owners,
        attributes=attributes,
        unmatched_owners=len(warnings),
        warnings=tuple(warnings),
        rejects=tuple(rejects),
    )
