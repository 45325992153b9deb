"""The Python interface. The names in `__all__` are public and stay; everything else in the package may change."""

import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from integration.collibra.client import CollibraClient
from integration.config import Config, Purpose, load_config
from integration.config.loading import find_config
from integration.errors import ConfigError
from integration.report.console import report_text
from integration.report.csv_report import write_csv
from integration.report.exit_reason import log_exit_reason, log_warnings
from integration.report.html.render import write_page
from integration.report.json_report import write_json
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.filters import Narrowing
from integration.soda.cloud.source import CloudSource
from integration.soda.core.source import CoreSource
from integration.sync.downstream import with_downstream
from integration.sync.execute import Services
from integration.sync.match.selection import selected_datasets
from integration.sync.result import ExitCode, RunResult
from integration.sync.run import run
from integration.sync.scope import Scope
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.durations import parse_since
from integration.util.files import as_bytes
from integration.util.progress import Progress, no_progress

__all__ = ["ConfigError", "SyncResult", "publish_scan", "run_sync"]

log = logging.getLogger(__name__)

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


class SyncResult:
    """What a run did. `str()` of it is the report that the command prints."""

    def __init__(self, result: RunResult, config: Config | None = None) -> None:
        self._result = result
        self._config = config or Config()

    @cached_property
    def _reported(self) -> RunResult:
        return for_reports(self._result, self._config, CancelToken())

    @property
    def exit_code(self) -> int:
        """0 in sync; 1 failed; 3 finished, but records were rejected or changes held."""
        return int(self._result.exit_code)

    @property
    def ok(self) -> bool:
        return self._result.exit_code is ExitCode.IN_SYNC

    @property
    def error(self) -> str | None:
        return str(self._result.error) if self._result.error else None

    @property
    def counts(self) -> dict[str, int]:
        return self._result.counts()

    def to_dict(self) -> dict[str, Any]:
        """The document that --report-json writes."""
        document: dict[str, Any] = json.loads(as_bytes(partial(write_json, self._reported)))
        return document

    def to_html(self) -> str:
        """The page that --report-html writes."""
        return as_bytes(partial(write_page, self._reported)).decode()

    def to_csv(self) -> str:
        """The text that --report-csv writes. Save it as UTF-8, with `newline=""`."""
        return as_bytes(partial(write_csv, self._result, uses_semicolons=self._config.csv_uses_semicolons)).decode()

    def __str__(self) -> str:
        return "\n".join(filter(None, (report_text(self._result), self.error)))


def run_sync(
    config: ConfigSource = None,
    *,
    dry_run: bool = False,
    datasets: str | Iterable[str] = (),
    datasources: str | Iterable[str] = (),
    since: str | datetime | timedelta | None = None,
    allow_removals: int | None = None,
    allow_owner_changes: int | None = None,
    retire_leftovers: bool = False,
) -> SyncResult:
    """Sync Soda Cloud and Collibra once.

    `config` is a file's path or the same content as a mapping. A bad config raises ConfigError, before any write.
    Any other failure is in the result, beside what the run did until then.
    `since` limits the run to the datasets that changed after a time, or within a duration such as "10m".
    """
    scope = Scope(
        dry_run=dry_run,
        datasets=_tuple(datasets),
        datasources=_tuple(datasources),
        since=_since(since),
        allow_removals=allow_removals,
        allow_owner_changes=allow_owner_changes,
        retire_leftovers=retire_leftovers,
    )
    loaded = _load(config, Purpose.SYNC)
    return _public_result(sync_cloud(loaded, _validated(scope), CancelToken()), loaded)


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
    scope = _validated(Scope(source="core", dry_run=dry_run, allow_removals=allow_removals, prune=prune))
    loaded = _load(config, Purpose.PUBLISH)
    return _public_result(publish_core(scans, loaded, scope, CancelToken()), loaded)


def for_reports(result: RunResult, config: Config, cancel: CancelToken) -> RunResult:
    """Reads what only the page and the JSON report need."""
    if not result.resolved.downstream_paths:
        return result
    with closing(CollibraClient(config, cancel)) as collibra:
        return with_downstream(result, collibra)


def sync_cloud(config: Config, scope: Scope, cancel: CancelToken, progress: Progress = no_progress) -> RunResult:
    with closing(SodaClient(config, cancel, progress)) as soda, closing(CollibraClient(config, cancel)) as collibra:
        return sync_cloud_with(Services(collibra, soda, cancel, progress), config, scope)


def sync_cloud_with(services: Services, config: Config, scope: Scope) -> RunResult:
    """One sync on the caller's clients, which stay open."""
    assert services.soda is not None
    return run(cloud_source(services.soda, config, scope), services, config, scope)


def cloud_source(soda: SodaClient, config: Config, scope: Scope) -> CloudSource:
    return CloudSource(soda, config.soda.general.derive_row_metrics, _narrowing(config, scope))


def publish_core(
    scans: Sequence[Any],
    config: Config,
    scope: Scope,
    cancel: CancelToken,
    progress: Progress = no_progress,
) -> RunResult:
    source = CoreSource(scans)
    with closing(CollibraClient(config, cancel)) as collibra:
        return run(source, Services(collibra, None, cancel, progress), config, scope)


def _narrowing(config: Config, scope: Scope) -> Narrowing | None:
    if not scope.is_narrowed:
        return None
    choose = partial(selected_datasets, scope=scope, config=config)
    return Narrowing(datasets=scope.datasets, since=scope.since, is_changed=scope.is_changed, choose=choose)


def _since(value: object) -> datetime | None:
    try:
        return None if value is None else parse_since(value, clock.now())
    except ValueError as error:
        raise ConfigError(f"The argument since is invalid: {error}.") from None


def _load(config: ConfigSource, purpose: Purpose) -> Config:
    return load_config(config if isinstance(config, Mapping) else find_config(config), purpose)


def _validated(scope: Scope) -> Scope:
    if errors := [f"The argument {name} is invalid: {reason}." for name, reason in scope.errors()]:
        raise ConfigError(errors)
    return scope


def _public_result(result: RunResult, config: Config) -> SyncResult:
    if isinstance(result.error, ConfigError):
        raise result.error
    log_warnings(result, log)
    log_exit_reason(result, log)
    return SyncResult(result, config)


def _tuple(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
