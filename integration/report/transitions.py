"""Lists the transitions and who is told of them, for the completion report and the preview."""

from collections import Counter
from collections.abc import Iterator

from integration.report.text import limited, one_line
from integration.sync.plan.transitions import transition_lines
from integration.sync.result import RunResult

_MAX_SHOWN = 50


def transition_section(result: RunResult) -> Iterator[str]:
    if result.transitions:
        counts = Counter(each.kind for each in result.transitions)
        yield from ("", f"Transitions ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())}):")
        yield from ("  " + one_line(line, width=None) for line in transition_lines(result.transitions))


def notification_lines(result: RunResult) -> Iterator[str]:
    if recipients := result.notifications.recipients:
        verb = "would go" if result.dry_run else "addressed"
        yield from ("", f"Notifications {verb} to ({len(recipients):,}):")
        yield from ("  " + one_line(line, width=None) for line in limited(recipients, _MAX_SHOWN))
