"""From --init to the Quality tab, on a real tenant's metamodel and a real Soda organisation's checks."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from integration.sandbox import ids
from tests.e2e.cli.admin import Admin, steps_in
from tests.support import command


@pytest.fixture
def checks(sandbox, credentials, reference):
    """The recorded checks, after --init has written config.yaml."""
    recording = reference / "recorded" / "soda-cloud-earlier.json"
    sandbox.collibra.load_metamodel(reference / "recorded" / "collibra-metamodel.json")
    sandbox.soda.load(recording)
    sandbox.collibra.catalog_tables(sandbox.soda)
    assert command("--init").code == 0
    return json.loads(recording.read_bytes())["checks"]


def keep_old_results():
    with Path("config.yaml").open("a", encoding="utf-8") as config:
        config.write("results:\n  stale_after_days: 36500\n")


def test_every_evaluated_check_has_a_score_and_those_on_columns_are_on_the_tab(collibra, checks):
    keep_old_results()
    ran = command("--report-json", "report.json")
    assert ran.code == 0, ran.text

    asset_ids = {}
    for asset in collibra.assets_of(ids.RULE):
        (link,) = collibra.values(asset.id, ids.RESULT_PAGE_LINK)
        asset_ids[link.split("/checks/")[1][:36]] = asset.id
    evaluated = [check for check in checks if check["evaluationStatus"] in ("pass", "warn", "fail")]
    assert (len(asset_ids), len(evaluated)) == (745, 724)
    for score in (ids.PASSING_FRACTION, ids.QUALITY_SCORE):
        scored = {check_id for check_id, asset_id in asset_ids.items() if collibra.values(asset_id, score)}
        assert scored == {check["id"] for check in evaluated}

    tabs = [collibra.quality_tab(table.id) for table in collibra.assets_of(ids.TABLE)]
    on_columns = {asset_ids[check["id"]] for check in checks if check.get("column")}
    # Some data sources have no prefix, so their datasets fit several tables and are not linked to any.
    report = json.loads(Path("report.json").read_bytes())
    unlinked = {asset_ids[each["id"]]: each["not_linked"] for each in report["checks"] if each["not_linked"]}
    ambiguous = {each for each in on_columns if "several" in str(unlinked.get(each)).lower()}
    assert (len(on_columns), len(ambiguous)) == (534, 97)
    assert {rule for tab in tabs for rule in tab.rules} == on_columns - ambiguous
    assert all(tab.score is not None and tab.score == tab.quality_score for tab in tabs if tab.result is not None)


def test_no_pass_older_than_35_days_is_shown(collibra, checks, fake_time):
    runs = {
        each["id"]: datetime.fromisoformat(each["lastCheckRunTime"]) for each in checks if "lastCheckRunTime" in each
    }
    fake_time.advance(seconds=(max(runs.values()) - fake_time.now()).total_seconds())

    ran = command("--report-json", "report.json")

    assets = {each["id"]: each["asset_id"] for each in json.loads(Path("report.json").read_bytes())["checks"]}
    old = {assets[key] for key, run in runs.items() if fake_time.now() - run > timedelta(days=35)}
    results = (ids.RESULT, ids.PASSING_FRACTION, ids.QUALITY_SCORE, ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED)
    with_result = {asset for asset in assets.values() if any(collibra.values(asset, each) for each in results)}
    evaluated = {assets[each["id"]] for each in checks if each["evaluationStatus"] != "notEvaluated"}
    passes = {assets[each["id"]] for each in checks if each["evaluationStatus"] == "pass"}
    assert (ran.code, len(old), "Checks stale: 383" in ran.out) == (0, 383, True)
    assert with_result == evaluated - (old & passes)


def test_the_printed_list_is_all_that_an_admin_needs(soda, collibra, checks, fake_time):
    collibra.enforce_assignments = True
    collibra.global_permissions.remove("POLICY_MANAGER")
    collibra.remove_domain(ids.DEFAULT_DOMAIN)
    collibra.remove_domain(ids.SALES_DOMAIN)
    runs = {
        each["id"]: datetime.fromisoformat(each["lastCheckRunTime"]) for each in checks if "lastCheckRunTime" in each
    }
    fake_time.advance(seconds=(max(runs.values()) - fake_time.now()).total_seconds())

    admin = Admin(collibra)
    admin.follow(command("--init", "--config", "first.yaml").out)
    second = command("--init", "--config", "second.yaml")
    ran = command("--config", "second.yaml", "--report-json", "report.json")

    assert (second.code, ran.code) == (0, 0), ran.text
    assert [step for step, _ in steps_in(second.out) if not step.startswith("*")] == []
    verdict = command("--config", "second.yaml", "--test-collibra").out
    assert steps_in(verdict) == steps_in(second.out)
    assert all(f"{place}: yes." in verdict for place in ("checks on columns", "Table page", "Column page"))

    assets = {each["id"]: each["asset_id"] for each in json.loads(Path("report.json").read_bytes())["checks"]}
    stale = {key: admin.page(assets[key]) for key, run in runs.items() if fake_time.now() - run > timedelta(days=35)}
    assert len(stale) == 383
    assert all(page["Last Run Date"] for page in stale.values())
    shown = {"fail": ("stale", False), "warn": ("warn", False)}
    assert {key: (page["Soda Status"], page.get("Result")) for key, page in stale.items()} == {
        each["id"]: shown.get(each["evaluationStatus"], ("stale", None)) for each in checks if each["id"] in stale
    }

    tables = {table.name: table.id for table in collibra.assets_of(ids.TABLE)}
    linked = {
        table_id
        for table_id in tables.values()
        if collibra.related(table_id, ids.GOVERNED_BY) or collibra.quality_tab(table_id).rules
    }
    statuses = {each: admin.page(each).get("Soda Table Status") for each in tables.values()}
    assert {each for each, status in statuses.items() if status} == linked

    soda.scan_time = fake_time.now()
    for check in soda.checks.values():
        soda.set_result(check, "pass")
    assert command("--config", "second.yaml").code == 0
    assert {admin.page(each)["Soda Table Status"] for each in linked} == {"Passing"}

    row_count, table = next(
        (check, tables[name])
        for check in soda.checks.values()
        if "row_count > 0" in check.get("definition", "")
        for name in collibra.related(assets[check["id"]], ids.GOVERNED_BY)
    )
    soda.set_result(row_count, "fail", value=0)
    assert command("--config", "second.yaml").code == 0
    page = admin.page(table)
    assert (page["Soda Table Status"], page["Soda Table Result"], page["Soda Failing Checks"]) == ("Failing", False, 1)
    assert page["Soda Table Score"] < 100


@pytest.mark.usefixtures("checks")
def test_both_commands_print_the_same_list():
    steps = steps_in(command("--init", "--config", "again.yaml").out)
    assert '"Last Run Date": Date' in [item for _, items in steps for item in items]
    assert steps == steps_in(command("--test-collibra").out)
