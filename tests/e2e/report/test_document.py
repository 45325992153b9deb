"""--report-json, which is a stored format."""

import re
from collections import Counter

import pytest

from integration.sandbox import ids, shop
from tests.e2e.report import failures
from tests.support import CUSTOM_MAPPING, ROOT

ORDERS = "Every order has a customer"


def check_in(document, name):
    (found,) = [check for check in document["checks"] if check["name"] == name]
    return found


def states(document):
    return Counter(check["state"] for check in document["checks"])


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_a_check_is_given_in_full(shop_tool, report, sandbox, soda):
    source = next(each for each in soda.checks.values() if each["name"] == ORDERS)

    document = report()

    asset = shop_tool.asset(ORDERS).id
    assert (document["version"], document["ok"], document["error"]) == (1, True, None)
    assert check_in(document, ORDERS) == {
        "id": source["id"],
        "name": ORDERS,
        "dataset_id": source["datasets"][0]["id"],
        "dataset": "shop.public.orders",
        "datasource": "warehouse",
        "column": "customer_id",
        "status": "fail",
        "result": False,
        "last_run": soda.scan_time.isoformat(timespec="seconds"),
        "failing_since": soda.scan_time.isoformat(timespec="seconds"),
        "value": 3331,
        "rows": {"loaded": 274_577, "failed": 3_331, "passed": 271_246, "fraction": 0.9879},
        "score": 98.79,
        "stale": False,
        "soda_url": source["cloudUrl"],
        "asset_id": asset,
        "collibra_url": f"{sandbox.collibra_url}/asset/{asset}",
        "state": "written",
        "adopted": False,
        "linked_to": "dwh>shop>public>orders>customer_id(column)",
        "not_linked": [],
    }
    assert document["requests"]["soda"] + document["requests"]["collibra"] == len(sandbox.requests)


def test_a_dry_run_gives_the_plan_that_the_next_run_carries_out(next_day, report):
    plan, result = report("--dry-run"), report()

    def changes(document):
        return [{**each, "attributes": sorted(map(str, each["attributes"]))} for each in document["changes"]]

    assert (plan["dry_run"], result["dry_run"]) == (True, False)
    assert changes(plan) == changes(result)
    assert plan["counts"] == result["counts"]
    assert (states(plan), states(result)) == ({"planned": 3, "unchanged": 16}, {"written": 3, "unchanged": 16})
    assert [check["name"] for check in plan["checks"] if not check["collibra_url"]] == ["Currency is known"]
    assert plan["unwritten"] == result["unwritten"] == []


def test_a_failed_run_tells_what_it_did_not_write(shop_tool, report):
    failures.fail_asset_writes(shop_tool)

    document = report()

    assert "503" in document["error"]
    assert (states(document), document["changes"], len(document["unwritten"])) == ({"unwritten": 19}, [], 19)
    assert {check["collibra_url"] for check in document["checks"]} == {None}


def test_a_refused_value_leaves_its_check_partial(shop_tool, report):
    failures.refuse_a_value(shop_tool)

    document = report()

    assert states(document) == {"written": 18, "partial": 1}
    assert check_in(document, ORDERS)["collibra_url"]
    (unwritten,) = document["unwritten"]
    assert [each["name"] for each in unwritten["attributes"]] == ["Rows Failed", "Measured Value"]


def test_an_unfit_value_marks_only_its_own_check_of_that_name(tool, soda, report):
    tool.set(CUSTOM_MAPPING, {"limit": ids.THRESHOLD})
    orders = soda.add_dataset("orders")
    unfit, fit = (soda.add_check(orders, "loaded", attributes={"limit": limit})["id"] for limit in ("low", 5))

    for expected in ("written", "unchanged"):
        assert {each["id"]: each["state"] for each in report()["checks"]} == {unfit: "partial", fit: expected}


def test_creates_that_are_held_have_no_link(shop_tool, report):
    failures.add_leftover(shop_tool)
    shop_tool.set("collibra.attribute_types.check_cloud_url_attribute", "")

    assert {(check["state"], check["collibra_url"]) for check in report()["checks"]} == {("held", None)}


def test_a_refused_dataset_update_is_unwritten(shop_tool, soda, report):
    soda.refuse(lambda dataset, body: dataset["name"] == "orders" and "owners" in body)

    (update,) = report()["unwritten_dataset_updates"]

    assert (update["dataset"], update["attributes"]) == ("shop.public.orders", [])
    assert "sales.steward@shop.example" in update["owners"]["new"]


@pytest.mark.parametrize(("arrange", "code"), [(failures.break_config, 2), (failures.refuse_sign_in, 1)])
def test_a_run_with_no_plan_has_the_same_keys(shop_tool, report, arrange, code):
    whole = report()
    arrange(shop_tool)

    document = report()

    assert (document["exit_code"], document["ok"], document["checks"]) == (code, False, [])
    assert (document.keys(), document["counts"].keys()) == (whole.keys(), whole["counts"].keys())


def test_the_docs_name_every_key_and_no_other(shop_tool, sandbox, report):
    shop.add_governance(sandbox)
    shop_tool.set("critical_columns.relation_type", ids.REPRESENTS)
    sandbox.collibra.add_table("elsewhere>parcels")
    orders = next(each for each in sandbox.soda.datasets.values() if each["name"] == "orders")
    sandbox.soda.add_check(sandbox.soda.add_dataset("parcels", attributes=orders["attributes"]), "rows")
    failures.refuse_a_value(shop_tool)
    first = report()
    sandbox.collibra.refusals.clear()
    shop.next_day(sandbox)
    failures.hold_removals(shop_tool)
    failures.add_leftover(shop_tool)
    second = report()
    page = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")
    section = page.split("\n## JSON report\n")[1].split("\n## ")[0]

    documented = {key for cell in re.findall(r"(?m)^\| (`.*?) \|", section) for key in re.findall(r"\w+", cell)}

    assert documented == keys_in([first, second])
