"""The shop that the docs' examples scan, and the examples themselves, taken from their pages."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb

from integration.sandbox import ids
from tests.support import ROOT

_ROWS = (ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)
# Of 1,000 orders, 400 are from the EU, 40 are lost, 3 are negative, 50 lack a customer and 190 name an unknown one.
_TABLES = """
    create table orders as select
        i as id,
        case when i % 20 > 0 then i % 50 end as customer_id,
        case when i % 25 = 0 then 'lost' else 'paid' end as status,
        case when i <= 3 then -1 else i end as amount,
        case when i <= 400 then 'EU' else 'US' end as "Sales Region"
    from range(1, 1001) t(i);
    create table customers as select i as id from range(40) t(i);
    create table returns (amount integer);
"""


def open_shop(tool, page):
    """The database, its tables in Collibra, config.yaml and the page's example files, in the working folder."""
    with duckdb.connect("shop.duckdb") as database:
        database.execute(_TABLES)
    tool.sandbox.collibra.add_table("dwh>shop>main>orders", ["id", "customer_id", "status", "amount", "Sales Region"])
    tool.sandbox.collibra.add_table("dwh>shop>main>customers", ["id"])
    # The scans do not name the database, so it takes a prefix to link their checks.
    tool.set("collibra.general.datasource_prefixes", {"shop": "dwh>shop"})
    save_config(tool)
    write_examples(page)


def save_config(tool):
    tool.sandbox.write_config("config.yaml", tool.config)


def blocks(page, language=r"\w+"):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def write_examples(page, only=()):
    """Each block that starts with a file's name in a comment becomes that file."""
    for block in blocks(page):
        if (name := re.match(r"# (\w+\.\w+)\n", block)) and (not only or name[1] in only):
            Path(name[1]).write_text(block, encoding="utf-8")


def run(program, *arguments):
    """A program of this environment."""
    return subprocess.run([Path(sys.executable).with_name(program), *arguments], capture_output=True, encoding="utf-8")


def catalog(tool):
    """The assets that are not retired, by check name: result, loaded, failed, passed and score."""
    values = tool.sandbox.collibra.values
    active = [asset for asset in tool.assets() if asset.status_id != ids.OBSOLETE]
    found = {
        asset.display_name: tuple(next(iter(values(asset.id, kind)), None) for kind in (ids.RESULT, *_ROWS))
        for asset in active
    }
    assert len(found) == len(active)
    return found


def without_passes(checks):
    return {name: (None,) * len(row) if row[0] else row for name, row in checks.items()}
