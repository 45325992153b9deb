"""Reads what the write-back to Soda needs: the tables' owners and metadata, and Soda's users and attributes."""

from collections.abc import Callable, Collection, Iterable

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Group, Person
from integration.collibra.read.owners import read_owners
from integration.collibra.read.tables import read_table_metadata
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.schema import Owners
from integration.errors import ServiceError
from integration.model import Dataset, Owner, Reject
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.directory import read_dataset_attributes, read_groups, read_users
from integration.sync.directory import Directory, resolve_owners
from integration.sync.read.results import WriteBackInputs


def read_write_back(
    collibra: CollibraClient,
    soda: SodaClient,
    resolved: ResolvedConfig,
    config: Config,
    tables: Collection[CatalogAsset],
    datasets: Iterable[Dataset],
) -> WriteBackInputs:
    def read_owner_inputs() -> WriteBackInputs:
        table_owners = read_owners(collibra, config, resolved.owner_role, tables)
        holders = {holder for found in table_owners.values() for holder in found}
        soda_owners = _read_soda_owners(soda, datasets, holders, config.owners)
        return WriteBackInputs(table_owners=table_owners, soda_owners=soda_owners)

    def read_attribute_inputs() -> WriteBackInputs:
        metadata = read_table_metadata(collibra, resolved.table_metadata, tables, config.tuning.cache_max_size)
        if not metadata:
            return WriteBackInputs()
        return WriteBackInputs(table_metadata=metadata, dataset_attributes=read_dataset_attributes(soda))

    owners, attributes = collibra.tasks.together(
        lambda: _unless_unreadable("owners", read_owner_inputs),
        lambda: _unless_unreadable("dataset attributes", read_attribute_inputs),
    )
    return WriteBackInputs(
        table_owners=owners.table_owners,
        soda_owners=owners.soda_owners,
        table_metadata=attributes.table_metadata,
        dataset_attributes=attributes.dataset_attributes,
        rejects=owners.rejects + attributes.rejects,
    )


def _unless_unreadable(part: str, read: Callable[[], WriteBackInputs]) -> WriteBackInputs:
    """If the inputs of the write-back cannot be read, Soda stays as it is and the checks are still synced."""
    try:
        return read()
    except ServiceError as error:
        reason = f"No {part} are synced: {error}"
        return WriteBackInputs(rejects=(Reject(kind="dataset", dataset="", check="", reason=reason, tolerable=False),))


def _read_soda_owners(
    soda: SodaClient, datasets: Iterable[Dataset], holders: set[Person | Group], settings: Owners
) -> list[Owner]:
    """The datasets name their owners, so users and groups are listed only for someone who owns no dataset yet."""
    owners = [owner for dataset in datasets for owner in dataset.owners]
    known = Directory(owners)
    groups = [holder for holder in holders if isinstance(holder, Group)]
    if settings.groups and not all(known.find("userGroup", group.name) for group in groups):
        owners += read_groups(soda)
        known = Directory(owners)
    if any(isinstance(each, Person) and each.email for each in resolve_owners(holders, known, settings)):
        owners += read_users(soda)
    return owners
