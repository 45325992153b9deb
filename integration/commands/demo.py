"""--demo: the real client code against the sandbox's small shop."""

import os
import tempfile
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from integration.api import sync_cloud
from integration.commands.terminal import Terminal
from integration.config import load_config
from integration.context import Context
from integration.outcome import Exit, Outcome
from integration.report.delivery import Destinations, deliver
from integration.sandbox import Sandbox, ids, shop
from integration.sync.options import Options
from integration.tasks import Halt

_REPORT = "demo-report.html"


def run_demo(terminal: Terminal, halt: Halt, report: Path | None) -> Exit:
    # A company's proxy cannot reach our loopback.
    os.environ["no_proxy"] = ",".join(filter(None, ("127.0.0.1", os.environ.get("no_proxy"))))
    report = report or Path("." if os.access(".", os.W_OK) else tempfile.gettempdir(), _REPORT)
    with Sandbox(rate_limits=True) as sandbox:
        shop.stock(sandbox)
        config = load_config(shop.config(sandbox), environment={})

        def step(title: str, dry_run: bool = False) -> Outcome:
            terminal.say(f"\n▶ {title}\n")
            outcome = sync_cloud(Context(config, halt=halt), Options(dry_run))
            terminal.show(outcome)
            return outcome

        terminal.say("Stand-ins for Soda Cloud and Collibra run on this machine, with a small shop's checks.")
        outcomes = [step("The first sync")]
        terminal.say(f"\n▶ What now stands in Collibra\n\n{_catalog(sandbox)}")
        shop.next_day(sandbox)
        outcomes.append(step("In Soda a check is mended, one renamed, one deleted and one added. The preview", True))
        outcomes.append(step("The second sync"))
        deliver(outcomes[-1], Destinations(html_file=report))
        outcomes.append(step("Once more, with nothing changed"))
    if report.exists():
        terminal.say(f"\nThe second sync's page for stewards is {report}")
    return max(outcome.exit_code for outcome in outcomes)


def _catalog(sandbox: Sandbox) -> str:
    collibra = sandbox.collibra
    table = Table("Check", "Linked to", "Result", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("Rows", "Failed", "Passing %"):
        table.add_column(title, justify="right")
    for asset in collibra.assets_of(ids.METRIC):
        subject = "".join(collibra.related(asset.id, ids.COMPLIES_TO)).removeprefix("dwh>shop>public>")
        result = "".join(str(value).lower() for value in collibra.values(asset.id, ids.RESULT))
        types = (ids.LOADED_ROWS, ids.ROWS_FAILED, ids.PASSING_FRACTION)
        figures = ("".join(f"{value:,.10g}" for value in collibra.values(asset.id, each)) for each in types)
        table.add_row(*map(Text, (asset.display_name, subject.removesuffix("(column)"), result, *figures)))
    console = Console(width=110, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
