import json
import re
from uuid import uuid4

import pytest

from integration.sandbox import Sandbox, ids, shop
from tests.support import CUSTOM_MAPPING, Tool, warnings_of

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
DEFAULT_DOMAIN = "collibra.domains.soda_collibra_default_domain"


def stocked(sandbox, folder):
    shop.stock(sandbox)
    shop.add_governance(sandbox)
    tool = Tool(sandbox, folder)
    tool.config = shop.demo_config(sandbox)
    tool.set("removal", {"on_removed": "retire", "retired_status_id": ids.OBSOLETE, "active_status_id": ids.ACCEPTED})
    return tool


def with_names(config, collibra):
    """The config with each id replaced by a name in upper case."""
    kinds = (collibra.asset_types, collibra.attribute_types, collibra.roles, collibra.statuses, collibra.domains)
    names = {row.id: row.name for rows in kinds for row in rows.values()}
    for row in collibra.relation_types.values():
        names[row.id] = f"{names[row.source_type_id]} {row.name} {names[row.target_type_id]}"
    return json.loads(UUID.sub(lambda found: names[found[0]].upper(), json.dumps(config)))


@pytest.fixture
def tool(sandbox, tmp_path):
    return stocked(sandbox, tmp_path)


def test_one_config_without_ids_syncs_two_tenants(fake_time, tmp_path):
    configs = []
    for _ in range(2):
        with Sandbox(clock=fake_time.monotonic) as sandbox:
            tool, collibra = stocked(sandbox, tmp_path), sandbox.collibra
            collibra.add_domain("Soda Checks")
            domain = collibra.add_domain("Soda Checks", ids.RULEBOOK, collibra.add_community("Quality"), str(uuid4()))
            note = collibra.add_attribute_type("Check Note", "String", id=str(uuid4()))
            collibra.assign(ids.RULE, note)
            tool.config = with_names(tool.config, collibra)
            tool.set(DEFAULT_DOMAIN, "quality>soda checks")
            tool.set(CUSTOM_MAPPING, {"description": "check note"})
            tool.set("table_summary.score_attribute", "DataQualityScore")
            configs.append(json.dumps(tool.config).replace(sandbox.collibra_url, "").replace(sandbox.soda_url, ""))

            for flag in ("--test-collibra", "--test-write"):
                ran = tool.command(flag)
                assert ran.code == 0, ran.text
            assert tool.sync().ok
            assets = {each.display_name: each for each in collibra.assets_of(ids.RULE)}
            assert {each.domain_id for each in assets.values()} == {domain, ids.SALES_DOMAIN}
            assert collibra.values(assets["Most customers have a phone"].id, note)
            tool.assert_in_sync()
    assert configs[0] == configs[1]
    assert not UUID.search(configs[0])


def test_names_mean_the_same_as_ids(tool, collibra):
    tool.set("critical_columns", {**tool.config["critical_columns"], "attribute_type": ids.IS_NULLABLE, "value": False})
    tool.config["check_relations"][0]["domain"] = collibra.assets_of(ids.BUSINESS_RULE)[0].domain_id
    report = tool.command("--test-collibra").text
    tool.sync()
    assert not [each for each in tool.sandbox.requests if each.path.endswith("/domains") and "name" in each.query]
    warnings = warnings_of(tool.sync())

    tool.config = with_names(tool.config, collibra)

    assert tool.command("--test-collibra").text.casefold().replace("criticality:", f"{ids.CRITICALITY}:") == (
        report.casefold()
    )
    assert warnings_of(tool.sync()) == warnings
    assert tool.sandbox.writes() == []


def test_a_named_status_marks_retired_assets_in_a_run_that_retires_none(tool, collibra):
    tool.sync()
    shop.next_day(tool.sandbox)
    tool.sync()
    tool.set("removal.on_removed", "keep")
    by_id = tool.sync()

    tool.set("removal.retired_status_id", "obsolete")

    assert warnings_of(tool.sync()) == warnings_of(by_id)
    assert sum(each.path.endswith("/statuses") for each in tool.sandbox.requests) == 1
    assert tool.sandbox.writes() == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Soda Checks", ['"Europe>Soda Checks"', '"Asia>Soda Checks"']), ("Soda Che", ['has no domain named "soda che'])],
)
def test_an_ambiguous_or_unknown_domain_stops_the_run(tool, collibra, name, expected):
    for community in ("Europe", "Asia"):
        collibra.add_domain("Soda Checks", ids.RULEBOOK, collibra.add_community(community))
    tool.set(DEFAULT_DOMAIN, name)

    ran = tool.command()

    assert ran.code == 2
    assert all(each in ran.err for each in expected), ran.err
    assert tool.sandbox.writes() == []


def test_explain_recognises_a_default_domain_given_by_name(tool, collibra):
    tool.config = with_names(tool.config, collibra)
    assert f"[{DEFAULT_DOMAIN}]" in tool.command("--explain", "*").out
