"""A run of recent changes reads only the changed datasets, whatever Soda does with its filters."""

import logging
from datetime import timedelta

import pytest

from integration.api import sync_cloud
from integration.config import Purpose, load_config
from integration.errors import ConfigError
from integration.sandbox import ids
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from tests.e2e.sync.helpers import active_names
from tests.support import CUSTOM_MAPPING


@pytest.fixture
def checks(tool, soda, fake_time):
    """One check on each of 12 datasets, synced an hour ago."""
    soda.scan_time = fake_time.now()
    checks = [soda.add_check(soda.add_dataset(f"t{number}"), f"Check {number}") for number in range(12)]
    assert tool.sync().ok
    fake_time.advance(hours=1)
    soda.scan_time = fake_time.now()
    return checks


@pytest.fixture(params=["applied", "ignored", "refused"])
def from_filter(request, checks, sandbox, soda):
    soda.ignores_from = request.param == "ignored"
    if request.param == "refused":
        sandbox.faults.add("status", "soda", "GET", "/datasets", status=400)


def dataset_of(soda, check):
    return soda.datasets[check["datasets"][0]["id"]]


def listings(sandbox, route):
    return [each.query for each in sandbox.requests if each.service == "soda" and each.path.endswith(route)]


def test_only_changed_datasets_are_synced_and_nothing_is_removed(tool, sandbox, soda, checks, from_filter):
    soda.set_result(checks[0], "fail")
    soda.add_check(dataset_of(soda, checks[1]), "New")
    soda.remove_check(checks[1])
    checks[2]["evaluationStatus"] = "fail"

    result = tool.sync(since="10m")

    assert (result.ok, result.counts["datasets_processed"], len(listings(sandbox, "/checks"))) == (True, 2, 2)
    assert [tool.values(name, ids.RESULT) for name in ("Check 0", "Check 2", "New")] == [[False], [True], [True]]
    assert len(active_names(tool)) == 13


@pytest.mark.parametrize("change", ["none", "excluded", "already synced", "not matched"])
def test_an_idle_run_is_silent_and_leaves_collibra_alone(
    tool, sandbox, soda, checks, from_filter, fake_time, caplog, change
):
    dataset, now, options, progress = dataset_of(soda, checks[0]), fake_time.now(), {}, []
    if change != "none":
        soda.set_result(checks[0], "fail")
    if change == "excluded":
        tool.set("soda.general.exclude_datasources", ["warehouse"])
    if change == "already synced":
        options["settled"] = {dataset["id"]: now}
    if change == "not matched":
        options["datasets"] = ("t1",)
    sandbox.clear_log()
    caplog.clear()

    result = sync_cloud(
        load_config(tool.config, Purpose.SYNC),
        Scope(since=now - timedelta(minutes=10), **options),
        CancelToken(),
        lambda *report: progress.append(report),
    )

    assert (result.exit_code, result.warnings, progress) == (0, (), [])
    assert [each.service for each in sandbox.requests] in (["soda"], ["soda", "soda"])
    assert [each for each in caplog.records if each.levelno >= logging.WARNING] == []
    assert (result.dataset_updated_at.get(dataset["id"]) == now) is (change != "none")


def test_a_dataset_without_a_time_counts_as_changed_and_an_old_unreadable_one_does_not(tool, soda, checks):
    soda.ignores_from = True
    soda.set_result(checks[0], "fail")
    del dataset_of(soda, checks[0])["lastUpdated"], dataset_of(soda, checks[1])["cloudUrl"]

    assert tool.sync(since="10m").ok

    assert tool.values("Check 0", ids.RESULT) == [False]


def test_a_changed_dataset_that_cannot_be_read_is_rejected(tool, soda, checks):
    soda.set_result(checks[0], "fail")
    del dataset_of(soda, checks[0])["cloudUrl"]

    assert tool.sync(since="10m").exit_code == 3


def test_patterns_choose_among_the_changed_datasets(tool, soda, checks):
    for check in checks[:2]:
        soda.set_result(check, "fail")

    assert tool.sync(since=timedelta(minutes=10), datasets=["T1", "t5"], datasources=["warehouse", "lake"]).ok

    assert [tool.values(f"Check {number}", ids.RESULT) for number in (0, 1)] == [[True], [False]]


@pytest.mark.parametrize(("changed", "by_dataset", "others"), [(2, 2, 0), (5, 5, 1), (12, 0, 7)])
def test_checks_are_listed_in_the_fewest_requests(tool, sandbox, soda, checks, changed, by_dataset, others):
    tool.set("tuning.default_page_size", 20)
    for number in range(100):
        soda.add_check({"id": "unlisted", "name": "other"}, str(number))
    for check in checks[:changed]:
        soda.set_result(check, "fail")

    result = tool.sync(since="10m")

    filtered = ["datasetId" in query for query in listings(sandbox, "/checks")]
    assert (result.counts["checks_failing"], sum(filtered), filtered.count(False)) == (changed, by_dataset, others)
    assert len(listings(sandbox, "/datasets")) == 1


def test_a_shared_check_stays_with_its_unchanged_first_dataset(tool, sandbox, soda, checks):
    checks[0]["datasets"] += checks[1]["datasets"]
    soda.set_result(checks[1], "fail")

    result = tool.sync(since="10m")

    assert (result.ok, result.counts["checks"]) == (True, 1)
    tool.assert_in_sync()


@pytest.mark.parametrize("settings", [{}, {"removal.max_assets": 0}])
def test_guarded_removals_wait_for_the_full_sync(tool, soda, checks, fake_time, settings):
    tool.set(CUSTOM_MAPPING, {"note": ids.DESCRIPTION})
    checks[0]["attributes"] = {"note": "Kept"}
    assert tool.sync().ok
    for key, value in settings.items():
        tool.set(key, value)
    checks[0]["attributes"] = {}
    soda.set_result(checks[0], "fail")

    result = tool.sync(since="10m")

    assert (result.exit_code, result.counts["held"]) == (0, 0)
    assert [tool.values("Check 0", each) for each in (ids.RESULT, ids.DESCRIPTION)] == [[False], ["Kept"]]
    assert tool.sync().exit_code == (3 if settings else 0)
    assert tool.values("Check 0", ids.DESCRIPTION) == (["Kept"] if settings else [])


@pytest.mark.parametrize("flag", ["--allow-removals", "--allow-owner-changes"])
def test_overriding_a_guard_is_a_usage_error(tool, flag):
    ran = tool.command("--since", "10m", flag, "5")
    assert (ran.code, "full sync" in ran.err) == (2, True)


def test_a_bad_value_raises_before_any_request(tool, sandbox):
    with pytest.raises(ConfigError, match=r"since is invalid: .* has no time zone"):
        tool.sync(since="2026-03-01T06:00")
    assert sandbox.requests == []


@pytest.mark.parametrize("case_sensitive", [False, True])
@pytest.mark.parametrize("flags", [{"datasets": "orders"}, {"datasources": "dwh"}])
def test_names_are_found_in_every_letter_case(tool, sandbox, soda, case_sensitive, flags):
    soda.case_sensitive_search = case_sensitive
    for name, source in {"orders": "dwh", "ORDERS": "DWH", "Orders": "dwh", "OrDeRs": "dwh", "items": "lake"}.items():
        soda.add_check(soda.add_dataset(name, datasource=source), name)

    assert tool.sync(**flags).ok

    assert {asset.display_name for asset in tool.assets()} == {"orders", "ORDERS", "Orders", "OrDeRs"}
    lists_all = any("search" not in query for query in listings(sandbox, "/datasets"))
    assert lists_all is (case_sensitive or "datasources" in flags)
