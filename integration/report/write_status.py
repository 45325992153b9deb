"""The plan set against what landed, so that no report passes off an unwritten result as written."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from integration.collibra.client import asset_url
from integration.model import Dataset
from integration.sync.plan.changes import AssetChange, CheckRow, DatasetUpdate
from integration.sync.result import RunResult

State = Literal["unchanged", "written", "planned", "partial", "unwritten", "held"]


class WriteStatus:
    def __init__(self, result: RunResult) -> None:
        plan = result.plan
        self._result = result
        # In a dry run, what would land.
        self._landed = {change.asset_id: change for change in result.changes}
        self._held = {change.asset_id: change for hold in plan.holds for change in hold.changes}
        remainders = (_remainder(change, self._landed.get(change.asset_id)) for change in plan.changes)
        self.unwritten = {change.asset_id: change for change in remainders if change}
        # A value that its type cannot take is never planned, so only its reject tells of it.
        self._unfit = {each.check_key for each in plan.rejects}
        self._datasets = {row.asset_id: row.check.dataset for row in plan.checks}
        self._labels = _labels([*self._datasets.values(), *(update.dataset for update in plan.updates)])

    def state(self, row: CheckRow) -> State:
        landed = row.asset_id in self._landed
        if row.asset_id in self._held:
            return "held"
        if landed and self._result.dry_run:
            return "planned"
        if row.asset_id in self.unwritten:
            return "partial" if landed else "unwritten"
        if row.check.key in self._unfit:
            return "partial"
        return "written" if landed else "unchanged"

    def asset_url(self, asset_id: str) -> str | None:
        """None for an asset that is not in Collibra when the run ends."""
        landed, dry_run = self._landed.get(asset_id), self._result.dry_run
        pending = self._held.get(asset_id) or self.unwritten.get(asset_id) or (landed if dry_run else None)
        absent = (pending and pending.action == "create") or (landed and landed.action == "delete" and not dry_run)
        return None if absent else asset_url(self._result.collibra_url, asset_id)

    def unwritten_updates(self) -> Iterator[DatasetUpdate]:
        landed = {update.dataset.id: update for update in self._result.updates}
        for update in self._result.plan.updates:
            done = landed.get(update.dataset.id) or DatasetUpdate(update.dataset)
            owners = None if done.owners else update.owners
            attributes = tuple(each for each in update.attributes if each not in done.attributes)
            if owners or attributes:
                yield DatasetUpdate(update.dataset, owners, attributes)

    def label(self, dataset: Dataset) -> str:
        """The qualified name, with what tells the dataset from others of that name."""
        return self._labels[dataset.id]

    def dataset_of(self, change: AssetChange) -> str:
        dataset = self._datasets.get(change.asset_id)
        return self.label(dataset) if dataset else change.dataset


def _remainder(planned: AssetChange, landed: AssetChange | None) -> AssetChange | None:
    if landed is None:
        return planned
    rest = replace(
        planned,
        action="update" if planned.action == "create" else planned.action,
        fields=() if landed.fields else planned.fields,
        values=tuple(each for each in planned.values if each not in landed.values),
        relations=tuple(each for each in planned.relations if each not in landed.relations),
    )
    return rest if rest.fields or rest.values or rest.relations else None


def _labels(datasets: list[Dataset]) -> dict[str, str]:
    distinct = {dataset.id: dataset for dataset in datasets}.values()
    names = Counter(dataset.qualified_name for dataset in distinct)
    places = Counter((dataset.qualified_name, dataset.datasource) for dataset in distinct)

    def label(dataset: Dataset) -> str:
        name = dataset.qualified_name
        if names[name] == 1:
            return name
        marks = (dataset.datasource, dataset.id if places[name, dataset.datasource] > 1 else "")
        return f"{name} ({', '.join(filter(None, marks)) or dataset.id})"

    return {dataset.id: label(dataset) for dataset in distinct}
