"""The command: picks what to do, handles signals, and turns the result into an exit code."""

import argparse
import logging
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from dotenv import dotenv_values

from integration.api import publish_core, sync_cloud
from integration.cli.arguments import options_of, parse
from integration.cli.streams import tolerant_streams
from integration.cli.terminal import Terminal
from integration.commands.connection_tests import ConnectionReport, check_collibra, check_soda
from integration.commands.drafts.command import save_contracts
from integration.commands.drafts.contracts import draft_contracts
from integration.commands.expire import expire_results
from integration.commands.explain.command import run_explain
from integration.commands.init import write_config
from integration.commands.restore import read_report, restore_soda
from integration.commands.uninstall import uninstall_cloud, uninstall_core
from integration.commands.watch.loop import watch
from integration.commands.watch.schedule import Intervals
from integration.commands.write_test.command import run_write_test
from integration.config import Config, Purpose, load_config
from integration.config.json_schema import schema_text
from integration.config.loading import check_config, find_config, load_tuning
from integration.errors import ConfigError
from integration.report.delivery import Destinations, deliver, usable_destinations
from integration.soda.core.source import CoreSource, read_scan_files
from integration.sync.execute import as_sync_error
from integration.sync.notify import send_test_messages
from integration.sync.result import ExitCode, RunResult
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress
from integration.util.warnings import group_warnings

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# The `source` in reports and metrics, by the first of these flags that is set.
_SOURCES = {"uninstall": "uninstall", "restore_soda": "restore", "expire_stale": "expiry", "scan_results": "core"}
_BY_SEVERITY = (ExitCode.IN_SYNC, ExitCode.NEEDS_ATTENTION, ExitCode.FAILED, ExitCode.BAD_USAGE)


def main(arguments: Sequence[str] | None = None, constants: object = None, home: Path | None = None) -> int:
    """`constants` is the class in constants.py, and `home` the folder of main.py."""
    with tolerant_streams():
        return _run_command(parse(arguments), constants, home)


def _run_command(flags: argparse.Namespace, constants: object, home: Path | None) -> int:
    dotenv_error = None if flags.demo else _load_dotenv()
    debug = flags.debug or os.environ.get("SODA_COLLIBRA_DEBUG", "").strip().lower() in ("true", "1", "yes")
    terminal = Terminal(debug, flags.verbose, flags.log_format == "json")
    command = _Command(flags, terminal, constants, home, dotenv_error, CancelToken())
    try:
        return int(command.run())
    except Exception as error:  # noqa: BLE001 - reported, and counted in the exit code
        return int(command.report_error(error))


def _load_dotenv() -> str | None:
    """Fill unset variables from .env in the working folder. Returns the error, if it cannot be read."""
    if not os.path.lexists(".env"):
        return None
    try:
        for name, value in dotenv_values(".env", encoding="utf-8-sig").items():
            if value and not os.environ.get(name, "").strip():
                os.environ[name] = value
    except OSError as error:
        return f"Cannot read .env: {error.strerror}."
    except ValueError:
        return ".env is not UTF-8 text. Save it as UTF-8."
    return None


