"""What every command needs: its flags, its config, the terminal and the handling of signals."""

import argparse
import logging
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from integration.cli.terminal import Terminal
from integration.config import Config, Purpose, load_config
from integration.config.loading import find_config, load_tuning
from integration.errors import ConfigError
from integration.sync.execute import as_sync_error
from integration.sync.result import ExitCode
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass(frozen=True)
class Invocation:
    flags: argparse.Namespace
    terminal: Terminal
    constants: object
    home: Path | None
    dotenv_error: str | None
    # Combined tests read the same config, and would otherwise repeat its errors and warnings.
    logged: set[str] = field(default_factory=set)

    def config_path(self) -> Path:
        if self.dotenv_error:
            raise ConfigError(self.dotenv_error)
        return find_config(self.flags.config, self.home)

    def config(self, purpose: Purpose) -> Config:
        return load_config(self.config_path(), purpose).with_tuning(load_tuning(self.constants))

    def optional_config(self, path: Path | None) -> Config:
        """For the commands that work from the environment alone."""
        if self.dotenv_error:
            raise ConfigError(self.dotenv_error)
        return load_config(path or {}, Purpose.INIT).with_tuning(load_tuning(self.constants))

    def log_once(self, level: int, messages: Iterable[str]) -> None:
        if new := [message for message in messages if message not in self.logged]:
            self.logged.update(new)
            log.log(level, "%s", "\n".join(new))

    def report_error(self, error: Exception) -> ExitCode:
        log.debug("The command failed", exc_info=error)
        self.log_once(logging.ERROR, error.faults if isinstance(error, ConfigError) else [str(as_sync_error(error))])
        return ExitCode.BAD_USAGE if isinstance(error, ConfigError) else ExitCode.FAILED


@contextmanager
def cancel_on_signals() -> Iterator[CancelToken]:
    """The first signal lets the calls in flight finish. A second one ends the process at once."""
    token = CancelToken()

    def stop(number: int, _frame: object) -> None:
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        token.cancel(f"Stopped by {signal.Signals(number).name}. The next run does the rest.")

    before = {number: signal.signal(number, stop) for number in _SIGNALS}
    try:
        yield token
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
