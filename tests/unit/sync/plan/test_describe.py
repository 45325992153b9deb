from dataclasses import replace

import pytest

from integration.model import RowMetrics
from integration.sync.scope import Scope
from tests.unit.sync.catalog import CORE, Catalog, check


def test_planning_twice_gives_the_same_plan():
    catalog = Catalog()
    catalog.sync([check("kept"), check("deleted")])
    checks = [check("kept", status="fail", column="unknown"), check("new", table="uncatalogued")]

    plan = catalog.plan(checks)

    assert sorted(change.action for change in plan.changes) == ["create", "retire", "update"]
    assert len(plan.warnings) == 2
    assert plan == catalog.plan(checks)


@pytest.mark.parametrize(
    ("fields", "subject", "unlinked"),
    [
        ({}, "shop>orders", ()),
        ({"column": "id"}, "orders>id", ()),
        ({"column": "other"}, "shop>orders", ("Collibra has no column other in shop>orders.",)),
        ({"table": "returns"}, None, ("Collibra has no table whose name ends in shop>returns.",)),
        ({"attributes": {"dimension": "Beauty"}}, "shop>orders", ("Collibra has no dimension Beauty.",)),
    ],
)
def test_what_a_check_is_linked_to(fields, subject, unlinked):
    (row,) = Catalog().plan([check("a", **fields)]).checks

    assert (row.subject, tuple(each.reason for each in row.unlinked)) == (subject, unlinked)


@pytest.mark.parametrize(
    ("policy", "inputs", "actions"),
    [
        ("delete", {}, ["delete"]),
        ("retire", {}, ["retire"]),
        ("keep", {}, []),
        ("delete", {"scope": Scope(datasets=("orders",))}, []),
        ("delete", {"scope": CORE}, []),
    ],
)
def test_what_happens_to_the_asset_of_a_deleted_check(policy, inputs, actions):
    catalog = Catalog(removal={"on_removed": policy})
    catalog.sync([check("kept"), check("deleted")])

    assert [change.action for change in catalog.sync([check("kept")], **inputs).changes] == actions
    assert catalog.plan([check("kept")], **inputs).changes == ()


def test_a_retired_asset_loses_its_results_only():
    catalog, retired = Catalog(removal={"on_removed": "retire"}), check("retired", rows=RowMetrics.of(4, 1))
    catalog.sync([check("kept"), retired])

    catalog.sync([check("kept")])

    assert {kind for kind, _ in catalog.contents(retired.key)} == {
        "Last Run Date",
        "Last Sync Date",
        "URL",
        "complies to",
    }


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("  padded \n", "padded"),
        ("\x01control\x00", "control"),
        ("x" * 2500, "x" * 2000),
        ("y" * 1999 + " z", "y" * 1999),
        ("z" + "😀" * 1500, "z" + "😀" * 999),
        (" ", "the-id"),
    ],
)
def test_names_are_trimmed_to_what_collibra_takes(name, shown):
    catalog = Catalog()
    catalog.sync([replace(check("the-id"), name=name)])

    (asset,) = catalog.assets.values()
    assert asset.display_name == shown
    assert asset.name.endswith(asset.id[-8:])
    assert len(asset.name.encode("utf-16-le")) <= 4000
