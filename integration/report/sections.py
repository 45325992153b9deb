"""The sections that the completion report and the preview share."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC

from integration.report.text import limited, one_line
from integration.sync.plan.transitions import transition_lines
from integration.sync.result import RunResult

_MAX_SHOWN = 50


def scope_lines(result: RunResult) -> Iterator[str]:
    if result.scope.is_narrowed:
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
    chosen = (("datasets", result.scope.datasets), ("data sources", result.scope.datasources))
    parts = [f"the {kind} {', '.join(map(str, patterns))}" for kind, patterns in chosen if patterns]
    scope = " in ".join(parts)
    if result.scope.since:
        updated = f"Soda updated since {result.scope.since.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        scope = f"{scope}, among those that {updated}" if scope else f"the datasets that {updated}"
    return f"This run was narrowed to {scope}. It did not compare any other check."


def disabled_names(result: RunResult) -> str:
    return "; ".join(dict.fromkeys(part.name for part in result.disabled))


def transition_section(result: RunResult) -> Iterator[str]:
    if result.transitions:
        counts = Counter(each.kind for each in result.transitions)
        yield from ("", f"Transitions ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())}):")
        yield from ("  " + one_line(line, width=None) for line in transition_lines(result.transitions))


def notification_lines(result: RunResult) -> Iterator[str]:
    if recipients := result.notifications.recipients:
        verb = "would go" if result.scope.dry_run else "addressed"
        yield from ("", f"Notifications {verb} to ({len(recipients):,}):")
        yield from ("  " + one_line(line, width=None) for line in limited(recipients, _MAX_SHOWN))
