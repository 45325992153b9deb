"""Runs each release and then the current code against one sandbox. The upgrade must keep the catalog.

To add a case, fill the sandbox, run the `released` fixture, and then call `assert_upgrade_keeps_catalog`.
"""

import json
import os
import pickle
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.sandbox import Sandbox, ids, shop
from tests.core_results import contract, item, scan, unnamed
from tests.support import ROOT, Tool, command

RELEASES = {"0.1.0": "b2117e5", "0.2.0": "d6b04d5", "0.3.0": "1d2e16f"}
# What the changelog gives for restoring the defaults of the releases before 0.4.0.
EARLIER_DEFAULTS = {
    "removal.on_removed": "delete",
    "removal.on_excluded": "keep",
    "owners.mode": "replace",
    "owners.max_changes": 1_000_000,
    "results.stale_after_days": 36500,
    "collibra.general.passing_fraction_scale": "fraction",
    "collibra.general.score": "rows",
    "soda.general.derive_row_metrics": False,
}
# Each test changes its working directory, so a relative path is resolved first.
REFERENCE_DIR = Path(os.environ["REFERENCE_DIR"]).resolve() if os.environ.get("REFERENCE_DIR") else None

# Core 4's results are objects, so the arguments are pickled.
_CALL_API = """
import json, pickle, sys
import integration.api

function, arguments, options = pickle.load(sys.stdin.buffer)
result = getattr(integration.api, function)(*arguments, **options)
files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "integration"]
json.dump({"report": result.to_dict(), "files": files}, sys.stdout)
"""

CORE_RESULTS = {
    "core 3": [
        scan(
            item("Has a customer"),
            item("Größe", column=None),
            item("In the EU", header="checks for orders [eu]"),
            item("Own identity", source_identity="mine"),
            item("Same name", identity="11111111"),
            item("Same name", identity="22222222"),
            unnamed(),
        ),
        scan(item("Nightly"), definitionName="nightly"),
    ],
    "core 4": [contract(), contract(text="filter: id < 9", file="filtered.yml")],
}


class Released:
    """A release's Python API, in a subprocess. Each call returns the JSON report."""

    def __init__(self, version, source, sandbox):
        self.version = version
        self._source = source
        self._sandbox = sandbox

    def run_sync(self, config, **options):
        return self._call("run_sync", [config], options)

    def publish_scan(self, results, config, **options):
        return self._call("publish_scan", [results, config], options)

    def command(self, *arguments, env):
        self._sandbox.soda.old_attributes_route = self.version == "0.1.0"
        process = [sys.executable, self._source / "main.py", *arguments]
        return subprocess.run(process, env=os.environ | env, capture_output=True, timeout=300).returncode

    def _call(self, function, arguments, options):
        # 0.1.0 knows only Soda's old route for dataset attributes.
        self._sandbox.soda.old_attributes_route = self.version == "0.1.0"
        process = subprocess.run(
            [sys.executable, "-c", _CALL_API],
            input=pickle.dumps((function, arguments, options)),
            capture_output=True,
            env={**os.environ, "PYTHONPATH": str(self._source), "PYTHONDONTWRITEBYTECODE": ""},
            timeout=300,
        )
        assert process.returncode == 0, process.stderr.decode()
        output = json.loads(process.stdout)
        assert output["files"]
        foreign_files = [file for file in output["files"] if not Path(file).is_relative_to(self._source)]
        assert foreign_files == [], "The subprocess imported code that is not the released version's."
        return output["report"]


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """Each xdist worker exports its own copy of each release."""
    folders = {version: tmp_path_factory.mktemp("release") for version in RELEASES}
    for version, commit in RELEASES.items():
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", folders[version]], input=archive.stdout, check=True)
    return folders


@pytest.fixture
def releases(sources, sandbox):
    return {version: Released(version, source, sandbox) for version, source in sources.items()}


