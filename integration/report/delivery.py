"""Writes the reports and metrics that the flags ask for. A failure makes the exit code 3."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from integration.errors import SyncError
from integration.report import metrics
from integration.report.csv_report import write_csv
from integration.report.html.render import write_page
from integration.report.json_report import write_json
from integration.storage import Location, StorageError, Url, check_protocol, write_file
from integration.sync.result import RunResult
from integration.util.concurrency import CancelToken
from integration.util.warnings import WarningGroup

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destinations:
    json_file: Location | None = None
    html_file: Location | None = None
    csv_file: Location | None = None
    metrics_file: Location | None = None
    pushgateway: str | None = None
    ca_bundle: str = ""
    csv_uses_semicolons: bool = False

    @property
    def shows_downstream(self) -> bool:
        return bool(self.json_file or self.html_file)


def usable_destinations(to: Destinations) -> tuple[Destinations, list[str]]:
    """Remove each URL that no installed package can open. Returns the other destinations, and an error for each URL."""
    errors = []

    def usable(flag: str, location: Location | None) -> Location | None:
        if isinstance(location, Url):
            try:
                check_protocol(flag, location)
            except StorageError as error:
                errors.append(str(error))
                return None
        return location

    remaining = replace(
        to,
        json_file=usable("--report-json", to.json_file),
        html_file=usable("--report-html", to.html_file),
        csv_file=usable("--report-csv", to.csv_file),
        metrics_file=usable("--metrics-file", to.metrics_file),
    )
    return remaining, errors


def deliver(result: RunResult, to: Destinations, cancel: CancelToken | None = None) -> RunResult:
    """Return the result with a warning for each failure. Those that show the exit code come last, to include it."""
    writers: list[tuple[str, Callable[[RunResult, Any], None], object]] = [
        ("--report-csv", partial(_write_csv, uses_semicolons=to.csv_uses_semicolons), to.csv_file),
        ("--report-html", _write_html, to.html_file),
        ("--report-json", _write_json, to.json_file),
    ]
    # A dry run exports no metrics, because they could silence an alert about the real sync.
    if not result.scope.dry_run:
        push = partial(metrics.push_metrics, ca_bundle=to.ca_bundle, cancel=cancel or CancelToken())
        writers += [
            ("--metrics-pushgateway", push, to.pushgateway),
            ("--metrics-file", metrics.write_metrics, to.metrics_file),
        ]
    for flag, write, destination in writers:
        if destination and (failure := failure_of(flag, partial(write, result, destination))):
            result = replace(result, warnings=(*result.warnings, WarningGroup(failure, needs_attention=True)))
    return result


def failure_of(flag: str, write: Callable[[], None]) -> str | None:
    try:
        write()
    except Exception as error:
        log.debug("%s failed", flag, exc_info=True)
        cause = str(error) if isinstance(error, OSError | SyncError) else type(error).__name__
        return f"{flag} was not delivered: {cause}"
    return None


def _write_json(result: RunResult, location: Location) -> None:
    write_file(location, partial(write_json, result), "application/json")


def _write_html(result: RunResult, location: Location) -> None:
    write_file(location, partial(write_page, result), "text/html")


def _write_csv(result: RunResult, location: Location, uses_semicolons: bool) -> None:
    write_file(location, partial(write_csv, result, uses_semicolons=uses_semicolons), "text/csv")
