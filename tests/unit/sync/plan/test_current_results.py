from dataclasses import replace
from datetime import timedelta

import pytest

from integration.model import RowMetrics
from integration.sync.scope import Scope
from tests.unit.sync.catalog import CLOUD, CORE, NOW, Catalog, check

RESULTS = {"Result", "Passing Fraction", "Data Quality Score", "Loaded Rows", "Rows Passed", "Rows Failed"}


def ran(status, name="a", **ago):
    rows = RowMetrics.of(10, 2) if status != "excluded" else RowMetrics()
    return check(name, status=status, rows=rows, last_run=NOW - timedelta(**ago))


def shown(catalog, name="a"):
    return dict(catalog.contents(check(name).key))


@pytest.mark.parametrize(("seconds", "is_stale"), [(0, False), (1, True)])
def test_a_stale_check_loses_its_results_keeps_its_date_and_recovers(seconds, is_stale):
    catalog = Catalog(results={"stale_after_days": 7})
    old = ran("pass", days=7, seconds=seconds)
    catalog.sync([old], now=old.last_run)
    date = shown(catalog)["Last Run Date"]

    (row,) = catalog.sync([old]).checks

    assert (row.is_stale, shown(catalog)["Last Run Date"]) == (is_stale, date)
    assert RESULTS & shown(catalog).keys() == (set() if is_stale else RESULTS)
    assert shown(catalog)["Soda Status"] == ("stale" if is_stale else "pass")
    catalog.sync([ran("fail")])
    assert (shown(catalog)["Soda Status"], shown(catalog)["Rows Failed"]) == ("fail", 2)


def test_by_default_a_pass_is_cleared_after_35_days():
    catalog = Catalog()

    plan = catalog.sync([ran("pass", name, days=days) for name, days in (("a", 36), ("b", 90), ("c", 35))])

    assert [row.is_stale for row in plan.checks] == [True, True, False]
    assert ([shown(catalog, name).get("Result") for name in "abc"], plan.warnings) == ([None, None, True], ())


@pytest.mark.parametrize(
    ("status", "stale_status", "cleared"),
    [("pass", "stale", RESULTS), ("fail", "stale", set()), ("warn", "warn", set())],
)
def test_an_excluded_check_keeps_its_last_result_unless_that_is_a_stale_pass(status, stale_status, cleared):
    catalog = Catalog(results={"stale_after_days": 7})
    catalog.sync([ran(status, days=3)])
    before = shown(catalog)

    (row,) = catalog.sync([ran("excluded")]).checks
    assert (shown(catalog), row.check.passed, row.score) == (before, status == "pass", 80)

    for _ in range(2):
        plan = catalog.sync([ran("excluded", days=-6)], now=NOW + timedelta(days=6))
        assert RESULTS - shown(catalog).keys() == cleared
        assert (shown(catalog)["Soda Status"], shown(catalog)["Last Run Date"]) == (
            stale_status,
            before["Last Run Date"],
        )
    assert plan.changes == ()


@pytest.mark.parametrize(
    ("scope", "first", "second", "passes"),
    [(CORE, 1, 200, False), (CORE, 1, 1, True), (CORE, 2, 1, True), (CORE, -400, 1, True), (CLOUD, 1, 20, True)],
)
def test_a_backfill_does_not_replace_a_newer_result(scope, first, second, passes):
    catalog = Catalog()
    catalog.sync([ran("fail", days=first)], scope=scope)

    plan = catalog.sync([ran("pass", days=second)], scope=scope)

    assert shown(catalog)["Result"] is passes
    assert any("older than those in Collibra" in each.message for each in plan.warnings) is not passes


def test_a_backfill_removes_no_check_that_was_added_after_it():
    catalog = Catalog()
    catalog.sync([ran("pass", name, days=1) for name in "ab"], scope=CORE)
    backfill = [ran("pass", days=20)]
    snapshot = replace(catalog.inputs(backfill).snapshot, scanned_at=backfill[0].last_run)

    assert catalog.plan(backfill, scope=CORE, snapshot=snapshot).changes == ()


@pytest.mark.parametrize(
    ("policy", "scope", "actions"),
    [
        ("keep", Scope(), []),
        ("retire", Scope(), ["retire"]),
        ("delete", Scope(), ["delete"]),
        ("delete", Scope(datasets=("orders",)), []),
    ],
)
def test_what_happens_to_the_asset_of_an_excluded_check(policy, scope, actions):
    catalog = Catalog(removal={"on_excluded": policy})
    checks = [check("a"), check("b")]
    catalog.sync(checks)
    snapshot = catalog.inputs(checks).snapshot

    plan = catalog.sync(checks[:1], snapshot=snapshot, scope=scope)

    assert [change.action for change in plan.changes] == actions
    assert catalog.plan(checks[:1], snapshot=snapshot, scope=scope).changes == ()


def test_a_backfill_does_not_rename_a_stale_asset():
    catalog = Catalog(results={"stale_after_days": 7})
    catalog.sync([ran("fail", days=30)], scope=CORE)

    assert catalog.plan([replace(ran("pass", days=90), name="Old name")], scope=CORE).changes == ()
