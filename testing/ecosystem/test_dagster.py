"""Real Dagster materialisations, with real Soda Core 3 scans, into the sandbox."""

import runpy
from pathlib import Path

import dagster as dg
import pytest
import yaml
from dagster.components.testing import create_defs_folder_sandbox
from soda.scan import Scan

from integration.sandbox import ids, shop
from testing.ecosystem.examples import catalog, open_shop, run, save_config, write_examples
from testing.ecosystem.test_core3 import EXAMPLE

WARN, ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
EXAMPLE_OUTCOMES = {
    "row_count___0": (True, ERROR),
    "Orders_have_a_customer": (False, ERROR),
    "Status_is_known": (True, ERROR),
    "No_negative_amounts": (False, ERROR),
}
TWO_TABLES = "checks for orders:\n  - row_count > 0: {name: A}\nchecks for customers:\n  - CHECK: {name: B}\n"


@pytest.fixture(autouse=True)
def _shop(tool):
    tool.set("http.retry_delay_seconds", 0)
    open_shop(tool, "soda-core.md")
    write_examples("pipelines.md", only=("defs.yaml", "collibra_sync.py"))


@pytest.fixture
def load():
    """Loads the page's defs.yaml, with changes, in a Dagster project whose root has the example's files."""
    with create_defs_folder_sandbox() as project:

        def load(checks=None, kind=None, beside=False, components=({},), **attributes):
            if checks:
                Path("checks.yml").write_text(checks)
            folder, page = project.defs_folder_path / "quality", yaml.safe_load(Path("defs.yaml").read_text())
            folder.mkdir(exist_ok=True)
            for name in ("checks.yml", "configuration.yml", "config.yaml"):
                ((folder if beside else project.project_root) / name).write_bytes(Path(name).read_bytes())
            merged = [{**page["attributes"], **attributes, **each} for each in components]
            given = [{name: value for name, value in each.items() if value is not None} for each in merged]
            documents = [{"type": kind or page["type"], "attributes": each} for each in given]
            (folder / "defs.yaml").write_text(yaml.safe_dump_all(documents))
            with project.build_all_defs() as defs:
                return list(defs.asset_checks)

        yield load


def materialize(checks, selection=None):
    keys = {key.asset_key for each in checks for key in each.check_keys}
    assets = [dg.asset(key=key)(lambda: None) for key in keys]
    return dg.materialize([*assets, *checks], selection=selection, raise_on_error=False)


def outcomes(result):
    return {each.check_name: (each.passed, each.severity) for each in result.get_asset_check_evaluations()}


def plain(metadata):
    return {name: value.value for name, value in metadata.items()}


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data


@pytest.mark.parametrize("beside", [False, True])
def test_the_component_in_the_docs(tool, load, beside):
    result = materialize(load(beside=beside))

    assert result.success
    assert outcomes(result) == EXAMPLE_OUTCOMES
    assert catalog(tool) == EXAMPLE
    (failed,) = [each for each in result.get_asset_check_evaluations() if each.check_name == "Orders_have_a_customer"]
    metadata = plain(failed.metadata)
    assert failed.asset_key == dg.AssetKey(["shop", "orders"])
    assert "missing_count(customer_id) = 0" in metadata.pop("check_definition")
    assert metadata == {
        "soda_outcome": "fail",
        "severity": "error",
        "soda_check_name": "Orders have a customer",
        "value": 50,
        "rows_tested": 1000,
        "rows_failed": 50,
        "rows_passed": 950,
        "passing_fraction": 0.95,
        "collibra_url": f"{tool.sandbox.collibra_url}/asset/{tool.asset('Orders have a customer').id}",
    }


