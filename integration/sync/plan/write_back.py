"""Adds to a plan what goes from Collibra back to Soda: one update a dataset at most."""

from dataclasses import replace

from integration.context import Context
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.directory import read_dataset_attributes
from integration.sync.plan.changes import DatasetUpdate, Plan
from integration.sync.plan.dataset_attributes import attribute_updates, find_targets
from integration.sync.plan.owners import read_directory, wanted_owners
from integration.sync.plan.planner import Reading
from integration.sync.read import unless_refused


def with_dataset_updates(plan: Plan, reading: Reading, soda: SodaClient, context: Context) -> Plan:
    config, notices, places = context.config, context.notices, reading.places
    rejects = list(places.rejects)
    holders = {holder for found in places.owners.values() for holder in found}
    datasets = reading.snapshot.datasets
    directory = unless_refused("owners", lambda: read_directory(soda, datasets, holders, config.owners), rejects)
    defined = (
        unless_refused("dataset attributes", lambda: read_dataset_attributes(soda), rejects) if places.facts else None
    )
    targets = {} if defined is None else find_targets(reading.setup.table_metadata, defined, config, notices)
    updates, failures = [], 0
    for dataset in sorted(places.datasets, key=lambda each: (each.qualified_name, each.id)):
        if (table := places.table_of(dataset)) is None:
            continue
        owners, strangers = None, 0
        if directory and table.id in places.owners:
            owners, strangers = wanted_owners(dataset, places.owners[table.id], directory, config.owners, notices)
        attributes = attribute_updates(dataset, places.facts.get(table.id, {}), targets, rejects)
        failures += strangers
        if owners or attributes:
            updates.append(DatasetUpdate(dataset, owners, attributes))
    return replace(plan, updates=tuple(updates), ownership_failures=failures, rejects=(*plan.rejects, *rejects))
