import shlex

import pytest

from tests.support import command


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--dry", "unrecognized arguments: --dry"),
        ("--init --test-soda", "--test-soda is not allowed with --init"),
        ("--test-write --scan-results a.json", "--scan-results is not allowed with --test-write"),
        ("--test-write --dry-run", "--dry-run is not allowed with --test-write"),
        ("--allow-removals -1", "give a whole number"),
        ("--allow-removals 1.5", "give a whole number"),
        ("--log-format xml", "invalid choice"),
        ("--config ''", "this is empty"),
        ("--dataset ' '", "this is empty"),
        ("--datasource ''", "this is empty"),
        ("--report-json ''", "this is empty"),
        ("--scan-results ''", "this is empty"),
        ("--metrics-pushgateway ''", "this is empty"),
        ("--report-json -", "/dev/stdout"),
        ("--prune", "--prune needs --scan-results"),
        ("--scan-results a.json --retire-leftovers", "--retire-leftovers is not allowed with --scan-results"),
        ("--dataset orders --retire-leftovers", "removes no asset"),
        ("--scan-results a.json --datasource dwh --prune", "removes no asset"),
        ("--init --dry-run", "--dry-run is not allowed with --init"),
        ("--test-soda --allow-removals 0", "--allow-removals is not allowed with --test-soda"),
        ("--test-collibra --report-html a.html", "--report-html is not allowed with --test-collibra"),
        ("--receive-samples --metrics-file a.prom", "--metrics-file is not allowed with --receive-samples"),
        ("--demo", "--config is not allowed with --demo"),
        ("--report-json a --report-html b/../a", "--report-html would overwrite the file of --report-json"),
        ("--report-json sandbox-config.yaml", "--report-json would overwrite the file of --config"),
        ("--scan-results a.json --report-json a.json", "--report-json would overwrite the file of --scan-results"),
    ],
)
def test_a_usage_error_exits_2_before_any_request(tool, sandbox, line, message):
    ran = tool.command(*shlex.split(line))
    assert (ran.code, ran.out, sandbox.requests) == (2, "", [])
    assert message in ran.err


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--dry", "unrecognized arguments: --dry"),
        ("--dataset", "argument --dataset: expected one argument"),
        ("--summary", "--summary needs --dry-run"),
        ("--init --dry-run", "--dry-run is not allowed with --init"),
    ],
)
def test_a_wrong_flag_prints_its_error_and_a_pointer_to_the_help(tool, flags, error):
    ran = tool.process(*flags.split())

    assert (ran.code, ran.out) == (2, "")
    assert ran.err.splitlines() == [f"main.py: error: {error}", "Run with --help to see every flag."]


@pytest.mark.parametrize(
    "line",
    [
        "-v -d",
        "--log-format JSON",
        "--allow-removals ' 0 '",
        "--dataset orders --dataset SHOP.* --datasource warehouse",
        "--report-json /dev/null --report-html /dev/null",
    ],
)
def test_valid_flags_run(tool, line):
    tool.sandbox.soda.add_dataset("orders")
    ran = tool.command(*shlex.split(line))
    assert ran.code == 0, ran.err


def test_the_help_is_grouped_by_task_and_gives_the_exit_codes():
    ran = command("--help")
    assert ran.code == 0
    assert {"set up:", "sync:", "keep running:", "output:", "examples:"} <= set(ran.out.splitlines())
    assert "exit codes: 0 in sync" in ran.out


def test_a_report_does_not_overwrite_the_default_config():
    assert "would overwrite the file of --config" in command("--report-json", "config.yaml").err


def test_a_tilde_that_the_shell_left_means_the_home_folder(tool, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    assert tool.command("--report-json=~/report.json").code == 0
    assert (tmp_path / "home" / "report.json").exists()


@pytest.mark.parametrize(
    ("flags", "nearest"),
    [
        (["--dataset", "ordres"], "orders"),
        (["--dataset", "ORD*", "--dataset", "ordres"], "orders"),
        (["--datasource", "wharehouse"], "warehouse"),
    ],
)
def test_narrowing_to_nothing_is_a_usage_error_with_the_nearest_name(tool, sandbox, soda, flags, nearest):
    soda.add_check(soda.add_dataset("orders"), "check")

    ran = tool.command(*flags)

    assert (ran.code, sandbox.writes()) == (2, [])
    assert f"{flags[-1]} matches no dataset. The nearest names are: {nearest}" in ran.err


ALL_TESTS = ("--test-collibra", "--test-write", "--test-soda")


def test_combined_tests_end_with_the_output_of_test_collibra(tool, shop_sandbox):
    alone = tool.command("--test-collibra").out
    ran = tool.command(*ALL_TESTS)
    assert ran.code == 0, ran.err
    assert ran.out.index("Would sync") < ran.out.index("The write test passed")
    assert ran.out.endswith(alone)


def test_a_failed_test_does_not_stop_the_others(tool, shop_sandbox):
    shop_sandbox.faults.add("status", "soda", path="/checks", status=400, times=None)
    ran = tool.command(*ALL_TESTS)
    assert ran.code == 1
    assert "The write test passed" in ran.out
    assert "accepts the credentials" in ran.out


def test_the_worst_exit_code_wins(tool, shop_sandbox):
    del tool.config["soda"]["base_url"]
    tool.set("collibra.password", "wrong")
    ran = tool.command(*ALL_TESTS)
    assert ran.code == 2
    assert ran.err.count("refused the credentials") == 1


def test_combined_tests_report_a_config_error_once(tool):
    tool.set("http.max_workers", "many")
    ran = tool.command(*ALL_TESTS)
    assert (ran.code, ran.err.count("http.max_workers")) == (2, 1)