def test_the_command_prunes_what_the_component_published(tool, load):
    # Scanned first, since Soda keeps DuckDB's file locked for as long as its process lives.
    Path("fewer.yml").write_text("checks for orders:\n  - row_count > 0")
    run("soda", "scan", "-d", "shop", "-c", "configuration.yml", "-srf", "results.json", "fewer.yml")
    materialize(load())
    assert catalog(tool) == EXAMPLE

    assert tool.command("--scan-results", "results.json", "--prune").code == 0
    assert set(catalog(tool)) == {"row_count > 0"}


@pytest.mark.filterwarnings("ignore::dagster.PreviewWarning")
def test_checks_keep_the_keys_that_dagster_soda_gave_them(load):
    checks = f"""
checks for orders:
  - row_count > 0
  - row_count < 0
  - row_count = 0
  - missing_count(id) = 0: {{name: Größe ist da!}}
  - missing_count(id) = 1: {{name: {"long " * 30}}}
  - failed rows: {{fail condition: id = 1}}
  - failed rows: {{fail condition: id = 2}}
checks for main.customers:
  - row_count > 0
"""
    stock = load(checks, "dagster_soda.SodaScanComponent", asset_key_map=None, collibra_config_path=None)
    (ours,) = load(checks, asset_key_map=None)

    assert len(ours.check_keys) == 8
    assert ours.check_keys == {key for each in stock for key in each.check_keys}


def test_one_scan_gives_each_check_its_own_outcome_and_severity(load, monkeypatch):
    scans, execute = [], Scan.execute
    monkeypatch.setattr(Scan, "execute", lambda scan: scans.append(scan) or execute(scan))
    checks = """
filter orders [early]:
  where: id < 10
checks for orders [early]:
  - missing_count(customer_id) = 0: {name: twin}
checks for orders:
  - missing_count(customer_id) = 0: {name: twin}
  - row_count: {name: warns, warn: when > 10, fail: when > 5000}
  - row_count: {name: fails, warn: when > 10, fail: when > 20}
  - row_count: {name: could only warn, warn: when > 5000}
  - failed rows: {fail condition: id = 1}
  - failed rows: {fail condition: id = 0}
  - &shared row_count > 100
  - group by:
      query: select status, count(*) as n from orders group by 1
      fields: [status]
      checks:
        - n: {name: group, warn: when < 100}
checks for customers: [*shared, row_count = 40]
"""
    result = materialize(load(checks, asset_key_map={}, default_severity="warn"))

    found = {
        (each.asset_key.to_user_string(), each.check_name): (each.passed, each.severity)
        for each in result.get_asset_check_evaluations()
    }
    assert (result.success, len(scans)) == (True, 1)
    assert found == {
        ("orders", "twin"): (False, WARN),
        ("orders", "twin_1"): (True, WARN),
        ("orders", "warns"): (False, WARN),
        ("orders", "fails"): (False, ERROR),
        ("orders", "could_only_warn"): (True, WARN),
        ("orders", "failed_rows"): (False, WARN),
        ("orders", "failed_rows_1"): (True, WARN),
        ("orders", "row_count___100"): (True, WARN),
        ("orders", "group_by"): (False, WARN),
        ("customers", "row_count___100"): (False, WARN),
        ("customers", "row_count___40"): (True, WARN),
    }


@pytest.mark.parametrize(
    ("check", "default"), [("n: {name: G, fail: when < 100}", "warn"), ("n > 100: {name: G}", "error")]
)
def test_a_group_by_has_the_severity_of_its_checks(load, check, default):
    query = "select status, count(*) as n from orders group by 1"
    checks = f"checks for orders:\n  - group by:\n      query: {query}\n      fields: [status]\n      checks: [{check}]"

    assert outcomes(materialize(load(checks, default_severity=default))) == {"group_by": (False, ERROR)}


def test_a_checks_file_as_windows_saves_it(load):
    Path("checks.yml").write_text(Path("checks.yml").read_text(), encoding="utf-8-sig", newline="\r\n")

    assert outcomes(materialize(load())) == EXAMPLE_OUTCOMES


