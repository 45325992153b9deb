import re
from dataclasses import replace
from datetime import timedelta

import pytest

from integration.config.schema import RemovalSettings
from integration.sync.plan.changes import Plan, count_changes
from integration.sync.plan.copies import RemovalEvidence
from integration.sync.plan.guards import exceeded_limit, guard
from integration.sync.scope import Scope
from tests.unit.sync.catalog import NOW, Catalog, check


@pytest.mark.parametrize(
    ("removals", "managed", "limits", "cause"),
    [
        (10, 11, {}, None),
        (11, 12, {}, "removal.max_percent"),
        (12, 40, {}, None),
        (13, 40, {}, "removal.max_percent"),
        (250, 252, {"max_percent": 100}, None),
        (251, 252, {"max_percent": 100}, "removal.max_assets"),
        (2, 10, {"max_assets": 2}, None),
        (3, 10, {"max_assets": 2}, "removal.max_assets"),
        (2, 4, {"percent_applies_above": 1, "max_percent": 50}, None),
        (2, 4, {"percent_applies_above": 1, "max_percent": 49}, "removal.max_percent"),
        (2, 2, {}, "no checks at all"),
    ],
)
def test_the_limits_of_the_removal_guard(removals, managed, limits, cause):
    exceeded = exceeded_limit(removals, managed, removals < managed, RemovalSettings(**limits))

    assert exceeded is None if cause is None else cause in exceeded


@pytest.fixture
def catalog():
    synced = Catalog(removal={"max_assets": 1})
    synced.sync([check(name) for name in "abc"])
    return synced


def actions(plan):
    held = [change.action for hold in plan.holds for change in hold.changes]
    return [change.action for change in plan.changes], held


@pytest.mark.parametrize(("allowed", "held"), [(None, True), (1, True), (2, False)])
def test_allow_removals_must_cover_every_removal_and_other_changes_go_ahead(catalog, allowed, held):
    plan = catalog.plan([check("a", status="fail")], scope=Scope(allow_removals=allowed))

    assert actions(plan) == ((["update"], ["retire"] * 2) if held else (["update", "retire", "retire"], []))


def test_an_incomplete_listing_holds_removals_whatever_is_allowed(catalog):
    checks = [check("a"), check("b")]
    snapshot = replace(catalog.inputs(checks).snapshot, incomplete_reason="A page was missing")

    assert actions(catalog.plan(checks, snapshot=snapshot, scope=Scope(allow_removals=9))) == ([], ["retire"])


@pytest.mark.parametrize(("found", "expected"), [("ab", (["retire"], [])), ("abc", ([], [])), (None, ([], ["retire"]))])
def test_a_removal_needs_a_second_complete_listing_without_its_check(catalog, found, expected):
    keys = found and frozenset(check(name).key for name in found)

    assert actions(catalog.plan([check("a"), check("b")], second_listing=keys)) == expected


@pytest.mark.parametrize(("kind", "counted", "held"), [("check", 2, 2), ("table", 0, 0), ("data product", 0, 0)])
def test_only_changes_of_checks_are_counted_and_guarded_as_checks(catalog, kind, counted, held):
    planned = catalog.planned([check("a")], scope=Scope(allow_removals=2))
    changes = tuple(replace(each, kind=kind) for each in planned.plan.changes)
    inputs = replace(planned.inputs, scope=Scope())

    plan = guard(Plan(changes=changes), RemovalEvidence(), inputs, planned.catalog, catalog.config.removal)

    assert count_changes(changes, ())["checks_retired"] == counted
    assert actions(plan) == (["retire"] * (2 - held), ["retire"] * held)


def numbered(*ranges):
    return [check(str(number)) for numbers in ranges for number in range(*numbers)]


def test_assets_created_since_the_checks_were_last_seen_do_not_count_in_the_share():
    catalog = Catalog()
    catalog.sync(numbered((0, 100)))

    # In the last run, a check that was seen after the new assets were created goes too.
    for last in (140, 140, 139):
        (hold,) = catalog.sync(numbered((40, last))).holds
        assert re.match("40 of (the )?100 managed assets", hold.reason)

    assert len(catalog.sync(numbered((40, 139)), scope=Scope(allow_removals=41)).changes) == 41


def test_assets_created_while_the_checks_were_still_synced_count_in_the_share():
    catalog = Catalog()
    catalog.sync(numbered((0, 20)))
    catalog.sync(numbered((0, 100)), now=NOW + timedelta(days=1))

    assert catalog.sync(numbered((15, 100))).holds == ()
