"""What a posted sample leaves in the storage."""

import json
import logging
import re
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from integration.config import Purpose, load_config
from integration.errors import ConfigError
from integration.failed_rows.sample import Origin, Sample
from tests.samples import (
    CHECK,
    LOCATION,
    PRIVATE,
    TOKEN,
    client,
    everything_stored,
    files,
    payload,
    post,
    reason,
    sample_store,
    table,
)


def test_the_stored_format_stays(fake_time):
    body = payload(
        rows=[[1, "a"], [2, None]], count=7, scan_definition="nightly", scan_time="2025-03-01T01:02:03.5+01:00"
    )

    reply = post(body, samples_limit=1, exclude_columns={"orders": ["id"]})

    data, beside = files()
    assert re.fullmatch(r"samples/_failedrows/20250301-000203/b8db2fdccd74_[0-9a-f]{16}\.csv", data.as_posix())
    assert beside.name == f"{data.stem}_reason.jsonl"
    assert data.read_bytes() == b'"email"\r\n"a"\r\n'
    assert reason() == {
        "version": 1,
        "check": CHECK,
        "dataset": "orders",
        "datasource": "warehouse",
        "column": None,
        "scan_definition": "nightly",
        "scan_time": "2025-03-01T00:02:03.500000+00:00",
        "stored_at": fake_time.now().isoformat(),
        "rows_sampled": 7,
        "rows_stored": 1,
        "columns_excluded": 1,
    }
    assert (reply.status_code, reply.text) == (200, f"Stored 1 of 7 rows: file://{data.resolve()}")


