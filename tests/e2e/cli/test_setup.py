"""--setup on a stock tenant that refuses unassigned types."""

import os
import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from integration.sandbox import ids
from tests.e2e.cli.admin import Admin, steps_in
from tests.support import command

COMMUNITY = "Data Warehouse"
# The domain, 14 attribute types, the scope and the assignment.
CREATIONS = 17


@pytest.fixture(autouse=True)
def _stock(signed_in, collibra):
    collibra.reset_to_stock()
    collibra.enforce_assignments = True


@pytest.fixture
def setup(sandbox, collibra):
    def run(*flags, community=COMMUNITY):
        sandbox.clear_log()
        admin = {"COLLIBRA_USERNAME": collibra.admin_username, "COLLIBRA_PASSWORD": collibra.admin_password}
        with mock.patch.dict(os.environ, admin | {"SODA_API_KEY_ID": "", "SODA_API_KEY_SECRET": ""}):
            return command("--setup", "--community", community, *flags)

    return run


def listed(ran):
    return re.findall(r"(?m)^  - (?:the|an) .*", ran.out)


def new_assignment(sandbox):
    (body,) = [each.body for each in sandbox.writes() if each.path.endswith("/assignments")]
    return body


def assert_first_score(collibra):
    assert command("--init").code == 0
    ran = command()
    assert ran.code == 0, ran.text
    assert {table.display_name: collibra.quality_tab(table.id).score for table in collibra.assets_of(ids.TABLE)}[
        "orders"
    ]


@pytest.mark.parametrize("old_server", [False, True])
def test_from_a_stock_tenant_to_a_score_with_no_edit(setup, sandbox, collibra, old_server):
    collibra.old_server = old_server
    before = deepcopy(collibra.assignments)

    ran = setup()

    assert (ran.code, len(listed(ran))) == (0, CREATIONS), ran.text
    assert {(each.service, each.method) for each in sandbox.requests} == {("collibra", "GET"), ("collibra", "POST")}
    assert repr(collibra.assignments) == repr(before)
    assert len(steps_in(ran.out.partition("For optional features")[0])) <= 6
    assert '"admin"' not in ran.out
    assert_first_score(collibra)
    assert not re.search("[0-9a-f-]{36}", Path("config.yaml").read_text())


def test_it_works_on_the_recorded_metamodel(setup, collibra, reference):
    collibra.load_metamodel(reference / "recorded" / "collibra-metamodel.json")
    ran = setup()
    assert (ran.code, len(steps_in(ran.out.partition("For optional features")[0]))) == (0, 4), ran.text
    assert_first_score(collibra)


def test_a_finished_tenant_reads_as_finished(setup, collibra):
    Admin(collibra).follow(setup().out)
    assert command("--init").out.count("Everything that the API can confirm is done.") == 2
    assert command().code == 0
    assert any(each.attributes for each in collibra.assets_of(ids.TABLE))


def test_a_dry_run_lists_what_the_real_run_creates_and_a_second_run_nothing(setup, sandbox):
    preview = setup("--dry-run")
    assert sandbox.writes() == []
    assert listed(preview) == listed(setup())
    assert len(sandbox.writes()) == CREATIONS

    for community in (COMMUNITY, "shop "):
        assert "There is nothing to create." in setup(community=community).out
        assert sandbox.writes() == []


@pytest.mark.parametrize("kind", ["status", "lose_reply"])
@pytest.mark.parametrize("after", [0, 3, CREATIONS - 2, CREATIONS - 1])
def test_an_interrupted_run_is_completed_by_the_next(setup, sandbox, collibra, kind, after):
    sandbox.faults.add(kind, "collibra", "POST", after=after, status=504)
    first = setup()
    assert (first.code, len(listed(first))) == (1, after)

    assert len(listed(setup())) == CREATIONS - after - (kind == "lose_reply")
    assert_first_score(collibra)


def test_the_assignment_has_all_of_the_one_that_applied(setup, sandbox, collibra):
    regional = collibra.add_attribute_type("Region", maximum=2, assigned_to=())
    collibra.assign(ids.PARENT_OF_RULES, ids.IS_NULLABLE, via_trait=True)
    collibra.restrict(ids.RULE, ids.COMPLIES_TO, ids.BUSINESS_RULE)
    before = collibra.add_scoped_assignment(ids.RULE, communities=[ids.COMPANY_COMMUNITY], add=[regional])

    assert setup().code == 0

    body = new_assignment(sandbox)
    copied = {each["id"]: each for each in body["characteristicTypes"]}
    assert before.direct.items() <= {key: each.get("max") for key, each in copied.items()}.items()
    assert {ids.IS_NULLABLE, ids.PASSING_FRACTION, ids.RESULT} <= copied.keys()
    assert copied[ids.COMPLIES_TO]["relationTypeRestriction"] == ids.BUSINESS_RULE
    assert copied[ids.RULE_GOVERNS_COLUMN]["relationTypeDirection"] == "TO_TARGET"
    assert (body["statusIds"], body["domainTypeIds"]) == (list(collibra.statuses), [ids.RULEBOOK])


