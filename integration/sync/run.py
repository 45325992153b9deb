"""One run: read, describe, diff, confirm removals, guard, plan the copies to successors, apply, measure coverage."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from integration.collibra.client import CollibraClient
from integration.config import Config
from integration.errors import SyncError, TransientError
from integration.model import Source
from integration.soda.cloud.client import SodaClient
from integration.sync.apply.plan import Applied, apply, preview
from integration.sync.apply.rejects import handle_rejects
from integration.sync.coverage import measure_coverage
from integration.sync.inputs import Inputs
from integration.sync.options import Options
from integration.sync.plan.changes import Plan
from integration.sync.plan.copies import RemovalInputs, with_additions
from integration.sync.plan.describe import describe
from integration.sync.plan.diff import diff
from integration.sync.plan.guards import guard, hold_removals, keep_confirmed_removals, needs_confirmation
from integration.sync.plan.results import stale_after_days
from integration.sync.plan.summaries import with_table_summaries
from integration.sync.read.coverage import read_coverage
from integration.sync.read.inputs import read
from integration.sync.read.removals import read_removals
from integration.sync.result import RunResult
from integration.sync.validation import disabled_parts
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress
from integration.util.warnings import RunWarning, group_warnings

log = logging.getLogger(__name__)


def run(
    source: Source,
    collibra: CollibraClient,
    soda: SodaClient | None,
    config: Config,
    options: Options,
    cancel: CancelToken,
    progress: Progress,
) -> RunResult:
    """`soda` is the client for the write-back, if the source supports one. An error is returned, not raised."""
    run_id, started, start_time = uuid.uuid4().hex, clock.now(), clock.monotonic()
    inputs, plan, applied = None, Plan(), Applied()
    error: SyncError | None = None
    critical, coverage = None, None
    coverage_warnings: list[RunWarning] = []
    try:
        with _phase("Reading both sides"):
            inputs = read(source, collibra, soda, config, options)
        with _phase("Planning"):
            desired = describe(inputs, config)
            unguarded = diff(desired, inputs.current)
            confirmed = confirm_removals(unguarded, inputs, source)
            confirmed, removal_inputs = inspect_removals(confirmed, inputs, collibra, config)
            guarded = with_additions(guard(confirmed, inputs, config), removal_inputs, inputs)
            plan = with_table_summaries(guarded, inputs, config)
            if config.critical_columns.is_set:
                critical, coverage_warnings = read_coverage(collibra, inputs, plan.checks, config)
        if options.dry_run:
            applied = preview(plan)
        else:
            with _phase("Writing"):
                applied = apply(plan, collibra, soda, inputs, config.tuning.batch_size, progress)
        if applied.error:
            raise applied.error
        cancel.raise_if_cancelled()
        if critical:
            coverage = measure_coverage(critical, plan.checks, applied.changes, inputs, config)
    except Exception as raised:
        log.debug("The run failed", exc_info=True)
        error = as_sync_error(raised)

    rejects = handle_rejects(plan, applied.rejected, config.rejects, options.dry_run, run_id, started)
    warnings = [*map(RunWarning, config.warnings), *plan.warnings, *applied.warnings, *rejects.warnings]
    warnings += coverage_warnings
    datasets_processed = 0
    if inputs:
        warnings += inputs.warnings
        datasets_processed = len(inputs.datasets)
    return RunResult(
        source=source.name,
        dry_run=options.dry_run,
        only_datasets=options.datasets,
        only_datasources=options.datasources,
        disabled=disabled_parts(inputs.resolved, config) if inputs else (),
        lists_all_checks=source.capabilities.lists_all_checks,
        stale_after_days=stale_after_days(config),
        collibra_url=config.collibra.base_url,
        run_id=run_id,
        started=started,
        seconds=clock.monotonic() - start_time,
        datasets_processed=datasets_processed,
        skipped=inputs.skipped if inputs else (),
        plan=plan,
        coverage=coverage,
        changes=applied.changes,
        updates=applied.updates,
        rejects=rejects.records,
        rejects_tolerated=rejects.tolerated,
        rejects_file=rejects.file,
        not_attempted=applied.not_attempted,
        ownership_failures=plan.unmatched_owners + applied.failed_owner_updates,
        warnings=group_warnings(warnings),
        requests=collibra.requests + (soda.requests if soda else Counter()),
        error=error,
        inputs=inputs if options.keep_inputs else None,
    )


def confirm_removals(plan: Plan, inputs: Inputs, source: Source) -> Plan:
    """Pagination can skip a check, so an asset is removed only if a second read does not find its check either."""
    if inputs.snapshot.incomplete_reason or not needs_confirmation(plan):
        return plan
    return keep_confirmed_removals(plan, source.recheck_existing_keys())


def inspect_removals(
    plan: Plan, inputs: Inputs, collibra: CollibraClient, config: Config
) -> tuple[Plan, RemovalInputs]:
    """Only the removals need these reads, so the other changes go ahead if Collibra fails on them."""
    try:
        return plan, read_removals(plan, inputs, collibra, config.collibra.general.naming_delimiter)
    except TransientError as error:
        cause = f"What others added to the assets to remove could not be read ({error})"
        return hold_removals(plan, cause), RemovalInputs()


def as_sync_error(error: Exception) -> SyncError:
    """The text of an unexpected exception may hold a secret, so only its type is reported."""
    if isinstance(error, SyncError):
        return error
    return SyncError(f"Unexpected {type(error).__name__}. Run with --debug to see where.")


@contextmanager
def _phase(name: str) -> Iterator[None]:
    log.info("%s", name)
    started = clock.monotonic()
    try:
        yield
    finally:
        log.debug("Phase '%s' took %.2f s", name, clock.monotonic() - started)