@pytest.mark.parametrize(
    "body",
    [
        payload(rows=[[1, "é"], [2, None]]),
        json.dumps(payload(rows=[{"email": "é", "id": 1}, {"id": 2}])),
        json.dumps(payload(columns=["id"], rows=[{"email": "é", "id": 1}, {"id": 2}])),
        json.dumps(payload(rows=[{"id": 1, "email": "é"}, {"id": 2}], schema=None), indent=1).encode("utf-8-sig"),
    ],
    ids=["real", "documented", "short schema", "no schema, with a byte-order mark"],
)
def test_each_form_of_the_payload_gives_the_same_table(body):
    assert post(body).status_code == 200
    assert table() == [["id", "email"], ["1", "é"], ["2", ""]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"id,email\n1,{PRIVATE}", "not JSON"),
        (b"\xff" + PRIVATE.encode(), "not JSON"),
        (json.dumps([PRIVATE]), "not a JSON object"),
        ("[" * 200_000, "nested too deeply"),
        (payload(check_name=None), "no check_name"),
        (payload(check_name="x" * 10_001), "check_name is not text"),
        (payload(dataset=[PRIVATE]), "dataset is not text"),
        (payload(scan_time=PRIVATE), "scan_time"),
        (payload(scan_time="2999-01-01"), "scan_time"),
        (payload(scan_time="0001-01-01"), "scan_time"),
        (payload(rows=PRIVATE), "not a list"),
        (payload(rows=[[PRIVATE]]), "a value for each column"),
        (payload(rows=[[1, PRIVATE], {"id": 1}]), "neither all objects"),
        (payload(schema=[PRIVATE]), "schema"),
        (payload(rows=[dict.fromkeys(map(str, range(10_001)))]), "more than 10,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_body_that_is_no_sample_is_refused_without_being_quoted(body, cause, caplog):
    reply = post(body)

    assert (reply.status_code, files()) == (400, [])
    assert cause in reply.text
    assert cause in caplog.text
    assert PRIVATE not in reply.text + caplog.text


@pytest.mark.parametrize(
    ("credentials", "status"),
    [
        ({"auth": ("soda", TOKEN)}, 200),
        ({"auth": (TOKEN, "")}, 200),
        ({"query_string": {"token": TOKEN}}, 200),
        ({"headers": {"Authorization": f"bearer {TOKEN}"}}, 200),
        ({}, 401),
        ({"auth": ("", "")}, 401),
        ({"auth": ("soda", TOKEN[:-1])}, 401),
        ({"query_string": {"token": f"{TOKEN}é"}}, 401),
        ({"headers": {"Authorization": "Basic !"}}, 401),
    ],
)
def test_only_the_token_lets_a_sample_in(credentials, status, caplog):
    caplog.set_level(logging.DEBUG)

    reply = client().post("/any/path", json=payload(), **credentials)

    assert (reply.status_code, bool(files()), reply.mimetype) == (status, status == 200, "text/plain")
    assert TOKEN[:-1] not in reply.text + caplog.text
    assert PRIVATE not in reply.text + caplog.text


@pytest.mark.parametrize(
    ("settings", "rows", "cause"),
    [
        ({"disable_samples": True, "samples_limit": 0}, 1, "disable_samples"),
        ({"samples_limit": 0, "exclude_columns": {"*": "*"}}, 1, "samples_limit"),
        ({"exclude_columns": {"*": "*"}}, 1, "exclude_columns"),
        ({"retention_days": 1}, 1, "retention_days"),
        ({}, 0, "no rows"),
    ],
)
def test_storing_nothing_is_a_success_that_says_why(settings, rows, cause):
    reply = post(payload(rows=[[1, PRIVATE]] * rows, scan_time="2020-01-01"), **settings)

    assert (reply.status_code, files()) == (200, [])
    assert cause in reply.text


def test_a_hundred_rows_are_kept_by_default():
    post(payload(["id"], [[number] for number in range(10_000)]))

    assert table() == [["id"], *([str(number)] for number in range(100))]
    assert (reason()["rows_sampled"], reason()["rows_stored"]) == (10_000, 100)


@pytest.mark.parametrize(
    ("rules", "dataset", "column", "excluded"),
    [
        ({"orders": ["email"]}, "orders", "email", True),
        ({" ORDERS ": "phone, Email "}, "Orders", "EMAIL", True),
        ({"ord%": ["%mail"]}, "orders", "email", True),
        ({"*": ["e*l"]}, "orders", "email", True),
        ({"orders": ["phone"], "o*": ["email"]}, "orders", "email", True),
        ({"orders": ['"email"']}, '"shop"."orders"', "`email`", True),
        ({"shop.orders": ["email"]}, "orders", "o.email", True),
        ({"shop%": ["email"]}, "shop.orders", "email", True),
        ({"orders": ["email[0]"]}, "orders", "email[0]", True),
        ({"orders": ["email"]}, "orders", "email_1", True),
        ({"orders": ["%mail"]}, "orders", "EMAIL:12", True),
        ({"orders": ["email"]}, "orders", "email_1_1", True),
        ({"orders": ["email"]}, "orders", "email_sent", False),
        ({"customers": ["email"]}, None, "email", True),
        ({"customers": ["email"]}, " ", "email", True),
        ({"customers": ["email"]}, "orders", "email", False),
        ({"archive.orders": ["email"]}, "shop.orders", "email", False),
        ({"orders": ["mail", "e?ail", "e_ail"]}, "orders", "email", False),
    ],
)
@pytest.mark.parametrize("keyed", [False, True])
def test_an_excluded_column_is_nowhere_in_the_storage(rules, dataset, column, excluded, keyed):
    row = {"id": 1, column: PRIVATE} if keyed else [1, PRIVATE]

    post(payload(["id", column], [row], dataset=dataset), exclude_columns=rules)

    assert table() == ([["id"], ["1"]] if excluded else [["id", column], ["1", PRIVATE]])
    assert (PRIVATE in everything_stored(), column in everything_stored()) == (not excluded, not excluded)


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\tx", "\rx", "  =1", "\uff1d1"])
def test_no_cell_or_heading_is_a_formula(text):
    post(payload([text], [[text]]))

    assert table() == [[f"'{text}"]] * 2


@pytest.mark.parametrize("text", ["a;=1", "a; @b;+c", 'a;"=1', "a\t=1", "\n=1", "-1\r\n=1"])
@pytest.mark.parametrize("delimiter", ";\t")
def test_no_formula_appears_when_a_spreadsheet_splits_elsewhere(text, delimiter):
    post(payload(["id", "note"], [[1, text]]))

    cells = re.split(f"[{delimiter}\r\n]", files("*.csv")[0].read_text())
    assert [cell for cell in cells if cell.lstrip(' "').startswith(("=", "+", "@"))] == []
    assert table()[1][1].replace("'", "") == text


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-5, "-5"),
        (-1.5e-7, "-1.5e-07"),
        (Decimal("-12.50"), "-12.50"),
        ('a,"b"\nc;d,=e', 'a,"b"\nc;d,=e'),
        (False, "false"),
        (date(2025, 3, 1), "2025-03-01"),
        (memoryview(b"\x01\xff"), "01ff"),
        ({"a": [Decimal("1.0"), "é"]}, '{"a": ["1.0", "é"]}'),
        ({date(2025, 3, 1): 1}, "{datetime.date(2025, 3, 1): 1}"),
        ("\ud800", "?"),
    ],
)
def test_other_values_keep_their_meaning(value, cell):
    sample_store().keep(Sample(Origin(CHECK), ["value"], [[value]], 1))

    assert table() == [["value"], [cell]]


