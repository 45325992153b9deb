"""The files of rejected records, and how many a successful run may have."""

import json
from pathlib import Path

import fsspec
import pytest

from tests.e2e.safety.scene import add_checks, refuse_descriptions, spoil


@pytest.fixture
def two_bad(sandbox, collibra):
    checks = add_checks(sandbox, 10)
    spoil(checks[2:3], "Bad\nfirst")
    spoil(checks[5:6], "Bad second")
    refuse_descriptions(collibra)


@pytest.mark.parametrize("in_bucket", [False, True])
def test_rejected_records_are_kept_line_for_line(tool, two_bad, tmp_path, fake_time, in_bucket):
    location = f"memory://{tmp_path.name}" if in_bucket else "kept"
    tool.set("rejects.location", location)

    report = tool.sync().to_dict()

    files, root = fsspec.core.url_to_fs(location)
    stem = f"_rejectedrows/{fake_time.now():%Y%m%d-%H%M%S}/{report['run_id']}_0"
    assert files.find(root) == [f"{root}/{stem}.jsonl", f"{root}/{stem}_reason.jsonl"]
    assert report["rejects_file"] == f"{stem}.jsonl"
    data, reasons = ([json.loads(line) for line in files.cat(path).splitlines()] for path in files.find(root))
    assert [each["record"]["assetId"] for each in data] == [tool.asset(each["check"]).id for each in reasons]
    assert data[1]["record"]["value"] == "Bad second"
    assert reasons[1] == {
        "version": 1,
        "kind": "value",
        "dataset": "shop.public.orders",
        "check": "orders 005",
        "reason": "Description: 400 refused: Not that one.",
    }


def test_a_dry_run_keeps_no_rejected_records(tool, sandbox):
    add_checks(sandbox, 2)[0]["attributes"] = "text"
    tool.set("rejects.location", "kept")

    assert tool.sync(dry_run=True).exit_code == 3
    assert not Path("kept").exists()


@pytest.mark.parametrize(
    ("kind", "value", "code"), [("value", 1, 3), ("value", 2, 0), ("percentage", 19.9, 3), ("percentage", 20, 0)]
)
def test_reject_value_says_how_many_a_successful_run_may_have(tool, two_bad, kind, value, code):
    tool.set("rejects", {"reject_type": kind, "reject_value": value})

    ran = tool.command()

    assert ran.code == code
    assert "orders 005" in ran.out


def test_rejects_that_cannot_be_kept_are_not_tolerated(tool, two_bad):
    Path("file").touch()
    tool.set("rejects", {"location": "file", "reject_value": 5})

    ran = tool.command()

    assert ran.code == 3
    assert "rejects.location cannot be used" in ran.err


@pytest.mark.parametrize(
    ("method", "path", "status"), [("PATCH", "/attributes", 500), ("GET", "/responsibilities", 403)]
)
def test_the_tolerance_covers_neither_a_server_error_nor_a_refused_category(tool, sandbox, method, path, status):
    checks = add_checks(sandbox, 20)
    assert tool.sync().ok
    sandbox.soda.set_result(checks[0], "fail", tested=100, failed=0)
    tool.set("rejects.reject_value", 1000)
    sandbox.faults.add("status", "collibra", method, path, times=None, status=status)

    assert tool.sync().exit_code == 3
