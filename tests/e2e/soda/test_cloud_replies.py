"""Replies of Soda Cloud that are endless, shifting, unreadable or untrue."""

import json
import time
import tracemalloc

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from integration.sandbox.soda import listings
from tests.core_results import contract, item, scan


def nested(depth):
    value = "x"
    for _ in range(depth):
        value = [value]
    return value


UNREADABLE = pytest.mark.parametrize(
    ("value", "cause"),
    [(nested(600), "nested more than 50 levels"), (float("inf"), "too large"), ("caf\udce9", "not UTF-8")],
    ids=["deep", "huge", "byte"],
)


@pytest.fixture
def orders(soda, collibra, tool):
    dataset = soda.add_dataset("orders")
    soda.add_check(dataset, "A")
    table = collibra.add_table("dwh>shop>public>orders")
    soda.add_user("sales@shop.example")
    soda.add_group("Sales")
    collibra.add_responsibility(table, collibra.add_user("sales@shop.example"))
    soda.define_attribute("team", "text")
    tool.set("dataset_attributes", {"domain": "team"})
    return dataset


@pytest.fixture
def rewrite(monkeypatch):
    """Changes each page of the listing of these items before the sandbox sends it."""
    original = listings._page

    def install(target, change):
        def page(items, order, query, **options):
            reply = original(items, order, query, **options)
            if items.keys() == target.keys():
                change(reply.body, [items[key] for key in order])
            return reply

        monkeypatch.setattr(listings, "_page", page)

    return install


@pytest.mark.parametrize(
    ("listing", "code"), [("checks", 1), ("datasets", 1), ("users", 3), ("attribute_definitions", 3)]
)
def test_an_endless_listing_ends_the_run(tool, sandbox, soda, orders, rewrite, listing, code):
    pages = 2**31 - 1

    def endless(body, _):
        body.update(totalPages=pages, totalElements=pages * 1000, content=[])

    rewrite(getattr(soda, listing), endless)
    started = time.monotonic()
    tracemalloc.start()
    try:
        ran = tool.command()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (ran.code, "2,147,483,647 pages" in ran.text) == (code, True)
    assert len([each for each in sandbox.requests if each.service == "soda"]) < 20
    assert peak < 100 * 2**20
    assert time.monotonic() - started < 30


def test_attempts_are_merged_but_remove_nothing(tool, soda, rewrite):
    dataset = soda.add_dataset("orders")
    gone = soda.add_check(dataset, "Gone")
    tool.sync()
    soda.remove_check(gone)
    for number in range(4):
        soda.add_check(dataset, "No missing values", column=f"c{number}")
    attempts = []

    def skip_one(body, items):
        attempts.append(body["size"])
        skipped = len(attempts) % 4
        body["content"][skipped] = items[skipped - 1]

    rewrite(soda.checks, skip_one)
    result = tool.sync()
    assert len(tool.assets()) == 5
    assert "incomplete each time" in json.dumps(result.to_dict())
    assert len(set(attempts)) == len(attempts) > 1


def assert_rejected_and_written(result, folder, cause):
    assert cause in json.dumps(result.to_dict(), allow_nan=False)
    stored = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*") if path.is_file())
    assert "(omitted, because it" in stored


@UNREADABLE
@pytest.mark.parametrize("kind", ["check", "dataset"])
def test_an_unreadable_record_is_rejected_and_keeps_its_asset(tool, soda, tmp_path, kind, value, cause):
    dataset, other = soda.add_dataset("orders"), soda.add_dataset("events")
    check = soda.add_check(dataset, "A")
    tool.sync()
    {"check": check, "dataset": dataset}[kind]["attributes"] = {"description": value}
    soda.add_check(other, "B")
    tool.set("rejects.location", str(tmp_path / "rejects"))
    assert_rejected_and_written(tool.sync(), tmp_path / "rejects", cause)
    assert sorted(asset.display_name for asset in tool.assets()) == ["A", "B"]


