"""The owners of a table in Collibra become its dataset's owners in Soda."""

import pytest

from integration.sandbox import ids
from tests.support import warnings_of


def test_mode_replace_changes_owners_but_never_empties_them(tool, collibra, estate, orders):
    tool.set("owners.mode", "replace")
    estate.own_in_soda(orders, "former")
    sales, finance = estate.own(orders.table, "sales"), estate.own(orders.table, "finance")
    collibra.add_responsibility(orders.table, estate.person("steward"), ids.DATA_STEWARD_ROLE)
    ran = tool.command()
    assert (ran.code, estate.owners(orders), estate.updates()) == (0, {"sales", "finance"}, [200])
    assert "Owners synchronized: 2" in ran.out
    assert "shop.public.orders were: former@shop.example; now: finance@shop.example, sales@shop.example" in ran.err
    tool.assert_in_sync()

    collibra.remove_responsibility(sales)
    tool.sync()
    assert estate.owners(orders) == {"finance"}

    collibra.remove_responsibility(finance)
    tool.assert_in_sync()
    assert estate.owners(orders) == {"finance"}


@pytest.mark.parametrize(("root_first", "old_server"), [(True, False), (False, False), (True, True)])
def test_owners_of_table_domain_and_communities_add_up(tool, collibra, estate, orders, root_first, old_server):
    collibra.breadcrumb_root_first, collibra.old_server = root_first, old_server
    elsewhere = collibra.add_domain(
        "Lake", ids.PHYSICAL_DOMAIN_TYPE, collibra.add_community("Lab", ids.COMPANY_COMMUNITY)
    )
    events = estate.pair("events", domain_id=elsewhere)
    estate.own(orders.table, "direct")
    estate.own(ids.PHYSICAL_DOMAIN, "domain")
    estate.own(ids.WAREHOUSE_COMMUNITY, "warehouse")
    estate.own(ids.GOVERNANCE_COMMUNITY, "unrelated")
    collibra.add_responsibility(ids.COMPANY_COMMUNITY, collibra.add_group("Board", [estate.person("company")]))
    tool.sync()
    assert (estate.owners(orders), estate.owners(events)) == ({"direct", "domain", "warehouse", "company"}, {"company"})
    tool.assert_in_sync()

    tool.set("owners", {"inherited": False, "mode": "replace"})
    tool.sync()
    assert (estate.owners(orders), estate.owners(events)) == ({"direct"}, {"company"})


def test_email_matches_in_any_case(tool, soda, collibra, estate, orders):
    soda.add_user("Sales.Steward@shop.example")
    collibra.add_responsibility(orders.table, collibra.add_user(" sales.steward@SHOP.example "))
    tool.sync()
    assert estate.owners(orders) == {"Sales.Steward"}
    tool.assert_in_sync()


def test_disabled_users_stop_being_owners(tool, collibra, estate, orders):
    tool.set("owners.mode", "replace")
    direct, member = estate.person("direct"), estate.person("member")
    collibra.add_responsibility(orders.table, direct)
    collibra.add_responsibility(orders.table, collibra.add_group("Sales", [member, estate.person("stays")]))
    tool.sync()
    assert estate.owners(orders) == {"direct", "member", "stays"}
    collibra.users[direct].enabled = collibra.users[member].enabled = False
    assert tool.sync().counts["ownership_sync_failures"] == 0
    assert estate.owners(orders) == {"stays"}


def test_an_owner_without_a_soda_account_is_a_counted_failure_with_a_warning(tool, collibra, estate, orders):
    estate.own_in_soda(orders, "former")
    unmatched = collibra.add_user("outsider@shop.example")
    for owner in (unmatched, collibra.add_group("Guests", [unmatched]), collibra.add_user(None)):
        collibra.add_responsibility(orders.table, owner)
    result = tool.sync()
    assert (result.ok, result.counts["ownership_sync_failures"], estate.owners(orders)) == (True, 2, {"former"})
    assert "outsider@shop.example" in warnings_of(result)
    assert "no e-mail in Collibra" in warnings_of(result)

    estate.own(orders.table, "sales")
    tool.sync()
    assert estate.owners(orders) == {"former", "sales"}
    tool.assert_in_sync()


