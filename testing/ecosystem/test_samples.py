"""Failed rows from real Soda Core 3 scans, into the storage and onto the assets."""

import csv
import json
import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from unittest.mock import MagicMock

import duckdb
import pytest
import yaml
from soda.sampler.http_sampler import HTTPSampler
from soda.scan import Scan

from integration.api import publish_scan
from integration.errors import ConfigError
from integration.failed_rows.sampler import FailedRowsSampler
from integration.sandbox import ids
from tests.support import ROOT, finish, warnings_of

PAGE = (ROOT / "docs" / "failed-rows.md").read_text(encoding="utf-8")
TOKEN = "0f3c-only-for-tests"
EXCLUDED = ("email", "@shop.example", "card_number", "4111-")
CHECKS = """
checks for orders:
  - missing_count(customer_id) = 0: {name: Has a customer}
  - invalid_count(note) = 0: {name: Note is known, valid values: [fine]}
  - duplicate_count(customer_id, note) = 0: {name: No repeats}
  - values in (customer_id) must exist in customers (id): {name: Customer exists}
  - failed rows: {name: Amount is positive, fail condition: amount < 0}
  - missing_count(amount) = 0: {name: Has an amount}
checks:
  - failed rows:
      name: No early orders
      fail query: select * from orders where id < 70
"""
ROWS = {
    "Has a customer": 3,
    "Note is known": 1,
    "No repeats": 50,
    "Customer exists": 2,
    "Amount is positive": 1,
    "No early orders": 50,
}


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def execute(sql):
    with duckdb.connect("shop.duckdb") as database:
        database.execute(sql)


@pytest.fixture(autouse=True)
def _shop(tool, collibra, monkeypatch):
    """A database, Soda's files, and the page's config on top of the sandbox's."""
    execute("""
        create table customers as select 1 as id;
        create table orders as select
            range as id,
            case when range < 3 then null when range < 5 then 9 else 1 end as customer_id,
            case when range = 7 then '=1+1' else 'fine' end as note,
            (case when range = 7 then -12.5 else 1 end)::decimal(9, 2) as amount,
            range || '@shop.example' as email,
            '4111-' || range as card_number
        from range(200)
    """)
    Path("configuration.yml").write_text("data_source warehouse: {type: duckdb, path: shop.duckdb}")
    Path("checks.yml").write_text(CHECKS)
    collibra.add_table("shop>main>orders")
    monkeypatch.setenv("SAMPLE_ATTRIBUTE_TYPE_ID", ids.FAILED_ROWS_SAMPLE)
    shown = yaml.safe_load(examples("yaml")[0])
    tool.config["collibra"]["attribute_types"].update(shown["collibra"]["attribute_types"])
    tool.config["failed_rows"] = shown["failed_rows"]
    tool.sandbox.write_config("config.yaml", tool.config)


@pytest.fixture
def receiver(tool, monkeypatch):
    """The process and its host and port. It reads the token from the environment, as the page shows."""
    monkeypatch.setenv("FAILED_ROWS_TOKEN", TOKEN)
    tool.set("environment_overrides", True)
    tool.set("failed_rows.port", 0)
    process = tool.start("--receive-samples", "--debug")
    try:
        yield process, re.search("//(.+)/", process.stdout.readline())[1]
    finally:
        process.kill()
        process.wait()


def prepared(checks=CHECKS):
    scan = Scan()
    scan.set_data_source_name("warehouse")
    scan.add_configuration_yaml_file("configuration.yml")
    scan.add_sodacl_yaml_str(checks)
    return scan


def scanned(sampler, checks=CHECKS, name=None):
    scan = prepared(checks)
    scan.set_scan_definition_name(name)
    scan.sampler = sampler
    scan.execute()
    assert not scan.has_error_logs(), scan.get_error_logs_text()
    return scan.get_scan_results()


def linked_rows(tool):
    """By check name, the rows of the file that its asset links to."""
    found = {}
    for asset in tool.assets():
        for link in tool.sandbox.collibra.values(asset.id, ids.FAILED_ROWS_SAMPLE):
            with Path(re.match('<a href="https://files.shop.example/(.+?)">', link)[1]).open(newline="") as file:
                found[asset.display_name] = list(csv.DictReader(file))
    return found


def assert_linked_and_private(tool):
    rows = linked_rows(tool)
    assert {name: len(sample) for name, sample in rows.items()} == ROWS
    assert rows["Note is known"] == [{"id": "7", "customer_id": "1", "note": "'=1+1", "amount": "-12.50"}]
    stored = "".join(path.read_text() for path in Path("samples").rglob("*.*"))
    sent = repr([request.body for request in tool.sandbox.writes()])
    assert [text for text in EXCLUDED if text in stored + sent] == []
    assert "=1+1" not in sent