@dataclass(frozen=True)
class _Command:
    flags: argparse.Namespace
    terminal: Terminal
    constants: object
    home: Path | None
    dotenv_error: str | None
    cancel: CancelToken
    # Combined tests read the same config, and would otherwise repeat its errors and warnings.
    logged: set[str] = field(default_factory=set)

    def run(self) -> ExitCode:
        if self.flags.print_schema:
            # The schema is a document, so --log-format does not wrap it.
            print(schema_text().rstrip("\n"))
            return ExitCode.IN_SYNC
        if self.flags.validate:
            return self._validate()
        # These two commands start web servers, whose packages no other command needs to load.
        if self.flags.receive_samples:
            from integration.failed_rows.receiver import serve

            serve(self._config(Purpose.SAMPLES), self.terminal.say)
            return ExitCode.IN_SYNC
        if self.flags.test_soda or self.flags.test_collibra or self.flags.test_write or self.flags.test_notify:
            return self._run_tests()
        with _cancel_on_signals(self.cancel):
            if self.flags.demo:
                from integration.commands.demo import run_demo

                return run_demo(self.terminal, self.cancel, self.flags.report_html)
            if self.flags.init:
                return self._init()
            if self.flags.draft_contracts:
                return self._draft_contracts()
            if self.flags.explain:
                return self._explain()
            return self._sync()

    def _config(self, purpose: Purpose) -> Config:
        if self.dotenv_error:
            raise ConfigError(self.dotenv_error)
        if purpose is Purpose.INIT:
            config = load_config({}, purpose)
        else:
            config = load_config(find_config(self.flags.config, self.home), purpose)
        return config.with_tuning(load_tuning(self.constants))

    def _validate(self) -> ExitCode:
        if self.dotenv_error:
            raise ConfigError(self.dotenv_error)
        path = find_config(self.flags.config, self.home)
        check_config(path)
        self.terminal.say(f"{path} is valid. To check its ids and names against the tenant, use --test-collibra.")
        return ExitCode.IN_SYNC

    def _init(self) -> ExitCode:
        written = write_config(self._config(Purpose.INIT), self.flags.config, self.cancel)
        self.terminal.say(written.message)
        return ExitCode.IN_SYNC if written.usable else ExitCode.NEEDS_ATTENTION

    def _draft_contracts(self) -> ExitCode:
        config = self._config(Purpose.SYNC)
        with self.terminal.progress() as progress:
            contracts = draft_contracts(config, options_of(self.flags), self.cancel, progress)
        return save_contracts(contracts, self.flags.draft_contracts, self.terminal.say)

    def _run_tests(self) -> ExitCode:
        """Run every selected test, whatever the earlier ones found."""
        # --test-collibra runs last, so that its verdict ends the output.
        tests = {
            "test_soda": self._test_soda,
            "test_write": self._test_write,
            "test_notify": self._test_notify,
            "test_collibra": self._test_collibra,
        }
        # A failed read cancels its token, so each test needs its own.
        tokens = {name: CancelToken() for name in tests if getattr(self.flags, name)}
        codes = []
        with _cancel_on_signals(*tokens.values()):
            for name, cancel in tokens.items():
                try:
                    cancel.raise_if_cancelled()
                    codes.append(tests[name](cancel))
                except Exception as error:  # noqa: BLE001 - reported, and counted in the exit code
                    codes.append(self.report_error(error))
        return max(codes, key=_BY_SEVERITY.index)

    def _test_soda(self, cancel: CancelToken) -> ExitCode:
        return self._show(check_soda(self._config(Purpose.TEST_SODA), cancel))

    def _test_collibra(self, cancel: CancelToken) -> ExitCode:
        return self._show(check_collibra(self._config(Purpose.TEST_COLLIBRA), cancel))

    def _test_write(self, cancel: CancelToken) -> ExitCode:
        return run_write_test(self._config(Purpose.TEST_COLLIBRA), cancel, self.terminal.say)

    def _test_notify(self, _cancel: CancelToken) -> ExitCode:
        sent = send_test_messages(self._config(Purpose.TEST_NOTIFY))
        self.terminal.say(f"Recipients of the test message: {', '.join(sent.recipients) or 'none'}.")
        for failure in sent.failures:
            log.error("%s", failure)
        return ExitCode.FAILED if sent.failures else ExitCode.IN_SYNC

    def _show(self, report: ConnectionReport) -> ExitCode:
        for warning in map(str, group_warnings(report.warnings)):
            if warning not in self.logged:
                self.logged.add(warning)
                log.warning("%s", warning)
        code = ExitCode.IN_SYNC
        if report.errors:
            code = self.report_error(ConfigError(report.errors))
        self.terminal.say(report.text)
        return code

    def report_error(self, error: Exception) -> ExitCode:
        """Log the messages that have not been logged yet, and return the error's exit code."""
        log.debug("The command failed", exc_info=error)
        messages = error.faults if isinstance(error, ConfigError) else (str(as_sync_error(error)),)
        new_messages = [message for message in messages if message not in self.logged]
        self.logged.update(new_messages)
        if new_messages:
            log.error("%s", "\n".join(new_messages))
        return ExitCode.BAD_USAGE if isinstance(error, ConfigError) else ExitCode.FAILED

    def _explain(self) -> ExitCode:
        flags, config = self.flags, self._run_config()
        scans = CoreSource(read_scan_files(flags.scan_results), flags.prune) if flags.scan_results else None
        with self.terminal.progress() as progress:
            text = run_explain(flags.explain, scans, config, options_of(flags), self.cancel, progress)
        self.terminal.say(text)
        return ExitCode.IN_SYNC

    def _sync(self) -> ExitCode:
        flags = self.flags
        destinations = Destinations(
            json_file=flags.report_json,
            html_file=flags.report_html,
            csv_file=flags.report_csv,
            metrics_file=flags.metrics_file,
            pushgateway=flags.metrics_pushgateway,
        )
        try:
            config = self._run_config()
            destinations = replace(destinations, ca_bundle=config.http.ca_bundle)
            destinations, url_errors = usable_destinations(destinations)
            if url_errors:
                raise ConfigError(url_errors)
            if flags.watch:
                every = Intervals(flags.watch.total_seconds(), flags.full_every.total_seconds())
                return watch(config, every, flags.heartbeat_file, self.terminal, destinations, self.cancel)
            with self.terminal.progress() as progress:
                result = self._run(config, progress)
        except ConfigError as error:
            # Monitoring must see this run too.
            source = next((name for flag, name in _SOURCES.items() if getattr(flags, flag)), "cloud")
            result = RunResult(source=source, dry_run=flags.dry_run, error=error)
        result = deliver(result, destinations, self.cancel)
        self.terminal.show(result, flags.summary)
        return result.exit_code

    def _run_config(self) -> Config:
        reads_soda_cloud = not (self.flags.expire_stale or self.flags.scan_results or self.flags.uninstall == "core")
        return self._config(Purpose.SYNC if reads_soda_cloud else Purpose.PUBLISH)

    def _run(self, config: Config, progress: Progress) -> RunResult:
        flags = self.flags
        options = options_of(flags)
        if flags.expire_stale:
            return expire_results(config, options, self.cancel, progress)
        if flags.restore_soda:
            return restore_soda(read_report(flags.restore_soda), config, options, self.cancel, progress)
        if flags.uninstall:
            uninstall = uninstall_core if flags.uninstall == "core" else uninstall_cloud
            return uninstall(config, options, self.cancel, progress)
        if not flags.scan_results:
            return sync_cloud(config, options, self.cancel, progress)
        return publish_core(read_scan_files(flags.scan_results), flags.prune, config, options, self.cancel, progress)


@contextmanager
def _cancel_on_signals(*tokens: CancelToken) -> Iterator[None]:
    """The first signal lets the calls in flight finish. A second one ends the process at once."""

    def stop(number: int, _frame: object) -> None:
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        for token in tokens:
            token.cancel(f"Stopped by {signal.Signals(number).name}. The next run does the rest.")

    before = {number: signal.signal(number, stop) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
