"""Real Soda Core 3 scans on DuckDB, published into the sandbox."""

import json
import shlex
from pathlib import Path

import duckdb
import pytest
from soda.common.config_helper import ConfigHelper
from soda.scan import Scan

from integration.api import publish_scan
from integration.sandbox import ids
from testing.ecosystem.examples import blocks, catalog, open_shop, run, without_passes
from tests.support import warnings_of

EXAMPLE = {
    "row_count > 0": (True, 1000, None, None, 100),
    "Orders have a customer": (False, 1000, 50, 950, 95),
    "Status is known": (True, 1000, 40, 960, 96),
    "No negative amounts": (False, 1000, 3, 997, 99.7),
}
EU = "\"Sales Region\" = 'EU'"
LONG_LINE = "missing_count(customer_id) between 0.{0} and 1.{0}".format("0" * 60)
EVERY_KIND = f"""
filter orders [eu]:
  where: '"Sales Region" = ''EU'''
checks for orders [eu]:
  - missing_percent(customer_id) < 1%: {{name: dataset filter}}
  - invalid_count(status) = 0: {{name: dataset filter with count, valid values: [paid]}}
checks for orders:
  - missing_percent(customer_id) < 10:
      name: check filter
      filter: |
        {EU}
        and id <= 200
  - missing_count(customer_id) = 0: {{name: filter with no row count, filter: id <= 100}}
  - row_count > 0: {{name: filtered row count, filter: id <= 7}}
  - invalid_percent(status): {{name: no sample, valid values: [paid], warn: when > 1, samples limit: 0}}
  - missing_percent("Sales Region") = 0: {{name: none missing, identity: region-1}}
  - {LONG_LINE}: {{name: long line}}
  - duplicate_count(customer_id) = 0: {{name: duplicates}}
  - duplicate_percent(id, customer_id) = 0: {{name: duplicate pairs}}
  - values in (customer_id) must exist in customers (id): {{name: reference}}
  - values in (customer_id) must not exist in customers (id): {{name: reverse reference}}
  - failed rows: {{name: query, fail query: select * from orders where id <= 150}}
  - row_count same as customers: {{name: comparison}}
  - avg(amount) > 0: {{name: average}}
  - schema: {{name: schema, fail: {{when required column missing: [id]}}}}
  - group by:
      query: select "Sales Region" as region, count(*) as n from orders group by 1
      fields: [region]
      checks:
        - n > 500: {{name: group, identity: regions}}
checks for main.customers:
  - missing_count(id) = 0: {{name: no row count}}
for each dataset T:
  datasets: [returns]
  checks:
    - missing_percent(amount) = 0: {{name: "empty ${{T}}"}}
checks:
  - failed rows: {{name: no table, fail query: select * from orders where amount < 0}}
"""


@pytest.fixture(autouse=True)
def _shop(tool):
    open_shop(tool, "soda-core.md")


def scanned(checks, scan_definition=None, variables=None):
    Path("checks.yml").write_text(checks)
    scan = Scan()
    scan.set_data_source_name("shop")
    scan.set_scan_definition_name(scan_definition)
    scan.add_variables(variables or {})
    scan.add_configuration_yaml_file("configuration.yml")
    scan.add_sodacl_yaml_file("checks.yml")
    scan.execute()
    return scan.get_scan_results()


def test_telemetry_is_off():
    assert ConfigHelper.get_instance().send_anonymous_usage_stats is False


def test_the_commands_in_the_docs(tool):
    (script,) = blocks("soda-core.md", "sh")

    codes = [run(*shlex.split(line)).returncode for line in script.splitlines()]

    assert codes == [2, 0]
    assert catalog(tool) == EXAMPLE
    assert {asset.domain_id for asset in tool.assets()} == {ids.SALES_DOMAIN}
    assert tool.related("Orders have a customer") == ["dwh>shop>main>orders>customer_id(column)"]
    assert tool.related("Orders have a customer", ids.METRIC_TO_DIMENSION) == ["Completeness"]
    assert tool.related("No negative amounts") == ["dwh>shop>main>orders"]


def test_the_script_in_the_docs(tool):
    ran = run("python", "publish.py")

    assert ran.returncode == 0, ran.stderr
    assert catalog(tool) == EXAMPLE


