from dataclasses import replace

import pytest

from integration.config.schema import Removal
from integration.sync.options import Options
from integration.sync.plan.guards import exceeded_limit, keep_confirmed_removals
from tests.unit.sync.plan.catalog import Catalog, check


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
    exceeded = exceeded_limit(removals, managed, removals < managed, Removal(**limits))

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
    plan = catalog.plan([check("a", status="fail")], options=Options(allow_removals=allowed))

    assert actions(plan) == ((["update"], ["delete"] * 2) if held else (["update", "delete", "delete"], []))


def test_an_incomplete_listing_holds_removals_whatever_is_allowed(catalog):
    checks = [check("a"), check("b")]
    snapshot = replace(catalog.inputs(checks).snapshot, incomplete_reason="A page was missing")

    assert actions(catalog.plan(checks, snapshot=snapshot, options=Options(allow_removals=9))) == ([], ["delete"])


@pytest.mark.parametrize(("found", "expected"), [("ab", (["delete"], [])), ("abc", ([], [])), (None, ([], ["delete"]))])
def test_a_removal_needs_a_second_complete_listing_without_its_check(catalog, found, expected):
    keys = found and frozenset(check(name).key for name in found)

    assert actions(keep_confirmed_removals(catalog.plan([check("a"), check("b")]), keys)) == expected
