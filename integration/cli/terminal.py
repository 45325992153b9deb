"""The command's output: logs and progress on standard error, and reports on standard output."""

import json
import logging
import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, TaskID
from rich.progress import Progress as Bars

from integration.report.console import report_body
from integration.report.exit_reason import log_exit_reason, log_warnings
from integration.report.json_report import summary
from integration.sync.result import RunResult
from integration.util import clock
from integration.util.progress import Progress

log = logging.getLogger("integration")
progress_log = logging.getLogger("integration.progress")

_AUDIT_LOGGER = "integration.audit"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 15


class Terminal:
    def __init__(self, debug: bool = False, verbose: bool = False, as_json: bool = False) -> None:
        self._as_json = as_json
        self._bars = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not (debug or as_json)
        self._debug = debug
        self._verbose = verbose or debug
        self._handler = handler = _Handler()
        stamp = "%(asctime)s " if debug or verbose else ""
        handler.setFormatter(_JsonFormat() if as_json else _TextFormat(f"{stamp}%(levelname)s %(message)s"))
        # Only this package's level is lowered, because the HTTP libraries' debug lines may hold secrets.
        logging.basicConfig(handlers=[handler])
        log.setLevel(logging.DEBUG if debug else logging.INFO if verbose else logging.WARNING)
        for always in (progress_log, logging.getLogger(_AUDIT_LOGGER)):
            always.setLevel(logging.INFO)

    def say(self, text: str, **fields: Any) -> None:
        line = _json_line("INFO", "integration.report", text, **fields) if self._as_json else _CONTROLS.sub(" ", text)
        encoding = sys.stdout.encoding or "utf-8"
        print(line.encode(encoding, "replace").decode(encoding), flush=True)

    def show(self, result: RunResult, is_summary: bool = False) -> None:
        log_warnings(result, log)
        text = report_body(result, is_summary, self._verbose)
        if self._as_json:
            self.say(text or "The run did not finish.", result=summary(result))
        elif text:
            self.say(text)
        log_exit_reason(result, log)

    @contextmanager
    def deferred_logs(self) -> Iterator[list[logging.LogRecord]]:
        """Collect routine log records, and write those that the caller leaves in the list."""
        records: list[logging.LogRecord] = []
        self._handler.deferred = None if self._debug else records
        try:
            yield records
        finally:
            self._handler.write_deferred()

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        if not self._bars:
            yield _ProgressLines()
            return
        columns = (*Bars.get_default_columns()[:2], MofNCompleteColumn())
        tasks: dict[str, TaskID] = {}
        lock = threading.Lock()
        with Bars(*columns, console=Console(stderr=True), transient=True) as bars:

            def advance(task: str, done: int, total: int | None) -> None:
                with lock:
                    if task not in tasks:
                        tasks[task] = bars.add_task(task, total=total)
                    bars.advance(tasks[task], done)

            yield advance


class _ProgressLines:
    def __init__(self) -> None:
        self._done: Counter[str] = Counter()
        self._said_at = clock.monotonic()
        self._lock = threading.Lock()

    def __call__(self, task: str, done: int, total: int | None) -> None:
        with self._lock:
            self._done[task] += done
            if self._done[task] == total or clock.monotonic() - self._said_at > _SECONDS_BETWEEN_LINES:
                self._said_at = clock.monotonic()
                progress_log.info("%s: %d of %s", task, self._done[task], total)


class _Handler(logging.Handler):
    """Writes to whatever standard error is now, so that progress bars can keep lines above themselves."""

    deferred: list[logging.LogRecord] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if self.deferred is not None and record.levelno < logging.WARNING and record.name != _AUDIT_LOGGER:
            self.deferred.append(record)
            return
        self.write_deferred()
        self._write(record)

    def write_deferred(self) -> None:
        records, self.deferred = self.deferred or [], None
        for record in records:
            self._write(record)

    def _write(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
        except OSError:
            self.handleError(record)


class _TextFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Names come from users: they must not control the terminal, or look like a log line of their own.
        return re.sub(r"\n(?! )", "\n  ", _CONTROLS.sub(" ", super().format(record)))


class _JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        return _json_line(record.levelname, record.name, record.getMessage(), **trace)


def _json_line(level: str, logger: str, message: str, **fields: Any) -> str:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    return json.dumps({"time": time, "level": level, "logger": logger, "message": message, **fields})
