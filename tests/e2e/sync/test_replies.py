"""Whatever Soda's specification and the recordings allow in a reply."""

import pytest
import yaml

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, cases, figures, link, names, one, sync_and_verify

NOTHING = (None, None, None, None)
NEW_YEAR = 1_735_689_600_000


def result_of(**fields):
    return {"lastCheckResultValue": fields}


def without_results(catalog):
    """What a dump of the catalog becomes when every result in it is cleared."""
    cleared = {"Result", "Loaded Rows", "Rows Failed", "Rows Passed", "Passing Fraction"}
    return {
        label: asset | {"attributes": {name: each for name, each in asset["attributes"].items() if name not in cleared}}
        for label, asset in catalog.items()
    }


def test_the_result_follows_the_status_and_only_an_evaluated_check_has_figures(tool, soda, orders):
    verdicts = {"pass": True, "warn": False, "fail": False, "notEvaluated": None, "excluded": None, "novel": None}
    for status in verdicts:
        soda.add_check(orders, status, status, tested=10, failed=1)

    sync_and_verify(tool)

    for status, verdict in verdicts.items():
        assert figures(tool, status) == (verdict, *(NOTHING if verdict is None else (10, 1, 9, 90)))


def test_row_metrics_come_from_any_kind_of_diagnostics(tool, soda, orders):
    tool.set("collibra.general.score", "rows")
    table = {
        "the example": (
            {"missing": {"checkRowsTested": 274577, "failedRowsCount": 3331}},
            (274577, 3331, 271246, 98.79),
        ),
        "unknown kind": ({"novel": {"checkRowsTested": 8, "failedRowsCount": 2, "more": [1]}}, (8, 2, 6, 75)),
        "dataset rows": ({"failed_rows": {"datasetRowsTested": 4, "failedRowsCount": 1}}, (4, 1, 3, 75)),
        "check rows first": ({"a": {"datasetRowsTested": 9}, "b": {"checkRowsTested": 5}}, (5, None, None, None)),
        "no rows": ({"a": {"checkRowsTested": 0, "datasetRowsTested": 9, "failedRowsCount": 0}}, (0, 0, 0, None)),
        "all fail": ({"invalid": {"checkRowsTested": 3, "failedRowsCount": 3}}, (3, 3, 0, 0)),
        "only failed": ({"duplicate": {"failedRowsCount": 7}}, (None, 7, None, None)),
        "more failed than tested": ({"a": {"checkRowsTested": 2, "failedRowsCount": 5}}, (2, 5, None, None)),
        "past 32 bits": ({"a": {"checkRowsTested": 2**40, "failedRowsCount": 0.0}}, (2**40, 0, 2**40, 100)),
        "null kinds": ({"aggregate": None, "schema": {"actual": []}, "note": "text"}, NOTHING),
        "no counts": ({"a": {"checkRowsTested": -1, "datasetRowsTested": 1.5, "failedRowsCount": True}}, NOTHING),
        "empty": ({}, NOTHING),
        "null": (None, NOTHING),
    }
    for name, (diagnostics, _) in table.items():
        soda.add_check(orders, name, **result_of(diagnostics=diagnostics))

    sync_and_verify(tool)

    assert {name: figures(tool, name)[1:] for name in table} == {name: rows for name, (_, rows) in table.items()}


@pytest.mark.parametrize("tested", [{}, {"checkRowsTested": 2}], ids=["only failed", "more failed than tested"])
def test_a_pass_with_failed_rows_but_no_usable_total_has_no_perfect_score(tool, soda, orders, tested):
    soda.add_check(orders, "check", **result_of(diagnostics={"duplicate": {"failedRowsCount": 7, **tested}}))

    sync_and_verify(tool)

    assert tool.values("check", ids.ROWS_FAILED) == [7]
    assert tool.values("check", ids.PASSING_FRACTION) != [100]


def test_the_last_run_is_the_utc_day_of_any_form_of_timestamp(tool, soda, orders):
    stamps = {
        "2025-01-01T23:59:59Z": NEW_YEAR,
        "2025-01-01T00:00:00.123456789Z": NEW_YEAR,
        "2024-12-31T20:00:00-05:00": NEW_YEAR,
        "2025-01-01T12:00:00": NEW_YEAR,
        "yesterday": None,
        "1701011200000": None,
    }
    for stamp in stamps:
        soda.add_check(orders, stamp, lastCheckRunTime=None, **result_of(dataTimestamp=stamp))
    soda.add_check(orders, "deprecated field", "notEvaluated", lastCheckRunTime="2025-01-01T08:00:00Z")

    sync_and_verify(tool)

    assert {stamp: one(tool.values(stamp, ids.LAST_RUN_DATE)) for stamp in stamps} == stamps
    assert tool.values("deprecated field", ids.LAST_RUN_DATE) == [NEW_YEAR]


