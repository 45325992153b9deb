"""--restore-soda: gives Soda's datasets back the owners and attributes that they had before a run."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, StrictBool, ValidationError, field_validator

from integration.collibra.client import CollibraClient
from integration.config import Config
from integration.errors import ConfigError, HistoryError
from integration.history.access import History
from integration.model import Dataset, DatasetAttribute, Owner, Reject
from integration.report.json_report import FORMAT_VERSION
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.directory import read_dataset_attributes, read_groups, read_users
from integration.soda.cloud.source import CloudSource
from integration.storage import Location, StorageError, read_file
from integration.sync.directory import Directory
from integration.sync.execute import Planned, Services, execute, phase
from integration.sync.plan.changes import Plan
from integration.sync.plan.dataset_attributes import describe_attributes, same
from integration.sync.plan.desired import DesiredDataset
from integration.sync.plan.diff import diff_datasets
from integration.sync.result import RunResult
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.json_values import MAX_DEPTH, value_error
from integration.util.progress import Progress
from integration.util.warnings import RunWarning

_HINT = "Give the id of the run to undo, which --history lists, or the file that its --report-json wrote."
_NO_UPDATES = "That run made no change to a dataset in Soda, so there is nothing to restore."
_RUN_ID = re.compile("[0-9a-f]{32}")


class _OwnerId(BaseModel):
    kind: Literal["user", "userGroup"]
    id: str


class _OwnerChange(BaseModel):
    old: list[str]
    new: list[str]
    # The reports of releases up to 0.2.0 have only the labels.
    old_ids: list[_OwnerId] | None = None
    new_ids: list[_OwnerId] | None = None


class _AttributeChange(BaseModel):
    name: str
    old: Any
    new: Any

    @field_validator("old", "new")
    @classmethod
    def _could_come_from_soda(cls, value: Any) -> Any:
        if error := value_error(value):
            raise ValueError(error)
        return value


class ReportedUpdate(BaseModel):
    dataset_id: str
    dataset: str
    owners: _OwnerChange | None
    attributes: list[_AttributeChange]


class _Report(BaseModel):
    version: int
    dry_run: StrictBool
    dataset_updates: list[ReportedUpdate]
    # The reports of releases up to 0.3.0 do not say which of the unwritten updates Soda may have applied.
    unwritten_dataset_updates: list[ReportedUpdate] = []
    unconfirmed_dataset_updates: list[ReportedUpdate] | None = None


def read_updates(given: Location, config: Config) -> list[ReportedUpdate]:
    """One update for each dataset, with its confirmed and unconfirmed parts. `given` is a run's id or its report."""
    run_id = str(given).strip().lower()
    is_run_id = _RUN_ID.fullmatch(run_id) and not Path(str(given)).exists()
    merged: dict[str, ReportedUpdate] = {}
    for update in _read_run(run_id, config) if is_run_id else read_report(given):
        if (first := merged.setdefault(update.dataset_id, update)) is not update:
            first.owners, first.attributes = first.owners or update.owners, first.attributes + update.attributes
    return list(merged.values())


def _read_run(run_id: str, config: Config) -> list[ReportedUpdate]:
    from integration.history.queries import read_dataset_updates

    history, found = History(config, is_read_only=True), None
    if history.is_off:
        raise ConfigError(f"--restore-soda {run_id}: history.url is none. Give the file that --report-json wrote.")
    try:
        if database := history.open():
            with database.read() as connection:
                found = read_dataset_updates(connection, history.tenant, run_id)
    except HistoryError as error:
        raise ConfigError(f"--restore-soda {run_id}: The history cannot be read: {error}.") from None
    if found is None:
        raise ConfigError(f"--restore-soda {run_id}: The history has no such run for {history.tenant}. {_HINT}")
    return list(map(ReportedUpdate.model_validate, found))


