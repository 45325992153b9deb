"""The pages that the browser tests open. Each is written once."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from integration.sandbox import Sandbox, ids, shop
from integration.sandbox.collibra import downstream_types
from integration.util import clock
from testing.browser.driver import MARKUP
from tests.e2e.sync.helpers import script_asset
from tests.support import CUSTOM_MAPPING, ROOT, Tool, command

UNKNOWN_ID = "00000000-0000-0000-0000-00000000dead"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("pages"))
        patch.setenv("no_proxy", "127.0.0.1")
        yield Path.cwd()


@pytest.fixture(scope="session")
def demo(folder):
    assert command("--demo").code == 0
    return folder / "demo-report.html"


@pytest.fixture(scope="session")
def odd_names(folder):
    """Markup in every kind of text that users write, and in every list."""
    with Sandbox() as sandbox:
        soda, tool = sandbox.soda, Tool(sandbox, folder)
        tool.set(CUSTOM_MAPPING, {"limit": ids.THRESHOLD})
        tool.set("critical_columns.tag", "critical")
        table = sandbox.collibra.add_table(
            "other", domain_id=sandbox.collibra.add_domain(MARKUP[0], ids.PHYSICAL_DOMAIN_TYPE)
        )
        urls = ("javascript:document.title='run'", "data:text/html,x", '//shop.example/"', 'https://shop.example/"><b>')
        for text, url in zip(MARKUP, urls * 2, strict=True):
            attributes = {"dimension": text, "limit": text}
            soda.add_check(soda.add_dataset(text), text, "fail", text, attributes=attributes, cloudUrl=url)
            script_asset(sandbox.collibra, text)
            sandbox.collibra.add_tags(sandbox.collibra.add_column(table, text), "critical")
        assert tool.command("--report-html", "odd.html").code == 3
    return folder / "odd.html"


@pytest.fixture(scope="session")
def large(folder):
    """10,000 checks on 500 datasets. Every hundredth fails, with as many rows as its number."""
    with Sandbox(log_bodies=False) as sandbox:
        datasets = [sandbox.soda.add_dataset(f"table_{number:03}") for number in range(500)]
        for number in range(10_000):
            failed = 0 if number % 100 != 99 else number
            status = "fail" if failed else "pass"
            sandbox.soda.add_check(datasets[number // 20], f"check {number:04}", status, tested=50_000, failed=failed)
        assert Tool(sandbox, folder).command("--dry-run", "--report-html", "large.html").code == 0
    return folder / "large.html"


@pytest.fixture(scope="session")
def no_plan(folder):
    assert command("--config", "<b>missing.yaml", "--report-html", "empty.html").code == 2
    return folder / "empty.html"


@pytest.fixture(scope="session")
def preview(folder):
    """A dry run with one removal, one change of owners, one new check, one edited check and one new date."""
    with Sandbox() as sandbox:
        soda, collibra, tool = sandbox.soda, sandbox.collibra, Tool(sandbox, folder)
        tool.set("owners.mode", "replace")
        orders = soda.add_dataset("orders")
        lines = [f"  column_{number} IS NOT NULL AND" for number in range(40)]
        edited = soda.add_check(orders, "Edited", definition="\n".join(["SELECT first", *lines, "total > 10"]))
        soda.add_check(orders, "Is filled", column="id")
        removed = soda.add_check(orders, "Is filled", column="legacy_code")
        rerun = soda.add_check(orders, "Ran again", lastCheckRunTime="2020-01-01T00:00:00Z")
        tables = collibra.catalog_tables(soda)
        del rerun["lastCheckResultValue"]
        for email in ("former@shop.example", "staying@shop.example"):
            soda.add_user(email)
        collibra.add_responsibility(tables[orders["id"]], collibra.add_user("staying@shop.example"))
        former = collibra.add_responsibility(tables[orders["id"]], collibra.add_user("former@shop.example"))
        assert tool.sync().ok
        collibra.remove_responsibility(former)
        rerun["lastCheckRunTime"] = "2020-01-02T00:00:00Z"
        edited["definition"] = "\n".join(["SELECT second", *lines, "total > 99"])
        soda.remove_check(removed)
        soda.add_check(orders, "Added", "fail", tested=200, failed=7)
        soda.add_user("steward@shop.example")
        collibra.add_responsibility(tables[orders["id"]], collibra.add_user("steward@shop.example"))
        assert tool.command("--dry-run", "--report-html", "preview.html").code == 0
    return folder / "preview.html"


@pytest.fixture(scope="session")
def recorded_preview(folder):
    if not os.environ.get("REFERENCE_DIR"):
        pytest.skip("REFERENCE_DIR is not set")
    recordings = ROOT / os.environ["REFERENCE_DIR"] / "recorded"
    with Sandbox() as sandbox:
        tool = Tool(sandbox, folder)
        for name, flags in (("earlier", []), ("later", ["--dry-run", "--report-html", "recorded.html"])):
            sandbox.soda.load(recordings / f"soda-cloud-{name}.json")
            tables = sandbox.collibra.catalog_tables(sandbox.soda)
            if flags:
                sandbox.soda.add_user("steward@shop.example")
                steward = sandbox.collibra.add_user("steward@shop.example")
                for table in tables.values():
                    sandbox.collibra.add_responsibility(table, steward)
            ran = tool.command("--allow-owner-changes", len(tables), *flags)
            assert ran.code == 0
    return folder / "recorded.html", ran.out


@pytest.fixture(scope="session")
def problems(folder):
    """One check for each kind of problem, in two domains."""
    with Sandbox() as sandbox:
        soda, tool = sandbox.soda, Tool(sandbox, folder)
        orders = soda.add_dataset("orders", attributes={"rulebook": "Sales"})
        people = soda.add_dataset("équipe")
        valid, also_valid = {"dimension": "Validity"}, {"dimension": "validity, Timing"}
        soda.add_check(orders, "Total is valid", "fail", tested=100, failed=20, attributes=valid)
        soda.add_check(orders, "Customer\u2019s café is set", tested=100, failed=0, attributes=also_valid)
        soda.add_check(orders, "Average is usual", value=1234.5)
        soda.add_check(people, "Name is valid", "fail", tested=10, failed=5, attributes=valid)
        soda.add_check(people, "Did not run", "notEvaluated")
        sandbox.collibra.catalog_tables(soda)
        soda.add_check(people, "Age is set", column="age", tested=10, failed=0)
        soda.scan_time = datetime.now(UTC) - timedelta(days=40)
        soda.add_check(soda.add_dataset("returns"), "Old and without a table", tested=10, failed=0)
        assert tool.command("--report-html", "problems.html").code == 0
    return folder / "problems.html"


@pytest.fixture(scope="session")
def no_tables(folder):
    """Collibra has no tables, and no check has row counts. One name is a formula, and one check is of freshness."""
    with Sandbox() as sandbox:
        soda, tool = sandbox.soda, Tool(sandbox, folder)
        tool.set("collibra.general.score", "rows")
        orders = soda.add_dataset("orders")
        soda.add_check(orders, "Row count is usual", value=12)
        soda.add_check(orders, '=1+1, "café"\nnext line', "fail", value=3)
        soda.add_check(
            orders, "Is fresh", definition="checks for orders:\n  - freshness(at) < 1d", value=18_536_323_873
        )
        assert tool.command("--report-html", "no-tables.html", "--report-csv", "no-tables.csv").code == 0
    return folder / "no-tables.html"


@pytest.fixture(scope="session")
def new_failures(folder):
    """A dry run of the shop in which every check fails, with table summaries and critical columns."""
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        tool = Tool(sandbox, folder)
        tool.set("table_summary", {"score_attribute": ids.QUALITY_SCORE})
        tool.set("critical_columns.tag", "critical")
        for table in sandbox.collibra.assets_of(ids.TABLE):
            sandbox.collibra.add_tags(sandbox.collibra.add_column(table.id, "unchecked"), "critical")
        assert tool.sync().ok
        for check in sandbox.soda.checks.values():
            sandbox.soda.set_result(check, "fail", tested=100, failed=5)
        assert tool.command("--dry-run", "--report-html", "new-failures.html").code == 0
    return folder / "new-failures.html"


@pytest.fixture(scope="session")
def partly_off(folder):
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        tool = Tool(sandbox, folder)
        tool.set("collibra.attribute_types.check_evaluation_status_attribute", UNKNOWN_ID)
        tool.set("collibra.relation_types.table_column_to_check_relation_type", UNKNOWN_ID)
        assert tool.command("--dataset", "orders", "--report-html", "partly-off.html").code == 3
    return folder / "partly-off.html"


@pytest.fixture(scope="session")
def estate(folder):
    """Three tables with owners and reports. One check has failed for ten days; two start failing and eight warning.

    The same estate is also written as narrowed.html, and as unread.html with `downstream` off.
    """
    with Sandbox() as sandbox:
        soda, collibra, tool = sandbox.soda, sandbox.collibra, Tool(sandbox, folder)
        tool.set("history.url", f"sqlite:///{folder / 'estate.db'}")
        downstream_types.add(collibra)
        sales, finance = (collibra.add_domain(name, ids.PHYSICAL_DOMAIN_TYPE) for name in ("Sales", "Finance"))
        ann, bob = (collibra.add_user(f"{name}@shop.example") for name in ("ann", "bob"))
        for name in ("ann", "bob"):
            soda.add_user(f"{name}@shop.example")
        tables = {}
        for name, domain, owners in (("orders", sales, [ann]), ("payments", finance, [ann, bob]), ("stock", sales, [])):
            tables[name] = collibra.add_table(f"dwh>shop>public>{name}", domain_id=domain)
            for owner in owners:
                collibra.add_responsibility(tables[name], owner)
        for name, used in (
            ("Board report", tables["payments"]),
            ("Weekly revenue", collibra.add_column(tables["orders"], "total")),
            ("Warehouse overview", tables["stock"]),
        ):
            collibra.add_relation(ids.SOURCE_FOR_REPORT, used, collibra.add_asset(name, ids.BI_REPORT, sales))
        with clock.moved_by(timedelta(days=-10)):
            soda.scan_time = clock.now()
            orders, payments, stock = map(soda.add_dataset, tables)
            soda.add_check(orders, "Total is set", "fail", "total", tested=100, failed=1)
            warning = [soda.add_check(orders, f"Average {number} is usual") for number in range(8)]
            failing = [soda.add_check(orders, "Zip code is valid"), soda.add_check(payments, "Amount is in 1.5,=2")]
            soda.add_check(stock, "Level is set", tested=100, failed=0)
            assert tool.sync().ok
        soda.scan_time = clock.now()
        for check in warning:
            soda.set_result(check, "warn", tested=1000, failed=2)
        for check, failed in zip(failing, (900, 125), strict=True):
            soda.set_result(check, "fail", tested=1000, failed=failed)
        assert tool.command("--report-html", "estate.html").code == 0
        assert tool.command("--dataset", "orders", "--report-html", "narrowed.html").code == 0
        tool.set("downstream", False)
        assert tool.command("--report-html", "unread.html").code == 0
    return folder / "estate.html"
