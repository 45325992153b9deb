from dataclasses import replace

import pytest

from integration.collibra.model import RelationUse
from integration.collibra.resolve.relation_uses import FormerUse
from integration.sync.scope import Scope
from tests.unit.sync.catalog import RESOLVED, SYNC, Catalog, check


def checks(count=3, dimension="Validity", **fields):
    return [check(f"c{number}", attributes={"dimension": dimension}, **fields) for number in range(count)]


def synced(count=3, **limits):
    catalog = Catalog(removal=limits, soda={"attributes": {"soda_dimension_attribute_name": "dimension"}})
    catalog.sync(checks(count))
    return catalog


def removed(changes):
    return [relation.other for change in changes for relation in change.relations if relation.id]


@pytest.mark.parametrize(("allowed", "is_held"), [(None, True), (2, True), (3, False)])
def test_allow_removals_must_cover_every_relation(allowed, is_held):
    plan = synced(max_assets=2).plan(checks(dimension="Typo"), scope=Scope(allow_removals=allowed))

    assert len(plan.holds) == is_held
    assert removed(plan.changes) == ([] if is_held else ["Validity"] * 3)


@pytest.mark.parametrize(("lost", "is_held"), [(12, False), (13, True)])
def test_the_share_is_of_the_managed_relations(lost, is_held):
    plan = synced(20).plan(checks(lost, dimension="Typo") + checks(20)[lost:])

    assert [hold.reason[:26] for hold in plan.holds] == ["13 of 40 managed relations"] * is_held


@pytest.mark.parametrize(("table", "held_fields"), [("unknown", ["name"]), ("orders", [])])
def test_the_name_is_held_only_with_a_relation_to_a_subject(table, held_fields):
    changed = [replace(each, name="renamed") for each in checks(table=table, dimension="Typo", status="fail")]

    plan = synced(max_assets=2).plan(changed)

    (hold,) = plan.holds
    assert [[each.name for each in change.fields] for change in hold.changes] == [held_fields] * 3
    for change in plan.changes:
        assert {each.name for each in change.fields} == {"name", "displayName"} - set(held_fields)
    assert [bool(change.values) for change in (*plan.changes, *hold.changes)] == [True] * 3 + [False] * 3


def test_replaced_relations_and_duplicates_do_not_count():
    catalog = synced(max_assets=1)
    plan = catalog.sync(checks(table="customers", dimension="Accuracy"))
    assert (plan.holds, len(removed(plan.changes))) == ((), 6)

    for asset in catalog.assets:
        catalog.add_relation(asset, "classified by", "source", "Accuracy", SYNC)
    plan = catalog.plan(checks(table="customers", dimension="Accuracy"))
    assert (plan.holds, removed(plan.changes)) == ((), ["Accuracy"] * 3)


def test_relations_that_the_new_type_forbids_do_not_count():
    former = FormerUse(RelationUse("classified by", "source"), "dimension", allowed=False)
    resolved = replace(RESOLVED, check_type="rule", attribute_relations=[], former_relations=(former,))

    plan = synced(max_assets=1).plan(checks(), resolved=resolved)

    assert (plan.holds, removed(plan.changes)) == ((), ["Validity"] * 3)


def test_assets_and_relations_are_counted_apart():
    plan = synced(4, max_assets=2).plan(checks(2, dimension="Typo"))

    assert (plan.holds, len(plan.changes)) == ((), 4)