@pytest.fixture(params=RELEASES)
def released(request, releases):
    return releases[request.param]


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """Tests share no working directory, and no variable meant for a real tenant overrides the sandbox's config."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in list(os.environ):
        if name.startswith(("SODA_", "COLLIBRA_", "FAILED_ROWS_")):
            monkeypatch.delenv(name)


@pytest.fixture
def sandbox():
    with Sandbox() as running:
        yield running


@pytest.fixture
def tool(sandbox, tmp_path):
    return Tool(sandbox, tmp_path)


def keep_earlier_defaults(tool):
    for key, value in EARLIER_DEFAULTS.items():
        *sections, name = key.split(".")
        if name not in reduce(lambda section, each: section.get(each, {}), sections, tool.config):
            tool.set(key, value)


def add_steward_content(tool):
    """Gives every check asset a tag, a relation, an owner and a status, all written by a steward."""
    collibra = tool.sandbox.collibra
    policy = collibra.add_asset("Retention policy", ids.GOVERNANCE_ASSET, ids.DEFAULT_DOMAIN)
    relation_type = collibra.add_relation_type("enforces", ids.METRIC, ids.GOVERNANCE_ASSET)
    for asset in tool.assets():
        collibra.add_attribute(asset.id, ids.TAGS, ["GDPR"])
        collibra.add_relation(relation_type, asset.id, policy)
        collibra.add_responsibility(asset.id, ids.STEWARD)
        collibra.change_asset(asset.id, status_id=ids.ACCEPTED)


def row_ids(collibra):
    store = collibra.store
    return {"assets": set(store.assets), "attributes": set(store.attributes), "relations": set(store.relations)}


def steward_content(collibra):
    store = collibra.store
    return {
        "values": {row.id: row.value for row in store.attributes.values() if row.created_by == ids.STEWARD},
        "relations": {row.id for row in store.relations.values() if row.created_by == ids.STEWARD},
        "responsibilities": set(collibra.responsibilities),
        "statuses": {asset.id: asset.status_id for asset in store.assets.values()},
    }


def catalog_content(collibra):
    """Everything but the sync date, which changes if the two runs are on either side of midnight."""
    catalog = collibra.dump()
    for asset in catalog.values():
        asset["attributes"].pop("Last Sync Date", None)
    return catalog


def asset_ids(report):
    return {(check["dataset"], check["id"], check["asset_id"]) for check in report["checks"]}


def assert_upgrade_keeps_catalog(tool, released_report, run_current):
    """After a steward's edits, the current code finds the same assets and creates, deletes and changes nothing."""
    sandbox, collibra = tool.sandbox, tool.sandbox.collibra
    assert released_report["exit_code"] == 0
    keep_earlier_defaults(tool)
    add_steward_content(tool)
    ids_before = row_ids(collibra)
    steward_before = steward_content(collibra)
    content_before = catalog_content(collibra)
    sandbox.clear_log()

    result = run_current()

    assert result.ok, str(result)
    assert asset_ids(result.to_dict()) == asset_ids(released_report)
    assert [(write.method, write.path) for write in sandbox.writes() if write.method != "PATCH"] == []
    assert row_ids(collibra) == ids_before
    assert steward_content(collibra) == steward_before
    assert catalog_content(collibra) == content_before


def test_the_demo_shop_is_kept_and_later_changes_reach_the_same_assets(sandbox, tool, released):
    shop.stock(sandbox)
    tool.config = shop.config(sandbox)
    report = released.run_sync(tool.config)
    assert len(tool.assets()) == 19

    assert_upgrade_keeps_catalog(tool, report, tool.sync)

    renamed, deleted = tool.asset("E-mail is valid").id, tool.asset("Legacy code is filled").id
    shop.next_day(sandbox)
    assert tool.sync().ok
    assert tool.asset("E-mail address is well formed").id == renamed
    assert sandbox.collibra.values(renamed, ids.TAGS) == [["GDPR"]]
    assert sandbox.collibra.asset(deleted) is None
    assert tool.values("Every order has a customer", ids.ROWS_FAILED) == [0]


@pytest.mark.skipif(not REFERENCE_DIR, reason="REFERENCE_DIR is not set")
def test_a_recorded_organisation_is_kept(sandbox, tool, released):
    sandbox.soda.load(Path(REFERENCE_DIR, "recorded", "soda-cloud-earlier.json"))
    sandbox.collibra.catalog_tables(sandbox.soda)
    report = released.run_sync(tool.config)
    assert len(tool.assets()) == 745

    assert_upgrade_keeps_catalog(tool, report, tool.sync)


