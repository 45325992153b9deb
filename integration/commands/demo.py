"""--demo: the real client code against the sandbox's small shop."""

import logging
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Protocol

from integration.api import for_reports, sync_cloud
from integration.commands.drafts.contracts import draft_contracts
from integration.commands.history import report_history
from integration.config import Config, load_config
from integration.errors import ConfigError
from integration.history.notices import Notice
from integration.notify.digest import Digest
from integration.notify.holders import role_audience
from integration.report.console import report_text
from integration.report.delivery import Destinations, deliver, usable_destinations
from integration.report.exit_reason import log_exit_reason
from integration.sandbox import Sandbox, ids, shop
from integration.storage import Location
from integration.sync.result import ExitCode, RunResult
from integration.sync.scope import Scope
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.durations import parse_period
from integration.util.json_values import Json

_DAYS = 28
_REPORT = "demo-report.html"
_ROW = "{:<31}{:<12}{:<6}{:>8}{:>9}{:>8}"
_SCORE_ROW = "{:<11}{:>11}{:>35}"
_INTRODUCTION = """\
A demo on simulators for Soda Cloud and Collibra, which run on this machine.
Soda holds a small shop's checks. Collibra holds its tables and their owners,
but lacks the table "returns", so expect one warning."""
_NEXT_DAY = "The next day in Soda, one check is fixed, one renamed, one deleted, one added"


class Terminal(Protocol):
    def say(self, text: str) -> None: ...

    def show(self, result: RunResult) -> None: ...


def run_demo(terminal: Terminal, cancel: CancelToken, report: Location | None) -> ExitCode:
    _, url_errors = usable_destinations(Destinations(html_file=report))
    if url_errors:
        raise ConfigError(url_errors)
    # A company's proxy cannot reach our loopback.
    os.environ["no_proxy"] = ",".join(filter(None, ("127.0.0.1", os.environ.get("no_proxy"))))
    # The demo shows owners and removals in its own way. Under --verbose their log lines are there too.
    logging.getLogger("integration.audit").setLevel(logging.NOTSET)
    report = report or Path("." if os.access(".", os.W_OK) else tempfile.gettempdir(), _REPORT)
    with Sandbox(rate_limits=True) as sandbox, tempfile.TemporaryDirectory() as folder:
        shop.stock(sandbox)
        shop.add_governance(sandbox)
        demo = _Demo(sandbox, _config(shop.demo_config(sandbox), folder), terminal, cancel)
        for result in demo.steps(report):
            if result.exit_code is not ExitCode.IN_SYNC:
                return result.exit_code
    return ExitCode.IN_SYNC


@dataclass(frozen=True)
class _Demo:
    sandbox: Sandbox
    config: Config
    terminal: Terminal
    cancel: CancelToken

    def steps(self, report: Location) -> Iterator[RunResult]:
        say = self.terminal.say
        say(_INTRODUCTION)
        first = self._sync("The first sync", in_full=True)
        yield first
        say("\n".join([_title("What Collibra now shows"), *_table_scores(self.sandbox), "", *_catalog(self.sandbox)]))
        say("\n".join([_title("The owners that Soda got from Collibra"), *_added_owners(first)]))
        say("\n".join([_title("The business rules that the checks enforce"), *_business_rules(self.sandbox)]))
        say("\n".join([_title("Critical columns with no current result"), *_uncovered_columns(first)]))
        shop.next_day(self.sandbox)
        yield self._sync(f"{_NEXT_DAY}.\n  --dry-run shows the plan", dry_run=True)
        second = self._sync("The second sync writes only that (counts of 0 are left out from here on)")
        yield second
        news = [Notice.of(each, second.started) for each in second.transitions]
        message = Digest([(role_audience("Owner", ()), news)], "https://collibra.example", None).message()
        say(f"{_title('The digest that notify would send by e-mail or chat')}\n{message.title}\n\n{message.text}")
        yield self._sync("Once more: with nothing changed, nothing is written")
        contract = draft_contracts(self.config, Scope(datasets=("customers",)), self.cancel).drafts[0]
        say(f"{_title('--draft-contracts proposes the checks that Collibra implies and Soda lacks')}\n{contract.text}")
        say(_title(f"--history {_DAYS}d, after four simulated weeks of daily syncs"))
        _show_history(self.terminal, self.cancel)
        say(_title("Next"))
        delivered = deliver(for_reports(second, self.config, self.cancel), Destinations(html_file=report))
        log_exit_reason(delivered, logging.getLogger(__name__))
        if delivered.exit_code is ExitCode.IN_SYNC:
            say(f"Open {report}, the second sync's page for stewards. Its links are dummies.")
        say("To set up your own Soda and Collibra, run with --init.")
        yield delivered

    def _sync(self, title: str, dry_run: bool = False, in_full: bool = False) -> RunResult:
        self.terminal.say(_title(title))
        result = sync_cloud(self.config, Scope(dry_run=dry_run), self.cancel)
        if in_full or result.exit_code is not ExitCode.IN_SYNC:
            self.terminal.show(result)
        else:
            lines = report_text(replace(result, is_recorded=False)).splitlines()
            self.terminal.say("\n".join(line for line in lines if dry_run or not _is_zero(line)))
        return result