def test_a_check_with_an_invalid_byte_in_its_id_keeps_its_asset(tool, soda, orders, rewrite):
    soda.add_check(orders, "B")
    tool.sync()

    def corrupt(body, items):
        body["content"][0] = items[0] | {"id": "\udcff" + items[0]["id"]}

    rewrite(soda.checks, corrupt)
    assert "not UTF-8" in json.dumps(tool.sync().to_dict())
    assert sorted(asset.display_name for asset in tool.assets()) == ["A", "B"]


@UNREADABLE
@pytest.mark.parametrize("version", [3, 4])
def test_an_unreadable_core_check_is_rejected_and_keeps_its_asset(tool, tmp_path, version, value, cause):
    def result(attributes, other_name):
        if version == 3:
            return scan(item("A", attributes=attributes), item(other_name, identity=other_name))
        verified, other = contract(), contract().check_results[0]
        verified.check_results[0].check.attributes = attributes
        other.check.name = other.check.identity = other_name
        verified.check_results.append(other)
        return verified

    assert publish_scan(result({}, "B"), tool.config).ok
    tool.set("rejects.location", str(tmp_path / "rejects"))
    published = publish_scan(result({"description": value}, "C"), tool.config, prune=True)
    assert_rejected_and_written(published, tmp_path / "rejects", cause)
    assert sorted(asset.display_name for asset in tool.assets()) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("field", "reason"),
    [("owners", "owners: Soda accepted the update, but"), ("attributes", "team: Soda accepted the update but")],
)
def test_an_update_that_soda_ignores_is_rejected(tool, soda, orders, field, reason):
    orders["attributes"] = {"team": "Finance"}
    soda.ignored_fields = {field}
    ran = tool.command()
    assert ran.code != 0
    assert reason in ran.text
    assert ("Owners synchronized: 1" in ran.out) == (field != "owners")


@pytest.mark.parametrize("old_route", [False, True])
@pytest.mark.parametrize(("soda_type", "stored"), [("single_select", "APPROVED"), ("multi_select", ["APPROVED"])])
def test_select_attributes_are_read_from_either_route(tool, soda, collibra, old_route, soda_type, stored):
    soda.old_attributes_route = old_route
    dataset = soda.add_dataset("orders")
    soda.add_check(dataset, "A")
    collibra.add_table(
        "dwh>shop>public>orders",
        domain_id=collibra.add_domain("Approved", ids.PHYSICAL_DOMAIN_TYPE, ids.COMPANY_COMMUNITY),
    )
    soda.define_attribute("state", soda_type, ["APPROVED"])
    tool.set("dataset_attributes", {"domain": "state"})
    assert tool.sync().ok
    assert dataset["attributes"] == {"state": stored}


def test_a_check_attribute_is_not_taken_for_a_dataset_attribute(tool, soda, orders):
    soda.attribute_definitions["team"]["resourceType"] = "check"
    assert "Soda has no dataset attribute 'team'" in tool.command().text
    assert "attributes" not in orders


def test_a_v4_definition_names_the_type_and_a_v3_definition_is_unchanged(tool, soda, orders):
    soda.add_check(orders, "B", definition="checks:\n- {}\n", checkType="row_count")
    tool.sync()
    assert "# Check type: row_count" in tool.values("B", ids.PREDICATE)[0]
    assert "Check type" not in tool.values("A", ids.PREDICATE)[0]
    tool.assert_in_sync()


def test_freshness_is_in_milliseconds_from_every_source(tool, soda, orders):
    tool.set("collibra.attribute_types.check_measured_value_attribute", ids.MEASURED_VALUE)
    soda.add_check(orders, "Cloud", value=5_400_000)["lastCheckResultValue"]["measure"] = "time"
    scanned = scan(item("Core 3", line="freshness(loaded) < 1d", diagnostics={"value": 5_400_000, "measure": "time"}))
    verified = contract("freshness", freshness_in_hours=1.5)
    verified.check_results[0].check.name = "Core 4"
    for result in (tool.sync(), publish_scan(scanned, tool.config), publish_scan(verified, tool.config)):
        assert '"","0.0625"' in result.to_csv()  # No measured value, and the freshness in days.
    assert [tool.values(name, ids.MEASURED_VALUE) for name in ("Cloud", "Core 3", "Core 4")] == [[5_400_000]] * 3
