"""Writes the reports and metrics that the flags ask for. A failure is logged and does not change the exit code."""

import io
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from integration.errors import SyncError
from integration.report.json_report import document
from integration.sync.result import RunResult
from integration.util.concurrency import CancelToken
from integration.util.files import write_atomically

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Destinations:
    json_file: Path | None = None
    html_file: Path | None = None
    metrics_file: Path | None = None
    pushgateway: str | None = None
    ca_bundle: str = ""


def deliver(result: RunResult, to: Destinations, cancel: CancelToken | None = None) -> bool:
    """Return whether every requested report was delivered."""
    delivered = [
        _try_deliver("--report-json", _write_json, result, to.json_file),
        _try_deliver("--report-html", _write_html, result, to.html_file),
    ]
    # A dry run exports no metrics, because they could silence an alert about the real sync.
    if (to.metrics_file or to.pushgateway) and not result.dry_run:
        from integration.report import metrics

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


def _write_json(result: RunResult, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # json.dumps would hold every token of an indented document as a string of its own.
    content = io.BytesIO()
    for token in json.JSONEncoder(indent=1).iterencode(document(result)):
        content.write(token.encode())
    content.write(b"\n")
    write_atomically(path, content.getvalue())


def _write_html(result: RunResult, path: Path) -> None:
    from integration.report.html import render

    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, render(result).encode(errors="replace"))