@pytest.mark.parametrize("is_listed", [False, True])
def test_an_inherited_assignment_is_copied_for_the_check_type_alone(setup, sandbox, collibra, is_listed):
    collibra.assignments[ids.PARENT_OF_RULES] = collibra.assignments.pop(ids.RULE)
    collibra.inherited_assignment_listed = is_listed

    assert setup().code == 0

    assert new_assignment(sandbox)["assetTypeId"] == ids.RULE
    assert (setup().code, sandbox.writes()) == (0, [])
    assert_first_score(collibra)


def test_a_scope_that_has_other_domains_too_is_left_alone(setup, sandbox, collibra):
    domain = collibra.add_domain("Soda Checks", community_id=ids.WAREHOUSE_COMMUNITY)
    collibra.add_scoped_assignment(ids.TABLE, domains=[domain, ids.PHYSICAL_DOMAIN])

    ran = setup()

    assert (ran.code, {each.path for each in sandbox.writes()}) == (3, {"/rest/2.0/attributeTypes"})
    assert 'The scope "Regional" has "Soda Checks" and more' in ran.out


def test_a_type_with_our_name_and_another_kind_is_reported(setup, collibra):
    theirs = collibra.add_attribute_type("failing since", assigned_to=())

    ran = setup()

    assert (ran.code, len(listed(ran))) == (3, CREATIONS - 1)
    assert 'The attribute type "failing since" is not of the kind Date' in ran.out
    assert theirs not in collibra.scoped_assignments[ids.RULE][0].direct
    assert_first_score(collibra)


def test_a_missing_permission_is_named_before_any_write(setup, sandbox, collibra):
    ran = command("--setup", "--community", COMMUNITY)
    assert (ran.code, "SYSTEM_ADMINISTRATION" in ran.err, sandbox.writes()) == (1, True, [])

    collibra.may_add_domains = False
    ran = setup()
    assert (ran.code, "DOMAIN_ADD" in ran.err, [each.status for each in sandbox.writes()]) == (1, True, [403])


def test_an_unknown_or_ambiguous_community_is_refused(setup, sandbox, collibra):
    twin = collibra.add_community("data warehouse")
    for name, hint in (("Data Warehous", COMMUNITY), ("DATA WAREHOUSE", twin)):
        ran = setup(community=name)
        assert (ran.code, hint in ran.err, sandbox.writes()) == (2, True, [])
    assert command("--setup").code == 2


def test_a_named_config_gives_the_check_type_and_the_domains(setup, sandbox, collibra):
    sales = collibra.add_domain("Sales")
    Path("mine.yaml").write_text(
        "collibra:\n  domains:\n    soda_collibra_default_domain: Soda Checks\n"
        "    soda_collibra_domain_mapping: {sales: Sales}\n"
    )

    assert setup("--config", "mine.yaml").code == 0

    (assignment,) = collibra.scoped_assignments[ids.METRIC]
    assert (len(assignment.scope.domain_ids), sales in assignment.scope.domain_ids) == (2, True)


def config_with_domain(reference):
    Path("mine.yaml").write_text(f"collibra:\n  domains:\n    soda_collibra_default_domain: {reference}\n")
    return "--config", "mine.yaml"


@pytest.mark.parametrize(("community", "code"), [(COMMUNITY, 0), ("Data Governance Council", 2)])
def test_a_domain_is_created_only_where_the_config_will_find_it(setup, sandbox, community, code):
    flags = config_with_domain(f"{community}>Checks")
    assert (setup(*flags).code, bool(sandbox.writes())) == (code, not code)
    assert (setup(*flags).code, sandbox.writes()) == (code, [])


def test_a_domain_that_was_renamed_is_not_created_again(setup, sandbox, collibra):
    flags = config_with_domain("Team's checks")
    assert 'domain "Team\'s Checks"' in setup(*flags).out
    (domain,) = [each for each in collibra.domains.values() if each.name == "Team's Checks"]
    collibra.domains[domain.id] = replace(domain, name="Quality")

    ran = setup(*flags)

    assert (ran.code, f'"{COMMUNITY}>Quality"' in ran.err, sandbox.writes()) == (2, True, [])


def test_init_takes_the_hand_made_domain_that_was_set_up(setup, collibra):
    collibra.add_domain("Soda Archive")
    domain = collibra.add_domain("Soda Checks", community_id=ids.WAREHOUSE_COMMUNITY)
    setup()
    assert_first_score(collibra)
    assert {each.domain_id for each in collibra.assets_of(ids.RULE)} == {domain}


def test_an_uninstall_ends_with_what_an_admin_can_remove(setup, collibra):
    setup()
    assert_first_score(collibra)

    left = command("--uninstall", "--allow-removals", "99").out.partition("your Collibra admin can then remove:")[2]

    for text in (
        'The scope "Soda Checks"',
        '"Failing Since"',
        '"Soda Table Score"',
        "once they are empty",
        '"soda-sync"',
    ):
        assert text in left