@pytest.mark.parametrize("as_null", [False, True], ids=["absent", "null"])
def test_only_the_required_fields_are_needed(tool, soda, orders, as_null):
    # A dataset without its qualified name is linked only by a setting.
    tool.set("table_mapping", [{"dataset": "*", "table": "dwh>shop>public>{name}"}])
    check = soda.add_check(orders, "bare", "fail", column="id", tested=5, failed=1)
    url = check["cloudUrl"]
    for item, required in (
        (check, {"id", "name", "evaluationStatus", "datasets", "incidents", "createdAt"}),
        (orders, {"id", "name", "cloudUrl", "checks", "incidents", "healthStatus"}),
    ):
        for field in item.keys() - required:
            item.update({field: None}) if as_null else item.pop(field)
        item["fieldOfNextYear"] = {"nested": [1, None]}

    sync_and_verify(tool)

    assert figures(tool, "bare") == (False, None, None, None, 0)
    assert tool.values("bare", ids.URL) == [link(url)]
    assert tool.related("bare") == [ORDERS]


def example_of(schema, schemas):
    """A value with every field that the schema allows."""
    if "$ref" in schema:
        return example_of(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    if "enum" in schema:
        return schema["enum"][0]
    if "items" in schema:
        return [example_of(schema["items"], schemas)]
    simple = {"string": "text", "integer": 4, "number": 1.5, "boolean": True}
    fields = {name: example_of(each, schemas) for name, each in schema.get("properties", {}).items()}
    return simple.get(schema.get("type"), fields)


def test_every_field_and_kind_in_the_specification_is_accepted(tool, soda, orders, reference):
    schemas = yaml.safe_load((reference / "vendor" / "soda-cloud-openapi.yaml").read_bytes())["components"]["schemas"]
    orders.update(example_of(schemas["DatasetsContentDTO"], schemas) | orders)
    kinds = example_of(schemas["CheckResultDiagnosticsV4"], schemas)
    for kind, diagnostics in kinds.items():
        check = soda.add_check(orders, kind)
        own = {field: check[field] for field in ("id", "name", "datasets")}
        check.update(example_of(schemas["ChecksContentDTO"], schemas) | own)
        check["lastCheckResultValue"]["diagnostics"] = {kind: diagnostics}

    sync_and_verify(tool)

    assert len(kinds) == 15
    for kind, diagnostics in kinds.items():
        assert figures(tool, kind)[:3] == (
            True,
            diagnostics.get("datasetRowsTested"),
            diagnostics.get("failedRowsCount"),
        )


def test_a_link_that_does_not_name_the_check_is_built_anew(tool, soda, orders):
    home = soda.cloud_url("checks", "")
    urls = ["javascript:alert(1)//o/x/checks/c0", f"{home}c10", "https://cloud.soda.io/o/other/checks/c2", "", "words"]
    for number, url in enumerate(urls):
        soda.add_check(orders, f"c{number}", id=f"c{number}", cloudUrl=url)
    soda.add_check(orders, "kept", id="kept", cloudUrl=f"{home}kept/history")

    sync_and_verify(tool)

    for number in range(len(urls)):
        assert tool.values(f"c{number}", ids.URL) == [link(f"{home}c{number}")]
    assert tool.values("kept", ids.URL) == [link(f"{home}kept/history")]


def test_a_check_belongs_to_the_first_of_its_datasets_that_soda_lists(tool, soda, orders):
    other = soda.add_dataset("other")
    soda.add_check(orders, "several", datasets=[{"name": "no id"}, {"id": "unlisted"}, {"id": orders["id"]}, other])

    sync_and_verify(tool)

    assert tool.related("several") == [ORDERS]


@pytest.mark.parametrize("datasets", [[], [{"id": "unlisted", "name": "hidden"}]], ids=["none", "unlisted"])
def test_a_check_without_a_listed_dataset_loses_only_its_pass(tool, soda, collibra, orders, datasets):
    check = soda.add_check(orders, "adrift")
    tool.sync()
    before = collibra.dump()
    check.update(datasets=datasets, evaluationStatus="fail")

    result = sync_and_verify(tool)

    assert collibra.dump() == without_results(before)
    assert "adrift" in one(cases(result, "name no dataset"))


def test_an_unreadable_check_is_rejected_and_loses_only_its_pass(tool, soda, collibra, orders):
    damage = {"evaluationStatus": None, "attributes": [], "lastCheckResultValue": "x", "definition": 1, "column": {}}
    checks = [soda.add_check(orders, field, column="id", tested=5, failed=1) for field in damage]
    tool.sync()
    before = collibra.dump()
    for check in checks:
        check[check["name"]] = damage[check["name"]]
    soda.add_check(orders, "sound")

    result = tool.sync()

    assert result.exit_code == 3
    assert sorted(each["check"] for each in result.to_dict()["rejects"]) == sorted(damage)
    assert names(tool) == sorted([*damage, "sound"])
    labels = [f"Soda Checks/{tool.asset(name).name}" for name in damage]
    assert [collibra.dump()[each] for each in labels] == [without_results(before)[each] for each in labels]
