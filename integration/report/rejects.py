"""A run's rejected records as text, grouped by their cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from integration.model import Reject
from integration.report.text import limited, one_line
from integration.sync.result import RunResult

_MAX_CAUSES = 20
_MAX_EXAMPLES = 3
# By the kind of record, for those that have no fix of their own.
_FIXES = {
    "source": "Correct or recreate the item in Soda. The reports show what could not be read.",
    "value": "Have your Collibra admin add the value to the type's options, as --test-collibra lists.",
    "dataset": "Correct the value or permission that the message names. After a server error, just run again.",
}


def by_cause(records: Iterable[Reject]) -> list[tuple[str, list[Reject]]]:
    """The most frequent first."""
    groups = defaultdict(list)
    for record in records:
        groups[one_line(record.problem or record.reason, width=None).rstrip(".")].append(record)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def fix_of(record: Reject) -> str:
    return record.fix or _FIXES[record.kind]


def rejected_lines(result: RunResult, is_verbose: bool) -> Iterator[str]:
    if not result.rejects:
        return
    within = ", within rejects.reject_value" if result.rejects_tolerated else ""
    yield from ("", f"Rejected records ({len(result.rejects):,}{within}):")
    groups = by_cause(result.rejects)
    shown = groups if is_verbose else groups[:_MAX_CAUSES]
    for cause, records in shown:
        yield f"  {cause} ({len(records):,})."
        yield f"    Fix: {fix_of(records[0])}"
        lines = [": ".join(filter(None, (each.dataset, each.check, each.message))) for each in _varied(records)]
        yield from (
            "    " + one_line(line, width=None) for line in limited(lines, None if is_verbose else _MAX_EXAMPLES)
        )
    if len(shown) < len(groups):
        yield f"  and {len(groups) - len(shown):,} more causes, which --report-json lists"
    if result.rejects_file:
        yield f"They are kept under rejects.location, in {result.rejects_file}"


def _varied(records: list[Reject]) -> list[Reject]:
    """One record of each reason comes first, so that a frequent reason does not fill all the examples."""
    seen: Counter[str] = Counter()
    ranked = []
    for record in records:
        ranked.append((seen[record.reason], record))
        seen[record.reason] += 1
    return [record for _, record in sorted(ranked, key=lambda each: each[0])]
