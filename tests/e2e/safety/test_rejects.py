"""One bad record costs one record, and a general cause costs few requests."""

import re

import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import (
    WRITES,
    add_checks,
    change_everything,
    constants,
    give_owner,
    names,
    refuse_descriptions,
    sent,
    spoil,
    tally,
)
from tests.support import BANNER, CUSTOM_MAPPING, warnings_of

GENERAL = "Collibra refuses every"


def rejects_of(result):
    return [(each["kind"], each["check"]) for each in result.to_dict()["rejects"]]


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_refused_value_costs_that_value(tool, sandbox, collibra, status):
    spoil(add_checks(sandbox, 20)[7:8])
    refuse_descriptions(collibra, status)

    ran = tool.process() if status == 400 else tool.command()

    assert ran.code == 3
    assert re.search(rf"orders 007: Description: {status} \w+: Not that one", ran.out)
    assert BANNER not in ran.out
    assert GENERAL not in ran.text
    assert (tally(tool, ids.DESCRIPTION), tally(tool, ids.RESULT)) == ({"Fine": 19}, {True: 20})


def test_a_refused_asset_costs_that_asset(tool, sandbox, collibra):
    add_checks(sandbox, 20)
    collibra.refuse(lambda method, route, item: item.get("displayName") == "orders 003")

    result = tool.sync()

    assert rejects_of(result) == [("asset", "orders 003")]
    assert result.counts["checks_created"] == 19
    assert tally(tool, ids.RESULT) == {True: 19}


def test_a_refused_relation_costs_that_relation(tool, sandbox, collibra):
    add_checks(sandbox, 10)[4]["attributes"]["dimension"] = "Validity"
    collibra.refuse(lambda method, route, item: item.get("targetId") == ids.DIMENSIONS["Validity"])

    assert rejects_of(tool.sync()) == [("relation", "orders 004")]
    assert len(collibra.related(ids.DIMENSIONS["Completeness"], ids.METRIC_TO_DIMENSION)) == 9
    assert tool.related("orders 004") == ["dwh>shop>public>orders>id(column)"]


def test_a_refused_removal_costs_that_removal(tool, sandbox, soda, collibra):
    checks = add_checks(sandbox, 5)
    tool.sync()
    locked = tool.asset("orders 001").id
    collibra.refuse(lambda method, route, item: item == locked)
    for check in checks[:4]:
        soda.remove_check(check)

    result = tool.sync()

    assert (rejects_of(result), result.counts["checks_deleted"]) == ([("asset", "orders 001")], 3)
    assert names(tool) == ["orders 001", "orders 004"]


def test_a_refused_dataset_update_costs_that_update(tool, sandbox, soda):
    add_checks(sandbox, 1)
    add_checks(sandbox, 1, "payments")
    give_owner(sandbox, "sales.steward@shop.example")
    soda.refuse(lambda dataset, body: dataset["name"] == "orders")

    assert rejects_of(tool.sync()) == [("dataset", "")]
    assert [soda.owners(each) for each in soda.datasets.values()] == [set(), {"sales.steward@shop.example"}]


def test_an_asset_that_a_steward_deletes_in_mid_run_costs_no_other(tool, sandbox, collibra):
    add_checks(sandbox, 3)
    sandbox.faults.add("call", None, *WRITES[3], callback=lambda: collibra.remove_asset(tool.asset("orders 001").id))

    assert {check for _, check in rejects_of(tool.sync())} == {"orders 001"}
    assert tally(tool, ids.RESULT) == {True: 2}


def test_a_value_that_its_type_cannot_take_is_never_sent(tool, sandbox, collibra):
    weight = collibra.add_attribute_type("Weight", "Numeric")
    tool.set(CUSTOM_MAPPING, {"weight": weight})
    add_checks(sandbox, 3, weight=2)[1]["attributes"]["weight"] = "heavy"

    assert rejects_of(tool.sync()) == [("value", "orders 001")]
    assert (tally(tool, weight), tally(tool, ids.RESULT)) == ({2: 2}, {True: 3})
    assert all(each.status < 300 for each in sandbox.writes())


@pytest.mark.parametrize("count", [1, 12])
def test_a_refused_new_value_does_not_leave_the_old_one_standing(tool, sandbox, collibra, count):
    checks = add_checks(sandbox, 14)
    tool.sync()
    spoil(checks[:count])
    refuse_descriptions(collibra)

    result = tool.sync()

    assert len(rejects_of(result)) == count
    assert tally(tool, ids.DESCRIPTION) == {"Fine": 14 - count}
    assert GENERAL not in warnings_of(result)


@pytest.mark.parametrize("damage", [{"evaluationStatus": None}, {"attributes": "text"}, {"datasets": 7}, {"name": []}])
def test_an_unreadable_check_is_rejected_alone_and_keeps_its_asset(tool, sandbox, soda, damage):
    damaged, other = add_checks(sandbox, 2)
    tool.sync()
    soda.set_result(other, "fail")
    damaged.update(damage)

    result = tool.sync()

    assert (result.exit_code, [kind for kind, _ in rejects_of(result)]) == (3, ["source"])
    assert [tool.values(name, ids.RESULT) for name in names(tool)] == [[True], [False]]


