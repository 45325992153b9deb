"""Compares the plan with what was applied, so that no report shows an unwritten change as written."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Literal

from integration.collibra.client import asset_url
from integration.model import Dataset
from integration.sync.plan.changes import AssetChange, DatasetUpdate, PlannedCheck
from integration.sync.result import RunResult

State = Literal["unchanged", "written", "planned", "partial", "unwritten", "held"]


class WriteStatus:
    def __init__(self, result: RunResult) -> None:
        plan = result.plan
        self._result = result
        # In a dry run, these are the changes that would be applied.
        self._applied = {change.asset_id: change for change in result.changes}
        self._held = {change.asset_id: change for change in plan.held_changes}
        unapplied = (_unapplied_part(change, self._applied.get(change.asset_id)) for change in plan.changes)
        self.unwritten = {change.asset_id: change for change in unapplied if change}
        # A value that is invalid for its attribute type is never planned, so it appears only among the rejects.
        self._checks_with_invalid_values = {each.check_key for each in plan.rejects}
        self._datasets = {row.asset_id: row.check.dataset for row in plan.checks}
        updated = (update.dataset for update in (*plan.updates, *plan.held_updates))
        datasets = {each.id: each for each in (*self._datasets.values(), *updated)}
        self._labels = _labels(datasets.values())
        self._labels_by_name: dict[str, list[str]] = {}
        for dataset in datasets.values():
            self._labels_by_name.setdefault(dataset.qualified_name, []).append(self.label(dataset))

    def state(self, row: PlannedCheck) -> State:
        applied = row.asset_id in self._applied
        if row.asset_id in self._held:
            return "partial" if applied and not self._result.scope.dry_run else "held"
        if applied and self._result.scope.dry_run:
            return "planned"
        if row.asset_id in self.unwritten:
            return "partial" if applied else "unwritten"
        if row.check.key in self._checks_with_invalid_values:
            return "partial"
        return "written" if applied else "unchanged"

    def changes_dates_only(self, row: PlannedCheck) -> bool:
        change = self._applied.get(row.asset_id)
        return change is not None and change.dates_only

    def asset_url(self, asset_id: str) -> str | None:
        """Return None for an asset that does not exist in Collibra when the run ends."""
        applied = self._applied.get(asset_id)
        pending = self._held.get(asset_id) or self.unwritten.get(asset_id)
        if self._result.scope.dry_run:
            pending = pending or applied
        elif applied and applied.action == "delete":
            return None
        if pending and pending.action == "create":
            return None
        return asset_url(self._result.collibra_url, asset_id)

    def unwritten_updates(self) -> Iterator[DatasetUpdate]:
        applied = {update.dataset.id: update for update in self._result.updates}
        for update in self._result.plan.updates:
            done = applied.get(update.dataset.id) or DatasetUpdate(dataset=update.dataset)
            owners = update.owners if done.owners is None else None
            attributes = tuple(
                each for each in update.attributes if each.name not in {one.name for one in done.attributes}
            )
            if owners is not None or attributes:
                yield DatasetUpdate(dataset=update.dataset, owners=owners, attributes=attributes)

    def label(self, dataset: Dataset) -> str:
        """Return the qualified name, plus the data source or id if several datasets have that name."""
        return self._labels[dataset.id]

    def labels_for(self, name: str) -> list[str]:
        """Return the labels of the datasets that a label or a qualified name can mean."""
        return self._labels_by_name.get(name, [name])

    def dataset_of(self, change: AssetChange) -> str:
        dataset = self._datasets.get(change.asset_id)
        return self.label(dataset) if dataset else change.dataset


def _unapplied_part(planned: AssetChange, applied: AssetChange | None) -> AssetChange | None:
    """Return the part of a planned change that was not applied, if any."""
    if applied is planned:
        return None
    return planned if applied is None else planned.without(applied)


def _labels(distinct: Collection[Dataset]) -> dict[str, str]:
    count_by_name = Counter(dataset.qualified_name for dataset in distinct)
    count_by_name_and_source = Counter((dataset.qualified_name, dataset.datasource) for dataset in distinct)

    def label(dataset: Dataset) -> str:
        name = dataset.qualified_name
        if count_by_name[name] == 1:
            return name
        if not dataset.datasource:
            return f"{name} ({dataset.id})"
        if count_by_name_and_source[name, dataset.datasource] == 1:
            return f"{name} ({dataset.datasource})"
        return f"{name} ({dataset.datasource}, {dataset.id})"

    return {dataset.id: label(dataset) for dataset in distinct}
