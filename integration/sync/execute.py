"""Previews or applies any command's plan, and assembles its result."""

import logging
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from integration.collibra.client import CollibraClient
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.errors import ConfigError, SyncError
from integration.history.access import History
from integration.history.records import Observation, Run, RunOutcome, Transition
from integration.identity import derived_prefix
from integration.model import Snapshot
from integration.notify.channels import subscriptions_of
from integration.notify.result import Notifications
from integration.notify.run import Notifier
from integration.soda.cloud.client import SodaClient
from integration.sync.apply.plan import Applied, UnassignedTypes, apply, preview
from integration.sync.apply.rejects import handle_rejects
from integration.sync.coverage import measure_coverage
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog
from integration.sync.match.selection import Selection
from integration.sync.plan.changes import Plan
from integration.sync.plan.future import state_after
from integration.sync.plan.transitions import (
    Observer,
    may_be_first_load,
    only_written,
    transition_lines,
    transitions_of,
    worst_first,
)
from integration.sync.record import Recorder
from integration.sync.resolve import disabled_parts, resolve
from integration.sync.result import RunResult
from integration.sync.scope import Scope
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.json_values import as_map
from integration.util.optional_reads import read_optional
from integration.util.progress import Progress
from integration.util.warnings import RunWarning, group_warnings

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")
_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class Services:
    collibra: CollibraClient
    # None for a run that does not use Soda Cloud.
    soda: SodaClient | None
    cancel: CancelToken
    progress: Progress


@dataclass(frozen=True)
class Planned:
    plan: Plan
    # None for a command that does not read Collibra.
    catalog: Catalog | None = None
    # None for a command that has no source.
    inputs: Inputs | None = None
    snapshot: Snapshot | None = None
    selection: Selection = field(default_factory=Selection)

    @property
    def may_have_transitions(self) -> bool:
        """A sync or an expiry. Other commands must not depend on the settings under `notify`."""
        return bool(self.inputs or self.plan.expired_count)


def execute(make_plan: Callable[[History], Planned], services: Services, config: Config, scope: Scope) -> RunResult:
    """Make a plan, and preview or apply it. An error is returned, not raised."""
    run_id, started, start_time = uuid.uuid4().hex, clock.now(), clock.monotonic()
    history = History(config, is_read_only=scope.dry_run)
    run = Run(run_id=run_id, tenant=history.tenant, source=scope.source, started=started, filters=history.filters)
    recorder = Recorder(history, run, scope, subscriptions_of(config) if scope.notifies else ())
    notifier = Notifier(services.collibra, config, services.cancel, lambda client: resolve(client, config))
    planned, applied, has_applied, coverage = None, Applied(), False, None
    transitions: tuple[Transition, ...] = ()
    error: SyncError | None = None
    try:
        planned = make_plan(history)
        if planned.may_have_transitions:
            notifier.check()
        applied, transitions = _write(planned, recorder, services, config, scope)
        has_applied = True
        for line in () if scope.dry_run else transition_lines(transitions):
            audit.info("Transition: %s", line)
        if applied.error:
            raise applied.error
        services.cancel.raise_if_cancelled()
        if planned.catalog and planned.inputs and planned.inputs.critical_columns:
            # A check whose asset or link was refused covers nothing.
            written = state_after(planned.catalog, applied.changes)
            coverage = measure_coverage(planned.inputs.critical_columns, written, planned.plan.checks)
    except Exception as raised:
        log.debug("The run failed", exc_info=True)
        error = as_sync_error(raised)

    plan = planned.plan if planned else Plan()
    if not (scope.dry_run or isinstance(error, ConfigError)):
        is_partial = applied.rejected or applied.not_attempted or plan.held_changes
        outcome: RunOutcome = "failed" if error else "partial" if is_partial else "written"
        recorder.record_outcome(applied if has_applied else None, outcome)
    notifications = Notifications()
    if config.notify and scope.notifies and not isinstance(error, ConfigError):
        # What earlier runs left is sent even if this one could not read Soda.
        services.cancel.resume()
        notifications = _notify(notifier, None if recorder.is_recorded else transitions, history, plan, scope)
    selection = planned.selection if planned else Selection()
    rejects = handle_rejects(plan, applied.rejected, config.rejects, scope.dry_run, run_id, started)
    warnings = (*applied.warnings, *rejects.warnings, *history.warnings, *notifications.warnings)
    return RunResult(
        scope=scope,
        disabled=disabled_parts(planned.catalog.resolved, config) if planned and planned.catalog else (),
        stale_after_days=config.results.stale_after_days,
        collibra_url=config.collibra.base_url,
        run_id=run_id,
        started=started,
        seconds=clock.monotonic() - start_time,
        datasets_processed=len(selection.datasets),
        dataset_updated_at=planned.snapshot.updated_at if planned and planned.snapshot else {},
        skipped=selection.skipped,
        plan=plan,
        coverage=coverage,
        resolved=planned.inputs.resolved if planned and planned.inputs else ResolvedConfig(),
        changes=applied.changes,
        updates=applied.updates,
        unconfirmed_updates=applied.unconfirmed_updates,
        is_recorded=recorder.is_recorded,
        transitions=transitions,
        notifications=notifications,
        rejects=rejects.records,
        rejects_tolerated=rejects.tolerated,
        rejects_file=rejects.file,
        not_attempted=applied.not_attempted,
        ownership_failures=plan.unmatched_owners + applied.failed_owner_updates,
        warnings=group_warnings([*map(RunWarning, config.warnings), *plan.warnings, *warnings]),
        requests=services.collibra.requests + (services.soda.requests if services.soda else Counter()),
        error=error,
    )


