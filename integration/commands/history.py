"""--history: reports on a period from the database alone."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from integration.config import Config
from integration.errors import ConfigError, HistoryError, SyncError
from integration.history.access import History
from integration.history.database import Database
from integration.history.queries import Period, RecordedChange, read_changes, read_period, read_tenants
from integration.report.delivery import Destinations, failure_of, usable_destinations
from integration.report.history.files import write_csv, write_json
from integration.report.history.page import write_page
from integration.report.history.summary import Summary, summary_lines
from integration.storage import write_file
from integration.sync.match.selection import narrowed
from integration.sync.result import ExitCode
from integration.sync.scope import Scope

log = logging.getLogger(__name__)


def report_history(
    span: tuple[datetime, datetime], config: Config, scope: Scope, to: Destinations, say: Callable[[str], None]
) -> ExitCode:
    history = History(config, is_read_only=True)
    if history.is_off:
        raise ConfigError(config.error_message("history.url", "This is none, so there is no history to report on."))
    if url_errors := usable_destinations(to)[1]:
        raise ConfigError(url_errors)
    try:
        database = history.open()
        summary = Summary.of(_read(database, history.tenant, span, scope), scope)
    except HistoryError as error:
        raise SyncError(f"The history cannot be read: {error}.") from None

    def changes(with_earlier: bool) -> Iterator[RecordedChange]:
        if database:
            with database.read() as connection:
                yield from read_changes(connection, summary.period, with_earlier)

    say("\n".join(summary_lines(summary)))
    csv = partial(write_csv, summary, changes(with_earlier=False), uses_semicolons=config.csv_uses_semicolons)
    reports = (
        ("--report-json", to.json_file, partial(write_json, summary), "application/json"),
        ("--report-html", to.html_file, partial(write_page, summary, changes(with_earlier=True)), "text/html"),
        ("--report-csv", to.csv_file, csv, "text/csv"),
    )
    code = ExitCode.IN_SYNC
    for flag, location, write, content_type in reports:
        if location and (failure := failure_of(flag, partial(write_file, location, write, content_type))):
            log.warning("%s", failure)
            code = ExitCode.NEEDS_ATTENTION
    return code


def _read(database: Database | None, tenant: str, span: tuple[datetime, datetime], scope: Scope) -> Period:
    def choose(rows: list[Any]) -> list[Any]:
        rows = narrowed(rows, "--datasource", scope.datasources, lambda row: [row.datasource], bool(rows))
        return narrowed(rows, "--dataset", scope.datasets, lambda row: [row.dataset, row.dataset_name], bool(rows))

    if database is None:
        return Period(tenant=tenant, start=span[0], end=span[1], outcomes=Counter(), checks={})
    with database.read() as connection:
        tenants = [tenant] if tenant else read_tenants(connection)
        if len(tenants) > 1:
            hint = "Name one in collibra.base_url or COLLIBRA_BASE_URL."
            raise ConfigError(f"The history has several tenants: {', '.join(tenants)}. {hint}")
        return read_period(connection, "".join(tenants), *span, choose)
