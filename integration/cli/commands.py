"""The table of commands: the flag that selects each, the other flags that it takes, and the function that runs it."""

import argparse
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from integration.api import for_reports, publish_core, sync_cloud
from integration.cli.invocation import Invocation, cancel_on_signals
from integration.commands.connection_tests import ConnectionReport, check_collibra, check_soda
from integration.commands.drafts.command import save_contracts
from integration.commands.drafts.contracts import draft_contracts
from integration.commands.expire import expire_results
from integration.commands.explain.command import run_explain
from integration.commands.init.command import config_to_init, run_init
from integration.commands.restore import read_updates, restore_soda
from integration.commands.setup.command import run_setup
from integration.commands.uninstall import uninstall
from integration.commands.watch.loop import watch
from integration.commands.watch.schedule import Intervals
from integration.commands.write_test.command import run_write_test
from integration.config import Config, Purpose, load_config
from integration.config.json_schema import schema_text
from integration.config.loading import check_config, default_configs, named_config
from integration.errors import ConfigError
from integration.notify.run import check_visible_urls, send_test_messages
from integration.report.delivery import Destinations, deliver, usable_destinations
from integration.soda.core.source import CoreSource, read_scan_files
from integration.sync.result import ExitCode, RunResult
from integration.sync.scope import RunSource, Scope
from integration.util.concurrency import CancelToken
from integration.util.warnings import group_warnings

log = logging.getLogger(__name__)

_BY_SEVERITY = (ExitCode.IN_SYNC, ExitCode.NEEDS_ATTENTION, ExitCode.FAILED, ExitCode.BAD_USAGE)


@dataclass(frozen=True)
class Command:
    # The name of its flag in the parsed arguments. A sync has none.
    flag: str
    takes: tuple[str, ...]
    run: Callable[[Invocation], ExitCode]
    source: RunSource = "cloud"


def command_of(flags: argparse.Namespace) -> Command:
    return next(each for each in COMMANDS if not each.flag or getattr(flags, each.flag))


def scope_of(flags: argparse.Namespace) -> Scope:
    return Scope(
        source="core" if flags.scan_results else command_of(flags).source,
        dry_run=flags.dry_run,
        datasets=tuple(flags.dataset or ()),
        datasources=tuple(flags.datasource or ()),
        since=flags.since,
        allow_removals=flags.allow_removals,
        allow_owner_changes=flags.allow_owner_changes,
        retire_leftovers=flags.retire_leftovers,
        prune=flags.prune,
    )


def _print_schema(_call: Invocation) -> ExitCode:
    # The schema is a document, so --log-format does not wrap it.
    print(schema_text().rstrip("\n"))
    return ExitCode.IN_SYNC


def _validate(call: Invocation) -> ExitCode:
    check_visible_urls(check_config(path := call.config_path()))
    call.terminal.say(f"{path} is valid. To check its ids and names against the tenant, use --test-collibra.")
    return ExitCode.IN_SYNC


def _receive_samples(call: Invocation) -> ExitCode:
    # This command and the demo start web servers, whose packages no other command needs to load.
    from integration.failed_rows.receiver import serve

    serve(call.config(Purpose.SAMPLES), call.terminal.say)
    return ExitCode.IN_SYNC


def _demo(call: Invocation) -> ExitCode:
    from integration.commands.demo import run_demo

    with cancel_on_signals() as cancel:
        return run_demo(call.terminal, cancel, call.flags.report_html)


def _init(call: Invocation) -> ExitCode:
    path, is_existing = config_to_init(call.flags.config)
    with cancel_on_signals() as cancel:
        written = run_init(call.optional_config(path if is_existing else None), path, is_existing, cancel)
    call.terminal.say(written.message)
    return ExitCode.IN_SYNC if written.usable else ExitCode.NEEDS_ATTENTION


def _setup(call: Invocation) -> ExitCode:
    # Only a config that is named counts, because the one beside main.py is an example.
    flags, path = call.flags, named_config(call.flags.config)
    has_file = bool(path) and os.path.lexists(path)
    config = call.optional_config(Path(path) if has_file else None)
    with cancel_on_signals() as cancel:
        return run_setup(config, has_file, flags.community, flags.dry_run, cancel, call.terminal.say)


def _draft_contracts(call: Invocation) -> ExitCode:
    with cancel_on_signals() as cancel, call.terminal.progress() as progress:
        contracts = draft_contracts(call.config(Purpose.SYNC), scope_of(call.flags), cancel, progress)
    return save_contracts(contracts, call.flags.draft_contracts, call.terminal.say)


def _history(call: Invocation) -> ExitCode:
    from integration.commands.history import report_history

    flags = call.flags
    # The history's own variable is enough, so a config is optional.
    has_config = named_config(flags.config) or any(path.exists() for path in default_configs(call.home))
    config = call.config(Purpose.HISTORY) if has_config or call.dotenv_error else load_config({}, Purpose.HISTORY)
    to = Destinations(*(getattr(flags, name) for name in _OUTPUTS))
    return report_history(flags.history, config, scope_of(flags), to, call.terminal.say)


def _run_tests(call: Invocation) -> ExitCode:
    """Run every selected test, whatever the earlier ones found."""
    codes = []
    with cancel_on_signals() as stop:
        for test in (test for flag, test in _TESTS.items() if getattr(call.flags, flag)):
            try:
                stop.raise_if_cancelled()
                # A failed read cancels its token, so each test needs its own.
                codes.append(test(call, CancelToken(stop)))
            except Exception as error:  # noqa: BLE001 - reported, and counted in the exit code
                codes.append(call.report_error(error))
    return max(codes, key=_BY_SEVERITY.index)


