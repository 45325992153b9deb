"""Lists the transitions, for the completion report and the preview."""

from collections import Counter
from collections.abc import Iterator

from integration.report.text import one_line
from integration.sync.plan.transitions import transition_lines
from integration.sync.result import RunResult


def transition_section(result: RunResult) -> Iterator[str]:
    if result.transitions:
        counts = Counter(each.kind for each in result.transitions)
        yield from ("", f"Transitions ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())}):")
        yield from ("  " + one_line(line, width=None) for line in transition_lines(result.transitions))
