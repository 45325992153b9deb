"""Says why a run's exit code is not 0, and how to proceed. This ends the output."""

import logging
from collections import Counter
from collections.abc import Iterator

from integration.errors import ServiceError, SignInError
from integration.report.rejects import by_cause, fix_of
from integration.report.text import limited, one_line
from integration.sync.apply.failures import UNASSIGNED_WARNING
from integration.sync.result import RunResult

_MAX_REASONS_SHOWN = 5
_MAX_FAILURES_SHOWN = 50


def log_warnings(result: RunResult, log: logging.Logger) -> None:
    """Leaves out the warnings that `log_exit_reason` repeats."""
    repeated = {record.warning for record in result.not_attempted}
    for warning in result.warnings:
        if warning.message not in repeated and not warning.needs_attention:
            log.warning("%s", warning)


def log_exit_reason(result: RunResult, log: logging.Logger) -> None:
    if text := attention_text(result):
        log.warning("%s", text)
    if isinstance(result.error, ServiceError) and not isinstance(result.error, SignInError):
        log.error("%s\nWhen that is resolved, run again. --debug logs each request.", result.error)
    elif result.error:
        log.error("%s", result.error)


def attention_text(result: RunResult) -> str:
    """Every cause of exit code 3, or an empty string."""
    lines = [str(warning) for warning in result.warnings if warning.needs_attention]
    return "\n".join(
        [*lines, *_rejected(result), *_not_attempted(result), *_failed_notifications(result), *_held(result)]
    )


def _rejected(result: RunResult) -> Iterator[str]:
    if result.rejects and not result.rejects_tolerated:
        count = len(result.rejects)
        yield f"Records rejected: {count:,}. --report-json lists them. Correct these causes, and run again:"
        totals = [
            f"{len(records):,} in all: {cause}. {fix_of(records[0])}" for cause, records in by_cause(result.rejects)
        ]
        yield from (f"  {line}" for line in limited(totals, _MAX_REASONS_SHOWN))


def _not_attempted(result: RunResult) -> Iterator[str]:
    records = result.not_attempted
    if not records:
        return
    yield f"Records not attempted: {len(records):,}. --report-json lists them, and the next run tries them again."
    for cause, count in Counter(record.cause for record in records).most_common():
        yield f"  {count:,} because {one_line(cause, width=None)}"
    if any(record.warning == UNASSIGNED_WARNING for record in records):
        yield UNASSIGNED_WARNING


def _failed_notifications(result: RunResult) -> Iterator[str]:
    if failures := result.notifications.failures:
        yield f"Failed notifications ({len(failures):,}):"
        yield from (f"  {one_line(line, width=None)}" for line in limited(failures, _MAX_FAILURES_SHOWN))
        later = "Every later run tries them again. " if result.notifications.are_kept else ""
        yield f"{later}Check the entries under notify with --test-notify."


def _held(result: RunResult) -> Iterator[str]:
    plan = result.plan
    yield from (f"Held: {hold.reason}" for hold in plan.holds)
    if not result.scope.dry_run and (plan.held_changes or plan.held_updates):
        yield "To review the held changes first, run with --dry-run."
