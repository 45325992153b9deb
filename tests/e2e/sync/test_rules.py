"""Checks as Data Quality Rules, and the conversion from and to Data Quality Metrics."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, cases, link, script_asset, sync_and_verify
from tests.support import warnings_of

COLUMN = f"{ORDERS}>id(column)"
TABLE_KEY = "collibra.relation_types.table_to_check_relation_type"
AS_METRICS = {
    "column": (ids.METRIC, [(ids.COMPLIES_TO, COLUMN), (ids.METRIC_TO_DIMENSION, "Validity")]),
    "table": (ids.METRIC, [(ids.COMPLIES_TO, ORDERS)]),
}
AS_RULES = {
    "column": (ids.RULE, sorted([(ids.RULE_GOVERNS_COLUMN, COLUMN), (ids.RULE_TO_DIMENSION, "Validity")])),
    "table": (ids.RULE, [(ids.GOVERNED_BY, ORDERS)]),
}


@pytest.fixture(autouse=True)
def checks(soda, orders):
    on_column = soda.add_check(orders, "column", "fail", "id", 100, 10, attributes={"dimension": "Validity"})
    return {"column": on_column, "table": soda.add_check(orders, "table")}


def check_assets(collibra):
    return {each.display_name: each for each in collibra.assets_of(ids.METRIC) + collibra.assets_of(ids.RULE)}


def model(collibra):
    """The type and the relations of each check's asset."""

    def relations(asset):
        rows = asset.relations.values()
        return sorted((each.type_id, (each.target if each.source is asset else each.source).name) for each in rows)

    return {name: (asset.type_id, relations(asset)) for name, asset in check_assets(collibra).items()}


def test_a_rule_on_a_column_shows_on_the_tables_quality_tab(tool, sandbox, collibra):
    tool.config = sandbox.rule_config()
    collibra.enforce_assignments = True

    assert warnings_of(sync_and_verify(tool)) == ""

    tab = collibra.quality_tab(collibra.assets_of(ids.TABLE)[0].id)
    assert (tab.score, tab.quality_score, tab.result, tab.dimensions) == (90, 90, False, {"Validity": 90})
    assert model(collibra) == AS_RULES


def test_a_relation_type_for_columns_only_leaves_table_checks_unlinked_with_a_warning(tool, sandbox, collibra):
    tool.config = sandbox.rule_config()
    tool.set(TABLE_KEY, "")

    result = sync_and_verify(tool)

    assert model(collibra) == {**AS_RULES, "table": (ids.RULE, [])}
    assert TABLE_KEY in warnings_of(result)
    assert ids.GOVERNED_BY in warnings_of(result)


@pytest.mark.parametrize("incompatible", ["keep", "drop", "refuse"])
def test_assets_convert_in_place_in_both_directions(tool, sandbox, collibra, checks, incompatible):
    collibra.incompatible_relations = incompatible
    script_asset(collibra, "table___orders", checks["table"]["cloudUrl"])
    tool.sync()
    asset_ids = {name: asset.id for name, asset in check_assets(collibra).items()}
    collibra.add_attribute(asset_ids["column"], ids.TAGS, ["PII"])

    for config, expected in ((sandbox.rule_config(), AS_RULES), (sandbox.config(), AS_METRICS)):
        tool.config = config
        assert "Type: Data Quality" in str(tool.sync(dry_run=True))
        sync_and_verify(tool)

        assert model(collibra) == expected
        assert {name: asset.id for name, asset in check_assets(collibra).items()} == asset_ids
        assert collibra.values(asset_ids["column"], ids.TAGS) == [["PII"]]


def test_a_stewards_relations_stay_and_those_that_the_new_type_forbids_cause_a_warning(tool, sandbox, collibra):
    tool.sync()
    asset = tool.asset("table")
    collibra.add_relation(ids.COMPLIES_TO, collibra.add_table("dwh>mart>sales"), asset.id)
    collibra.add_relation(ids.METRIC_TO_DIMENSION, asset.id, ids.DIMENSIONS["Accuracy"])
    tool.config = sandbox.rule_config()

    result = sync_and_verify(tool)

    assert cases(result, "new type does not allow") == [f"{asset.name}: Accuracy"]
    assert sorted(name for _, name in model(collibra)["table"][1]) == ["Accuracy", "dwh>mart>sales", ORDERS]


def test_a_refused_conversion_keeps_the_link_and_updates_the_result(tool, sandbox, soda, collibra, checks):
    tool.sync()
    tool.config = sandbox.rule_config()
    soda.set_result(checks["table"], "fail")
    collibra.refuse(lambda method, route, item: (method, route) == ("PATCH", "/assets/bulk"), 403)

    assert tool.sync().exit_code == 3
    assert (tool.related("table"), tool.values("table", ids.RESULT)) == ([ORDERS], [False])


@pytest.mark.parametrize(
    "write", [("PATCH", "/assets/bulk"), ("POST", "/relations/bulk"), ("DELETE", "/relations/bulk")]
)
@pytest.mark.parametrize("after", [0, 1])
def test_an_interrupted_conversion_is_completed_by_the_next_run(tool, sandbox, collibra, write, after):
    tool.sync()
    tool.config = sandbox.rule_config()
    sandbox.faults.add("drop", "collibra", *write, times=None, after=after)
    tool.sync()
    sandbox.faults.clear()

    sync_and_verify(tool)

    assert model(collibra) == AS_RULES


def test_a_metric_config_leaves_other_peoples_rules_and_subtypes_alone(tool, collibra, checks):
    subtype = collibra.add_asset_type("Adaptive Metric", ids.METRIC)
    rule = collibra.add_asset("Steward's rule", ids.RULE, ids.DEFAULT_DOMAIN)
    collibra.add_attribute(rule, ids.URL, link(checks["table"]["cloudUrl"]))
    collibra.add_asset("Another integration's rule", ids.RULE, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
    collibra.add_asset("Another integration's metric", subtype, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
    before = {label: each for label, each in collibra.dump().items() if label.startswith("Soda Checks/")}

    result = sync_and_verify(tool, retire_leftovers=True)

    assert result.counts["checks_created"] == 2
    assert before.items() <= collibra.dump().items()


def test_a_conversion_whose_deletes_were_refused_is_completed_by_the_next_run(tool, sandbox, collibra):
    tool.sync()
    tool.config = sandbox.rule_config()
    refused = {("DELETE", "/relations/bulk")}
    collibra.refuse(lambda method, route, item: (method, route) in refused, 403)
    assert tool.sync().exit_code != 0
    refused.clear()

    sync_and_verify(tool)

    assert model(collibra) == AS_RULES