def test_an_unreadable_dataset_keeps_the_assets_of_its_checks(tool, sandbox, soda):
    add_checks(sandbox, 2)
    add_checks(sandbox, 1, "payments")
    tool.sync()
    next(iter(soda.datasets.values()))["owners"] = "nobody"

    assert tool.process().code == 3
    assert tally(tool, ids.RESULT) == {True: 3}


@pytest.mark.parametrize(
    ("route", "status", "code"), [("/assets", 403, 3), ("/attributes", 403, 3), ("/assets", 500, 1)]
)
def test_a_general_cause_stops_the_splitting_and_is_named(tool, sandbox, collibra, route, status, code):
    add_checks(sandbox, 120)
    tool.set("http.max_workers", 1)
    collibra.refuse(lambda method, path, item: path.startswith(route), status, "No.")

    ran = tool.process() if route == "/attributes" else tool.command(constants=constants(MAX_RETRIES=0))

    assert ran.code == code
    assert ran.err.count(f"{GENERAL} POST of {route[1:]} in the domain Soda Checks") == 1
    assert ("Ask your Collibra admin" in ran.err) == (status == 403)
    assert len(sent(sandbox, "POST", route)) <= 16
    assert (len(tool.assets()), tally(tool, ids.RESULT)) == (0 if route == "/assets" else 120, {})


@pytest.mark.parametrize("status", [400, 403])
def test_a_refused_type_costs_only_that_type(tool, sandbox, collibra, status):
    add_checks(sandbox, 120)
    tool.set("http.max_workers", 1)
    collibra.refuse(lambda method, route, item: item.get("typeId") == ids.URL, status)

    result = tool.sync()

    assert f"{GENERAL} POST of attributes of the type URL" in warnings_of(result)
    assert len(rejects_of(result)) == 120
    assert len(sandbox.writes()) < 45
    assert (tally(tool, ids.URL), tally(tool, ids.RESULT)) == ({}, {True: 120})
    assert (result.counts["checks_created"], result.counts["checks_updated"]) == (120, 0)


def test_a_forbidden_domain_does_not_cost_another(tool, sandbox, soda, collibra):
    add_checks(sandbox, 20)
    add_checks(sandbox, 20, "payments")
    next(iter(soda.datasets.values()))["attributes"] = {"rulebook": "Sales"}
    collibra.refuse(lambda method, route, item: item.get("domainId") == ids.SALES_DOMAIN, 403)

    assert "in the domain Sales" in warnings_of(tool.sync())
    assert names(tool) == [f"payments {number:03}" for number in range(20)]


def test_a_permission_lost_in_mid_run_stops_the_splitting(tool, sandbox):
    add_checks(sandbox, 200)
    tool.set("http.max_workers", 1)
    sandbox.faults.add("status", None, *WRITES[3], after=1, times=None, status=403)

    result = tool.sync()

    assert result.exit_code == 3
    assert GENERAL in warnings_of(result)
    assert len(sent(sandbox, *WRITES[3])) < 80
    assert tally(tool, ids.RESULT) == {True: 50}


@pytest.mark.parametrize("status", [400, 403])
def test_a_first_batch_of_bad_values_is_not_taken_for_a_general_cause(tool, sandbox, collibra, status):
    spoil(add_checks(sandbox, 20))
    add_checks(sandbox, 3, "payments")
    tool.set("http.max_workers", 1)
    refuse_descriptions(collibra, status)

    ran = tool.command(constants=constants(BATCH_SIZE=10))

    assert "Rejected records (20)" in ran.out
    assert GENERAL not in ran.text
    assert tally(tool, ids.DESCRIPTION) == {"Fine": 3}


def test_assets_that_waited_behind_bad_ones_land_whole(tool, sandbox, collibra):
    add_checks(sandbox, 12)
    add_checks(sandbox, 12, "payments")
    tool.set("http.max_workers", 1)
    collibra.refuse(lambda method, route, item: item.get("displayName", "").startswith("orders"))

    ran = tool.command(constants=constants(BATCH_SIZE=10))

    assert "Checks created: 12" in ran.out
    assert "Rejected records (12)" in ran.out
    assert tally(tool, ids.RESULT) == {True: 12}
    assert all(tool.related(name) for name in names(tool))


def test_one_good_value_among_many_that_stay_bad_lands(tool, sandbox, collibra):
    checks = add_checks(sandbox, 60)
    spoil(checks)
    refuse_descriptions(collibra)
    tool.sync()
    spoil(checks[-1:], "Mended")

    assert len(rejects_of(tool.sync())) == 59
    assert tally(tool, ids.DESCRIPTION) == {"Mended": 1}


def test_a_retirement_whose_results_cannot_be_cleared_keeps_its_status(tool, sandbox, collibra):
    tool.set("removal.on_removed", "retire")
    change_everything(tool)
    collibra.refuse(lambda method, route, item: (method, route) == ("DELETE", "/attributes/bulk"), 403)

    assert tool.sync().exit_code == 3
    assert tool.asset("orders 004").status_id == ids.CANDIDATE


def test_a_500_on_every_soda_update_fails_the_run_early(tool, sandbox):
    for number in range(40):
        add_checks(sandbox, 1, f"table_{number}")
    give_owner(sandbox, "sales.steward@shop.example")
    sandbox.faults.add("status", "soda", "POST", times=None, status=500)

    assert tool.sync().exit_code == 1
    assert len({each.path for each in sandbox.writes() if each.service == "soda"}) < 20
    assert len(tool.assets()) == 40
