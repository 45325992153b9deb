"""The Python interface. The names in `__all__` are public and stay; everything else in the package may change."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from integration.collibra.client import CollibraClient
from integration.config import Purpose, load_config
from integration.config.loading import find_config
from integration.context import Context
from integration.errors import ConfigError
from integration.model import Check, Link
from integration.report.console import report_text
from integration.report.json_report import document
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.options import Options, SampleLinks
from integration.sync.result import ExitCode, RunResult
from integration.sync.run import Run

__all__ = ["ConfigError", "SyncResult", "publish_scan", "run_sync"]

log = logging.getLogger(__name__)

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


class SyncResult:
    """What a run did. `str()` of it is the report that the command prints."""

    def __init__(self, outcome: RunResult) -> None:
        self._outcome = outcome

    @property
    def exit_code(self) -> int:
        """0 in sync; 1 failed; 3 finished, but records were rejected or removals held."""
        return int(self._outcome.exit_code)

    @property
    def ok(self) -> bool:
        return self._outcome.exit_code is ExitCode.IN_SYNC

    @property
    def error(self) -> str | None:
        return str(self._outcome.error) if self._outcome.error else None

    @property
    def counts(self) -> dict[str, int]:
        return self._outcome.counts()

    def to_dict(self) -> dict[str, Any]:
        """The document that --report-json writes."""
        return document(self._outcome)

    def __str__(self) -> str:
        return "\n".join(filter(None, (report_text(self._outcome), self.error)))


def run_sync(
    config: ConfigSource = None,
    *,
    dry_run: bool = False,
    datasets: str | Iterable[str] = (),
    datasources: str | Iterable[str] = (),
    allow_removals: int | None = None,
    retire_leftovers: bool = False,
) -> SyncResult:
    """Sync Soda Cloud and Collibra once.

    `config` is a file's path or the same content as a mapping. A bad config raises ConfigError, before any write.
    Any other failure is in the result, beside what the run did until then.
    """
    options = Options(dry_run, _tuple(datasets), _tuple(datasources), allow_removals, retire_leftovers)
    return _result(sync_cloud(_context(config, Purpose.SYNC), options))


def publish_scan(
    results: Any,
    config: ConfigSource = None,
    *,
    dry_run: bool = False,
    prune: bool = False,
    allow_removals: int | None = None,
) -> SyncResult:
    """Publish Soda Core 3's result dict or Core 4's contract result, or a list of them, to Collibra.

    Something that is not a scan result raises ConfigError, as a bad config does.
    """
    scans = results if isinstance(results, list | tuple) else [results]
    options = Options(dry_run, allow_removals=allow_removals)
    return _result(publish_core(_context(config, Purpose.PUBLISH), options, scans, prune))


def sync_cloud(context: Context, options: Options) -> RunResult:
    with closing(SodaClient(context)) as soda, closing(CollibraClient(context)) as collibra:
        return Run(context, options, CloudSource(soda, context), collibra, soda, _sample_links(context)).execute()


def publish_core(context: Context, options: Options, scans: Sequence[Any], prune: bool) -> RunResult:
    from integration.soda.core.source import CoreSource

    source = CoreSource(scans, prune, context.notices)
    with closing(CollibraClient(context)) as collibra:
        return Run(context, options, source, collibra, None, _sample_links(context)).execute()


def _sample_links(context: Context) -> SampleLinks | None:
    def read(checks: Sequence[Check]) -> Mapping[str, Link] | None:
        from integration.failed_rows.links import sample_links

        return sample_links(context.config.failed_rows, checks, context.notices)

    return read if context.config.failed_rows.location else None


def _context(config: ConfigSource, purpose: Purpose) -> Context:
    return Context(load_config(config if isinstance(config, Mapping) else find_config(config), purpose))


def _result(outcome: RunResult) -> SyncResult:
    if isinstance(outcome.error, ConfigError):
        raise outcome.error
    for notice in outcome.warnings:
        log.warning("%s", notice)
    if outcome.error:
        log.error("%s", outcome.error)
    return SyncResult(outcome)


def _tuple(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
