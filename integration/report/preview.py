"""A dry run's plan as text: the counts, then each change by dataset."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from integration.collibra.attribute_values import to_text
from integration.report.json_report import Json, change_entry, update_entry
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import Addition
from integration.sync.result import RunResult

_WIDTH = 100
_MARKS = {"create": "+", "update": "~", "retire": "-", "delete": "-", "summarise": "~"}
_NO_DATASET = "Assets whose dataset is not known"


def preview_lines(result: RunResult) -> Iterator[str]:
    yield "Dry run: nothing was written."
    yield _counts_line(result.counts())
    lines_by_dataset = _lines_by_dataset(result)
    # Changes without a dataset come last.
    for dataset in sorted(lines_by_dataset, key=lambda name: (not name, name)):
        yield from ("", one_line(dataset or _NO_DATASET, width=None), *lines_by_dataset[dataset])
    dates_only = sum(change.action == "update" and change.dates_only for change in result.changes)
    if dates_only:
        yield from ("", f"Only the last-sync or last-run date changes on {dates_only:,} of the changed checks.")
    if any(update.owners for update in result.updates):
        yield from ("", "In Soda, a dataset's owner gets the Manager role by default, and may delete the dataset.")
    if result.plan.leftovers:
        yield from ("", "Leftovers")
        for leftover in result.plan.leftovers:
            yield "  ? " + one_line(f"{leftover.name}: {leftover.reason}", width=None)


def _counts_line(counts: dict[str, int]) -> str:
    line = (
        f"New: {counts['checks_created']}, changed: {counts['checks_updated']}, adopted: {counts['checks_adopted']},"
        f" leftovers: {counts['leftovers']}, removed: {counts['checks_deleted'] + counts['checks_retired']},"
        f" owners changed: {counts['datasets_with_new_owners']}, unchanged: {counts['checks_unchanged']}"
    )
    for name in ("checks_unlinked", "checks_stale", "checks_excluded", "held", "rejected"):
        if counts[name]:
            line += f", {name.removeprefix('checks_')}: {counts[name]}"
    return line


def one_line(value: Any, width: int | None = _WIDTH) -> str:
    printable = "".join(char if char.isprintable() else " " for char in to_text(value))
    text = " ".join(printable.split())
    if width is None or len(text) <= width:
        return text
    return text[: width - 1] + "…"


def _lines_by_dataset(result: RunResult) -> dict[str, list[str]]:
    plan = result.plan
    status = WriteStatus(result)
    lines: defaultdict[str, list[str]] = defaultdict(list)
    adopted = {row.asset_id for row in plan.checks if row.adopted}
    for change in result.changes:
        if change.action == "update" and change.dates_only:
            continue
        suffix = ""
        if change.asset_id in adopted:
            suffix = " (adopted)"
        elif change.is_removal:
            suffix = f" ({change.action})"
        lines[status.dataset_of(change)] += change_lines(change_entry(change, plan.names), suffix)
    for hold in plan.holds:
        for change in hold.changes:
            lines[status.dataset_of(change)] += _held_lines(change_entry(change, plan.names))
    for update in result.updates:
        lines[status.label(update.dataset)] += update_lines(update_entry(update))
    return lines


def change_lines(entry: Json, suffix: str) -> Iterator[str]:
    yield f"  {_MARKS[entry['action']]} {one_line(entry['check'], width=None)}{suffix}"
    yield from _detail_lines(entry)


def _held_lines(entry: Json) -> Iterator[str]:
    name = one_line(entry["check"], width=None)
    if entry["action"] == "update":
        # Only a part of an update is held, so the lines say which.
        yield f"  ! {name} (these changes are held)"
        yield from _detail_lines(entry)
    else:
        yield f"  ! {name} ({entry['action']} is held)"
        yield from _indented(addition_lines(entry))


def _detail_lines(entry: Json) -> Iterator[str]:
    for part in entry["fields"] + entry["attributes"]:
        if entry["action"] != "create":
            yield f"      {one_line(part['name'])}: {from_to(part['old'], part['new'])}"
        elif part["name"] != "Name":
            yield f"      {one_line(part['name'])}: {one_line(part['new'])}"
    for relation in entry["relations"]:
        verb = f"link to {relation['kind']}" if relation["action"] == "add" else "unlink from"
        yield f"      {verb} {one_line(relation['name'], width=None)}"
    yield from _indented(addition_lines(entry))


def addition_lines(entry: Json) -> Iterator[str]:
    """The tags that a successor gets, or what others added to an asset to remove."""
    for tag in entry["tags"]:
        yield f"Add tag {one_line(tag)}"
    if entry["successor"]:
        yield f"Successor: {entry['successor']}"
    for each in entry["additions"]:
        addition = Addition(kind=each["kind"], text=one_line(each["text"]), copied=each["copied"])
        yield f"Added by others: {addition}"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"      {line}" for line in lines)


def update_lines(entry: Json) -> Iterator[str]:
    if owners := entry["owners"]:
        yield f"  @ Owners in Soda: {owners_from_to(owners)}"
    for attribute in entry["attributes"]:
        yield f"  @ {one_line(attribute['name'])} in Soda: {from_to(attribute['old'], attribute['new'])}"


def owners_from_to(owners: Json) -> str:
    old = one_line(owners["old"], width=None) or "(none)"
    return f"{old} → {one_line(owners['new'], width=None)}"


def from_to(old: Any, new: Any) -> str:
    before = "" if old is None else one_line(old, width=None)
    after = "" if new is None else one_line(new, width=None)
    # Long texts are shown from just before their first difference.
    common_prefix_length = sum(takewhile(bool, map(eq, before, after)))
    start = common_prefix_length - _WIDTH // 3
    if start > 0 and max(len(before), len(after)) > _WIDTH:
        before = "…" + before[start:]
        after = "…" + after[start:]
    return " → ".join(one_line(text) or "(none)" for text in (before, after))
