"""One bad record costs one record, and a systematic failure costs few requests."""

import re

import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import (
    WRITES,
    add_checks,
    give_owner,
    names,
    refuse_descriptions,
    sent,
    spoil,
    tally,
)
from tests.e2e.sync.helpers import active_names
from tests.support import BANNER, CUSTOM_MAPPING, warnings_of

STOPPED = "requests in a row failed"


def rejects_of(result):
    return [(each["kind"], each["check"]) for each in result.to_dict()["rejects"]]


@pytest.mark.parametrize("status", [400, 403, 500, 502])
def test_a_refused_value_costs_that_value(tool, sandbox, collibra, status):
    spoil(add_checks(sandbox, 20)[7:8])
    refuse_descriptions(collibra, status)

    ran = tool.command()

    assert ran.code == 3
    assert re.search(rf"orders 007: Description: {status} \w+: Not that one", ran.out)
    assert BANNER not in ran.out
    assert STOPPED not in ran.text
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
    tool.set("removal.on_removed", "delete")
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
def test_a_refused_new_value_removes_the_old_one(tool, sandbox, collibra, count):
    checks = add_checks(sandbox, 14)
    tool.sync()
    spoil(checks[:count])
    refuse_descriptions(collibra)

    result = tool.sync()

    assert len(rejects_of(result)) == count
    assert tally(tool, ids.DESCRIPTION) == {"Fine": 14 - count}
    assert STOPPED not in warnings_of(result)


@pytest.mark.parametrize("damage", [{"evaluationStatus": None}, {"attributes": "text"}, {"datasets": 7}, {"name": []}])
def test_an_unreadable_check_is_rejected_alone_and_loses_its_pass(tool, sandbox, soda, damage):
    damaged, other = add_checks(sandbox, 2)
    tool.sync()
    soda.set_result(other, "fail")
    damaged.update(damage)

    result = tool.sync()

    assert (result.exit_code, [kind for kind, _ in rejects_of(result)]) == (3, ["source"])
    assert [tool.values(name, ids.RESULT) for name in names(tool)] == [[], [False]]
    assert active_names(tool) == ["orders 000", "orders 001"]


def test_an_unreadable_dataset_keeps_the_assets_of_its_checks_but_not_their_passes(tool, sandbox, soda):
    add_checks(sandbox, 2)
    add_checks(sandbox, 1, "payments")
    tool.sync()
    next(iter(soda.datasets.values()))["owners"] = "nobody"

    assert tool.command().code == 3
    assert active_names(tool) == ["orders 000", "orders 001", "payments 000"]
    assert [tool.values(name, ids.RESULT) for name in names(tool)] == [[], [], [True]]


@pytest.mark.parametrize(
    ("route", "status", "code", "most_requests"),
    [("/assets", 403, 3, 20), ("/attributes", 403, 3, 200), ("/assets", 500, 1, 35), ("/attributes", 503, 1, 200)],
)
def test_a_systematic_failure_stops_the_splitting(tool, sandbox, collibra, route, status, code, most_requests):
    add_checks(sandbox, 120)
    tool.set("http.max_workers", 1)
    collibra.refuse(lambda method, path, item: path.startswith(route), status, "No.")

    ran = tool.command()

    assert ran.code == code
    assert "Records not attempted: " in ran.err
    assert ("Ask your Collibra admin" in ran.err) == (status == 403)
    assert len(sent(sandbox, "POST", route)) <= most_requests
    assert (len(tool.assets()), tally(tool, ids.RESULT)) == (0 if route == "/assets" else 120, {})


def test_a_forbidden_type_costs_only_that_type(tool, sandbox, collibra):
    add_checks(sandbox, 120)
    tool.set("http.max_workers", 1)
    collibra.refuse(lambda method, route, item: item.get("typeId") == ids.URL, 403)

    result = tool.sync()

    assert f"5 POST {STOPPED} for attributes of the type URL in the domain Soda Checks" in warnings_of(result)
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


def test_one_good_value_among_99_different_refused_ones_is_written(tool, sandbox, collibra):
    for number, check in enumerate(add_checks(sandbox, 100)[:99]):
        spoil([check], f"Bad {number}")
    refuse_descriptions(collibra)

    assert len(rejects_of(tool.sync())) == 99
    assert (tally(tool, ids.DESCRIPTION), tally(tool, ids.RESULT)) == ({"Fine": 1}, {True: 100})


def test_a_value_that_always_causes_a_502_is_the_only_one_missing(tool, sandbox, collibra):
    spoil(add_checks(sandbox, 50)[7:8])
    refuse_descriptions(collibra, 502)

    for _ in range(2):
        result = tool.sync()
        assert (result.exit_code, rejects_of(result)) == (3, [("value", "orders 007")])
        assert (tally(tool, ids.DESCRIPTION), tally(tool, ids.RESULT)) == ({"Fine": 49}, {True: 50})
        assert len(collibra.related(ids.DIMENSIONS["Completeness"], ids.METRIC_TO_DIMENSION)) == 50


def test_a_500_on_every_soda_update_fails_the_run_early(tool, sandbox):
    tool.set("owners.max_changes", 40)
    for number in range(40):
        add_checks(sandbox, 1, f"table_{number}")
    give_owner(sandbox, "sales.steward@shop.example")
    sandbox.faults.add("status", "soda", "POST", times=None, status=500)

    assert tool.sync().exit_code == 1
    assert len({each.path for each in sandbox.writes() if each.service == "soda"}) < 20
    assert len(tool.assets()) == 40


@pytest.mark.parametrize(("bad", "good", "code"), [(26, 0, 3), (25, 0, 0), (26, 1, 0)])
def test_the_tolerance_does_not_cover_a_type_that_is_always_refused(tool, sandbox, collibra, bad, good, code):
    spoil(add_checks(sandbox, bad + good)[:bad])
    refuse_descriptions(collibra)
    tool.set("rejects.reject_value", 100)

    assert tool.command().code == code


def test_the_tolerance_does_not_cover_a_domain_in_which_every_value_is_forbidden(tool, sandbox):
    add_checks(sandbox, 4)
    sandbox.faults.add("status", "collibra", "POST", "/attributes/bulk", times=None, status=403)
    tool.set("rejects.reject_value", 100)

    assert tool.command().code == 3
