"""Where the history is kept, who can share it, and that no fault of it stops a sync."""

import os
import socket
import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from integration.sandbox import Sandbox, ids
from tests.databases import all_rows, execute
from tests.support import Tool, finish, start_process, warnings_of


def default_file():
    return Path(os.environ["XDG_STATE_HOME"], "soda-collibra-sync", "history.db")


def assert_syncs_without_history(tool, cause):
    result = tool.sync()
    assert (result.exit_code, tool.values("Is valid", ids.RESULT)) == (3, [True])
    assert cause in warnings_of(result)
    return result


def test_the_default_file_is_its_owners_alone(tool, check):
    assert tool.sync().ok
    assert stat.S_IMODE(default_file().stat().st_mode) == 0o600


@pytest.mark.parametrize(("url", "options"), [(" None ", {}), ("", {"dry_run": True})])
def test_no_file_is_created_without_a_history_or_by_a_dry_run(tool, check, url, options):
    tool.set("history.url", url)
    assert tool.sync(**options).ok
    assert not default_file().parent.exists()


def test_a_dry_run_an_idle_cycle_and_an_unchanged_check_add_no_row(tool, soda, check, history_url, fake_time):
    assert tool.sync().ok
    before = all_rows(history_url)
    fake_time.advance(hours=1)

    assert tool.sync(since="10m").ok
    assert tool.sync(since="1d").ok
    soda.set_result(check, "fail")
    assert tool.sync(dry_run=True).ok
    assert all_rows(history_url) == before

    soda.set_result(check, "pass")
    assert tool.sync().ok
    after = all_rows(history_url)
    assert (len(after.pop("runs")), len(before.pop("runs"))) == (2, 1)
    assert after == before


def test_a_default_location_that_cannot_be_written_is_one_warning(tool, check, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))

    result = tool.sync()

    assert (result.exit_code, warnings_of(result).count("No history is recorded")) == (0, 1)
    assert "SODA_COLLIBRA_HISTORY_URL" in warnings_of(result)


def test_a_damaged_file_is_left_as_it_is(tool, check, tmp_path):
    path = tmp_path / "history.db"
    path.write_bytes(b"This is not a database. " * 100)
    tool.set("history.url", f"sqlite:///{path}")

    assert_syncs_without_history(tool, "file is not a database")
    assert path.read_bytes() == b"This is not a database. " * 100


def test_a_locked_file_does_not_stop_the_sync(tool, soda, orders, monkeypatch):
    monkeypatch.setattr("integration.history.database.WAIT_SECONDS", 0)
    assert tool.sync().ok
    soda.add_check(orders, "Is valid")

    with closing(sqlite3.connect(default_file())) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert_syncs_without_history(tool, "database is locked")


def test_a_full_disk_does_not_stop_the_sync(tool, check):
    tool.set("history.url", "sqlite:////dev/full")
    assert_syncs_without_history(tool, "The history could not be used")


def test_a_newer_schema_is_refused(tool, soda, orders, history_url):
    assert tool.sync().ok
    execute(history_url, "UPDATE soda_collibra_schema_version SET version = 99")
    before = all_rows(history_url)
    soda.add_check(orders, "Is valid")

    assert_syncs_without_history(tool, "its schema has version 99")
    assert all_rows(history_url) == before
    ran = tool.command("--history", "1d")
    assert (ran.code, "Upgrade the tool" in ran.err) == (1, True)


@pytest.mark.parametrize("url", ["postgresql://ann:hunter2@127.0.0.1:{}/history", "ann:hunter2@127.0.0.1:{}"])
def test_a_url_that_does_not_work_appears_in_no_output(tool, check, url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        tool.set("history.url", url.format(closed.getsockname()[1]))
        ran = tool.command("--debug", "--report-json", "report.json")

    assert (ran.code, tool.values("Is valid", ids.RESULT)) == (3, [True])
    assert "hunter2" not in ran.text + Path("report.json").read_text(encoding="utf-8")


def test_two_processes_record_each_change_once(tool, soda, orders, history_url):
    soda.scan_time = datetime.now(UTC)
    checks = [soda.add_check(orders, f"Check {number}") for number in range(30)]
    for status in ("pass", "fail"):
        for each in checks:
            soda.set_result(each, status)
        config = tool.config_file()
        outputs = [finish(each) for each in [start_process("--config", config) for _ in range(2)]]
        assert all("history" not in each.err.lower() for each in outputs), outputs

    rows = all_rows(history_url)
    assert (len(rows["runs"]), len(rows["checks"]), len(rows["changes"])) == (4, 31, 61)


def test_tenants_share_a_database_without_seeing_each_other(tool, soda, check, history_url, period, tmp_path, next_day):
    assert tool.sync().ok
    assert next_day(check, "fail").ok
    with Sandbox() as other_sandbox:
        other = Tool(other_sandbox, tmp_path)
        other.set("history.url", history_url)
        other_sandbox.soda.add_check(other_sandbox.soda.add_dataset("orders"), "Has rows")
        assert other.sync().ok

    assert period()["counts"]["failing_at_end"] == 1
    assert len(all_rows(history_url)["checks"]) == 3


def test_a_name_with_characters_that_a_database_refuses_is_recorded(tool, soda, orders, history_url, period):
    soda.add_check(orders, "a\0b'; --", "fail")
    tool.sync()
    assert [each["check"].endswith("b'; --") for each in period()["open_failures"]] == [True]


@pytest.mark.parametrize("damage", ["last_run = 'soon'", "status = NULL"])
def test_a_damaged_row_does_not_stop_the_sync(tool, soda, orders, damage):
    assert tool.sync().ok
    execute(f"sqlite:///{default_file()}", f"UPDATE soda_collibra_checks SET {damage}")
    soda.add_check(orders, "Is valid")

    assert_syncs_without_history(tool, "it cannot be read or written")


def test_an_option_that_the_driver_cannot_read_does_not_stop_the_sync(tool, check, tmp_path):
    tool.set("history.url", f"sqlite:///{tmp_path / 'history.db'}?timeout=1&timeout=2")
    assert_syncs_without_history(tool, "it cannot be read or written")
