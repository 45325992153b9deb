"""The stand-ins refuse what the real services refuse. Plain HTTP, with none of our client code."""

import pytest
import requests

from integration.sandbox import ids

NEW_ID = "aaaaaaaa-aaaa-8aaa-8aaa-aaaaaaaaaaaa"


@pytest.fixture
def get_soda(sandbox, soda):
    auth = (soda.api_key_id, soda.api_key_secret)
    return lambda route, **params: requests.get(sandbox.soda_url + route, params, auth=auth, timeout=10)


def metric(name, **fields):
    return {"name": name, "typeId": ids.METRIC, "domainId": ids.DEFAULT_DOMAIN, **fields}


def test_both_services_need_credentials(sandbox):
    for url in (f"{sandbox.soda_url}/checks", f"{sandbox.collibra_url}/rest/2.0/assets"):
        assert requests.get(url, auth=("some", "one"), timeout=10).status_code == 401


def test_soda_pages_by_name_in_tens_unless_asked(soda, get_soda):
    dataset = soda.add_dataset("orders")
    for number in reversed(range(25)):
        soda.add_check(dataset, f"check {number:02d}")

    page = get_soda("/checks", page=2).json()

    assert [check["name"][-2:] for check in page["content"]] == ["20", "21", "22", "23", "24"]
    assert (page["totalElements"], page["totalPages"], page["last"]) == (25, 3, True)
    assert [get_soda("/checks", size=size).status_code for size in (9, 10, 1000, 1001)] == [400, 200, 200, 400]


def test_soda_limits_each_route_over_a_sliding_minute(soda, get_soda, fake_time):
    soda.rate_limits = True

    assert [get_soda("/datasets").status_code for _ in range(11)] == [200] * 10 + [429]
    assert get_soda("/checks").status_code == 200
    fake_time.advance(seconds=59)
    assert get_soda("/datasets").status_code == 429
    fake_time.advance(seconds=1)
    assert get_soda("/datasets").status_code == 200


def test_soda_serves_one_dataset_as_it_is_listed(soda, get_soda):
    soda.add_dataset("customers")
    orders = soda.add_dataset("orders", attributes={"tier": "gold"})

    assert get_soda(f"/datasets/{orders['id']}").json() == get_soda("/datasets").json()["content"][1]
    assert get_soda(f"/datasets/{NEW_ID}").status_code == 404
    soda.has_dataset_route = False
    assert get_soda(f"/datasets/{orders['id']}").status_code == 404


def test_soda_serves_a_thousand_single_datasets_a_minute(soda, get_soda):
    soda.rate_limits = True
    route = f"/datasets/{soda.add_dataset('orders')['id']}"

    assert [get_soda(route).status_code for _ in range(1001)] == [200] * 1000 + [429]
    assert get_soda("/datasets").status_code == 200


def test_collibra_pages_by_cursor_with_no_total(call):
    first = call("GET", "/assets", limit=4, cursor="", sortField="ID").json()
    second = call("GET", "/assets", limit=4, cursor=first["nextCursor"], sortField="ID").json()

    assert [row["id"] for row in first["results"] + second["results"]] == sorted(ids.DIMENSIONS.values())
    assert (first["total"], "nextCursor" in second) == (-1, False)
    assert call("GET", "/assets", countLimit=2).json()["total"] == 2


@pytest.mark.parametrize(
    ("is_meta", "params", "listed"), [(False, {}, True), (True, {}, False), (True, {"excludeMeta": "false"}, True)]
)
def test_a_meta_domain_and_its_assets_are_listed_only_on_request(call, collibra, is_meta, params, listed):
    collibra.meta_domains = {ids.DIMENSIONS_DOMAIN} if is_meta else set()

    for route, row_id in (("/domains", ids.DIMENSIONS_DOMAIN), ("/assets", ids.DIMENSIONS["Validity"])):
        assert (row_id in [row["id"] for row in call("GET", route, **params).json()["results"]]) == listed


@pytest.mark.parametrize(
    "params",
    [
        {"limit": 1001},
        {"cursor": "", "offset": 0, "sortField": "ID"},
        {"typeIds": f"{ids.TABLE},{ids.COLUMN}"},
        {"invented": 1},
    ],
)
def test_collibra_refuses_a_bad_query(call, params):
    assert call("GET", "/assets", **params).status_code == 400


@pytest.mark.parametrize(
    "bad",
    [metric("good"), metric(""), metric("x" * 2001), metric("stock", id=ids.RESULT), metric("twin", id=NEW_ID)],
    ids=["same name", "no name", "long name", "reserved id", "same id"],
)
def test_a_bulk_call_is_all_or_nothing(call, collibra, bad):
    assert call("POST", "/assets/bulk", [metric("good", id=NEW_ID), bad]).status_code == 400
    assert collibra.assets_of(ids.METRIC) == []


def test_a_bulk_delete_with_an_unknown_id_deletes_nothing(call, collibra):
    asset = collibra.add_asset("check", ids.METRIC, ids.DEFAULT_DOMAIN)

    assert call("DELETE", "/assets/bulk", [asset, NEW_ID]).status_code == 404
    assert collibra.asset(asset)


@pytest.mark.parametrize(
    ("type_id", "value"),
    [(ids.RESULT, "maybe"), (ids.LOADED_ROWS, 1.5), (ids.LAST_SYNC_DATE, "today"), (ids.TAGS, ["Unknown"])],
)
def test_values_are_typed(call, collibra, type_id, value):
    asset = collibra.add_asset("check", ids.METRIC, ids.DEFAULT_DOMAIN)

    assert call("POST", "/attributes/bulk", [{"assetId": asset, "typeId": type_id, "value": value}]).status_code == 400


def test_a_second_post_adds_a_second_value_except_to_the_result(call, collibra):
    asset = collibra.add_asset("check", ids.METRIC, ids.DEFAULT_DOMAIN)
    for type_id, value in [(ids.ROWS_FAILED, 3), (ids.RESULT, True)] * 2:
        call("POST", "/attributes/bulk", [{"assetId": asset, "typeId": type_id, "value": value}])

    assert (collibra.values(asset, ids.ROWS_FAILED), collibra.values(asset, ids.RESULT)) == ([3.0, 3.0], [True])


def test_a_bulk_change_answers_with_every_attribute(call, collibra):
    asset = collibra.add_asset("check", ids.METRIC, ids.DEFAULT_DOMAIN)
    values = {collibra.add_attribute(asset, type_id, 1): 7 for type_id in (ids.ROWS_FAILED, ids.ROWS_PASSED)}

    reply = call("PATCH", "/attributes/bulk", [{"id": key, "value": value} for key, value in values.items()])

    assert {row["id"]: row["value"] for row in reply.json()} == values


def test_a_relation_needs_the_right_types_at_its_ends(call, collibra):
    table, other = collibra.add_table("dwh>a"), collibra.add_table("dwh>b")

    reply = call("POST", "/relations/bulk", [{"sourceId": table, "targetId": other, "typeId": ids.COMPLIES_TO}])

    assert (reply.status_code, reply.json()["errorCode"]) == (400, "relationTgtIncompatible")


def test_a_search_by_the_end_knows_no_boundaries_and_finds_subtypes(call, collibra):
    collibra.add_table("dwh>raw>orders")
    collibra.add_table("OLDDWH>RAW>ORDERS", type_id=ids.VIEW)

    def found(mode):
        return call("GET", "/assets", name="dwh>raw>orders", nameMatchMode=mode, typeIds=ids.TABLE).json()["total"]

    assert (found("END"), found("EXACT")) == (2, 1)