def test_the_users_and_groups_that_soda_has_stay_by_default(tool, soda, estate, orders):
    soda.set_owners(orders.dataset, [soda.add_user("former@shop.example"), soda.add_group("On call")])
    estate.own(orders.table, "sales")
    tool.sync()
    assert estate.owners(orders) == {"former", "On call", "sales"}
    tool.assert_in_sync()


def test_a_group_goes_over_as_a_group_only_when_asked_and_soda_has_it(tool, soda, collibra, estate, orders):
    tool.set("owners.mode", "replace")
    soda.add_group("sales TEAM")
    for name, member in (("Sales Team", "seller"), ("Finance", "clerk")):
        collibra.add_responsibility(orders.table, collibra.add_group(name, [estate.person(member)]))
    for groups, owners in ((False, {"seller", "clerk"}), (True, {"sales TEAM", "clerk"}), (False, {"seller", "clerk"})):
        tool.set("owners.groups", groups)
        tool.sync()
        assert estate.owners(orders) == owners
        tool.assert_in_sync()


def test_datasets_without_checks_get_owners_only_when_asked(tool, soda, estate, orders):
    unchecked = estate.pair("unchecked", checked=False)
    soda.add_dataset("uncatalogued")
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", True)
    estate.own(ids.PHYSICAL_DOMAIN, "domain")
    tool.sync()
    assert (estate.owners(orders), estate.owners(unchecked)) == ({"domain"}, set())
    tool.set("owners.all_datasets", True)
    assert "uncatalogued" not in warnings_of(tool.sync())
    assert estate.owners(unchecked) == {"domain"}
    tool.assert_in_sync()


def test_filtered_and_ambiguous_datasets_keep_their_owners(tool, collibra, estate):
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    tool.set("owners.all_datasets", True)
    pairs = [estate.pair(name, attributes={"collibra_sync": name != "off"}) for name in ("on", "off", "twin")]
    collibra.add_table("lake>shop>public>twin")
    estate.own(ids.PHYSICAL_DOMAIN, "domain")
    tool.sync()
    assert [estate.owners(pair) for pair in pairs] == [{"domain"}, set(), set()]


@pytest.mark.parametrize("role", ["", "abc-123"])
def test_without_a_usable_role_no_owner_is_read_or_written(tool, sandbox, estate, orders, role):
    tool.set("collibra.responsibilities.owner_role_id", role)
    estate.own(orders.table, "sales")
    result = tool.sync()
    assert (result.ok, estate.owners(orders), "owner_role_id" in warnings_of(result)) == (True, set(), bool(role))
    assert not [each for each in sandbox.requests if "responsibilities" in each.path]


@pytest.mark.parametrize(
    ("service", "path", "status"),
    [
        ("collibra", "/responsibilities", 403),
        ("collibra", "/responsibilities", 404),
        ("collibra", "/breadcrumb", 403),
        ("soda", "/users", 403),
    ],
)
def test_a_refused_read_leaves_the_owners_and_syncs_the_checks(tool, sandbox, estate, orders, service, path, status):
    estate.own_in_soda(orders, "former")
    estate.own(orders.table, "direct")
    estate.own(ids.COMPANY_COMMUNITY, "company")
    sandbox.faults.add("status", service, "GET", path, times=None, status=status)
    result = tool.sync()
    assert (result.exit_code, len(tool.assets()), estate.owners(orders)) == (3, 1, {"former"})
    assert "No owners are synced" in str(result)


@pytest.mark.parametrize("status", [None, 500])
def test_previous_owners_are_logged_even_when_no_reply_confirms_the_change(tool, sandbox, estate, orders, status):
    tool.set("owners.mode", "replace")
    estate.own_in_soda(orders, "former")
    estate.own(orders.table, "sales")
    sandbox.faults.add("lose_reply", "soda", "POST", times=None, status=status)
    ran = tool.command()
    assert (ran.code != 0, estate.owners(orders)) == (True, {"sales"})
    assert "were: former@shop.example; they may have changed" in ran.err