def _config(settings: Json, folder: str) -> Config:
    """The demo's history is in a temporary folder, and never in the user's file."""
    return load_config(settings | {"history": {"url": f"sqlite:///{Path(folder, 'history.db')}"}}, environment={})


def _show_history(terminal: Terminal, cancel: CancelToken) -> None:
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        shop.stock(sandbox)
        config = _config(shop.config(sandbox), folder)
        for days_ago in range(_DAYS - 1, -1, -1):
            with clock.moved_by(timedelta(days=-days_ago)):
                if shop.play_day(sandbox, _DAYS - 1 - days_ago, clock.now()):
                    sync_cloud(config, Scope(), cancel)
            cancel.raise_if_cancelled()
        report_history(parse_period(f"{_DAYS}d", clock.now()), config, Scope(), Destinations(), terminal.say)


def _title(text: str) -> str:
    return f"\n▶ {text}\n"


def _is_zero(line: str) -> bool:
    return line.endswith(": 0") and "Total" not in line


def _table_scores(sandbox: Sandbox) -> Iterator[str]:
    collibra = sandbox.collibra
    yield _SCORE_ROW.format("Table", "Quality tab", "Summary, with table-level checks")
    for table in collibra.assets_of(ids.TABLE):
        tab = collibra.quality_tab(table.id)
        for summary in collibra.values(table.id, ids.QUALITY_SCORE):
            yield _SCORE_ROW.format(table.display_name, f"{tab.score:.2f}", f"{summary:.2f}")


def _catalog(sandbox: Sandbox) -> Iterator[str]:
    collibra = sandbox.collibra
    yield _ROW.format("Table and check", "Column", "Result", "Rows", "Failed", "Score")
    rows = []
    for asset in collibra.assets_of(ids.RULE):
        subjects = collibra.related(asset.id, ids.RULE_GOVERNS_COLUMN) + collibra.related(asset.id, ids.GOVERNED_BY)
        subject = "".join(subjects).removeprefix("dwh>shop>public>")
        table, _, column = subject.removesuffix("(column)").partition(">")
        result = "".join(str(value).lower() for value in collibra.values(asset.id, ids.RESULT))
        types = (ids.LOADED_ROWS, ids.ROWS_FAILED, ids.PASSING_FRACTION)
        figures = ("".join(f"{value:,.10g}" for value in collibra.values(asset.id, each)) for each in types)
        rows.append((table, _ROW.format(f"  {asset.display_name}", column, result, *figures).rstrip()))
    for table, group in groupby(rows, key=lambda row: row[0]):
        yield from (table or "(not linked to a table)", *(line for _, line in group))


def _added_owners(result: RunResult) -> Iterator[str]:
    for update in result.updates:
        if added := set(update.owners or ()) - set(update.dataset.owners):
            names = (
                owner.label.partition("@")[0] if owner.kind == "user" else f"{owner.label} (group)" for owner in added
            )
            yield f"{update.dataset.name:<11}{', '.join(sorted(names))}"


def _business_rules(sandbox: Sandbox) -> Iterator[str]:
    collibra = sandbox.collibra
    for check in collibra.assets_of(ids.RULE):
        for rule in collibra.related(check.id, ids.IMPLEMENTED_BY):
            yield f"{check.display_name:<29}{rule}"


def _uncovered_columns(result: RunResult) -> Iterator[str]:
    for each in result.coverage.uncovered if result.coverage else ():
        name = each.column.name.removeprefix("dwh>shop>public>").removesuffix("(column)")
        yield f"{name:<29}{each.reason}"
