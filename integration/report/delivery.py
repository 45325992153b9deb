"""Sends a result wherever the flags ask. A failure here is logged, and never changes the run's exit code."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from integration.errors import SyncError
from integration.report.json_report import document
from integration.sync.result import RunResult

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Destinations:
    json_file: Path | None = None
    html_file: Path | None = None
    metrics_file: Path | None = None
    pushgateway: str | None = None


def deliver(result: RunResult, to: Destinations) -> bool:
    """Whether every report arrived."""
    arrived = [
        _attempt("--report-json", _write_json, result, to.json_file),
        _attempt("--report-html", _write_html, result, to.html_file),
    ]
    # A preview is no sync: it must not quiet an alert.
    if (to.metrics_file or to.pushgateway) and not result.dry_run:
        from integration.report import metrics

        arrived.append(_attempt("--metrics-file", metrics.write_metrics, result, to.metrics_file))
        arrived.append(_attempt("--metrics-pushgateway", metrics.push_metrics, result, to.pushgateway))
    return all(arrived)


def _attempt(flag: str, send: Callable[[RunResult, T], None], result: RunResult, destination: T | None) -> bool:
    try:
        if destination:
            send(result, destination)
    except Exception as error:
        log.debug("%s failed", flag, exc_info=True)
        cause = str(error) if isinstance(error, OSError | SyncError) else type(error).__name__
        log.error("%s was not delivered: %s", flag, cause)
        return False
    return True


def _write_json(result: RunResult, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        json.dump(document(result), file, indent=1)
        file.write("\n")


def _write_html(result: RunResult, path: Path) -> None:
    from integration.report.html import render

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(render(result), encoding="utf-8", errors="replace")
