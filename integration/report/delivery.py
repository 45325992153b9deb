"""Writes the reports and metrics that the flags ask for. A failure is logged and does not change the exit code."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from integration.errors import SyncError
from integration.report import metrics
from integration.report.csv_report import csv_bytes
from integration.report.html.render import render
from integration.report.json_report import json_bytes
from integration.storage import Location, StorageError, Url, check_protocol, write_file
from integration.sync.result import RunResult
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Destinations:
    json_file: Location | None = None
    html_file: Location | None = None
    csv_file: Location | None = None
    metrics_file: Location | None = None
    pushgateway: str | None = None
    ca_bundle: str = ""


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


def deliver(result: RunResult, to: Destinations, cancel: CancelToken | None = None) -> bool:
    """Return whether every requested report was delivered."""
    delivered = [
        _try_deliver("--report-json", _write_json, result, to.json_file),
        _try_deliver("--report-html", _write_html, result, to.html_file),
        _try_deliver("--report-csv", _write_csv, result, to.csv_file),
    ]
    # A dry run exports no metrics, because they could silence an alert about the real sync.
    if (to.metrics_file or to.pushgateway) and not result.dry_run:
        delivered.append(_try_deliver("--metrics-file", metrics.write_metrics, result, to.metrics_file))
        push = partial(metrics.push_metrics, ca_bundle=to.ca_bundle, cancel=cancel or CancelToken())
        delivered.append(_try_deliver("--metrics-pushgateway", push, result, to.pushgateway))
    return all(delivered)


def _try_deliver(flag: str, send: Callable[[RunResult, T], None], result: RunResult, destination: T | None) -> bool:
    try:
        if destination:
            send(result, destination)
    except Exception as error:
        log.debug("%s failed", flag, exc_info=True)
        cause = str(error) if isinstance(error, OSError | SyncError) else type(error).__name__
        log.error("%s was not delivered: %s", flag, cause)
        return False
    return True


def _write_json(result: RunResult, location: Location) -> None:
    write_file(location, json_bytes(result), "application/json")


def _write_html(result: RunResult, location: Location) -> None:
    write_file(location, render(result), "text/html")


def _write_csv(result: RunResult, location: Location) -> None:
    write_file(location, csv_bytes(result), "text/csv")
