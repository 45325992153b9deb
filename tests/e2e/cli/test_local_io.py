"""Oversized input, unusable standard streams and failed writes, in a process with limited memory and time."""

import json
import os
import subprocess
import sys

import pytest

from integration.sandbox import shop
from tests.core_results import item, scan
from tests.support import ROOT, Ran

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and Linux's resource limits")

LONG = "x" * 100_000
MAIN = (sys.executable, ROOT / "main.py")


def limited(*arguments, redirect="", file_blocks="unlimited", stdout=subprocess.PIPE):
    script = f'ulimit -v {2**20}; ulimit -f {file_blocks}; exec "$@" {redirect}'
    # Each thread's malloc arena reserves address space, and unbuffered streams would hide a failure at exit.
    env = {**os.environ, "MALLOC_ARENA_MAX": "1", "PYTHONUNBUFFERED": "", "LONG": LONG}
    command = ["sh", "-c", script, "sh", *map(str, arguments)]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=env, timeout=60, check=False)
    return Ran(done.returncode, done.stdout or "", done.stderr)


@pytest.mark.parametrize(
    ("anchor", "entry", "count", "message"),
    [
        pytest.param(LONG, "*a", 20_000, "aliases are expanded", id="aliases"),
        pytest.param(f"{{key: {LONG}}}", "{<<: *a}", 15_000, "aliases are expanded", id="merge keys"),
        pytest.param("'${LONG}'", "*a", 20_000, "variables are expanded", id="aliased variable"),
        pytest.param("'" + "${LONG}" * 20_000 + "'", "*a", 1, "variables are expanded", id="repeated variable"),
    ],
)
def test_a_config_that_expands_too_far_is_refused(tmp_path, anchor, entry, count, message):
    entries = ",".join([entry] * count)
    (tmp_path / "big.yaml").write_text(f"anchor: &a {anchor}\ncollibra:\n  username: [{entries}]\n")

    ran = limited(*MAIN, "--config", "big.yaml")

    assert ran.code == 2
    assert f"over 5,000,000 characters once its {message}" in ran.err


def test_a_config_of_many_unknown_keys_is_refused_in_time(tmp_path):
    (tmp_path / "big.yaml").write_text("".join(f"unknown_{number}: 1\n" for number in range(20_000)))

    ran = limited(*MAIN, "--config", "big.yaml")

    assert (ran.code, ran.err.count("Unknown key"), ran.err.count("The nearest known one")) == (2, 20_000, 100)


@pytest.mark.parametrize(
    ("entry", "count", "path", "message"),
    [
        ("{}", 19_000_000, "scan.json", "4,000,000 values"),
        ("[]", 19_000_000, "/dev/stdin", "4,000,000 values"),
        ("0", 28_000_000, "scan.json", "4,000,000 values"),
        ("{}", 1_900_000, "scan.json", "250,000 checks"),
    ],
)
def test_a_scan_file_of_tiny_items_is_refused(tool, tmp_path, entry, count, path, message):
    (tmp_path / "scan.json").write_text('{"hasErrors": false, "checks": [' + f"{entry}," * count + "0]}")

    ran = limited(*MAIN, "--config", tool.config_file(), "--scan-results", path, redirect="<scan.json")

    (tmp_path / "scan.json").unlink()
    assert ran.code == 2
    assert f"{path}: It has over {message}" in ran.err


def test_a_scan_file_of_ordinary_checks_is_read_up_to_the_size_limit(tmp_path):
    path = tmp_path / "scan.json"
    path.write_text(json.dumps(scan(*[item(attributes={"dimension": "Completeness"})] * 170_000)))
    assert path.stat().st_size > 60_000_000
    code = (
        f"import pathlib, sys; sys.path.insert(0, {str(ROOT)!r}); from integration.soda.core import source;"
        "print(len(source.read_scan_files([pathlib.Path('scan.json')])[0]['checks']))"
    )

    ran = limited(sys.executable, "-c", code)

    path.unlink()
    assert ran == Ran(0, "170000\n", "")


@pytest.mark.parametrize("redirect", [">&-", "2>&-", "<&- >&- 2>&-", ">/dev/full", "2>/dev/full", "2>&1"])
def test_the_sync_and_its_reports_complete_without_standard_streams(tool, sandbox, tmp_path, redirect):
    shop.stock(sandbox)
    reader, broken_pipe = os.pipe()
    os.close(reader)

    arguments = ("--config", tool.config_file(), "--verbose", "--report-json", "report.json")
    ran = limited(*MAIN, *arguments, redirect=redirect, stdout=broken_pipe)

    os.close(broken_pipe)
    assert ran.code == 0
    assert json.loads((tmp_path / "report.json").read_text())["exit_code"] == 0
    assert len(tool.assets()) == len(sandbox.soda.checks)
    assert ("Standard output could not be written" in ran.err) == (redirect == ">/dev/full")


@pytest.mark.parametrize(("flag", "code"), [("--help", 0), ("--unknown", 2), ("--config=missing.yaml", 2)])
def test_full_streams_do_not_change_the_exit_code(flag, code):
    assert limited(*MAIN, flag, redirect=">/dev/full 2>&1").code == code


def test_a_write_that_fails_midway_keeps_the_previous_files(tool, sandbox, tmp_path):
    shop.stock(sandbox)
    folder = tmp_path / "out"
    folder.mkdir()
    flags = ("report-json", "report-html", "metrics-file")
    for flag in flags:
        (folder / flag).write_text("# previous\n")
    tool.set("rejects.location", str(folder))
    (tmp_path / "scan.json").write_text(json.dumps(scan(item(), item(LONG, outcome="unknown"))))

    # Python would also truncate any bytecode that it caches under this limit.
    command = (sys.executable, "-B", ROOT / "main.py", "--config", tool.config_file(), "--scan-results", "scan.json")
    ran = limited(*command, *(f"--{flag}=out/{flag}" for flag in flags), file_blocks=1)

    assert ran.code == 3
    assert ran.err.count("was not delivered") == 3
    assert "rejects.location cannot be used: File too large" in ran.text
    assert [each.read_text() for each in folder.rglob("*") if each.is_file()] == ["# previous\n"] * 3
