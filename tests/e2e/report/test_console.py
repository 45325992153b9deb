"""The completion report, the warnings and the phrases that users search logs for."""

import json
import re

import pytest

from tests.e2e.report import failures
from tests.support import BANNER, finish

RULE = "=" * 60


def test_the_completion_report_has_the_known_lines_in_order(tool, soda, collibra):
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    orders = soda.add_dataset("orders", attributes={"collibra_sync": True})
    soda.add_dataset("staging"), soda.add_dataset("scratch")
    soda.add_check(orders, "loaded", attributes={"dimension": "Completeness"})
    soda.add_check(orders, "has id", column="id"), soda.add_check(orders, "has total", column="total")
    table = collibra.catalog_tables(soda)[orders["id"]]
    soda.add_user("sales.steward@shop.example")
    for email in ("sales.steward@shop.example", "not.in.soda@shop.example"):
        collibra.add_responsibility(table, collibra.add_user(email))

    ran = tool.command()

    *lines, undo = ran.out.splitlines()
    assert re.fullmatch("To undo this run's changes in Soda, run with --restore-soda [0-9a-f]{32}", undo)
    assert lines == [
        RULE,
        "🎉 INTEGRATION COMPLETED SUCCESSFULLY 🎉",
        RULE,
        "📊 Datasets processed: 1",
        "⏭️  Datasets skipped: 2",
        "✅ Checks created: 3",
        "🔄 Checks updated: 0",
        "📝 Attributes created: 18",
        "🔄 Attributes updated: 0",
        "🔗 Dimension relations created: 1",
        "📋 Table relations created: 1",
        "📊 Column relations created: 2",
        "👥 Owners synchronized: 1",
        "❌ Ownership sync failures: 1",
        f"🌐 Requests: {len(tool.sandbox.requests)} ({len(tool.sandbox.writes())} writes) in 0.0 s",
        "",
        "🎯 Total operations performed: 25",
        RULE,
    ]


def test_further_lines_follow_the_owners_and_stay_out_of_the_total(next_day):
    out = next_day.command().out

    figures = [int(each) for each in re.findall(r"(?m)^\S+ +\w+ (?:relations )?(?:created|updated): (\d+)$", out)]
    assert len(figures) == 7
    assert f"Total operations performed: {sum(figures)}\n" in out
    assert "Ownership sync failures: 0\n📦 Checks retired: 1\n💤 Checks unchanged: 16\n" in out


@pytest.mark.parametrize(
    ("arrange", "code", "words"),
    [
        (failures.refuse_sign_in, 1, "INTEGRATION FAILED"),
        (failures.fail_asset_writes, 1, "Checks created: 0"),
        (
            failures.refuse_a_value,
            3,
            "  shop.public.orders: Every order has a customer: Rows Failed: 400 refused: Too many.",
        ),
    ],
)
def test_only_a_run_in_sync_prints_the_success_banner(shop_tool, arrange, code, words):
    arrange(shop_tool)

    ran = shop_tool.command()

    assert ran.code == code
    assert words in ran.out
    assert BANNER not in ran.text
    assert "Traceback" not in ran.text


def test_a_hold_is_counted(next_day):
    failures.hold_removals(next_day)

    out = next_day.command().out

    assert "NEEDS ATTENTION" in out
    assert "Changes held: 1" in out


@pytest.mark.parametrize("flags", [[], ["--dry-run"], ["--dry-run", "--summary"], ["--uninstall"]])
@pytest.mark.parametrize("log_format", ["text", "json"])
def test_the_reason_for_a_hold_is_the_last_record_and_appears_once(next_day, flags, log_format):
    failures.hold_removals(next_day)

    ran = next_day.command("--log-format", log_format, *flags)

    if log_format == "json":
        record = json.loads(ran.err.splitlines()[-1])
        last = f"{record['level']} {record['message']}"
    else:
        last = re.split(r"\n(?=\S)", ran.err)[-1]
    assert last.startswith("WARNING Held: ")
    assert (last.count("--allow-removals"), ran.text.count("--allow-removals")) == (1, 1)
    assert ("--dry-run" in ran.text) == ("--dry-run" not in flags)


def test_an_uninstall_prints_no_counts_of_zero(next_day):
    out = next_day.command("--uninstall", "--allow-removals", 19).out

    assert "Checks deleted: 19" in out
    assert not re.search(r"(?m): 0$", out)


def test_a_bad_config_prints_an_error_and_no_report(tool):
    failures.break_config(tool)

    ran = tool.command()

    assert (ran.code, ran.out) == (2, "")
    assert re.match(r"ERROR .*http\.max_workers", ran.err)


def test_warnings_are_gathered_by_kind(tool, soda):
    for number in range(12):
        dataset = soda.add_dataset(f"table_{number:02}")
        for name in ("one", "two"):
            soda.add_check(dataset, name, attributes={"dimension": "Beauty"})

    ran = tool.command()

    assert ran.code == 0
    assert ran.err[ran.err.index("WARNING") :].splitlines() == [
        "WARNING Datasets with no table in Collibra: their checks are not linked (12):",
        *(f"  shop.public.table_{number:02}" for number in range(10)),
        "  and 2 more, which --report-json lists",
        "WARNING Dimensions that Collibra does not have: checks are not linked to them (1):",
        "  Beauty",
    ]


