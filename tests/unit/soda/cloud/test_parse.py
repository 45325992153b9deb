"""Reading Soda Cloud's datasets and checks as model values."""

import json
from dataclasses import astuple
from datetime import UTC, datetime

import pytest

from integration.soda.cloud.parse import InvalidItem, read_check, read_dataset

HOME = "https://soda.example/o/shop"
DATASET = {"id": "d1", "name": "orders", "cloudUrl": f"{HOME}/datasets/d1"}
CHECK = {"id": "c1", "name": "Has rows", "evaluationStatus": "fail"}


def check_of(**fields):
    return read_check(CHECK | fields, read_dataset(DATASET))


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({}, ("orders",)),
        ({"datasource": {"prefix": "shop.public"}}, ("shop", "public", "orders")),
        ({"qualifiedName": "shop.public.orders"}, ("shop", "public", "orders")),
        ({"datasource": {"prefix": '"shop.eu".[public]'}}, ("shop.eu", "public", "orders")),
        ({"datasource": {"prefix": "lake"}, "qualifiedName": "shop.orders"}, ("lake", "orders")),
        ({"datasource": {"prefix": "firm.example:freight.eu"}}, ("firm.example:freight", "eu", "orders")),
        ({"qualifiedName": "a.firm.example:freight.eu.orders"}, ("a.firm.example:freight", "eu", "orders")),
        ({"datasource": {"prefix": "`firm.example:freight`.eu"}}, ("firm.example:freight", "eu", "orders")),
    ],
)
def test_the_table_path_comes_from_the_prefix_or_else_the_qualified_name(fields, path):
    assert read_dataset(DATASET | fields).dataset.path == path


@pytest.mark.parametrize(("field", "value"), [("id", None), ("name", 7), ("cloudUrl", "orders"), ("owners", "me")])
def test_an_invalid_dataset_names_the_field(field, value):
    with pytest.raises(InvalidItem, match=field):
        read_dataset(DATASET | {field: value})


@pytest.mark.parametrize(
    ("field", "value"), [("id", None), ("evaluationStatus", None), ("attributes", []), ("lastCheckResultValue", 3)]
)
def test_an_invalid_check_names_the_field(field, value):
    with pytest.raises(InvalidItem, match=field):
        check_of(**{field: value})


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (f"{HOME}/checks/c1/history", f"{HOME}/checks/c1/history"),
        (f"{HOME}/checks/another", f"{HOME}/checks/c1"),
        ("javascript:go()", f"{HOME}/checks/c1"),
        (None, f"{HOME}/checks/c1"),
    ],
)
def test_the_link_always_names_the_check(given, expected):
    assert check_of(cloudUrl=given).url == expected


@pytest.mark.parametrize(
    ("status", "value", "rows"), [("fail", 3, (10, 3, 7, 0.7)), ("notEvaluated", None, (None, None, None, None))]
)
def test_only_an_evaluated_check_has_figures(status, value, rows):
    result = {"value": 3, "diagnostics": {"missing": {"checkRowsTested": 10, "failedRowsCount": 3}}}

    check = check_of(evaluationStatus=status, lastCheckResultValue=result)

    assert (check.value, astuple(check.rows)) == (value, rows)


@pytest.mark.parametrize(("result", "day"), [({"dataTimestamp": "2026-03-01T00:00:00Z"}, 1), ({}, 2)])
def test_the_last_run_is_the_data_timestamp_if_there_is_one(result, day):
    check = check_of(lastCheckResultValue=result, lastCheckRunTime="2026-03-02T00:00:00Z")

    assert check.last_run == datetime(2026, 3, day, tzinfo=UTC)


@pytest.mark.parametrize(
    ("full_name", "name", "path"),
    [
        ("dwh/shop.eu/public/orders", "orders", ("shop.eu", "public", "orders")),
        ("eu/dwh/shop/public/in/out", "in/out", ("shop", "public", "in/out")),
        ("dwh/shop/ORDERS", "orders", ("shop", "orders")),
        ("dwh/orders", "orders", ("old", "sales", "orders")),
        ("dwh/old.sales/orders", "orders", ("old", "sales", "orders")),
        (7, "orders", ("old", "sales", "orders")),
    ],
)
def test_the_dataset_qualified_name_is_preferred_for_the_path_only(full_name, name, path):
    item = DATASET | {"name": name, "datasource": {"name": "eu/dwh", "prefix": "old.sales"}}
    dataset = read_dataset(item | {"datasetQualifiedName": full_name}).dataset
    assert (dataset.path, dataset.qualified_name) == (path, f"old.sales.{name}")


V4_FRESHNESS = {"checkType": "freshness", "definition": "checks:\n- freshness:\n    column: loaded\n"}
V3_FRESHNESS = {"definition": "checks for orders:\n  - freshness(loaded) < 1d"}


@pytest.mark.parametrize(
    ("fields", "result", "is_duration"),
    [
        (V4_FRESHNESS, {"value": 5_400_000, "measure": "time"}, True),
        (V4_FRESHNESS, {"value": 1.5}, False),
        (V3_FRESHNESS, {"value": 5_400_000, "measure": "time"}, True),
        (V3_FRESHNESS, {"value": 5_400_000}, True),
    ],
)
def test_v4_freshness_is_in_milliseconds_only_with_the_measure_time(fields, result, is_duration):
    check = check_of(**fields, lastCheckResultValue=result)

    assert (check.value, check.is_duration) == (result["value"], is_duration)


@pytest.mark.parametrize(("recording", "count"), [("earlier", 25), ("later", 13)])
def test_the_recorded_durations_are_the_freshness_checks(reference, recording, count):
    items = json.loads((reference / "recorded" / f"soda-cloud-{recording}.json").read_bytes())["checks"]

    durations = [check for item in items if (check := check_of(**item)).is_duration]

    assert len(durations) == count
    assert all("freshness" in check.definition.splitlines()[1] for check in durations)
