"""check_relations: from a check to the assets that one of its attributes names."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import cases, sync_and_verify

ENTRY = {"attribute": "business_rule", "relation_type": ids.IMPLEMENTED_BY}
UNKNOWN_ID = "00000000-0000-0000-0000-00000000dead"


@pytest.fixture
def add_rule(collibra):
    rulebook = collibra.add_domain("Business Rules")
    return lambda name, domain=rulebook, **fields: collibra.add_asset(name, ids.BUSINESS_RULE, domain, **fields)


@pytest.fixture
def add_check(tool, sandbox, orders):
    tool.config = sandbox.rule_config()
    tool.set("check_relations", [ENTRY])
    return lambda name, rules: sandbox.soda.add_check(orders, name, attributes={"business_rule": rules})


def asset_of(collibra, name):
    (asset,) = [each for each in collibra.assets_of(ids.RULE) if each.display_name == name]
    return asset.id


def rules_of(collibra, name, relation_type=ids.IMPLEMENTED_BY):
    return collibra.related(asset_of(collibra, name), relation_type)


@pytest.mark.usefixtures("either_way_of_reading")
def test_a_rule_is_found_by_full_name_display_name_or_id(tool, collibra, add_rule, add_check):
    first = add_rule("BR-1", display_name="Orders are complete")
    for name in ("BR-10", "Net, gross and tax agree", "Twin", "TWIN"):
        add_rule(name)
    expected = {
        " br-1 ": ["BR-1"],
        "ORDERS ARE COMPLETE": ["BR-1"],
        first.upper(): ["BR-1"],
        "BR-1, br-10, Orders are complete": ["BR-1", "BR-10"],
        "Net, gross and tax agree": ["Net, gross and tax agree"],
        "TWIN": ["TWIN"],
    }
    for number, value in enumerate(expected):
        add_check(f"check {number}", value)
    add_check("list", ["Net, gross and tax agree", "BR-10"])

    result = sync_and_verify(tool)

    assert [rules_of(collibra, f"check {number}") for number in range(len(expected))] == list(expected.values())
    assert rules_of(collibra, "list") == ["BR-10", "Net, gross and tax agree"]
    assert result.to_dict()["counts"]["other_relations_created"] == 9


@pytest.mark.usefixtures("either_way_of_reading")
def test_a_missing_or_ambiguous_name_is_a_warning_and_creates_nothing(tool, collibra, table, add_rule, add_check):
    add_rule("Known")
    add_rule("Twice")
    add_rule("Twice", collibra.add_domain("Archive"))
    add_check("check", ["Known", "Twice", "Unknown", table])

    result = sync_and_verify(tool)

    assert rules_of(collibra, "check") == ["Known"]
    assert set(cases(result, "attribute business_rule that Collibra does not have")) == {"Unknown", table}
    assert [case.partition(":")[0] for case in cases(result, "that fit several assets")] == ["Twice"]
    assert len(collibra.assets_of(ids.BUSINESS_RULE)) == 3


def test_a_domain_settles_an_ambiguous_name(tool, collibra, add_rule, add_check):
    archive = collibra.add_domain("Archive")
    other, meant = add_rule("Twice"), add_rule("Twice", archive)
    add_check("check", "Twice")
    tool.set("check_relations", [{**ENTRY, "domain": archive}])

    sync_and_verify(tool)

    assert [len(collibra.related(each, ids.IMPLEMENTED_BY)) for each in (other, meant)] == [0, 1]


def test_a_changed_name_moves_the_relation_and_leaves_a_stewards_own(tool, collibra, add_rule, add_check):
    rules = {name: add_rule(name) for name in ("Old", "New", "Steward's")}
    check = add_check("check", "Old")
    tool.sync()
    collibra.add_relation(ids.IMPLEMENTED_BY, asset_of(collibra, "check"), rules["Steward's"])

    check["attributes"]["business_rule"] = "New"
    sync_and_verify(tool)
    assert rules_of(collibra, "check") == ["New", "Steward's"]

    del check["attributes"]["business_rule"]
    sync_and_verify(tool)
    assert rules_of(collibra, "check") == ["Steward's"]


def test_a_warning_names_the_domain_that_was_searched(tool, collibra, add_rule, add_check):
    add_rule("Rule")
    add_check("check", "Rule")
    tool.set("check_relations", [{**ENTRY, "domain": collibra.add_domain("Archive")}])

    assert cases(tool.sync(), "that the domain Archive does not have") == ["Rule"]


def test_an_attribute_that_no_check_has_is_a_warning_in_a_full_run(tool, add_check):
    add_check("check", "Rule")
    tool.set("check_relations", [{**ENTRY, "attribute": "business_rules"}])

    assert cases(tool.sync(), "that no synced check has") == ["business_rules"]
    assert cases(tool.sync(datasets=["orders"]), "that no synced check has") == []


def test_a_mass_removal_is_held_although_relations_of_another_type_are_added(tool, collibra, add_rule, add_check):
    rule = add_rule("Rule")
    add_rule("Policy")
    for number in range(60):
        add_check(f"check {number}", "Rule")["attributes"]["policy"] = "Policy"
    tool.sync()
    collibra.change_asset(rule, name="Renamed", display_name="Renamed")
    follows = collibra.add_relation_type("follows", ids.RULE, ids.BUSINESS_RULE)
    tool.set("check_relations", [ENTRY, {"attribute": "policy", "relation_type": follows}])

    assert tool.sync().exit_code == 3
    assert len(collibra.related(rule, ids.IMPLEMENTED_BY)) == 60


def test_a_check_can_be_the_target_of_the_relation(tool, collibra, glossary, add_check):
    measured_by = collibra.add_relation_type("is measured by", ids.BUSINESS_TERM, ids.RULE)
    collibra.add_asset("Revenue", ids.CRITICAL_DATA_ELEMENT, glossary)
    add_check("check", "Revenue")
    tool.set("check_relations", [{**ENTRY, "relation_type": measured_by}])

    sync_and_verify(tool)

    assert rules_of(collibra, "check", measured_by) == ["Revenue"]


def test_a_check_that_is_named_after_its_rule_is_not_a_candidate(tool, collibra, add_rule, add_check):
    enforces = collibra.add_relation_type("enforces", ids.RULE, ids.GOVERNANCE_ASSET)
    add_rule("BR-1", display_name="Total is positive")
    add_check("Total is positive", "Total is positive")
    tool.set("check_relations", [{**ENTRY, "relation_type": enforces}])

    sync_and_verify(tool)

    assert rules_of(collibra, "Total is positive", enforces) == ["BR-1"]


def test_entries_may_share_a_relation_type(tool, collibra, add_rule, add_check):
    add_rule("First")
    add_rule("Second")
    add_check("check", "First")["attributes"]["policy"] = "Second, First"
    tool.set("check_relations", [ENTRY, {**ENTRY, "attribute": "policy"}])
    sync_and_verify(tool)
    assert rules_of(collibra, "check") == ["First", "Second"]

    tool.set("check_relations", [ENTRY, {**ENTRY, "attribute": "policy", "domain": UNKNOWN_ID}])
    tool.sync()
    assert rules_of(collibra, "check") == ["First", "Second"]


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"relation_type": UNKNOWN_ID}, "Collibra has no relation type"),
        ({"relation_type": ids.COLUMN_PART_OF_TABLE}, "Neither end"),
        ({"relation_type": ids.RULE_GOVERNS_COLUMN}, "already links checks to tables or columns"),
        ({"domain": UNKNOWN_ID}, "Collibra has no domain"),
    ],
)
def test_an_invalid_entry_is_off_and_reported(tool, collibra, add_check, changed, reason):
    add_check("check", "Rule")
    tool.set("check_relations", [{**ENTRY, **changed}])

    (disabled,) = tool.sync().to_dict()["disabled"]

    assert disabled["key"] == f"check_relations.0.{next(iter(changed))}"
    assert reason in disabled["reason"]
    assert rules_of(collibra, "check") == []
    assert tool.command("--test-collibra").code == 2


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (ENTRY, "Give a list"),
        ([{"attribute": "business_rule"}], "check_relations.0.relation_type"),
        ([{**ENTRY, "domian": UNKNOWN_ID}], "Use attribute, relation_type and domain."),
    ],
)
def test_a_malformed_entry_stops_the_run(tool, sandbox, value, message):
    tool.set("check_relations", value)

    ran = tool.command()

    assert (ran.code, list(sandbox.requests)) == (2, [])
    assert message in ran.err


def test_the_write_test_tries_each_entry(tool, add_rule, add_check):
    add_rule("Rule")

    ran = tool.command("--test-write")

    assert ran.code == 0
    assert "check_relations.0.relation_type" in ran.out


@pytest.mark.parametrize(("name", "written"), [("Straße", "STRASSE"), ("STRASSE", "Straße")])
def test_full_and_narrowed_runs_agree_that_a_sharp_s_is_not_a_double_s(
    tool, soda, collibra, add_rule, add_check, name, written
):
    add_rule(name)
    add_check("other letters", written)
    customers = soda.add_dataset("customers")
    soda.add_check(customers, "other case", attributes={"business_rule": name.lower()})
    # With this many names, a full run lists all rules, whereas a narrowed run searches for each name.
    many = [f"Rule {number}" for number in range(20)]
    soda.add_check(customers, "many", attributes={"business_rule": many})

    seen = []
    for options in ({}, {"datasets": "orders"}, {}):
        assert tool.sync(**options).ok
        seen.append((rules_of(collibra, "other letters"), rules_of(collibra, "other case")))

    assert seen == [([], [name])] * 3


def test_the_name_of_a_dimension_is_compared_in_the_same_way(tool, soda, collibra, orders):
    collibra.add_asset("Maß", ids.DIMENSION, ids.DIMENSIONS_DOMAIN)
    for name in ("MASS", "maß"):
        soda.add_check(orders, name, attributes={"dimension": name})

    sync_and_verify(tool)

    assert [tool.related(name, ids.METRIC_TO_DIMENSION) for name in ("MASS", "maß")] == [[], ["Maß"]]