@pytest.mark.parametrize("check", ["no such check", "avg(amount) > 0"])
def test_a_check_that_did_not_run_fails_the_step_and_not_the_data(tool, load, check):
    result = materialize(load(TWO_TABLES.replace("CHECK", check).replace("customers", "returns"), asset_key_map={}))

    assert outcomes(result) == {"A": (True, ERROR)}
    assert "Soda did not evaluate these checks: returns:B." in failure(result).description
    assert set(catalog(tool)) == {"A"}


@pytest.mark.parametrize("changes", [{"data_source_name": "nope"}, {"checks": "checks for orders: [min(nope) > 0]"}])
def test_a_scan_that_breaks_gives_no_result(load, changes):
    result = materialize(load(**changes))

    assert outcomes(result) == {}
    assert "errors are in this step's stderr" in failure(result).description


def test_a_run_of_one_asset_does_not_scan_the_other_tables(load):
    result = materialize(load(TWO_TABLES.replace("CHECK", "min(nope) > 0"), asset_key_map={}), ["orders"])

    assert (result.success, outcomes(result)) == (True, {"A": (True, ERROR)})


def test_the_map_selects_what_is_reported_and_published(tool, load):
    result = materialize(load(TWO_TABLES.replace("CHECK", "row_count > 0")))

    assert (result.success, set(outcomes(result)), set(catalog(tool))) == (True, {"A"}, {"A"})


@pytest.mark.parametrize("table", ['"orders"', "main.orders", "${TABLE}"])
def test_a_table_is_found_however_it_is_written(tool, load, monkeypatch, table):
    monkeypatch.setenv("TABLE", "orders")
    checks = f"checks for {table}:\n  - row_count > 0: {{name: A}}\nchecks:\n  - failed rows: {{fail query: select 1}}"

    result = materialize(load(checks, asset_key_map={table: "orders"}))

    assert (result.success, set(outcomes(result)), set(catalog(tool))) == (True, {"A"}, {"A", "failed rows"})
    assert tool.related("A") == ["dwh>shop>main>orders"]


def test_two_components_share_a_file(tool, load):
    maps = [{"asset_key_map": {table: table}} for table in ("orders", "customers")]

    result = materialize(load(TWO_TABLES.replace("CHECK", "row_count > 0"), components=maps))

    assert (result.success, set(outcomes(result)), set(catalog(tool))) == (True, {"A", "B"}, {"A", "B"})


def test_unnamed_checks_of_two_components_get_an_asset_each(tool, load, tmp_path):
    for last in (0, 1):
        Path(f"{last}.yml").write_text(f"checks for orders: [failed rows: {{fail condition: id <= {last}}}]")
    parts = [
        {"checks_paths": [str(tmp_path / f"{last}.yml")], "asset_key_map": {"orders": f"a{last}"}} for last in "01"
    ]

    assert materialize(load(components=parts)).success
    assert sorted(tool.sandbox.collibra.values(each.id, ids.RESULT) for each in tool.assets()) == [[False], [True]]


def test_for_each_is_published_for_a_table_that_the_map_leaves_out(tool, load):
    each = "for each dataset T:\n  datasets: [customers]\n  checks: [row_count > 5: {name: C}]"

    assert materialize(load(TWO_TABLES.replace("CHECK", "row_count > 0") + each)).success
    assert set(catalog(tool)) == {"A", "C"}


@pytest.mark.parametrize(
    ("settings", "words", "published"),
    [({}, "failed_rows.location cannot be used", EXAMPLE), ({"exclude": "id"}, "failed_rows.exclude", {})],
    ids=["unusable location", "unknown key"],
)
def test_samples_that_are_not_stored_fail_the_step_and_hide_no_outcome(
    tool, load, tmp_path, settings, words, published
):
    tool.set("failed_rows", {"location": str(tmp_path / "checks.yml"), **settings})
    save_config(tool)

    result = materialize(load())

    assert (outcomes(result), catalog(tool)) == (EXAMPLE_OUTCOMES, published)
    assert words in failure(result).description


