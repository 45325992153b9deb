"""What goes when a check is deleted, and what is never changed."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, active_names, cases, figures, link, names, script_asset, sync_and_verify

POLICY = "removal.on_removed"


def test_a_deleted_check_loses_its_asset_also_as_the_last_of_its_dataset_or_with_it(tool, soda, collibra, orders):
    tool.set(POLICY, "delete")
    soda.add_check(orders, "stays")
    tool.sync()
    before = collibra.dump()
    emptied, dropped = soda.add_dataset("emptied"), soda.add_dataset("dropped", attributes={"rulebook": "Sales"})
    checks = [soda.add_check(each, "goes", attributes={"dimension": "Validity"}) for each in (orders, emptied, dropped)]
    tool.sync()
    soda.remove_check(checks[0])
    soda.remove_check(checks[1])
    soda.remove_dataset(dropped)

    result = sync_and_verify(tool)

    assert result.counts["checks_deleted"] == 3
    assert collibra.dump() == before


def test_a_retired_asset_loses_its_results_and_returns_with_its_check(tool, soda, orders):
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "returns", tested=4, failed=1)
    tool.sync()
    asset = tool.asset("returns")

    soda.remove_check(check)
    sync_and_verify(tool)
    assert (asset.status_id, figures(tool, "returns")) == (ids.OBSOLETE, (None,) * 5)
    assert tool.values("returns", ids.URL) == [link(check["cloudUrl"])]

    soda.add_check(orders, "returns", tested=4, failed=1, id=check["id"])
    sync_and_verify(tool)
    assert (asset.status_id, figures(tool, "returns")) == (ids.CANDIDATE, (True, 4, 1, 3, 75))


def test_an_asset_outside_the_configured_domains_is_not_removed(tool, soda, collibra, orders):
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "archived")
    tool.sync()
    collibra.change_asset(tool.asset("archived").id, domain_id=collibra.add_domain("Archive"))
    soda.remove_check(check)

    tool.assert_in_sync()
    assert names(tool) == ["archived", "stays"]


def test_stewards_assets_stay_even_when_they_link_to_a_soda_check(tool, soda, collibra, orders):
    tool.set(POLICY, "delete")
    live, doomed = soda.add_check(orders, "live"), soda.add_check(orders, "doomed")
    tool.sync()
    urls = {
        "Own metric": "https://wiki.example",
        "Cites a live check": live["cloudUrl"],
        "Cites a doomed check": doomed["cloudUrl"],
    }
    for name, url in urls.items():
        asset = collibra.add_asset(name, ids.METRIC, ids.DEFAULT_DOMAIN)
        collibra.add_attribute(asset, ids.URL, link(url))
        collibra.add_attribute(asset, ids.RESULT, False)
    expected = {label: each for label, each in collibra.dump().items() if each["display_name"] in urls}
    soda.remove_check(doomed)

    sync_and_verify(tool, retire_leftovers=True)

    assert names(tool) == sorted([*urls, "live"])
    assert expected.items() <= collibra.dump().items()
    assert cases(tool.sync(), "another account created") == ["Cites a doomed check"]


@pytest.mark.parametrize("adopted", [False, True])
def test_what_stewards_added_to_a_live_checks_asset_stays(tool, soda, collibra, orders, adopted):
    check = soda.add_check(orders, "kept", column="id", attributes={"description": "Ours", "dimension": "Validity"})
    other = soda.add_check(orders, "other")
    if adopted:
        script_asset(collibra, "kept___orders", check["cloudUrl"])
    tool.sync()
    asset = tool.asset("kept")
    links = [link("https://ci.example/checks/7"), link(other["cloudUrl"])]
    for type_id, value in [(ids.DESCRIPTION, "Theirs"), (ids.TAGS, ["PII"]), *((ids.URL, each) for each in links)]:
        collibra.add_attribute(asset.id, type_id, value)
    collibra.add_relation(ids.COMPLIES_TO, collibra.add_table("dwh>mart>sales"), asset.id)
    collibra.add_relation(ids.METRIC_TO_DIMENSION, asset.id, ids.DIMENSIONS["Accuracy"])
    collibra.change_asset(asset.id, status_id=ids.ACCEPTED)
    check.update(attributes={}, column="total")

    sync_and_verify(tool)

    assert (tool.asset("kept"), asset.status_id) == (asset, ids.ACCEPTED)
    assert (tool.values("kept", ids.DESCRIPTION), tool.values("kept", ids.TAGS)) == (["Theirs"], [["PII"]])
    assert tool.values("kept", ids.URL) == [link(check["cloudUrl"]), *links]
    assert tool.related("kept") == ["dwh>mart>sales", f"{ORDERS}>total(column)"]
    assert tool.related("kept", ids.METRIC_TO_DIMENSION) == ["Accuracy"]


def test_two_organisations_share_a_domain_and_each_removes_only_its_own(tool, soda, collibra):
    tool.set(POLICY, "delete")

    def become(organisation, *checks):
        for dataset in list(soda.datasets.values()):
            soda.remove_dataset(dataset)
        soda.organisation = organisation
        dataset = soda.add_dataset("orders")
        for name in checks:
            soda.add_check(dataset, name, id=name)

    script_asset(collibra, "of a third", "https://cloud.soda.io/o/third/checks/a")
    for organisation in ("first", "second"):
        become(organisation, "a", "b")
        sync_and_verify(tool)
    assert names(tool) == ["a", "a", "b", "b", "of a third"]

    become("first", "a")
    sync_and_verify(tool, retire_leftovers=True)
    assert names(tool) == ["a", "a", "b", "of a third"]
    assert tool.values("b", ids.URL) == [link("https://cloud.soda.io/o/second/checks/b")]


def test_two_deployments_on_one_organisation_leave_each_other_alone(tool, soda):
    def run_as(team, domain):
        tool.set("soda.attributes.soda_collibra_sync_dataset_attribute", team)
        tool.set("collibra.domains", {"soda_collibra_default_domain": domain})
        sync_and_verify(tool)

    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    teams = {"ops": ids.DEFAULT_DOMAIN, "sales": ids.SALES_DOMAIN}
    checks = {team: soda.add_check(soda.add_dataset(team, attributes={team: True}), team) for team in teams}
    for team, domain in teams.items():
        run_as(team, domain)
    soda.remove_check(checks["sales"])

    run_as("ops", teams["ops"])
    assert {asset.display_name: asset.domain_id for asset in tool.assets()} == teams
    assert active_names(tool) == ["ops", "sales"]

    run_as("sales", teams["sales"])
    assert active_names(tool) == ["ops"]


@pytest.mark.parametrize("listed_as", ["name", "id"])
def test_an_earlier_accounts_work_is_managed_once_it_is_listed(tool, soda, collibra, orders, listed_as):
    check = soda.add_check(orders, "handed over", attributes={"description": "Old", "dimension": "Validity"})
    script_asset(collibra, "handed over___orders", check["cloudUrl"])
    tool.sync()
    collibra.account = collibra.add_user("new-sync@shop.example")
    check.update(attributes={"description": "New", "dimension": "Accuracy"}, evaluationStatus="fail")

    sync_and_verify(tool)
    assert tool.values("handed over", ids.RESULT) == [False]
    assert tool.values("handed over", ids.DESCRIPTION) == ["Old"]
    assert tool.related("handed over", ids.METRIC_TO_DIMENSION) == ["Accuracy", "Validity"]

    tool.set("collibra.previous_accounts", ["nobody", {"name": "Soda-Sync", "id": ids.SYNC_ACCOUNT.upper()}[listed_as]])
    result = tool.sync()
    assert tool.values("handed over", ids.DESCRIPTION) == ["New"]
    assert tool.related("handed over", ids.METRIC_TO_DIMENSION) == ["Accuracy"]
    assert (result.exit_code, cases(result, "previous_accounts")) == (3, ["nobody"])
    tool.config["collibra"]["previous_accounts"].remove("nobody")
    tool.assert_in_sync()


def test_a_stewards_asset_in_another_domain_only_refers_to_a_check(tool, soda, collibra, orders):
    check = soda.add_check(orders, "check", tested=100, failed=2)
    kpi = collibra.add_asset("Revenue KPI", ids.METRIC, collibra.add_domain("Finance"))
    collibra.add_attribute(kpi, ids.URL, link(check["cloudUrl"]))
    sync_and_verify(tool)
    collibra.add_attribute(kpi, ids.PASSING_FRACTION, 95)

    sync_and_verify(tool)

    assert names(tool) == ["Revenue KPI", "check"]
    assert (figures(tool, "Revenue KPI")[:4], figures(tool, "check")[4]) == ((None,) * 4, 98)


def test_a_stray_404_does_not_make_an_adopted_asset_a_leftover(tool, sandbox, soda, collibra, orders):
    asset = script_asset(collibra, "check___orders", soda.add_check(orders, "check")["cloudUrl"])
    sandbox.faults.add("status", "collibra", "GET", "/2.0/attributes", status=404)

    result = tool.sync(retire_leftovers=True)

    assert (result.exit_code, sandbox.writes()) == (1, [])
    assert collibra.asset(asset)


def test_creates_are_held_while_the_link_type_is_unassigned_and_no_asset_has_a_link(tool, soda, collibra, orders):
    collibra.predicate_and_url_assigned = False
    soda.add_check(orders, "check")
    script_asset(collibra, "check___orders")

    assert (tool.sync().exit_code, names(tool)) == (3, ["check___orders"])