def test_the_pages_example_links_each_failing_check_until_it_passes(tool):
    Path("example.py").write_text(examples("python")[0])

    def run_example():
        ran = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True, timeout=120, check=False)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    assert "=1+1" not in run_example()
    assert_linked_and_private(tool)
    assert tool.values("No early orders", ids.ROWS_FAILED) == [70]

    execute("update orders set customer_id = 1")
    run_example()
    assert set(linked_rows(tool)) == set(ROWS) - {"Has a customer", "Customer exists"}


def test_sodas_http_sampler_posts_to_the_receiver(tool, receiver):
    process, address = receiver
    scan = prepared()
    exec(examples("python")[1].replace("127.0.0.1:8742", address), {"scan": scan})

    scan.execute()
    process.terminate()
    ran = finish(process)

    assert not scan.has_error_logs(), scan.get_error_logs_text()
    assert "ample" not in warnings_of(publish_scan(scan.get_scan_results(), "config.yaml"))
    assert_linked_and_private(tool)
    assert (ran.code, ran.err.count("Stored ")) == (0, len(ROWS))
    assert [text for text in (TOKEN, "=1+1", *EXCLUDED) if text in ran.text] == []


def test_soda_shows_why_the_receiver_refused(receiver):
    scan = prepared()
    scan.sampler = HTTPSampler(f"http://{receiver[1]}/?token=wrong")

    scan.execute()

    assert "The token is missing or wrong" in scan.get_error_logs_text()
    assert list(Path("samples").rglob("*.csv")) == []


def test_the_sampler_tells_apart_checks_of_one_name_and_serves_checks_that_share_a_metric(tool):
    checks = """
    checks for orders:
      - missing_count(customer_id) = 0: {name: Strict}
      - missing_count(customer_id) < 2: {name: Lenient}
      - missing_percent(customer_id) < 50: {name: Passing}
      - invalid_count(note) = 0: {name: Valid, valid values: [fine]}
      - invalid_count(id) < 500: {name: Valid, valid max: 100}
    """

    result = publish_scan(scanned(FailedRowsSampler("config.yaml"), checks), "config.yaml")

    assert "ample" not in warnings_of(result)
    assert {name: len(rows) for name, rows in linked_rows(tool).items()} == {"Strict": 3, "Lenient": 3, "Valid": 1}


def test_another_scans_samples_are_neither_linked_nor_reported(tool):
    unsampled = scanned(None, name="hourly")
    later = prepared(CHECKS + "  - failed rows: {name: Only at night, fail query: select 1}")
    later._data_timestamp += timedelta(seconds=5)
    later.sampler = FailedRowsSampler("config.yaml")
    later.execute()
    assert len(list(Path("samples").rglob("*.csv"))) == len(ROWS) + 1

    assert "ample" not in warnings_of(publish_scan(unsampled, "config.yaml"))
    assert linked_rows(tool) == {}


@pytest.mark.parametrize("settings", [{"disable_samples": True}, {"samples_limit": 1}, {"location": "checks.yml"}])
def test_what_is_stored_does_not_change_a_result(settings):
    def measured(results):
        return {check["name"]: (check["outcome"], check["diagnostics"]["value"]) for check in results["checks"]}

    results = scanned(FailedRowsSampler({"failed_rows": {"location": "samples", **settings}}))

    assert measured(results) == measured(scanned(None))
    assert ("are not stored" in json.dumps(results["logs"])) is ("location" in settings)


@pytest.mark.parametrize(("limit", "stored"), [(0, []), (4, [4])])
def test_a_checks_own_limit_holds_for_a_query_too(limit, stored):
    scanned(FailedRowsSampler(), f"checks: [failed rows: {{fail query: select * from orders, samples limit: {limit}}}]")

    assert [json.loads(path.read_text())["rows_stored"] for path in Path().rglob("*_reason.jsonl")] == stored


@pytest.mark.parametrize("setting", ["sampler: {disable_samples: true}", "disable_samples: true"])
def test_sodas_own_switch_stops_the_sampler(setting):
    Path("configuration.yml").write_text(f"data_source warehouse: {{type: duckdb, path: shop.duckdb, {setting}}}")

    assert len(scanned(FailedRowsSampler())["checks"]) == len(ROWS) + 1
    assert list(Path().rglob("*.csv")) == []


@pytest.mark.parametrize("disabled", [True, False])
def test_soda_clouds_switch_stops_the_sampler(disabled):
    scan = prepared()
    scan.set_scan_definition_name("nightly")
    scan._configuration.soda_cloud = MagicMock(**{"is_samples_disabled.return_value": disabled})
    scan.sampler = FailedRowsSampler()

    scan.execute()

    assert len(list(Path().rglob("*.csv"))) == (0 if disabled else len(ROWS))


def test_a_join_does_not_bring_an_excluded_column_back():
    query = "select * from (select * from orders a join orders b on a.id = b.id)"

    scanned(FailedRowsSampler(), f"checks: [failed rows: {{fail query: {query}}}]")

    (stored,) = Path().rglob("*.csv")
    assert [text for text in EXCLUDED if text in stored.read_text()] == []


def test_a_sampler_needs_a_location():
    with pytest.raises(ConfigError, match=r"failed_rows\.location"):
        FailedRowsSampler({})