def _write(
    planned: Planned, recorder: Recorder, services: Services, config: Config, scope: Scope
) -> tuple[Applied, tuple[Transition, ...]]:
    plan, catalog, inputs = planned.plan, planned.catalog, planned.inputs
    observations: Iterable[Observation] = ()
    if catalog:
        has_owners = not (scope.since or (inputs and inputs.write_back.rejects))
        observations = Observer(plan, catalog, scope, _is_first_load(planned, services.collibra), has_owners)
    if scope.dry_run:
        applied, transitions = preview(plan), recorder.preview(observations)
    else:
        transitions = recorder.record_intent(plan, observations, planned.selection.datasets, catalog)
        with phase("Writing"):
            applied = apply(
                plan,
                catalog.accounts if catalog else frozenset(),
                services.collibra,
                services.soda,
                config.tuning.batch_size,
                services.progress,
                UnassignedTypes(inputs.resolved, inputs.matches).missing_assignment if inputs else None,
            )
    if transitions is None and catalog:
        transitions = transitions_of(only_written(observations, applied.changes, catalog), catalog.staleness.now)
    return applied, worst_first(transitions or ())


def _notify(
    notifier: Notifier, unrecorded: Sequence[Transition] | None, history: History, plan: Plan, scope: Scope
) -> Notifications:
    """No error here may cost the report of what was written."""
    try:
        if scope.dry_run:
            return notifier.preview(unrecorded or (), history)
        if unrecorded is None or not history.is_off:
            return notifier.deliver(history)
        is_all_clear = scope.covers_source and not any(row.check.failing_since for row in plan.checks)
        return notifier.deliver_once(unrecorded, history, is_all_clear)
    except Exception as raised:
        log.debug("Notifying failed", exc_info=True)
        return Notifications(failures=(f"Not every notification was sent: {as_sync_error(raised)}",))


def as_sync_error(error: Exception) -> SyncError:
    """The text of an unexpected exception may hold a secret, so only its type is reported."""
    if isinstance(error, SyncError):
        return error
    return SyncError(f"Unexpected {type(error).__name__}. Run with --debug to see where.")


@contextmanager
def phase(name: str) -> Iterator[None]:
    log.info("%s", name)
    started = clock.monotonic()
    try:
        yield
    finally:
        log.debug("Phase '%s' took %.2f s", name, clock.monotonic() - started)


def _is_first_load(planned: Planned, client: CollibraClient) -> bool:
    """Call this before the write. If in doubt, the answer is no, so that no failure goes unreported."""
    catalog, inputs = planned.catalog, planned.inputs
    if not (catalog and inputs and may_be_first_load(planned.plan, catalog)):
        return False
    if catalog.by_key or inputs.scope.covers_source:
        return not catalog.by_key
    if any(map(derived_prefix, catalog.assets)):
        return False
    # The run may have read only its own datasets' assets, and a new dataset has none.
    resolved = catalog.resolved
    query = {"typeIds": [resolved.check_type], "typeInheritance": "false"}
    rows = read_optional(lambda: client.first_rows("/assets", query, _SAMPLE_SIZE), None)
    if rows is None or len(rows) >= _SAMPLE_SIZE:
        return False
    return not any(derived_prefix(row["id"]) or as_map(row.get("domain")).get("id") in resolved.domains for row in rows)
