"""Lists the transitions and who is told of them, for the completion report and the preview."""

from collections import Counter
from collections.abc import Iterator

from integration.report.text import one_line
from integration.sync.plan.transitions import transition_lines
from integration.sync.result import RunResult

_MAX_SHOWN = 50


def transition_section(result: RunResult) -> Iterator[str]:
    if result.transitions:
        counts = Counter(each.kind for each in result.transitions)
        yield from ("", f"Transitions ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())}):")
        yield from ("  " + one_line(line, width=None) for line in transition_lines(result.transitions))


def notification_lines(result: RunResult) -> Iterator[str]:
    recipients, failures = result.notifications.recipients, result.notifications.failures
    verb = "would go" if result.dry_run else "addressed"
    for heading, lines in ((f"Notifications {verb} to", recipients), ("Failed notifications", failures)):
        if lines:
            yield from ("", f"{heading} ({len(lines):,}):")
            yield from ("  " + one_line(line, width=None) for line in lines[:_MAX_SHOWN])
        if len(lines) > _MAX_SHOWN:
            yield f"  and {len(lines) - _MAX_SHOWN:,} more, which --report-json lists"