@pytest.mark.parametrize(("version", "assets"), [("core 3", 8), ("core 4", 2)])
def test_published_core_results_are_kept(sandbox, tool, released, version, assets):
    results = CORE_RESULTS[version]
    sandbox.collibra.add_table("dwh>shop>main>orders", ["customer_id"])
    report = released.publish_scan(results, tool.config, prune=True)
    assert len(tool.assets()) == assets
    assert all(sandbox.collibra.related(asset.id, ids.COMPLIES_TO) for asset in tool.assets())

    assert_upgrade_keeps_catalog(tool, report, lambda: publish_scan(results, tool.config, prune=True))


@pytest.mark.skipif(not REFERENCE_DIR, reason="REFERENCE_DIR is not set")
def test_a_released_catalog_converts_to_rules(sandbox, tool, released):
    collibra = sandbox.collibra
    sandbox.soda.load(Path(REFERENCE_DIR, "recorded", "soda-cloud-earlier.json"))
    collibra.catalog_tables(sandbox.soda)
    released.run_sync(tool.config)
    add_steward_content(tool)
    metrics, steward_before = {asset.id for asset in tool.assets()}, steward_content(collibra)
    linked = len(collibra.store.relations_by_type[ids.COMPLIES_TO])
    tool.config = sandbox.rule_config()
    keep_earlier_defaults(tool)

    result = tool.sync()

    assert result.ok
    relations = collibra.store.relations_by_type
    # A link to a table that no longer matches only stays, and so keeps its type.
    unmatched = {check["asset_id"] for check in result.to_dict()["checks"] if not check["linked_to"]}
    kept = relations[ids.COMPLIES_TO].values()
    assert {relation.target.id for relation in kept} <= unmatched
    assert ({asset.id for asset in collibra.assets_of(ids.RULE)}, tool.assets()) == (metrics, [])
    assert len(relations[ids.RULE_GOVERNS_COLUMN]) + len(relations[ids.GOVERNED_BY]) == linked - len(kept)
    assert relations[ids.METRIC_TO_DIMENSION] == {}
    assert steward_content(collibra) == steward_before
    tool.assert_in_sync()


@pytest.mark.parametrize("content", ["shop", "soda-cloud-earlier.json"])
def test_a_catalog_of_the_earlier_defaults_keeps_every_asset_link_and_note(sandbox, tool, released, content):
    collibra = sandbox.collibra
    if content == "shop":
        shop.stock(sandbox)
    elif REFERENCE_DIR:
        sandbox.soda.load(REFERENCE_DIR / "recorded" / content)
        collibra.catalog_tables(sandbox.soda)
    else:
        pytest.skip("REFERENCE_DIR is not set")
    report = released.run_sync(tool.config)
    add_steward_content(tool)
    ids_before, steward_before = row_ids(collibra), steward_content(collibra)

    result = tool.sync()

    assert result.ok, str(result)
    assert asset_ids(result.to_dict()) == asset_ids(report)
    assert row_ids(collibra)["assets"] == ids_before["assets"]
    assert row_ids(collibra)["relations"] == ids_before["relations"]
    assert steward_content(collibra) == steward_before
    tool.assert_in_sync()


@pytest.mark.parametrize("tenant", ["sandbox", "recorded"])
def test_the_config_that_a_release_wrote_still_gives_exit_0(sandbox, tool, released, tenant, monkeypatch):
    if tenant == "recorded" and not REFERENCE_DIR:
        pytest.skip("REFERENCE_DIR is not set")
    if tenant == "recorded":
        sandbox.collibra.load_metamodel(REFERENCE_DIR / "recorded" / "collibra-metamodel.json")
    sandbox.soda.add_check(sandbox.soda.add_dataset("orders"), "A", column="id")
    sandbox.collibra.catalog_tables(sandbox.soda)
    keys = {"collibra": ("base_url", "username", "password"), "soda": ("base_url", "api_key_id", "api_key_secret")}
    variables = {f"{name}_{key}".upper(): tool.config[name][key] for name in keys for key in keys[name]}
    assert released.command("--init", "--config", "written.yaml", env=variables) == 0
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    ran = command("--config", "written.yaml")

    assert (ran.code, "Checks created: 1" in ran.out) == (0, True), ran.text


