from dataclasses import replace

import pytest

from integration.sync.scope import Scope
from tests.unit.sync.catalog import RESOLVED, STEWARD, SYNC, Catalog, check

OLD, NEW, TWIN = (replace(check(each), name="No gaps") for each in ("old", "new", "twin"))


def synced(*checks, **removal):
    catalog = Catalog(removal=removal)
    catalog.sync(checks)
    return catalog


def with_additions(*checks, **removal):
    catalog = synced(*checks, **removal)
    catalog.add_value(OLD.key, "Note", "a")
    catalog.add_relation(OLD.key, "governed by", "source", "policy")
    catalog.tags[OLD.key] = ["pii"]
    return catalog


def removal_in(plan):
    (removal,) = (change.removal for change in plan.changes if change.removal)
    return removal


def copy_count(plan):
    return sum(change.copy_count for change in plan.changes)


@pytest.mark.parametrize(
    ("on_old", "on_new", "writes", "copied"),
    [
        ([("Note", "a", STEWARD)], [], [(None, "a")], [True]),
        ([("Note", "a", SYNC)], [], [(None, "a")], [True]),
        ([("Note", "", STEWARD)], [], [], []),
        ([("Note", "a", STEWARD), ("Note", "b", STEWARD)], [], [(None, "a"), (None, "b")], [True, True]),
        ([("Note", "a", STEWARD), ("Note", "a", STEWARD)], [], [(None, "a")], [True, True]),
        ([("Note", "a", STEWARD)], [("Note", "a", SYNC)], [], [True]),
        ([("Note", "a", STEWARD)], [("Note", "b", STEWARD)], [], [False]),
        # The original was edited after it was copied.
        ([("Note", "edited", STEWARD)], [("Note", "a", SYNC)], [("a", "edited")], [True]),
        ([("Description", "a", STEWARD)], [], [], [False]),
        ([("Description", "a", SYNC)], [], [], []),
        ([("Disabled score", 95, "earlier account")], [], [], [False]),
    ],
)
def test_which_values_are_copied(on_old, on_new, writes, copied):
    catalog = synced(OLD, NEW, on_removed="delete")
    for key, values in ((OLD.key, on_old), (NEW.key, on_new)):
        for value in values:
            catalog.add_value(key, *value)

    plan = catalog.plan([NEW], resolved=replace(RESOLVED, builtin_types={"Disabled score"}))

    assert [(each.old, each.new) for change in plan.changes for each in change.values if each.is_copy] == writes
    assert [each.copied for each in removal_in(plan).additions] == copied
    assert removal_in(plan).depends_on == ({NEW.key} if writes else set())
    assert any("are not copied" in each.message for each in plan.warnings) is not all(copied)


@pytest.mark.parametrize(
    ("relation", "is_on_new", "writes", "copied"),
    [
        (("governed by", "source", "policy"), False, [("source", "policy")], [True]),
        (("governed by", "target", "policy"), False, [("target", "policy")], [True]),
        (("governed by", "source", "policy"), True, [], [True]),
        (("replaced by", "source", NEW.key), False, [], [False]),
        (("classified by", "source", "Validity"), False, [], [False]),
    ],
)
def test_which_relations_are_copied(relation, is_on_new, writes, copied):
    catalog = synced(OLD, NEW)
    for key in [OLD.key] + [NEW.key] * is_on_new:
        catalog.add_relation(key, *relation)

    plan = catalog.plan([NEW])

    assert [(each.own_end, each.other) for change in plan.changes for each in change.relations] == writes
    assert [each.copied for each in removal_in(plan).additions] == copied


@pytest.mark.parametrize(
    ("live", "copies", "warnings"),
    [([NEW], 3, []), ([NEW, TWIN], 0, ["is ambiguous"]), ([check("other")], 0, ["are not copied"])],
)
def test_only_a_single_successor_gets_copies(live, copies, warnings):
    plan = with_additions(OLD, on_removed="delete").plan(live)

    assert copy_count(plan) == copies
    assert all(words in each.message for words, each in zip(warnings, plan.warnings, strict=True))


def test_nothing_is_copied_again_from_a_retired_asset():
    catalog = with_additions(OLD, on_removed="retire")
    assert copy_count(catalog.sync([NEW])) == 3
    catalog.rows[NEW.key], catalog.tags[NEW.key] = {}, []
    catalog.config = Catalog(removal={"on_removed": "delete"}).config

    plan = catalog.plan([NEW])

    assert (removal_in(plan).action, copy_count(plan)) == ("delete", 0)


@pytest.mark.parametrize(
    ("successor_exists", "allowed", "actions", "copies"),
    [
        (False, None, ["create"], 0),
        (True, None, [], 0),
        (False, 2, ["create", "retire", "retire"], 3),
        (True, 2, ["retire", "retire", "update"], 3),
    ],
)
def test_holding_a_removal_holds_its_copies(successor_exists, allowed, actions, copies):
    catalog = with_additions(OLD, check("other"), *[NEW] * successor_exists, max_assets=1)

    plan = catalog.plan([NEW], scope=Scope(allow_removals=allowed))

    assert (sorted(change.action for change in plan.changes), copy_count(plan)) == (actions, copies)
    assert len(plan.holds) == (allowed is None)
