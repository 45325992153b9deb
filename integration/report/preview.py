"""A dry run's plan as text: the counts, then the changes by dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from integration.model import STALE
from integration.report.change_details import ChangeDetails, Detail, attribute_details, owner_details
from integration.report.sections import coverage_lines, notification_lines, scope_lines, transition_section
from integration.report.text import in_words, limited, one_line
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import AssetChange, PlannedCheck
from integration.sync.result import RunResult

_MARKS = {"create": "+", "update": "~", "retire": "-", "delete": "-"}
_MAX_ADDITIONS_SHOWN = 5
_SAMPLE_SIZE = 20
_NO_DATASET = "Assets whose dataset is not known"


def preview_lines(result: RunResult, is_summary: bool = False, is_verbose: bool = False) -> Iterator[str]:
    """Removals and changes of owners are always listed. Of the rest, a summary has none, and a verbose preview all."""
    size = None if is_verbose else 0 if is_summary else _SAMPLE_SIZE
    # Each service has its own sample, so that the changes in Collibra do not hide those in Soda.
    sample, soda_sample = _Sample(size), _Sample(size)
    yield "Dry run: nothing was written."
    yield from scope_lines(result)
    yield _counts_line(result.counts())
    yield from coverage_lines(result)
    if not is_summary:
        yield from transition_section(result)
    yield from notification_lines(result)
    lines_by_dataset = _lines_by_dataset(result, sample, soda_sample, is_summary, is_verbose)
    # Changes without a dataset come last.
    for dataset in sorted(lines_by_dataset, key=lambda name: (not name, name)):
        if lines := lines_by_dataset[dataset]:
            yield from ("", one_line(dataset or _NO_DATASET, width=None), *lines)
    if (left_out := sample.left_out + soda_sample.left_out) and not is_summary:
        yield from ("", f"Other changes, which --verbose and the reports list: {left_out:,}.")
    dates_only = sum(change.action == "update" and change.dates_only for change in result.changes)
    if dates_only:
        yield from ("", f"Only the last-sync or last-run date changes on {dates_only:,} of the changed checks.")
    if any(update.owners for update in (*result.updates, *result.plan.held_updates)):
        yield from ("", "In Soda, a dataset's owner gets the Manager role by default, and may delete the dataset.")
    if result.plan.leftovers and not is_summary:
        yield from ("", "Leftovers")
        found = ["? " + one_line(f"{each.name}: {each.reason}", width=None) for each in result.plan.leftovers]
        yield from (f"  {line}" for line in limited(found, None if is_verbose else _SAMPLE_SIZE))


@dataclass
class _Sample:
    size: int | None
    seen: int = 0

    def takes_next(self) -> bool:
        self.seen += 1
        return not self.left_out

    @property
    def left_out(self) -> int:
        return 0 if self.size is None else max(0, self.seen - self.size)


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


def _lines_by_dataset(
    result: RunResult, sample: _Sample, soda_sample: _Sample, is_summary: bool, is_verbose: bool
) -> dict[str, list[str]]:
    status = WriteStatus(result)
    lines: defaultdict[str, list[str]] = defaultdict(list)
    for change, title, details in _asset_changes(result, sample, is_summary, is_verbose):
        lines[status.dataset_of(change)] += [f"  {title}", *(f"      {detail}" for detail in details)]
    for update in result.updates:
        shown = [*owner_details(update), *(each for each in attribute_details(update) if soda_sample.takes_next())]
        lines[status.label(update.dataset)] += [f"  @ {detail}" for detail in shown]
    for update in result.plan.held_updates:
        lines[status.label(update.dataset)] += [f"  ! {detail} (held)" for detail in owner_details(update)]
    return lines


def _result_and_link(row: PlannedCheck) -> str:
    status = in_words(row.check.status)
    if row.is_stale and row.check.status != STALE:
        status += " (stale)"
    link = f"linked to {row.subject}" if row.subject else "not linked"
    return one_line(f"{status}, {link}", width=None)


def _asset_changes(
    result: RunResult, sample: _Sample, is_summary: bool, is_verbose: bool
) -> Iterator[tuple[AssetChange, str, Iterable[Detail]]]:
    """Each change to show, with its title and details."""
    plan = result.plan
    details = ChangeDetails(plan, None if is_verbose else _MAX_ADDITIONS_SHOWN)
    rows = {row.asset_id: row for row in plan.checks}
    adopted = {row.asset_id for row in plan.checks if row.adopted}
    held = plan.held_changes
    names = {change.asset_id: change.check for change in (*result.changes, *held)}
    names.update((row.asset_id, row.check.name) for row in plan.checks)
    count_by_name = Counter(names.values())

    def name_of(change: AssetChange) -> str:
        if change.column and count_by_name[change.check] > 1:
            return one_line(f"{change.check} [column {change.column}]", width=None)
        return one_line(change.check, width=None)

    for change in result.changes:
        title = f"{_MARKS[change.action]} {name_of(change)}"
        if change.removal:
            shown = details.of_removal(change) if is_summary else details.of(change)
            yield change, f"{title} ({change.action}): {change.removal.reason}", shown
        elif (change.action == "update" and change.dates_only) or not sample.takes_next():
            continue
        elif change.action == "create":
            yield (
                change,
                f"{title}: {_result_and_link(rows[change.asset_id])}",
                details.of(change) if is_verbose else (),
            )
        else:
            yield change, f"{title} (adopted)" if change.asset_id in adopted else title, details.of(change)
    for change in held:
        title = f"! {name_of(change)}"
        if change.removal:
            yield change, f"{title} ({change.action} is held): {change.removal.reason}", details.of_removal(change)
        elif change.action == "update":
            # Only the removal of relations is held, so the lines say which.
            yield change, f"{title} (these changes are held)", details.of(change)
        elif sample.takes_next():
            yield change, f"{title} ({change.action} is held)", ()
