"""The simulator's assignments, permissions and Quality tab, with none of our client code."""

import pytest

from integration.sandbox import ids
from integration.sandbox.collibra import builtin_types
from integration.sandbox.collibra.quality import QualityTab

REFERENCES = "assignedCharacteristicTypeReferences"


@pytest.fixture
def recorded(collibra, reference):
    collibra.load_metamodel(reference / "recorded" / "collibra-metamodel.json")
    return collibra


def add_rule(collibra, name, column, values):
    rule = collibra.add_asset(name, ids.RULE, ids.DEFAULT_DOMAIN)
    collibra.add_relation(ids.RULE_GOVERNS_COLUMN, rule, column)
    for type_id, value in values.items():
        collibra.add_attribute(rule, type_id, value)
    return rule


def listed_ids(holder):
    return [each["assignedResourceReference"]["id"] for each in holder[REFERENCES]]


def test_the_built_in_assignments_agree_with_the_recording(recorded):
    known = {each.id for each in (*builtin_types.attribute_types(), *builtin_types.relation_types())}

    for asset_type_id, assignment in builtin_types.assignments().items():
        real = recorded.assigned_types(asset_type_id)
        assert assignment.direct == {type_id: real[type_id] for type_id in known & real.keys()}


def test_a_recording_replaces_the_admins_additions_and_keeps_the_ids(recorded, call):
    relation_types = {each["publicId"]: each["id"] for each in call("GET", "/relationTypes").json()["results"]}

    assert relation_types["DataQualityRuleGovernsColumn"] == ids.RULE_GOVERNS_COLUMN
    assert ids.METRIC_TO_DIMENSION not in relation_types.values()
    assert ids.LAST_RUN_DATE not in recorded.attribute_types
    assert not recorded.is_assigned(ids.PASSING_FRACTION, ids.RULE)
    assert len(recorded.with_subtypes([ids.METRIC])) == 10


def test_an_old_server_has_no_public_ids(collibra, call):
    collibra.old_server = True

    for route in ("/assetTypes", "/attributeTypes", "/relationTypes"):
        assert {"publicId" in each for each in call("GET", route).json()["results"]} == {False}


@pytest.mark.parametrize("old_server", [False, True])
def test_an_assignment_has_both_lists_unless_the_server_is_old(collibra, call, old_server):
    collibra.old_server = old_server
    collibra.restrict(ids.COLUMN, ids.COLUMN_PART_OF_TABLE, ids.VIEW)

    [assignment] = call("GET", f"/assignments/assetType/{ids.COLUMN}").json()

    deprecated = {each["assignedResourceId"]: each for each in assignment["characteristicTypes"]}
    references = {each["assignedResourceReference"]["id"]: each for each in assignment.get(REFERENCES, ())}
    assert deprecated[ids.COLUMN_PART_OF_TABLE]["restriction"]["id"] == ids.VIEW
    if old_server:
        assert REFERENCES not in assignment
    else:
        assert references.keys() == deprecated.keys()
        assert references[ids.COLUMN_PART_OF_TABLE]["relationTypeRestriction"]["id"] == ids.VIEW


@pytest.mark.parametrize("enforced, status", [(False, 201), (True, 400)])
@pytest.mark.parametrize("end", [ids.RULE, ids.COLUMN])
def test_validation_needs_a_relation_type_at_both_ends(collibra, call, enforced, status, end):
    collibra.enforce_assignments = enforced
    collibra.unassign(end, ids.RULE_GOVERNS_COLUMN)
    column = collibra.add_column(collibra.add_table("dwh>orders"), "id")
    rule = collibra.add_asset("Rule", ids.RULE, ids.DEFAULT_DOMAIN)
    relation = {"typeId": ids.RULE_GOVERNS_COLUMN, "sourceId": rule, "targetId": column}

    assert call("POST", "/relations/bulk", [relation]).status_code == status


def test_a_trait_is_listed_apart_and_satisfies_validation(collibra, call):
    collibra.enforce_assignments = True
    view = collibra.add_table("dwh>view", type_id=ids.VIEW)
    value = [{"assetId": view, "typeId": ids.RESULT, "value": True}]
    assert call("POST", "/attributes/bulk", value).status_code == 400

    collibra.assign(ids.TABLE, ids.RESULT, via_trait=True)

    [of_table] = call("GET", f"/assignments/assetType/{ids.TABLE}").json()
    [of_view] = call("GET", f"/assignments/assetType/{ids.VIEW}").json()
    assert ids.RESULT not in listed_ids(of_table) + listed_ids(of_view)
    assert listed_ids(of_table["traitAssignmentInheritances"][0]) == [ids.RESULT]
    assert listed_ids(of_view["assignmentInheritances"][0]["traitAssignmentInheritances"][0]) == [ids.RESULT]
    assert call("POST", "/attributes/bulk", value).status_code == 201


@pytest.mark.parametrize("listed, holders", [(False, []), (True, [ids.RULE])])
def test_a_subtype_uses_its_parents_assignment(collibra, call, listed, holders):
    collibra.inherited_assignment_listed = listed
    subtype = collibra.add_asset_type("Soda Rule", ids.RULE)

    assert [each["assetType"]["id"] for each in call("GET", f"/assignments/assetType/{subtype}").json()] == holders
    assert collibra.is_assigned(ids.QUALITY_SCORE, subtype)
    assert not collibra.is_assigned(ids.CRITICALITY, subtype)


