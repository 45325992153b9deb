"""Says what a run left out and what has no check, so that no report passes for that of a complete sync."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC

from integration.report.text import one_line
from integration.sync.result import RunResult


def scope_lines(result: RunResult) -> Iterator[str]:
    if result.narrowed:
        yield one_line(narrowing_note(result), width=None)
    if result.disabled:
        yield one_line(f"Off because of invalid ids in the config: {disabled_names(result)}.", width=None)


def coverage_lines(result: RunResult) -> Iterator[str]:
    if coverage := result.coverage:
        counts = Counter(each.reason for each in coverage.uncovered)
        reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(counts.items()))
        line = f"Critical columns covered: {coverage.covered} of {coverage.critical}"
        yield f"{line} ({reasons})" if reasons else line


def narrowing_note(result: RunResult) -> str:
    chosen = (("datasets", result.only_datasets), ("data sources", result.only_datasources))
    parts = [f"the {kind} {', '.join(map(str, patterns))}" for kind, patterns in chosen if patterns]
    scope = " in ".join(parts)
    if result.since:
        updated = f"Soda updated since {result.since.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        scope = f"{scope}, among those that {updated}" if scope else f"the datasets that {updated}"
    return f"This run was narrowed to {scope}. It did not compare any other check."


def disabled_names(result: RunResult) -> str:
    return "; ".join(dict.fromkeys(part.name for part in result.disabled))