def test_debug_output_has_the_phrases_that_users_search_for(shop_tool, soda):
    check = next(each for each in soda.checks.values() if each["name"] == "SKU is unique")
    check["lastCheckResultValue"]["diagnostics"] = {"duplicate": {"datasetRowsTested": 7, "failedRowsCount": 0}}
    patterns = [
        "Successfully created",
        "Successfully updated",
        "Skipping dataset shop.public.orders_staging",
        "Processing diagnostics",
        "Found failedRowsCount in 'missing'",
        "Found checkRowsTested in 'missing'",
        "Using datasetRowsTested from 'duplicate' as fallback",
        "No diagnostics found in check result",
        "Calculated check_rows_passed",
        "Added check_rows_failed_attribute",
        r"GET \S*/checks.* -> 200 in \d+ ms",
        r"Cache of .*: \d+ hits, \d+ misses",
        r"Phase 'Writing' took",
        "Owners of shop.public.orders differ",
    ]

    quiet, debug = shop_tool.command("--dry-run"), shop_tool.command("--debug")

    assert [pattern for pattern in patterns if not re.search(pattern, debug.err)] == []
    assert [pattern for pattern in patterns if re.search(pattern, quiet.text)] == []


def test_debug_output_tells_of_waits_for_the_rate_limit(tool, soda):
    class Constants:
        DEFAULT_PAGE_SIZE = 10

    for number in range(400):
        soda.add_dataset(f"table_{number}")

    assert "Rate limit prevention" in tool.command("--debug", constants=Constants).err


@pytest.mark.parametrize(("flags", "variable"), [(["-d"], ""), ([], "true")])
def test_debug_output_has_the_stack_trace_of_an_error(tool, monkeypatch, flags, variable):
    failures.refuse_sign_in(tool)
    monkeypatch.setenv("SODA_COLLIBRA_DEBUG", variable)

    err = tool.command(*flags).err

    assert "Traceback" in err
    assert " ERROR " in err
    assert "not-the-password" not in err


def test_verbose_lines_have_timestamps_and_no_debug(shop_tool):
    err = shop_tool.command("-v").err

    assert re.search(r"(?m)^\d{4}-\d\d-\d\d [\d:,]+ INFO Successfully created", err)
    assert "DEBUG" not in err


@pytest.mark.parametrize("flags", [["--debug"], ["--dry-run"], []])
def test_a_name_can_neither_control_the_terminal_nor_forge_a_line(tool, soda, flags):
    name = "a\x1b[2J\x9b2J\rERROR forged\nERROR forged"
    soda.add_check(soda.add_dataset(name), name)

    text = tool.command(*flags).text

    assert "ERROR forged" in text
    assert not re.search(r"(?m)[\x1b\x9b\r]|^ERROR", text)


@pytest.mark.parametrize(
    ("arrange", "flags", "code"),
    [
        (failures.add_leftover, [], 0),
        (failures.add_leftover, ["--dry-run"], 0),
        (failures.refuse_sign_in, ["--debug"], 1),
        (failures.refuse_sign_in, ["--dry-run"], 1),
        (failures.break_config, [], 2),
        (failures.refuse_a_value, [], 3),
    ],
)
def test_json_logs_are_one_object_a_line_and_carry_the_result(shop_tool, arrange, flags, code):
    arrange(shop_tool)

    ran = shop_tool.command("--log-format", "JSON", *flags)

    lines = [json.loads(line) for line in ran.text.splitlines()]
    assert all({"time", "level", "logger", "message"} <= line.keys() for line in lines)
    assert [line["result"]["exit_code"] for line in lines if "result" in line] == [code]
    assert any(line["level"] == "ERROR" for line in lines) == (code in (1, 2))
    assert any("traceback" in line for line in lines) == ("--debug" in flags)


def test_an_output_that_has_no_emoji_still_gets_the_report(shop_tool):
    ran = shop_tool.process(env={"PYTHONIOENCODING": "ascii"})

    assert ran.code == 0
    assert "Checks created: 19" in ran.out


def test_a_closed_pipe_costs_neither_the_exit_code_nor_the_reports(shop_tool, tmp_path):
    process = shop_tool.start("--report-json", "report.json")
    process.stdout.close()
    process.stdout = None

    ran = finish(process)

    assert ran.code == 0
    assert "BrokenPipe" not in ran.err
    assert json.loads((tmp_path / "report.json").read_bytes())["ok"]


def test_run_sync_logs_the_reason_last(next_day, caplog):
    failures.hold_removals(next_day)

    next_day.sync()

    assert (caplog.records[-1].levelname, caplog.messages[-1][:6]) == ("WARNING", "Held: ")


def test_a_failed_delivery_is_given_with_the_other_reasons(next_day, tmp_path):
    failures.hold_removals(next_day)
    (tmp_path / "file").touch()

    err = next_day.command("--report-json", tmp_path / "file" / "report.json").err

    assert err.index("WARNING --report-json was not delivered") < err.index("\n  Held: ")


def test_a_write_that_collibra_forbids_ends_with_the_permission_to_ask_for(tool, sandbox):
    sandbox.soda.add_check(sandbox.soda.add_dataset("orders"), "Is loaded")
    sandbox.faults.add("status", "collibra", method="POST", times=None, status=403)

    ran = tool.command()

    assert ran.code == 3
    assert "Ask your Collibra admin for the permission" in ran.err[ran.err.rindex("WARNING Records rejected") :]
