from dataclasses import replace

import pytest

from integration.sync.scope import Scope
from tests.unit.sync.catalog import RESOLVED, STEWARD, SYNC, Catalog, attribute_type, check

WITH_NOTES = replace(RESOLVED, custom={**RESOLVED.custom, "note": attribute_type("Note")})


def checks(notes, **fields):
    return [check(str(at), description="Text", attributes={"note": note}, **fields) for at, note in enumerate(notes)]


def synced(count, **limits):
    catalog = Catalog(removal=limits)
    catalog.sync(checks(["a"] * count), resolved=WITH_NOTES)
    return catalog


def removed(changes):
    return sum(value.new is None for change in changes for value in change.values)


def held(plan):
    return [change for hold in plan.holds for change in hold.changes]


@pytest.mark.parametrize(
    ("count", "lost", "limits", "allowed", "reason"),
    [
        (3, 2, {"max_assets": 2}, None, None),
        (3, 3, {"max_assets": 2}, None, "3 of 3 managed values of Note"),
        (3, 3, {"max_assets": 2}, 2, "--allow-removals 2 does not cover"),
        (3, 3, {"max_assets": 2}, 3, None),
        (40, 12, {}, None, None),
        # The 40 descriptions do not dilute the share.
        (40, 13, {}, None, "13 of 40 managed values of Note"),
    ],
)
def test_removed_values_are_held_over_the_limits_and_the_rest_goes_ahead(count, lost, limits, allowed, reason):
    changed = checks([None] * lost + ["a"] * (count - lost), status="fail")

    plan = synced(count, **limits).plan(changed, resolved=WITH_NOTES, scope=Scope(allow_removals=allowed))

    assert [reason in hold.reason for hold in plan.holds] == [True] * bool(reason)
    assert (removed(plan.changes), removed(held(plan))) == ((0, lost) if reason else (lost, 0))
    assert sum(value.new is False for change in plan.changes for value in change.values) == count


@pytest.mark.parametrize(
    ("second_value", "author", "expected"), [("a", SYNC, (3, 0)), ("b", SYNC, (0, 3)), ("b", STEWARD, (0, 0))]
)
def test_a_second_value_counts_only_if_its_text_would_be_lost(second_value, author, expected):
    catalog = synced(3, max_assets=2)
    for key in catalog.assets:
        catalog.add_value(key, "Note", second_value, author)

    plan = catalog.plan(checks("aaa"), resolved=WITH_NOTES)

    assert (removed(plan.changes), removed(held(plan))) == expected


def test_the_limit_also_applies_to_all_types_together():
    emptied = [replace(each, description=None) for each in checks([None] * 2)]

    (hold,) = synced(2, max_assets=2).plan(emptied, resolved=WITH_NOTES).holds

    assert hold.reason.startswith("4 of 4 managed custom values")


@pytest.mark.parametrize(("notes", "changes"), [("bbbb", 4), ([None] * 2, 4)])
def test_replaced_values_and_removed_assets_are_not_counted_as_removed_values(notes, changes):
    plan = synced(4, max_assets=2).plan(checks(notes), resolved=WITH_NOTES)

    assert (plan.holds, len(plan.changes)) == ((), changes)