def read_report(location: Location) -> list[ReportedUpdate]:
    def refusal(reason: str) -> ConfigError:
        return ConfigError(f"--restore-soda {location}: {reason} {_HINT}")

    try:
        content = read_file(location)
        if not content:
            raise refusal("There is no such file, or it is empty.")
        # Given bytes, json.loads accepts a BOM and UTF-16.
        report = _Report.model_validate(json.loads(content))
    except StorageError as error:
        raise ConfigError(f"--restore-soda {location}: {error}") from None
    except OSError as error:
        raise refusal(f"Cannot read it: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "the top level"
        fault = first.get("ctx", {}).get("error", "is missing or invalid")
        raise refusal(f"It is not a run's report: {key} {fault}.") from None
    except RecursionError:
        raise refusal(f"It is not a run's report: it is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError:
        raise refusal("It is not JSON.") from None
    if report.version != FORMAT_VERSION:
        raise refusal(f"It has format version {report.version}, and this release reads version {FORMAT_VERSION}.")
    if report.dry_run:
        raise refusal("It is the report of a dry run, which changed nothing.")
    unconfirmed = report.unconfirmed_dataset_updates
    return report.dataset_updates + (report.unwritten_dataset_updates if unconfirmed is None else unconfirmed)


def restore_soda(
    updates: Sequence[ReportedUpdate], config: Config, scope: Scope, cancel: CancelToken, progress: Progress
) -> RunResult:
    with closing(SodaClient(config, cancel, progress)) as soda, closing(CollibraClient(config, cancel)) as collibra:
        services = Services(collibra, soda, cancel, progress)
        result = execute(lambda _: _plan(updates, soda), services, config, scope)
    return replace(result, datasets_processed=len(updates))


def _plan(updates: Sequence[ReportedUpdate], soda: SodaClient) -> Planned:
    with phase("Reading Soda"):
        datasets = {dataset.id: dataset for dataset in CloudSource(soda).datasets()}
        changes = [update.owners for update in updates if update.owners and update.dataset_id in datasets]
        labels = {label for change in changes if change.old_ids is None for label in change.old}
        owners = _read_owners(soda, datasets.values(), labels)
        clears = any(each.old is None for update in updates for each in update.attributes)
        definitions = read_dataset_attributes(soda) if clears else []
    return Planned(plan_restore(updates, datasets, owners, definitions))


def _read_owners(soda: SodaClient, datasets: Collection[Dataset], labels: set[str]) -> set[Owner]:
    """The datasets name their owners, so users and groups are listed only for someone who owns no dataset now."""
    owners = {owner for dataset in datasets for owner in dataset.owners}
    for read in (read_users, read_groups):
        if labels - {owner.label for owner in owners}:
            owners.update(read(soda))
    return owners


def plan_restore(
    updates: Sequence[ReportedUpdate],
    datasets: Mapping[str, Dataset],
    owners: Collection[Owner],
    definitions: Sequence[DatasetAttribute],
) -> Plan:
    directory = Directory(owners)
    desired, skipped = [], []
    for update in updates:
        outcome = _describe(update, datasets.get(update.dataset_id), directory, definitions)
        if isinstance(outcome, DesiredDataset):
            desired.append(outcome)
        else:
            reason, record = f"Not restored: {outcome}", {"datasetId": update.dataset_id}
            skipped.append(Reject("dataset", update.dataset, "", reason, record, tolerable=False))
    warnings = () if updates else (RunWarning(_NO_UPDATES),)
    return diff_datasets(desired) + Plan(rejects=tuple(skipped), warnings=warnings)


def _describe(
    update: ReportedUpdate, dataset: Dataset | None, directory: Directory, definitions: Sequence[DatasetAttribute]
) -> DesiredDataset | str:
    """The dataset as it was before the run, or the reason to skip it."""
    if dataset is None:
        return "Soda does not list this dataset."
    if parts := _changed_since(update, dataset):
        return f"it was changed after that run ({', '.join(parts)})."
    change, previous = update.owners, None
    if change and change.old_ids is not None:
        labels = iter(change.old)
        previous = tuple(Owner(each.kind, each.id, next(labels, each.id)) for each in change.old_ids)
    elif change and not _has_owners(dataset, change.old, None):
        found = {label: _only_owner(directory, label) for label in change.old}
        if unknown := [label for label, owner in found.items() if owner is None]:
            return f"Soda has no user or group, or has several, named {', '.join(unknown)}."
        previous = tuple(filter(None, found.values()))
    values = {each.name: each.old for each in update.attributes}
    # An attribute that had no value is cleared in the same way as by a sync.
    unset = {each.name: each for each in definitions if each.name in values and values[each.name] is None}
    empty, _ = describe_attributes(dataset, {name: [] for name in unset}, unset)
    return DesiredDataset(dataset=dataset, owners=previous, attributes=values | empty)


def _only_owner(directory: Directory, label: str) -> Owner | None:
    user, group = directory.find("user", label), directory.find("userGroup", label)
    return None if user and group else user or group


def _changed_since(update: ReportedUpdate, dataset: Dataset) -> list[str]:
    """The parts that are neither as the run left them nor restored already."""
    parts = []
    if change := update.owners:
        states = ((change.new, change.new_ids), (change.old, change.old_ids))
        if not any(_has_owners(dataset, labels, ids) for labels, ids in states):
            parts.append("owners")
    for each in update.attributes:
        if not any(same(dataset.attributes.get(each.name), value) for value in (each.new, each.old)):
            parts.append(each.name)
    return parts


def _has_owners(dataset: Dataset, labels: Sequence[str], ids: Sequence[_OwnerId] | None) -> bool:
    if ids is not None:
        return {owner.id for owner in dataset.owners} == {each.id for each in ids}
    return {owner.label.casefold() for owner in dataset.owners} == set(map(str.casefold, labels))
