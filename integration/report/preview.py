"""A dry run's plan as text: the counts, then each change by dataset."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from integration.collibra.attribute_values import to_text
from integration.report.json_report import Json, change_entry, update_entry
from integration.report.write_status import WriteStatus
from integration.sync.result import RunResult

_WIDTH = 100
_MARKS = {"create": "+", "update": "~", "retire": "-", "delete": "-"}
_NO_DATASET = "Assets whose dataset is not known"


def preview_lines(result: RunResult) -> Iterator[str]:
    counts = result.counts()
    yield "Dry run: nothing was written."
    yield (
        f"New: {counts['checks_created']}, changed: {counts['checks_updated']}, adopted: {counts['checks_adopted']},"
        f" leftovers: {counts['leftovers']}, removed: {counts['checks_deleted'] + counts['checks_retired']},"
        f" owners changed: {counts['datasets_with_new_owners']}, unchanged: {counts['checks_unchanged']}"
        + "".join(f", {name}: {counts[name]}" for name in ("held", "rejected") if counts[name])
    )
    for dataset, lines in sorted(_by_dataset(result).items(), key=lambda pair: (not pair[0], pair[0])):
        yield from ("", one_line(dataset or _NO_DATASET, None), *lines)
    if dated := sum(change.action == "update" and change.dates_only for change in result.changes):
        yield from ("", f"Only the last-sync or last-run date changes on {dated:,} of the changed checks.")
    if result.plan.leftovers:
        yield from ("", "Leftovers")
        yield from (f"  ? {one_line(f'{each.name}: {each.reason}', None)}" for each in result.plan.leftovers)


def one_line(value: Any, width: int | None = _WIDTH) -> str:
    text = " ".join("".join(char if char.isprintable() else " " for char in to_text(value)).split())
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def _by_dataset(result: RunResult) -> dict[str, list[str]]:
    plan, status = result.plan, WriteStatus(result)
    lines: defaultdict[str, list[str]] = defaultdict(list)
    adopted = {row.asset_id for row in plan.checks if row.adopted}
    for change in result.changes:
        if change.action != "update" or not change.dates_only:
            note = "adopted" if change.asset_id in adopted else change.action if change.is_removal else ""
            lines[status.dataset_of(change)] += _change_lines(change_entry(change, plan.names), note)
    for change in (change for hold in plan.holds for change in hold.changes):
        lines[status.dataset_of(change)].append(f"  ! {one_line(change.check, None)} ({change.action} is held)")
    for update in result.updates:
        lines[status.label(update.dataset)] += _update_lines(update_entry(update))
    return lines


def _change_lines(entry: Json, note: str) -> Iterator[str]:
    yield f"  {_MARKS[entry['action']]} {one_line(entry['check'], None)}" + (f" ({note})" if note else "")
    for part in entry["fields"] + entry["attributes"]:
        if entry["action"] != "create":
            yield f"      {one_line(part['name'])}: {from_to(part['old'], part['new'])}"
        elif part["name"] != "Name":
            yield f"      {one_line(part['name'])}: {one_line(part['new'])}"
    for relation in entry["relations"]:
        verb = f"link to {relation['kind']}" if relation["action"] == "add" else "unlink from"
        yield f"      {verb} {one_line(relation['name'], None)}"


def _update_lines(entry: Json) -> Iterator[str]:
    if owners := entry["owners"]:
        yield f"  @ Owners in Soda: {one_line(owners['old'], None) or '(none)'} → {one_line(owners['new'], None)}"
    for attribute in entry["attributes"]:
        yield f"  @ {one_line(attribute['name'])} in Soda: {from_to(attribute['old'], attribute['new'])}"


def from_to(old: Any, new: Any) -> str:
    before, after = ("" if value is None else one_line(value, None) for value in (old, new))
    # Long texts are shown from just before the place where they part.
    shared = sum(1 for _ in takewhile(bool, map(eq, before, after)))
    start = max(shared - _WIDTH // 3, 0) if max(len(before), len(after)) > _WIDTH else 0
    return " → ".join(one_line(("…" if start else "") + text[start:]) or "(none)" for text in (before, after))
