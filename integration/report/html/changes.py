"""Builds the HTML report's rows for applied, planned, held and unwritten changes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from integration.report.change_details import ChangeDetails, Detail, attribute_details, owner_details
from integration.report.html.rows import DatasetLabels, LazyRows, Rows, detail_row, location, web_url
from integration.report.json_report import Json, action_of
from integration.report.text import WIDTH, segments
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import AssetChange, DatasetUpdate
from integration.sync.result import RunResult


@dataclass(frozen=True, slots=True)
class _Action:
    # The value for the page's filter.
    kind: str
    applied: str
    pending: str


# In the order in which they are listed: what is hardest to undo comes first.
_ACTIONS = {
    "delete": _Action("removed", "Deleted", "To delete"),
    "retire": _Action("removed", "Retired", "To retire"),
    "owners": _Action("owners", "Owners", "Owners"),
    "update": _Action("changed", "Changed", "To change"),
    "create": _Action("new", "New", "To add"),
    "summarise": _Action("tables", "On table", "On table"),
    "attributes": _Action("attributes", "In Soda", "In Soda"),
}


def count_by_filter(changes: Rows) -> Counter[str]:
    assert isinstance(changes, LazyRows)
    return Counter(action.kind for action, _ in changes.records)


def change_tables(result: RunResult, status: WriteStatus, datasets: DatasetLabels) -> dict[str, Rows]:
    details = ChangeDetails(result.plan)

    def rows(changes: Iterable[AssetChange], updates: Iterable[DatasetUpdate], is_applied: bool) -> Rows:
        by_action: dict[str, list[AssetChange | Json]] = {action: [] for action in _ACTIONS}
        for change in changes:
            by_action[action_of(change)].append(change)
        for update in updates:
            by_action["owners"] += _dataset_rows(update, owner_details(update), status)
            by_action["attributes"] += _dataset_rows(update, attribute_details(update), status)

        def row_of(listed: tuple[_Action, AssetChange | Json]) -> Json:
            action, each = listed
            row = each if isinstance(each, dict) else _asset_row(each, details.of(each, is_applied), status, datasets)
            return row | {"change": action.kind, "action": action.applied if is_applied else action.pending}

        return LazyRows([(action, each) for name, action in _ACTIONS.items() for each in by_action[name]], row_of)

    listed = (change for change in result.changes if change.action != "update" or not change.dates_only)
    return {
        "changes": rows(listed, result.updates, is_applied=not result.scope.dry_run),
        "held": rows(result.plan.held_changes, result.plan.held_updates, is_applied=False),
        "unwritten": rows(status.unwritten.values(), status.unwritten_updates(), is_applied=False),
    }


def _asset_row(change: AssetChange, details: Iterable[Detail], status: WriteStatus, datasets: DatasetLabels) -> Json:
    lines = list(map(_line, details))
    if change.removal:
        lines.insert(0, f"Reason: {change.removal.reason}")
    dataset = status.dataset_of(change)
    row = detail_row(change.check, location(dataset, change.column), lines, status.asset_url(change.asset_id))
    labels = datasets.of_table(change.asset_id) if change.kind == "table" else status.labels_for(dataset)
    return {**row, "dataset": labels}


def _dataset_rows(update: DatasetUpdate, details: Iterable[Detail], status: WriteStatus) -> Iterator[Json]:
    if lines := list(map(_line, details)):
        dataset = status.label(update.dataset)
        yield {**detail_row("", dataset, lines), "dataset": dataset, "soda": web_url(update.dataset.url)}


def _line(detail: Detail) -> str | Json:
    """A line of text, or a label with the segments of a value that is too long for one line."""
    label, old, new = detail
    if new is None:
        return label[0].upper() + label[1:]
    if old is None:
        return {"label": label, "segments": [new]} if "\n" in new else f"{label}: {new}"
    if any(len(text) > WIDTH or "\n" in text for text in (old, new)):
        return {"label": label, "segments": [each.old if each.old == each.new else each for each in segments(old, new)]}
    return str(detail)