@pytest.mark.parametrize("table_type", [ids.TABLE, ids.VIEW])
def test_the_tab_aggregates_the_rules_of_a_tables_columns(collibra, table_type):
    table = collibra.add_table("dwh>orders", type_id=table_type)
    first, second = collibra.add_column(table, "id"), collibra.add_column(table, "total")
    good = add_rule(collibra, "Good", first, {ids.PASSING_FRACTION: 100, ids.RESULT: True, ids.ROWS_PASSED: 10})
    bad_values = {ids.PASSING_FRACTION: 60, ids.QUALITY_SCORE: 61, ids.RESULT: False, ids.ROWS_PASSED: 6}
    bad = add_rule(collibra, "Bad", second, {**bad_values, ids.ROWS_FAILED: 4})
    unscored = add_rule(collibra, "Unscored", second, {})
    collibra.add_relation(ids.RULE_GOVERNS_COLUMN, good, second)
    collibra.add_relation(ids.RULE_TO_DIMENSION, bad, ids.DIMENSIONS["Validity"])

    assert collibra.quality_tab(table) == QualityTab(
        rules=[good, bad, unscored],
        score=80,
        quality_score=61,
        rows_passed=16,
        rows_failed=4,
        result=False,
        dimensions={"Validity": 60},
    )
    assert (collibra.quality_tab(first).score, collibra.quality_tab(first).result) == (100, True)


def test_a_metric_reaches_the_tab_only_through_a_custom_aggregation(collibra, call):
    table = collibra.add_table("dwh>orders")
    metric = collibra.add_asset("Metric", ids.METRIC, ids.DEFAULT_DOMAIN)
    collibra.add_relation(ids.COMPLIES_TO, table, metric)
    assert collibra.quality_tab(table).rules == []

    collibra.add_aggregation("Soda", ids.TABLE, [(ids.COMPLIES_TO, True)])

    assert collibra.quality_tab(table).rules == [metric]
    [listed] = call("GET", "/dataQualityRules").json()["results"]
    entries = listed["relationTrace"]["relationTraceEntries"]
    assert entries == [{"relationTypeId": ids.COMPLIES_TO, "roleDirection": True}]
    collibra.builtin_aggregations_listed = True
    assert call("GET", "/dataQualityRules").json()["total"] == 3


@pytest.mark.parametrize(
    "old_server, served, missing",
    [(False, "globalPermissions", "permissions"), (True, "permissions", "globalPermissions")],
)
def test_writing_a_rule_needs_the_global_permission(collibra, call, old_server, served, missing):
    collibra.old_server, collibra.global_permissions = old_server, {"CATALOG"}
    rule = {"name": "Rule", "typeId": ids.RULE, "domainId": ids.DEFAULT_DOMAIN}

    assert call("GET", f"/users/current/{served}").json() == {"globalPermissions": ["CATALOG"]}
    assert call("GET", f"/users/current/{missing}").status_code == 404
    assert call("POST", "/assets/bulk", [rule]).status_code == 403


@pytest.mark.parametrize(
    "switch, status, type_id, columns",
    [("keep", 200, ids.METRIC, 1), ("drop", 200, ids.METRIC, 0), ("refuse", 400, ids.RULE, 1)],
)
def test_a_change_of_type_follows_the_switch(collibra, call, switch, status, type_id, columns):
    collibra.incompatible_relations = switch
    table = collibra.add_table("dwh>orders")
    rule = add_rule(collibra, "Rule", collibra.add_column(table, "id"), {})
    collibra.add_relation(ids.COMPLIES_TO, table, rule)

    assert call("PATCH", "/assets/bulk", [{"id": rule, "typeId": ids.METRIC}]).status_code == status
    assert collibra.asset(rule).type_id == type_id
    assert len(collibra.related(rule, ids.RULE_GOVERNS_COLUMN)) == columns
    assert collibra.related(rule, ids.COMPLIES_TO) == ["dwh>orders"]


def test_only_the_assignment_of_the_nearest_scope_applies(collibra, call):
    collibra.enforce_assignments = True
    table = collibra.add_table("dwh>orders")

    def outcome():
        scope = call("GET", f"/assignments/asset/{table}").json().get("scope", {}).get("name")
        reply = call("POST", "/attributes/bulk", [{"assetId": table, "typeId": ids.RESULT, "value": True}])
        return scope, reply.status_code

    collibra.add_scoped_assignment(ids.TABLE, domains=[ids.SALES_DOMAIN], add=[ids.RESULT], name="Unrelated")
    assert outcome() == (None, 400)
    collibra.add_scoped_assignment(ids.TABLE, communities=[ids.COMPANY_COMMUNITY], add=[ids.RESULT], name="Company")
    assert outcome() == ("Company", 201)
    collibra.add_scoped_assignment(ids.TABLE, domains=[ids.PHYSICAL_DOMAIN], name="Tables")
    assert outcome() == ("Tables", 400)
    assert len(call("GET", f"/assignments/assetType/{ids.TABLE}").json()) == 4


def test_validation_applies_a_restriction_to_the_other_end(collibra, call):
    collibra.enforce_assignments = True
    collibra.restrict(ids.COLUMN, ids.COLUMN_PART_OF_TABLE, ids.VIEW)
    column = collibra.add_asset("id", ids.COLUMN, ids.PHYSICAL_DOMAIN)
    for type_id, status in ((ids.TABLE, 400), (ids.VIEW, 201)):
        table = collibra.add_table(f"dwh>{status}", type_id=type_id)
        relation = {"typeId": ids.COLUMN_PART_OF_TABLE, "sourceId": column, "targetId": table}
        assert call("POST", "/relations/bulk", [relation]).status_code == status
