"""Reading Soda Core results as checks."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from integration.errors import ConfigError
from integration.soda.core.source import MAX_FILE_MB, CoreSource, read_scan_files
from tests.core_results import contract, item, scan, unnamed


def checks_of(*results):
    return CoreSource(results).read().checks


@pytest.mark.parametrize(
    ("result", "check_id", "asset_id"),
    [
        (scan(item()), '["","customer_id","A"]', "e1c380b4-232f-8167-9cd2-ec226a3dba33"),
        (
            scan(item(), definitionName="Soda Core CLI"),
            '["","customer_id","A"]',
            "e1c380b4-232f-8167-9cd2-ec226a3dba33",
        ),
        (
            scan(item(table="`orders`", column='"customer_id"')),
            '["","customer_id","A"]',
            "e1c380b4-232f-8167-9cd2-ec226a3dba33",
        ),
        (scan(item(), item()), '["","customer_id","A"]', "e1c380b4-232f-8167-9cd2-ec226a3dba33"),
        (scan(item(), definitionName="nightly"), '["","customer_id","A"]', "46b9af88-4915-8318-b6e4-a73891d08fa9"),
        (
            scan(item(header="checks for orders [eu]")),
            '["eu","customer_id","A"]',
            "e1c380b4-232f-8109-9bff-8b2773a0688c",
        ),
        (scan(item(filter="eu")), '["eu","customer_id","A"]', "e1c380b4-232f-8109-9bff-8b2773a0688c"),
        (scan(item(source_identity="mine")), '["mine"]', "e1c380b4-232f-8aea-ba63-62eb3fc417d8"),
        (scan(item("B", identities={"v4": "mine"})), '["mine"]', "e1c380b4-232f-8aea-ba63-62eb3fc417d8"),
        (
            scan(item(source_identity="mine", group={"distinctLabel": "EU"})),
            '["mine","EU"]',
            "e1c380b4-232f-827e-b0cf-b8b7a208a73b",
        ),
        (scan(item("Größe", None, "checks", column=None)), '["","","Größe"]', "42ad2df8-2e35-8c7a-8bcd-81bdf14d1891"),
        (
            scan(item(), item(identity="ffffffff")),
            '["","customer_id","A","653a982a"]',
            "e1c380b4-232f-8558-a820-fa7047236c0a",
        ),
        (scan(unnamed()), '["","","failed rows","653a982a"]', "e1c380b4-232f-8dfe-a61d-32fbd41906f2"),
        (contract(text="filter: id  < 9"), '["1a2b3c4d","id < 9"]', "edd92be3-2a7a-8051-891d-144447e7ce08"),
        (contract(), "1a2b3c4d", "edd92be3-2a7a-8c7b-b75f-3cb6b2a558f3"),
    ],
)
def test_ids_are_a_stored_format(result, check_id, asset_id):
    assert {check.id: check.key for check in checks_of(result)}[check_id] == asset_id


def test_checks_that_share_a_user_defined_identity_stay_separate():
    checks = checks_of(scan(item("A", source_identity="mine"), item("B", source_identity="mine")))

    assert sorted(check.name for check in checks) == ["A", "B"]
    assert len({check.key for check in checks}) == 2


@pytest.mark.parametrize(
    ("result", "loaded", "failed"),
    [
        (scan(item()), 1000, 50),
        (scan(item(), metrics=[]), None, 50),
        (scan(item(diagnostics={"value": float("nan")})), 1000, None),
        (scan(item(outcome=None)), None, None),
        (scan(item(line="duplicate_count(customer_id) = 0")), 1000, None),
        (scan(item(line="change for missing_count(customer_id) < 5")), None, None),
        (scan(item(line="row_count_of_mine > 0")), None, None),
        (scan(item(line="- missing_count(customer_id) = 0:\n      filter: id < 9")), None, 50),
        (scan(item(line="- missing_count(customer_id) = 0:\n      filter: [")), None, 50),
        (scan(item(line="- missing_count(customer_id) = 0:\n      name: no filter")), 1000, 50),
        (contract("invalid", check_rows_tested=0, dataset_rows_tested=9, invalid_count=0, missing_count=4), 0, 0),
        (contract("failed_rows", check_rows_tested=None, dataset_rows_tested=Decimal(9), failed_rows_count=2), None, 2),
        (contract("failed_rows", check_rows_tested=Decimal(9), failed_rows_count=2), 9, 2),
        (scan(item(line="values in (customer_id) must not exist in banned (id)")), 1000, None),
        (scan(item(line="- row_count = 0: {row_count query: select 50}")), None, None),
        (scan(item(line="- failed rows: {fail condition: id < 0}")), 1000, 50),
        (contract(outcome="NOT_EVALUATED", check_rows_tested=9, missing_count=0), None, None),
    ],
)
def test_row_metrics_are_only_what_the_result_contains(result, loaded, failed):
    (check,) = checks_of(result)

    assert (check.rows.loaded, check.rows.failed) == (loaded, failed)


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_result_of_a_check_wins(order):
    results = [scan(item(outcome="fail")), scan(item(outcome="pass"), day=2)]

    assert [check.status for check in checks_of(*results[::order])] == ["pass"]


@pytest.mark.parametrize("order", [1, -1])
def test_checks_with_one_name_in_two_files_stay_separate_but_an_edited_check_does_not(order):
    def run(file, identity, outcome, day):
        return scan(item(identity=identity, outcome=outcome, location={"filePath": file}), day=day)

    edited = [run("a.yml", "old", "warn", 1), run("a.yml", "new", "fail", 2)]
    both_files = [*edited, run("b.yml", "other", "pass", 3)]

    assert [check.id for check in checks_of(*edited[::order])] == ['["","customer_id","A"]']
    assert sorted(check.status for check in checks_of(*both_files[::order])) == ["fail", "pass"]


@pytest.mark.parametrize(
    ("name", "line", "assets"),
    [
        ("failed rows", "- failed rows: {fail condition: id < 0}", 2),
        ("Schema Check", "- schema: {fail: {when required column missing: [id]}}", 2),
        ("missing_count(id) = 0", "- missing_count(id) = 0: {filter: id < 9}", 2),
        ("A", "- failed rows: {name: A, fail condition: id < 0}", 1),
        ("row_count > 0", "- row_count > 0: {attributes: {rulebook: Sales}}", 1),
    ],
)
def test_a_name_that_does_not_identify_the_check_is_not_its_id_even_across_calls(name, line, assets):
    (first,) = checks_of(scan(item(name, line=line, identity="one")))
    (second,) = checks_of(scan(item(name, line=line, identity="other")))

    assert len({first.key, second.key}) == assets


@pytest.mark.parametrize(
    ("other", "assets"),
    [({"text": "filter: id < 9"}, 2), ({"text": "edited: 1", "file": "b.yml"}, 2), ({"text": "edited: 1"}, 1)],
)
def test_only_versions_of_one_contract_share_an_asset(other, assets):
    checks = checks_of(contract(), contract(outcome="PASSED", **other))

    assert len({check.key for check in checks}) == assets


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read it"),
        (b"", "It is not JSON (line 1, column 1)"),
        (b'{"checks": [\n{"na', "It is not JSON (line 2"),
        ("{}".encode("utf-16")[:-1], "It is not UTF-8"),
        (b'{"version": 1, "checks": []}', "It is not a scan result"),
        pytest.param(b"[" * 100_000, "It nests too deeply", id="deep"),
        (MAX_FILE_MB * 2**20 + 1, f"It is larger than {MAX_FILE_MB} MB"),
    ],
)
def test_the_error_names_a_file_that_is_not_a_result(content, message):
    good, bad = Path("good.json"), Path("bad.json")
    good.write_text(json.dumps(scan(item())))
    if isinstance(content, bytes):
        bad.write_bytes(content)
    elif isinstance(content, int):
        with bad.open("wb") as file:
            file.truncate(content)

    with pytest.raises(ConfigError) as raised:
        read_scan_files([good, bad])

    assert f"bad.json: {message}" in str(raised.value)
    assert "good.json" not in str(raised.value)
