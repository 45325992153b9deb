"""Publishing Soda Core results."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.errors import ConfigError
from integration.sandbox import ids, shop
from tests.core_results import contract, item, scan
from tests.support import CUSTOM_MAPPING, ROOT, warnings_of


@pytest.fixture
def publish(tool, fake_time):
    # The scans have fixed dates, and must not be stale.
    fake_time.advance(seconds=(datetime(2026, 3, 9, 9, tzinfo=UTC) - fake_time.now()).total_seconds())
    config = {name: section for name, section in tool.config.items() if name != "soda"}
    return lambda results, **options: publish_scan(results, config, **options)


def names(tool):
    return sorted(asset.display_name for asset in tool.assets())


def retired_names(tool):
    return sorted(asset.display_name for asset in tool.assets() if asset.status_id == ids.OBSOLETE)


def published(result):
    return result.to_dict()["checks"]


def test_a_check_becomes_an_asset_with_its_derived_id(tool, publish):
    (check,) = published(publish(scan(item())))

    assert check["id"] == '["","customer_id","A"]'
    assert check["asset_id"] == tool.asset("A").id == "e1c380b4-232f-8167-9cd2-ec226a3dba33"
    assert (check["rows"]["loaded"], check["rows"]["failed"]) == (1000, 50)


def test_a_rejected_value_leaves_the_same_check_of_another_table_complete(tool, publish):
    tool.set(CUSTOM_MAPPING, {"size": ids.LOADED_ROWS})
    tool.set("collibra.attribute_types.check_loaded_rows_attribute", "")

    result = publish_scan(scan(item(table="returns"), item(attributes={"size": "large"})), tool.config)

    assert {each["dataset"]: each["state"] for each in published(result)} == {
        "shop.returns": "written",
        "shop.orders": "partial",
    }


@pytest.mark.parametrize(("items", "success"), [((), False), ((item(),), True)])
def test_a_scan_that_gave_no_check_is_no_success(tool, items, success):
    Path("results.json").write_text(json.dumps(scan(*items, hasErrors=True)))

    assert tool.command("--scan-results", "results.json", "--metrics-file", "sync.prom").code == (0 if success else 3)
    assert ("last_success" in Path("sync.prom").read_text()) is success


def test_a_prefix_chooses_between_tables_of_one_name(tool, collibra, publish):
    for system in ("dwh", "lake"):
        collibra.add_table(f"{system}>main>orders")
    publish(scan(item(column=None)))
    assert tool.related("A") == []

    tool.set("collibra.general.datasource_prefixes", {"shop": "lake"})
    publish(scan(item(column=None)))

    assert tool.related("A") == ["lake>main>orders"]


@pytest.mark.parametrize(("written", "table"), [("eu.orders", "dwh>eu>orders"), ('"eu.orders"', "dwh>eu.orders")])
def test_a_dot_inside_quotes_is_part_of_the_name(tool, collibra, publish, written, table):
    for name in ("dwh>eu>orders", "dwh>eu.orders"):
        collibra.add_table(name)

    publish(scan(item(table="eu.orders", header=f"checks for {written}", column=None)))

    assert tool.related("A") == [table]


@pytest.mark.parametrize(
    ("other", "domain", "warns"),
    [({}, ids.SALES_DOMAIN, False), ({"Rulebook": "Finance"}, ids.DEFAULT_DOMAIN, True)],
)
def test_a_tables_checks_name_its_domain(tool, collibra, publish, other, domain, warns):
    mapping = {"Sales": ids.SALES_DOMAIN, "Finance": collibra.add_domain("Finance")}
    tool.set("collibra.domains.soda_collibra_domain_mapping", mapping)

    result = publish(scan(item(attributes={"rulebook": "Sales"}), item("B", attributes=other)))

    assert {asset.domain_id for asset in tool.assets()} == {domain}
    assert ("names no single domain" in warnings_of(result)) is warns


@pytest.mark.parametrize(("prune", "retired"), [(False, []), (True, ["B"])])
def test_only_prune_removes_and_only_in_the_scans_scopes(tool, publish, prune, retired):
    publish([scan(item(), item("B"), item("C", "customers"), item("D", None)), scan(item("E"), definitionName="other")])

    assert publish(scan(item()), prune=prune).ok
    assert (names(tool), retired_names(tool)) == (list("ABCDE"), retired)


@pytest.mark.parametrize(
    ("incomplete", "why"),
    [
        (scan(item(outcome="pass"), hasErrors=True), "had errors"),
        (scan(item(outcome="pass"), logs=[{"message": "1 checks not evaluated."}]), "were not evaluated"),
    ],
)
@pytest.mark.parametrize(("prune", "exit_code"), [(False, 0), (True, 3)])
def test_an_incomplete_scan_is_published_and_removes_nothing(tool, publish, incomplete, why, prune, exit_code):
    publish(scan(item(), item("B")))

    result = publish(incomplete, prune=prune, allow_removals=9)

    assert (result.exit_code, names(tool), tool.values("A", ids.RESULT)) == (exit_code, ["A", "B"], [True])
    assert (retired_names(tool), tool.values("B", ids.RESULT)) == ([], [False])
    assert why in warnings_of(result)


def test_a_clean_scan_of_nothing_warns(tool, publish):
    publish(scan(item()))

    result = publish(scan(), prune=True)

    assert (result.ok, names(tool)) == (True, ["A"])
    assert "ran no check" in warnings_of(result)


def test_cloud_core_3_and_core_4_never_remove_each_other(sandbox, tool, publish):
    shop.stock(sandbox)
    from_cloud = tool.sync().counts["checks_created"]

    for result in (scan(item(table="main.orders")), contract(), scan(item(table="main.orders"))):
        assert publish(result, prune=True).ok
    assert tool.sync().ok

    assert len(tool.assets()) == from_cloud + 2


@pytest.mark.parametrize("broken", [7, item(None), item("B", outcome=["fail"]), item("B", table=3)])
def test_an_unreadable_check_is_rejected_without_its_rows(tool, publish, broken):
    publish(scan(item("B")))
    tool.set("rejects.location", "rejects")
    rows = {"diagnostics": {"blocks": [{"text": "a private value"}]}}

    result = publish_scan(scan(item(), broken if broken == 7 else broken | rows), tool.config, prune=True)

    stored = "".join(path.read_text() for path in Path("rejects").rglob("*") if path.is_file())
    assert (result.exit_code, result.counts["rejected"], names(tool)) == (3, 1, ["A", "B"])
    assert "cannot be read" in stored
    assert "a private value" not in stored


@pytest.mark.parametrize("given", [None, {}, [], "results.json", {"checks": []}, [scan(item()), object()]])
def test_what_is_no_result_is_refused_before_any_request(sandbox, publish, given):
    with pytest.raises(ConfigError, match="scan result"):
        publish(given)

    assert sandbox.requests == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_needs_no_soda_cloud_settings(sandbox, tool, encoding):
    del tool.config["soda"]
    result = scan(item("Größe"), item("B", diagnostics={"value": float("nan")}))
    Path("results.json").write_text(json.dumps(result, indent=1, ensure_ascii=False), encoding, newline="\r\n")

    assert tool.command("--scan-results", "results.json").code == 0
    assert (names(tool), tool.values("Größe", ids.ROWS_PASSED)) == (["B", "Größe"], [950])
    assert {each.service for each in sandbox.requests} == {"collibra"}


def test_one_invalid_file_stops_the_command_before_any_request(sandbox, tool):
    Path("good.json").write_text(json.dumps(scan(item())))
    Path("bad.json").touch()

    ran = tool.command("--scan-results", "good.json", "bad.json")

    assert (ran.code, sandbox.requests) == (2, [])
    assert "bad.json: It is not JSON" in ran.text


def test_the_base_install_imports_neither_soda_nor_dagster():
    # Refused outright, so that this holds in an environment that has them too.
    script = """
import importlib, pathlib, sys
sys.modules.update(dict.fromkeys(["soda", "soda_core", "dagster", "dagster_soda", "duckdb"]))
for path in pathlib.Path("integration").rglob("*.py"):
    name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    if not name.startswith(("integration.dagster", "integration.failed_rows.sampler")):
        print(importlib.import_module(name).__name__)
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    assert {"integration.cli", "integration.soda.core.v4"} <= set(ran.stdout.split())
