"""Soda Core results, in the shapes that the real packages give. testing/ecosystem runs those packages."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

from integration.api import ConfigError, publish_scan
from integration.sandbox import ids, shop
from integration.soda.core.source import MAX_FILE_MB
from tests.support import CUSTOM_MAPPING, ROOT, warnings_of

MISSING = "metric-shop-orders-customer_id-missing_count"


def item(name="A", table="orders", header=None, line="missing_count(customer_id) = 0", attributes=None, **fields):
    return {
        "identity": "653a982a",
        "name": name,
        "definition": f"{header or f'checks for {table}'}:\n  {line}",
        "resourceAttributes": [{"name": key, "value": value} for key, value in (attributes or {}).items()],
        "dataSource": "shop",
        "table": table,
        "column": "customer_id",
        "metrics": [MISSING],
        "outcome": "fail",
        "diagnostics": {"blocks": [], "value": 50},
        **fields,
    }


def unnamed(**fields):
    return item("failed rows", line="- failed rows:\n      fail condition: id < 0", column=None, **fields)


def scan(*items, day=1, **fields):
    metrics = [(MISSING, "missing_count", 50), ("metric-shop-orders-row_count", "row_count", 1000)]
    return {
        "definitionName": None,
        "defaultDataSource": "shop",
        **dict.fromkeys(("dataTimestamp", "scanStartTimestamp", "scanEndTimestamp"), f"2026-03-0{day}T06:00:00+00:00"),
        "hasErrors": False,
        "metrics": [{"identity": key, "metricName": name, "value": value} for key, name, value in metrics],
        "checks": list(items),
        **fields,
    }


def contract(kind="missing", outcome="FAILED", text="columns: []", file="contract.yml", **figures):
    check = SimpleNamespace(
        identity="1a2b3c4d", name="A", type=kind, column_name="customer_id", definition="", attributes={}
    )
    source = SimpleNamespace(source_content_str=text, local_file_path=file)
    evaluated = SimpleNamespace(
        check=check, outcome=SimpleNamespace(name=outcome), threshold_value=1, diagnostic_metric_values=figures
    )
    return SimpleNamespace(
        contract=SimpleNamespace(
            data_source_name="shop", dataset_prefix=["main"], dataset_name="orders", source=source
        ),
        check_results=[evaluated],
        has_errors=False,
        **dict.fromkeys(("data_timestamp", "started_timestamp", "ended_timestamp"), datetime(2026, 3, 1, tzinfo=UTC)),
    )


@pytest.fixture
def publish(tool):
    config = {name: section for name, section in tool.config.items() if name != "soda"}
    return lambda results, **options: publish_scan(results, config, **options)


def names(tool):
    return sorted(asset.display_name for asset in tool.assets())


def published(result):
    return result.to_dict()["checks"]


@pytest.mark.parametrize(
    ("result", "check_id", "asset_id"),
    [
        (scan(item()), '["","customer_id","A"]', "e1c380b4-232f-8167-9cd2-ec226a3dba33"),
        (
            scan(item(), definitionName="Soda Core CLI"),
            '["","customer_id","A"]',
            "e1c380b4-232f-8167-9cd2-ec226a3dba33",
        ),
        (
            scan(item(table="`orders`", column='"customer_id"')),
            '["","customer_id","A"]',
            "e1c380b4-232f-8167-9cd2-ec226a3dba33",
        ),
        (scan(item(), item()), '["","customer_id","A"]', "e1c380b4-232f-8167-9cd2-ec226a3dba33"),
        (scan(item(), definitionName="nightly"), '["","customer_id","A"]', "46b9af88-4915-8318-b6e4-a73891d08fa9"),
        (
            scan(item(header="checks for orders [eu]")),
            '["eu","customer_id","A"]',
            "e1c380b4-232f-8109-9bff-8b2773a0688c",
        ),
        (scan(item(filter="eu")), '["eu","customer_id","A"]', "e1c380b4-232f-8109-9bff-8b2773a0688c"),
        (scan(item(source_identity="mine")), '["mine"]', "e1c380b4-232f-8aea-ba63-62eb3fc417d8"),
        (scan(item("B", identities={"v4": "mine"})), '["mine"]', "e1c380b4-232f-8aea-ba63-62eb3fc417d8"),
        (
            scan(item(source_identity="mine", group={"distinctLabel": "EU"})),
            '["mine","EU"]',
            "e1c380b4-232f-827e-b0cf-b8b7a208a73b",
        ),
        (scan(item("Größe", None, "checks", column=None)), '["","","Größe"]', "42ad2df8-2e35-8c7a-8bcd-81bdf14d1891"),
        (
            scan(item(), item(identity="ffffffff")),
            '["","customer_id","A","653a982a"]',
            "e1c380b4-232f-8558-a820-fa7047236c0a",
        ),
        (scan(unnamed()), '["","","failed rows","653a982a"]', "e1c380b4-232f-8dfe-a61d-32fbd41906f2"),
        (contract(text="filter: id  < 9"), '["1a2b3c4d","id < 9"]', "edd92be3-2a7a-8051-891d-144447e7ce08"),
        (contract(), "1a2b3c4d", "edd92be3-2a7a-8c7b-b75f-3cb6b2a558f3"),
    ],
)
def test_ids_are_a_stored_format(publish, result, check_id, asset_id):
    assert {check["id"]: check["asset_id"] for check in published(publish(result))}[check_id] == asset_id


def test_checks_that_share_an_identity_of_the_user_stay_apart(tool, publish):
    publish(scan(item("A", source_identity="mine"), item("B", source_identity="mine")))

    assert names(tool) == ["A", "B"]


@pytest.mark.parametrize(
    ("result", "loaded", "failed"),
    [
        (scan(item()), 1000, 50),
        (scan(item(), metrics=[]), None, 50),
        (scan(item(diagnostics={"value": float("nan")})), 1000, None),
        (scan(item(outcome=None)), None, None),
        (scan(item(line="duplicate_count(customer_id) = 0")), 1000, None),
        (scan(item(line="change for missing_count(customer_id) < 5")), None, None),
        (scan(item(line="row_count_of_mine > 0")), None, None),
        (scan(item(line="- missing_count(customer_id) = 0:\n      filter: id < 9")), None, 50),
        (scan(item(line="- missing_count(customer_id) = 0:\n      filter: [")), None, 50),
        (scan(item(line="- missing_count(customer_id) = 0:\n      name: no filter")), 1000, 50),
        (contract("invalid", check_rows_tested=0, dataset_rows_tested=9, invalid_count=0, missing_count=4), 0, 0),
        (contract("failed_rows", check_rows_tested=None, dataset_rows_tested=Decimal(9), failed_rows_count=2), None, 2),
        (contract("failed_rows", check_rows_tested=Decimal(9), failed_rows_count=2), 9, 2),
        (scan(item(line="values in (customer_id) must not exist in banned (id)")), 1000, None),
        (scan(item(line="- row_count = 0: {row_count query: select 50}")), None, None),
        (scan(item(line="- failed rows: {fail condition: id < 0}")), 1000, 50),
        (contract(outcome="NOT_EVALUATED", check_rows_tested=9, missing_count=0), None, None),
    ],
)
def test_row_metrics_are_only_what_the_result_holds(publish, result, loaded, failed):
    (check,) = published(publish(result))

    assert (check["rows"]["loaded"], check["rows"]["failed"]) == (loaded, failed)


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_result_of_a_check_wins(tool, publish, order):
    publish([scan(item(outcome="fail")), scan(item(outcome="pass"), day=2)][::order])

    assert tool.values("A", ids.RESULT) == [True]


@pytest.mark.parametrize("order", [1, -1])
def test_namesakes_in_two_files_stay_apart_and_an_edited_check_stays_one(tool, publish, order):
    def run(file, identity, outcome, day):
        return scan(item(identity=identity, outcome=outcome, location={"filePath": file}), day=day)

    edited = [run("a.yml", "old", "warn", 1), run("a.yml", "new", "fail", 2)]
    assert [check["id"] for check in published(publish(edited[::order]))] == ['["","customer_id","A"]']

    result = publish([*edited, run("b.yml", "other", "pass", 3)][::order])

    assert sorted(check["status"] for check in published(result)) == ["fail", "pass"]


@pytest.mark.parametrize(
    ("name", "line", "assets"),
    [
        ("failed rows", "- failed rows: {fail condition: id < 0}", 2),
        ("Schema Check", "- schema: {fail: {when required column missing: [id]}}", 2),
        ("missing_count(id) = 0", "- missing_count(id) = 0: {filter: id < 9}", 2),
        ("A", "- failed rows: {name: A, fail condition: id < 0}", 1),
        ("row_count > 0", "- row_count > 0: {attributes: {rulebook: Sales}}", 1),
    ],
)
def test_a_name_that_does_not_tell_the_check_is_not_its_id_even_across_calls(tool, publish, name, line, assets):
    for identity in ("one", "other"):
        publish(scan(item(name, line=line, identity=identity)))

    assert len(tool.assets()) == assets


@pytest.mark.parametrize(
    ("other", "assets"),
    [({"text": "filter: id < 9"}, 2), ({"text": "edited: 1", "file": "b.yml"}, 2), ({"text": "edited: 1"}, 1)],
)
def test_contracts_share_an_asset_only_as_versions_of_one(tool, publish, other, assets):
    publish([contract(), contract(outcome="PASSED", **other)])

    assert len(tool.assets()) == assets


def test_a_rejected_value_leaves_the_same_check_of_another_table_whole(tool, publish):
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

    assert tool.command("--scan-results", "results.json", "--metrics-file", "sync.prom").code == 0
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


@pytest.mark.parametrize(("prune", "left"), [(False, "ABCDE"), (True, "ACDE")])
def test_only_prune_removes_and_only_in_the_scans_scopes(tool, publish, prune, left):
    publish([scan(item(), item("B"), item("C", "customers"), item("D", None)), scan(item("E"), definitionName="other")])

    assert publish(scan(item()), prune=prune).ok
    assert names(tool) == list(left)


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


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read it"),
        (b"", "It is not JSON (line 1, column 1)"),
        (b'{"checks": [\n{"na', "It is not JSON (line 2"),
        (b'{"name": "Gr\xf6\xdfe"}', "It is not UTF-8"),
        (b'{"version": 1, "checks": []}', "It is not a scan result"),
        pytest.param(b"[" * 100_000, "It nests too deeply", id="deep"),
        (MAX_FILE_MB * 2**20 + 1, f"It is larger than {MAX_FILE_MB} MB"),
    ],
)
def test_a_file_that_is_no_result_is_named(sandbox, tool, content, message):
    Path("good.json").write_text(json.dumps(scan(item())))
    if content is not None:
        with Path("bad.json").open("wb") as file:
            file.write(content) if isinstance(content, bytes) else file.truncate(content)

    ran = tool.command("--scan-results", "good.json", "bad.json")

    assert (ran.code, sandbox.requests) == (2, [])
    assert f"bad.json: {message}" in ran.text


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