@pytest.mark.parametrize(
    "name", ["../../out", "/out", "a\\b", "a\0b", "*", "x" * 5000], ids=lambda name: repr(name[:9])
)
def test_no_name_controls_the_path(name, tmp_path):
    post(payload(check_name=name, dataset=name, datasource=name, scan_definition=name, scan_time="2025-03-01"))

    written = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {tmp_path / LOCATION / "_failedrows" / "20250301-000000"}
    assert reason()["check"] == name


def test_samples_of_one_check_and_second_do_not_overwrite_each_other(fake_time):
    post(payload())
    post(payload())

    assert len(files("*.csv")) == 2


def test_a_storage_failure_is_not_a_success(caplog):
    Path(LOCATION).write_text("a file")

    reply = post(payload())

    assert reply.status_code == 503
    assert "failed_rows.location cannot be used" in reply.text
    assert "not stored" in caplog.text


def test_no_bucket_is_created(monkeypatch, tmp_path):
    bucket, made = MemoryFileSystem(skip_instance_cache=True), []
    monkeypatch.setattr(bucket, "makedirs", lambda path, **_: made.append(path))
    monkeypatch.setattr("fsspec.core.url_to_fs", lambda _: (bucket, f"/{tmp_path.name}"))

    sample_store(location="s3://samples").store.create()
    post(payload(), location="s3://samples")

    assert (made, len(bucket.find(f"/{tmp_path.name}"))) == ([], 3)


@pytest.mark.parametrize(("inside", "beside"), [({"exclude_column": {}}, {}), ({}, {"exclude_columns": {}})])
def test_a_misspelt_or_misplaced_setting_is_an_error(inside, beside):
    with pytest.raises(ConfigError, match=r"nearest known one is failed_rows\.exclude_columns"):
        load_config({"failed_rows": {"location": LOCATION, **inside}, **beside}, Purpose.SAMPLES)


def test_retention_removes_old_samples_and_nothing_else(fake_time):
    for days in (40, 31, 29):
        post(payload(scan_time=(fake_time.now() - timedelta(days=days)).isoformat()))
    oldest, older, recent = sorted({path.parent for path in files()})
    ours = files()[0].name
    places = (oldest / "notes.csv", f"_rejectedrows/{older.name}/{ours}", f"_failedrows/20209999-000000/{ours}")
    others = [places[0], *(Path(LOCATION, place) for place in places[1:]), Path(LOCATION, "elsewhere", ours)]
    for path in others:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    Path(LOCATION, "_failedrows/20200101-000000").symlink_to(Path(LOCATION, "elsewhere").resolve())
    before = files()

    sample_store().sweep()
    assert files() == before

    sample_store(retention_days=30).sweep()
    assert files() == sorted([*others, *recent.iterdir()])
    assert (len(list(recent.iterdir())), older.exists()) == (2, False)


def test_retention_goes_on_in_a_process_that_keeps_running(fake_time):
    running = sample_store(retention_days=1)
    post(payload())
    running.sweep()
    assert len(files()) == 2

    fake_time.advance(hours=25)
    running.sweep()
    assert files() == []