def _test_notify(call: Invocation, cancel: CancelToken) -> ExitCode:
    sent = send_test_messages(call.config(Purpose.TEST_NOTIFY), cancel)
    call.terminal.say(f"Recipients of the test message: {', '.join(sent.recipients) or 'none'}.")
    call.log_once(logging.ERROR, sent.failures)
    return ExitCode.FAILED if sent.failures else ExitCode.IN_SYNC


def _show(call: Invocation, report: ConnectionReport) -> ExitCode:
    for warning in group_warnings(report.warnings):
        call.log_once(logging.WARNING, [str(warning)])
    code = call.report_error(ConfigError(report.errors)) if report.errors else ExitCode.IN_SYNC
    call.terminal.say(report.text)
    return code


def _run_config(call: Invocation) -> Config:
    flags = call.flags
    return call.config(
        Purpose.PUBLISH if flags.expire_stale or flags.scan_results or flags.uninstall == "core" else Purpose.SYNC
    )


def _explain(call: Invocation) -> ExitCode:
    flags, config = call.flags, _run_config(call)
    scans = CoreSource(read_scan_files(flags.scan_results)) if flags.scan_results else None
    with cancel_on_signals() as cancel, call.terminal.progress() as progress:
        text = run_explain(flags.explain, scans, config, scope_of(flags), cancel, progress)
    call.terminal.say(text)
    return ExitCode.IN_SYNC


def _reported(run: Callable[..., RunResult] | None) -> Callable[[Invocation], ExitCode]:
    """A command whose result goes to the reports and metrics. Without `run`, it is --watch."""

    def command(call: Invocation) -> ExitCode:
        flags, scope = call.flags, scope_of(call.flags)
        to = Destinations(*(getattr(flags, name) for name in _OUTPUTS))
        with cancel_on_signals() as cancel:
            try:
                config = _run_config(call)
                to = replace(to, ca_bundle=config.http.ca_bundle, csv_uses_semicolons=config.csv_uses_semicolons)
                to, url_errors = usable_destinations(to)
                if url_errors:
                    raise ConfigError(url_errors)
                if run is None:
                    return watch(
                        config,
                        Intervals.of(flags.watch, flags.full_every),
                        flags.heartbeat_file,
                        call.terminal,
                        to,
                        cancel,
                    )
                with call.terminal.progress() as progress:
                    result = run(flags, config, scope, cancel, progress)
                if to.shows_downstream:
                    result = for_reports(result, config, cancel)
            except ConfigError as error:
                # Monitoring must see this run too.
                result = RunResult(scope=scope, error=error)
            result = deliver(result, to, cancel)
        call.terminal.show(result, flags.summary)
        return result.exit_code

    return command


# --test-collibra runs last, so that its verdict ends the output.
_TESTS: dict[str, Callable[[Invocation, CancelToken], ExitCode]] = {
    "test_soda": lambda call, cancel: _show(call, check_soda(call.config(Purpose.TEST_SODA), cancel)),
    "test_write": lambda call, cancel: run_write_test(call.config(Purpose.TEST_COLLIBRA), cancel, call.terminal.say),
    "test_notify": _test_notify,
    "test_collibra": lambda call, cancel: _show(call, check_collibra(call.config(Purpose.TEST_COLLIBRA), cancel)),
}
# In the order of the fields of Destinations.
_OUTPUTS = ("report_json", "report_html", "report_csv", "metrics_file", "metrics_pushgateway")
_RUN = ("config", "dry_run", "summary", *_OUTPUTS)
_FILTERS = ("dataset", "datasource")
_SCAN = (*_FILTERS, "allow_removals", "prune")
_SYNC = (*_FILTERS, "allow_removals", "since", "allow_owner_changes", "retire_leftovers")

# The first command whose flag is given is the one that runs.
COMMANDS = (
    Command("demo", ("report_html",), _demo),
    Command("print_schema", (), _print_schema),
    Command("validate", ("config",), _validate),
    Command("setup", ("config", "community", "dry_run"), _setup),
    Command("init", ("config",), _init),
    Command("history", ("config", *_FILTERS, *_OUTPUTS[:3]), _history),
    Command("receive_samples", ("config",), _receive_samples),
    Command("draft_contracts", ("config", *_FILTERS), _draft_contracts),
    *(Command(test, ("config", *_TESTS), _run_tests) for test in _TESTS),
    Command(
        "uninstall",
        (*_RUN, "allow_removals", "retire_leftovers"),
        _reported(lambda flags, *run: uninstall(flags.uninstall, *run)),
        "uninstall",
    ),
    Command(
        "restore_soda",
        _RUN,
        _reported(lambda flags, config, *run: restore_soda(read_updates(flags.restore_soda, config), config, *run)),
        "restore",
    ),
    Command("expire_stale", (*_RUN, "allow_removals"), _reported(lambda _, *run: expire_results(*run)), "expiry"),
    # A loop takes no flag that overrides a guard, because it would do so for ever.
    Command("watch", ("config", "full_every", "heartbeat_file", *_OUTPUTS), _reported(None)),
    Command("explain", ("config", "dry_run", "scan_results", *_SCAN, *_SYNC), _explain),
    Command(
        "scan_results",
        (*_RUN, *_SCAN),
        _reported(lambda flags, *run: publish_core(read_scan_files(flags.scan_results), *run)),
    ),
    Command("", (*_RUN, *_SYNC), _reported(lambda _, *run: sync_cloud(*run))),
)