def test_row_metrics_of_every_kind_of_check(tool):
    result = scanned(EVERY_KIND)

    assert not result["hasErrors"]
    assert publish_scan(result, tool.config).ok
    assert catalog(tool) == {
        "dataset filter": (False, 400, 20, 380, 95),
        "dataset filter with count": (False, 400, 16, 384, 96),
        "check filter": (True, 200, 10, 190, 95),
        "filter with no row count": (False, None, 5, None, 0),
        "filtered row count": (True, 7, None, None, 100),
        "no sample": (False, 1000, 40, 960, 96),
        "none missing": (True, 1000, 0, 1000, 100),
        "long line": (False, 1000, 50, 950, 95),
        "duplicates": (False, 1000, None, None, 0),
        "duplicate pairs": (True, 1000, None, None, 100),
        "reference": (False, 1000, 190, 810, 81),
        "reverse reference": (False, 1000, None, None, 0),
        "query": (False, None, 150, None, 0),
        "comparison": (False, 1000, None, None, 0),
        "average": (True, None, None, None, 100),
        "schema": (True, None, None, None, 100),
        "group [EU]": (False, None, None, None, 0),
        "group [US]": (True, None, None, None, 100),
        "no row count": (True, None, 0, None, 100),
        "empty returns": (True, 0, 0, 0, 100),
        "no table": (False, None, 3, None, 0),
    }
    assert tool.related("none missing") == ["dwh>shop>main>orders>Sales Region(column)"]
    assert tool.related("no row count") == ["dwh>shop>main>customers>id(column)"]


@pytest.mark.parametrize("sql", ["query: select 77", "expression: count(*) + 77"])
def test_a_users_metric_called_row_count_is_nobodys_row_count(tool, sql):
    own = f"  - row_count = 0: {{name: own, row_count {sql}}}\n"

    publish_scan(scanned(f"checks for orders:\n{own}  - missing_count(customer_id) = 0: {{name: other}}"), tool.config)

    assert catalog(tool) == {"own": (False, None, None, None, 0), "other": (False, None, 50, None, 0)}


@pytest.mark.parametrize("scan_definition", [None, "nightly"])
def test_the_file_and_the_dict_give_the_same_assets(tool, scan_definition):
    tool.set("collibra.attribute_types.check_failed_rows_query_attribute", ids.FAILED_ROWS_QUERY)
    twins = "  - failed rows: {fail condition: id = 1}\n  - failed rows: {fail condition: id = 2}\n"
    Path("checks.yml").write_text(f"{EVERY_KIND}checks for customers:\n{twins}")
    named = ("-s", scan_definition) if scan_definition else ()
    run("soda", "scan", "-d", "shop", "-c", "configuration.yml", "-srf", "results.json", *named, "checks.yml")
    assert tool.command("--scan-results", "results.json").code == 0
    assert len(tool.assets()) == len(json.loads(Path("results.json").read_text())["checks"]) == 23
    assert "IS NULL" in tool.values("dataset filter", ids.FAILED_ROWS_QUERY)[0]

    again = publish_scan(scanned(Path("checks.yml").read_text(), scan_definition), tool.config, prune=True)

    assert again.ok
    assert [change for change in again.to_dict()["changes"] if not change["dates_only"]] == []


def test_a_named_check_keeps_its_asset_and_near_twins_stay_apart(tool):
    checks = """
filter orders [early]:
  where: id <= 100
checks for orders [early]:
  - missing_count(customer_id) < LIMIT: {name: A}
checks for orders:
  - missing_count(customer_id) < LIMIT: {name: A}
  - missing_count(customer_id) < LIMIT: {name: B}
"""
    publish_scan(scanned(checks.replace("LIMIT", "1")), tool.config)
    before = {asset.id for asset in tool.assets()}

    publish_scan(scanned(checks.replace("LIMIT", "99")), tool.config)

    assert len(before) == 3
    assert {asset.id: tool.sandbox.collibra.values(asset.id, ids.RESULT) for asset in tool.assets()} == {
        asset_id: [True] for asset_id in before
    }


@pytest.mark.parametrize(
    ("check", "why"), [("no such check", "had errors"), ("avg(amount) > 0", "checks that were not evaluated")]
)
def test_a_check_that_did_not_run_is_not_pruned(tool, check, why):
    checks = (
        "checks for returns:\n  - schema: {{fail: {{when required column missing: [amount]}}}}\n  - {}: {{name: A}}"
    )
    publish_scan(scanned(checks.format("row_count = 0")), tool.config)

    result = publish_scan(scanned(checks.format(check)), tool.config, prune=True)

    assert (result.exit_code, result.counts["held"]) == (3, 1)
    assert why in warnings_of(result)
    assert set(catalog(tool)) == {"Schema Check", "A"}


def test_an_sql_error_that_empties_the_result_clears_the_passes_and_prunes_nothing(tool):
    publish_scan(scanned(Path("checks.yml").read_text()), tool.config)
    broken = scanned("checks for orders:\n  - row_count > 0\n  - min(nope) > 0")

    assert broken["checks"] == []
    assert publish_scan(broken, tool.config, prune=True).exit_code == 3
    assert catalog(tool) == without_passes(EXAMPLE)


