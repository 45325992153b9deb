import json
import re

import pytest
import yaml

from integration.sandbox import shop
from tests import core_results
from tests.support import ROOT


@pytest.fixture
def explain(tool, shop_sandbox):
    tool.config = shop.config(shop_sandbox)

    def run(*arguments):
        ran = tool.command("--explain", *arguments)
        assert ran.code == 0, ran.text
        assert shop_sandbox.writes() == []
        return ran.out

    return run


def check_named(soda, name):
    return next(check for check in soda.checks.values() if check["name"] == name)


def test_decisions_are_printed_in_order(explain, soda):
    text = explain(check_named(soda, "Order id is unique")["id"].upper())

    labels = re.findall(r"^ {2,4}([A-Z]\w+) ", text, re.MULTILINE)
    assert " ".join(labels) == "Filters Domain Table Check Column Link Asset Result Score Sync Owners Sync"
    assert "'rulebook' is Sales. [collibra.domains.soda_collibra_domain_mapping]" in text
    assert "A sync would change them. [owners.mode]" in text


def test_a_skipped_dataset_names_its_filter(explain):
    text = explain("orders_staging")

    assert re.search(r"Skipped. .*\[soda.general.filter_datasets_to_sync_to_collibra\]", text)
    assert "None, and a sync creates none." in text


def test_a_deleted_check_is_found_by_its_asset(explain, tool, soda):
    tool.set("removal.on_removed", "retire")
    tool.sync()
    check = check_named(soda, "SKU is unique")
    soda.remove_check(check)

    assert "Would retire the asset, because its check is no longer in Soda." in explain(check["id"])
    tool.sync()
    assert "It is retired" in explain("sku is unique")


def test_checks_that_cannot_be_synced(explain, soda):
    unlisted = check_named(soda, "SKU is unique")
    unlisted["datasets"] = [{"id": "not-listed", "name": "hidden"}]
    check_named(soda, "Price is positive")["id"] = None

    assert "name no dataset that Soda lists" in explain("sku*")
    assert "Soda lists this check, but not its dataset" in explain(unlisted["id"])
    assert "Rejected Soda's check cannot be read: its id is missing" in explain("price is positive")


def test_scan_results(explain, tmp_path):
    path = tmp_path / "scan.json"
    path.write_text(json.dumps(core_results.scan(core_results.item("Has a customer"))))

    text = explain("has a*", "--scan-results", path)

    assert "950 of 1,000 rows pass." in text
    assert "Owners" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retruns"], "The nearest names are: returns,"),
        ([" "], "this is empty"),
        (["orders", "--report-json", "a.json"], "--report-json is not allowed with --explain"),
        (["orders", "--expire-stale"], "--explain is not allowed with --expire-stale"),
        (["orders", "--test-soda"], "--explain is not allowed with --test-soda"),
    ],
)
def test_bad_usage_exits_2(tool, shop_sandbox, arguments, message):
    ran = tool.command("--explain", *arguments)

    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_a_failed_read_exits_1(tool, shop_sandbox):
    tool.set("collibra.password", "wrong")

    ran = tool.command("--explain", "orders")

    assert (ran.code, ran.out) == (1, "")


def test_the_operations_guide_shows_real_output(explain, tool, collibra):
    guide = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    (before,) = re.findall(r"```text\n(.*?)```", guide, re.DOTALL)
    (entries,) = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    collibra.add_table("Snowflake>ARCHIVE>SALES>RETURNS", ["REASON"])
    tool.sync()

    def missing(shown):
        # Ids and dates differ from run to run.
        variable = re.compile(r"[0-9a-f-]{36}|\d{4}-\d\d-\d\d")
        printed = variable.sub("", explain("Every return has a reason")).splitlines()
        return [line for line in variable.sub("", shown).splitlines() if line.strip() != "…" and line not in printed]

    assert missing(before) == []
    assert missing(entries) == []
    assert "table_mapping" not in explain("orders")
    tool.config.update(yaml.safe_load(entries))
    assert "Link     To Snowflake>ARCHIVE>SALES>RETURNS>REASON(column)." in explain("Every return has a reason")