def test_collibra_being_down_hides_no_result_and_is_not_hidden(sandbox, load):
    sandbox.faults.add("status", "collibra", times=None, status=503)

    result = materialize(load())

    assert outcomes(result) == EXAMPLE_OUTCOMES
    assert "Collibra is not up to date" in failure(result).description
    assert plain(failure(result).metadata)["exit_code"] == 1


@pytest.mark.parametrize("domain", ["", "00000000-0000-0000-0000-00000000dead"])
def test_a_bad_config_hides_no_result_and_is_not_hidden(tool, load, domain):
    tool.set("collibra.domains.soda_collibra_default_domain", domain)
    save_config(tool)

    result = materialize(load(TWO_TABLES.replace("CHECK", "row_count > 0")))

    assert outcomes(result) == {"A": (True, ERROR)}
    assert "soda_collibra_default_domain" in failure(result).description


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"checks_paths": ["nope.yml"]}, "Cannot read the checks in .*nope.yml"),
        ({"checks": "checks for orders: ["}, "checks.yml is not valid YAML"),
        ({"checks": "checks for orders:\n  row_count > 0"}, "line 2: `checks for orders` must hold a list"),
        ({"asset_key_map": {"ordres": "orders"}}, "no `checks for` section for the datasets in asset_key_map"),
        ({"default_severity": "eror"}, "'eror' is neither warn nor error"),
    ],
)
def test_a_mistake_in_the_component_is_named_at_load(load, changes, message):
    with pytest.raises(Exception) as raised:
        load(**changes)

    assert pytest.ExceptionInfo.from_exception(raised.value.__cause__ or raised.value).match(message)


def test_samples_are_stored_and_linked(tool, load, tmp_path):
    tool.set("failed_rows", {"location": str(tmp_path / "samples"), "exclude_columns": {"orders": ["status"]}})
    tool.set("collibra.attribute_types.check_failed_rows_sample_attribute", ids.FAILED_ROWS_SAMPLE)
    save_config(tool)

    assert materialize(load()).success

    stored = [path.read_text() for path in tmp_path.glob("samples/**/*.csv")]
    assert stored
    assert not any("paid" in text for text in stored)
    assert "Sample of 50 rows" in tool.values("Orders have a customer", ids.FAILED_ROWS_SAMPLE)[0]
    assert catalog(tool) == EXAMPLE


def sync_from_the_schedule(sandbox):
    shop.stock(sandbox)
    defs = runpy.run_path("collibra_sync.py")["defs"]
    job = defs.resolve_job_def(defs.resolve_schedule_def("sync_collibra").job_name)
    return job.execute_in_process(raise_on_error=False)


def test_the_resource_in_the_docs(sandbox, tool):
    sandbox.write_config("config.yaml")

    (materialization,) = sync_from_the_schedule(sandbox).asset_materializations_for_node("collibra_catalog")

    metadata = plain(materialization.metadata)
    assert metadata["checks_created"] == len(tool.assets()) > 0
    assert f"Checks created: {len(tool.assets())}" in metadata["report"]


@pytest.mark.parametrize(("trouble", "exit_code", "words"), [("down", 1, "503"), ("refusal", 3, "Records rejected")])
def test_a_sync_that_is_not_clean_fails_its_step(sandbox, trouble, exit_code, words):
    sandbox.write_config("config.yaml", {**sandbox.config(), "http": {"retry_delay_seconds": 0}})
    if trouble == "down":
        sandbox.faults.add("status", "collibra", times=None, status=503)
    else:
        sandbox.collibra.refuse(lambda *item: ids.ROWS_FAILED in str(item))

    failed = failure(sync_from_the_schedule(sandbox))

    assert words in failed.description
    assert plain(failed.metadata)["exit_code"] == exit_code


def test_the_resource_names_a_fault_in_its_config(sandbox):
    assert "soda.base_url" in failure(sync_from_the_schedule(sandbox)).description
