"""The loop of --watch: runs one sync after another, on the same clients."""

import logging
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from integration.api import sync_cloud_with
from integration.collibra.client import CollibraClient
from integration.commands.watch.heartbeat import Heartbeat, WatchToken
from integration.commands.watch.schedule import SHORTEST_CYCLE, Intervals, Outcome, State, Status, after, next_run
from integration.config import Config
from integration.errors import ClientError, ConfigError, SignInError
from integration.history.records import Transition
from integration.http.retry import RetryPolicy
from integration.report.delivery import Destinations, deliver
from integration.soda.cloud.client import SodaClient
from integration.sync.downstream import with_downstream
from integration.sync.execute import Services
from integration.sync.plan.transitions import worst_first
from integration.sync.result import ExitCode, RunResult
from integration.sync.scope import Scope
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress, no_progress

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


class Output(Protocol):
    def show(self, result: RunResult) -> None: ...
    def progress(self) -> AbstractContextManager[Progress]: ...
    def deferred_logs(self) -> AbstractContextManager[list[logging.LogRecord]]: ...


def watch(
    config: Config, every: Intervals, heartbeat_file: Path | None, output: Output, to: Destinations, stop: CancelToken
) -> ExitCode:
    """Run until `stop` is cancelled, or a full sync finds the config invalid."""
    if every.cycle < (shortest := SHORTEST_CYCLE.total_seconds()):
        log.warning("Soda's rate limit allows one cycle every %.0f s, so --watch uses that interval.", shortest)
        every = Intervals(shortest, max(shortest, every.full))
    heartbeat = Heartbeat(heartbeat_file)
    state = State(full_at=clock.monotonic(), cycle_at=clock.monotonic())
    with closing(_Runner(config, WatchToken(stop, heartbeat), output, to)) as runner:
        while True:
            step = next_run(state, clock.monotonic())
            while not stop.reason and (left := step.at - clock.monotonic()) > 0:
                heartbeat.beat()
                clock.sleep(min(left, _POLL_SECONDS))
            if stop.reason:
                return ExitCode.IN_SYNC
            outcome = runner.run(Scope(since=step.since, settled=step.settled))
            if outcome.is_full and outcome.status is Status.INVALID_CONFIG:
                return ExitCode.BAD_USAGE
            state = after(state, outcome, every)
            if outcome.status is not Status.FINISHED and not stop.reason:
                _log_wait(outcome, next_run(state, outcome.ended).at - outcome.ended)


def _log_wait(outcome: Outcome, seconds: float) -> None:
    reason = ", so that the account is not locked" if outcome.status is Status.CREDENTIALS_REFUSED else ""
    log.warning("The next run starts in %.0f s%s.", seconds, reason)


class _Runner:
    """Keeps the clients, and with them the rate limits, the OAuth token and the caches."""

    def __init__(self, config: Config, cancel: WatchToken, output: Output, to: Destinations) -> None:
        self._config = config
        self._cancel = cancel
        self._output = output
        self._destinations = to
        self._progress: Progress = no_progress
        # Only a full sync writes reports, so it includes these.
        self._cycle_transitions: list[Transition] = []
        self._soda = SodaClient(config, cancel, self._report_progress)
        self._collibra = CollibraClient(config, cancel)
        self._services = Services(self._collibra, self._soda, cancel, self._report_progress)

    def close(self) -> None:
        self._soda.close()
        self._collibra.close()

    def run(self, scope: Scope) -> Outcome:
        self._cancel.reset()
        started = clock.monotonic()
        result = self._cycle(scope) if scope.since else self._full_sync(scope)
        policies = self._soda.retry, self._collibra.retry
        outcome = Outcome(
            status=_status(result, policies),
            is_full=not scope.since,
            started=started,
            ended=clock.monotonic(),
            started_at=result.started,
            listed=result.dataset_updated_at,
        )
        if any(each.met_outage for each in policies):
            return replace(outcome, unfinished=_unfinished_datasets(result))
        return outcome

    def _full_sync(self, scope: Scope) -> RunResult:
        self._collibra.clear_caches()
        with self._output.progress() as self._progress:
            result = sync_cloud_with(self._services, self._config, scope)
        self._progress = no_progress
        if self._destinations.shows_downstream:
            result = with_downstream(result, self._collibra)
        reported = replace(result, transitions=worst_first((*self._cycle_transitions, *result.transitions)))
        self._cycle_transitions.clear()
        result = replace(deliver(reported, self._destinations, self._cancel.stop), transitions=result.transitions)
        self._output.show(result)
        return result

    def _cycle(self, scope: Scope) -> RunResult:
        with self._output.deferred_logs() as logs:
            result = sync_cloud_with(self._services, self._config, scope)
            self._cycle_transitions += result.transitions
            has_news = result.transitions or result.notifications.recipients or result.notifications.failures
            # Each full sync reports a setting that does not resolve, so a cycle need not.
            is_expected = not (result.error or result.has_unwritten_changes) or self._cancel.stop.reason
            if is_expected and not (result.changes or result.updates or result.rejects or has_news):
                logs.clear()
                return result
        self._output.show(result)
        return result

    def _report_progress(self, task: str, done: int, total: int | None) -> None:
        self._progress(task, done, total)


def _status(result: RunResult, policies: tuple[RetryPolicy, ...]) -> Status:
    error = result.error
    if isinstance(error, ConfigError):
        return Status.INVALID_CONFIG
    # Some gateways answer 403 for a wrong key.
    is_refused = isinstance(error, SignInError) or (isinstance(error, ClientError) and error.status == 403)
    if is_refused or any(each.met_refused_credentials for each in policies):
        return Status.CREDENTIALS_REFUSED
    return Status.FAILED if error else Status.FINISHED


def _unfinished_datasets(result: RunResult) -> frozenset[str]:
    """The ids of the datasets with a record that was not attempted, or whose failure was not due to its content."""
    names = {each.dataset for each in (*result.rejects, *result.not_attempted) if not each.tolerable}
    datasets = (*(row.check.dataset for row in result.plan.checks), *(each.dataset for each in result.plan.updates))
    return frozenset(dataset.id for dataset in datasets if dataset.qualified_name in names)