def test_a_released_report_restores_soda(sandbox, tool, released, tmp_path):
    def state():
        datasets = sandbox.soda.datasets.values()
        return [
            (sandbox.soda.owners(each), {k: v for k, v in each.get("attributes", {}).items() if v}) for each in datasets
        ]

    shop.stock(sandbox)
    tool.config = shop.config(sandbox)
    tool.set("owners.mode", "replace")
    before, report = state(), tmp_path / "report.json"
    report.write_text(json.dumps(released.run_sync(tool.config)))
    assert [owners for owners, _ in state()] != [owners for owners, _ in before]
    assert [values for _, values in state()] != [values for _, values in before]

    # A single-select attribute has no empty value, and Soda does not document whether null clears one.
    refused = tool.command("--restore-soda", report)
    assert (refused.code, [owners for owners, _ in state()]) == (3, [owners for owners, _ in before])
    assert "orders: criticality: " in refused.out, refused.out
    sandbox.soda.null_clears = True
    assert tool.command("--restore-soda", report).code == 0

    assert state() == before
    assert (tool.command("--restore-soda", report).code, sandbox.writes()) == (0, [])


@pytest.fixture
def old_scans(tool):
    """The scans below have fixed dates, and these tests are not about their age."""
    keep_earlier_defaults(tool)


def floor_scan(floor, table="orders", day=1, outcome="fail"):
    check = item(f"row_count >= {floor}", table, line="row_count >= ${floor}", column=None, outcome=outcome)
    return scan(check, day=day)


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("has_definition", [False, True])
@pytest.mark.parametrize("table", ["orders", "Orders"])
@pytest.mark.usefixtures("old_scans")
def test_a_released_asset_is_kept_under_any_later_value_and_spelling(tool, released, table, has_definition, prune):
    if not has_definition:
        tool.set("collibra.attribute_types.check_definition_attribute", "")
    released.publish_scan([floor_scan(5000, table), scan(item(table=table))], tool.config)
    before = {asset.id for asset in tool.assets()}

    for floor, spelling in ((5000, table), (10, "ORDERS"), (20, "orders"), (30, table)):
        results = [floor_scan(floor, spelling, outcome="pass"), scan(item(table=spelling))]
        assert publish_scan(results, tool.config, prune=prune).ok
        assert {asset.id for asset in tool.assets()} == before
        assert tool.values(f"row_count >= {floor}", ids.RESULT) == [True]


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.usefixtures("old_scans")
def test_surplus_released_assets_lose_their_results_or_are_pruned(sandbox, tool, released, prune):
    released.publish_scan([floor_scan(1), floor_scan(2), floor_scan(3, "ORDERS")], tool.config)
    before = {asset.id for asset in tool.assets()}
    # Version 1 of the asset ids, which 0.1.0 wrote, depends on a variable's value and the table's letter case.
    surplus = 2 if released.version == "0.1.0" else 0
    assert len(before) == 1 + surplus

    for floor in (4, 5):
        assert publish_scan(floor_scan(floor, outcome="pass"), tool.config, prune=prune).ok

    results = sorted(sandbox.collibra.values(asset.id, ids.RESULT) for asset in tool.assets())
    assert results == ([[True]] if prune else [[]] * surplus + [[True]])
    assert {asset.id for asset in tool.assets()} <= before


@pytest.mark.usefixtures("old_scans")
def test_assets_of_the_first_release_are_kept_through_every_later_one(sandbox, tool, releases):
    first, *later = releases.values()
    shop.stock(sandbox)
    tool.config = shop.config(sandbox)
    first.run_sync(tool.config)
    first.publish_scan(floor_scan(1, "Orders"), tool.config)
    before = {asset.id for asset in tool.assets()}
    assert len(before) == 20

    for release in later:
        report = release.run_sync(tool.config)
        assert release.publish_scan(floor_scan(2), tool.config, prune=True)["exit_code"] == 0
        assert {asset.id for asset in tool.assets()} == before

    assert_upgrade_keeps_catalog(tool, report, tool.sync)
    assert publish_scan(floor_scan(3, "ORDERS", outcome="pass"), tool.config, prune=True).ok
    assert {asset.id for asset in tool.assets()} == before
    assert tool.values("row_count >= 3", ids.RESULT) == [True]


@pytest.mark.usefixtures("old_scans")
def test_assets_of_a_quoted_table_or_a_fixed_value_are_not_taken(tool, released):
    fixed = item("row_count >= 1", line="row_count >= 1", column=None)
    released.publish_scan(scan(fixed, item(table="ORDERS", header='checks for "ORDERS"')), tool.config)

    assert publish_scan([floor_scan(2), scan(item())], tool.config).counts["checks_created"] == 2