def test_prune_retires_a_deleted_check(tool):
    publish_scan(scanned(Path("checks.yml").read_text()), tool.config)

    assert publish_scan(scanned("checks for orders:\n  - row_count > 0"), tool.config, prune=True).ok
    assert set(catalog(tool)) == {"row_count > 0"}
    assert len(tool.assets()) == len(EXAMPLE)


def test_a_check_keeps_one_asset_whatever_its_variables_hold(tool):
    checks = """
checks for orders:
  - row_count >= ${floor}
  - row_count:
      fail: when < ${floor}
  - row_count > ${floor}:
      name: Over ${floor} rows
"""
    for floor in ("5000", "10", "20"):
        assert publish_scan(scanned(checks, variables={"floor": floor}), tool.config).ok

    assert {name: row[0] for name, row in catalog(tool).items()} == dict.fromkeys(
        ("row_count >= 20", "row_count fail when < 20", "Over 20 rows"), True
    )
    assert len(tool.assets()) == 3


@pytest.mark.parametrize("prune", [False, True])
def test_only_a_quoted_table_name_differs_by_case(tool, prune):
    checks = "checks for {}:\n  - row_count > 0\n  - failed rows:\n      fail condition: amount < 0\n"
    found = []
    for table in ("orders", "ORDERS", "ORDERS", '"Orders"', "orders"):
        assert publish_scan(scanned(checks.format(table)), tool.config, prune=prune).ok
        found.append({asset.id for asset in tool.assets()})

    assert [len(each) for each in found] == [2, 2, 2, 4, 4]
    assert found[0] == found[2] < found[3] == found[4]


def test_a_scan_with_errors_and_no_checks_exits_3_with_the_cause(tool):
    result = publish_scan(scanned("checks for orders:\n  - min(hunter2) > 0"), tool.config)

    assert result.exit_code == 3
    assert "a query failed" in str(result)
    assert "hunter2" not in str(result) + json.dumps(result.to_dict())


def test_a_result_without_diagnostics_has_the_same_row_metrics(tool):
    result = scanned(Path("checks.yml").read_text())
    for item in result["checks"]:
        del item["diagnostics"]

    assert publish_scan(result, tool.config).ok
    assert catalog(tool) == EXAMPLE


def test_a_backfill_does_not_replace_a_newer_result(tool):
    for floor, month in ((5000, "12"), (0, "03")):
        Path("checks.yml").write_text(f"checks for orders:\n  - row_count > {floor}: {{name: A}}")
        timestamp = ("--data-timestamp", f"2025-{month}-01T06:00:00+00:00")
        run("soda", "scan", "-d", "shop", "-c", "configuration.yml", "-srf", "results.json", *timestamp, "checks.yml")
        result = publish_scan(json.loads(Path("results.json").read_text()), tool.config)

    assert tool.values("A", ids.RESULT) == [False]
    assert "older than those in Collibra" in warnings_of(result)


@pytest.mark.parametrize(
    "line", ["row_count > 0", "duplicate_count(id) = 0", "values in (id) must exist in depots (id)"]
)
def test_a_check_is_linked_to_the_table_in_the_schema_that_was_scanned(tool, collibra, line):
    with duckdb.connect("shop.duckdb") as database:
        database.execute("create schema trial; create table trial.parcels (id int); create table trial.depots (id int)")
    Path("configuration.yml").write_text("data_source shop:\n  type: duckdb\n  path: shop.duckdb\n  schema: trial\n")
    collibra.add_table("dwh>shop>main>parcels")
    result = scanned(f"checks for parcels:\n  - {line}: {{name: A}}")

    assert publish_scan(result, tool.config).counts["checks_unlinked"] == 1
    assert tool.related("A") == []

    collibra.add_table("dwh>shop>trial>parcels")
    assert publish_scan(result, tool.config).counts["checks_created"] == 0
    assert tool.related("A") == ["dwh>shop>trial>parcels"]


def test_freshness_is_in_milliseconds(tool):
    # The scan has a fixed date, and must not be stale.
    tool.set("results.stale_after_days", 36500)
    tool.set("collibra.attribute_types.check_measured_value_attribute", ids.MEASURED_VALUE)
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("create table loads as select timestamp '2026-03-01 04:30:00' as loaded")
    checks = "checks for loads:\n  - freshness(loaded) < 1d: {name: fresh}"

    assert publish_scan(scanned(checks, variables={"NOW": "2026-03-01T06:00:00+00:00"}), tool.config).ok
    assert tool.values("fresh", ids.MEASURED_VALUE) == [90 * 60 * 1000]
