from dataclasses import replace

import pytest

from integration.collibra.model import ExistingAsset
from integration.sync.plan.changes import AssetChange, ValueChange
from integration.sync.plan.future import state_after
from tests.unit.sync.catalog import RESOLVED, SYNC, Catalog, attribute_type, check

A, B = check("a"), check("b", description="Text")


def described(catalog):
    return {
        key: (
            (asset.name, asset.display_name, asset.domain, asset.type, asset.creator),
            (asset.origin, asset.check_key, asset.is_retired, asset.counts),
            sorted((each.type, repr(each.value), each.author) for each in asset.values),
            sorted((each.use, each.other, each.author) for each in asset.relations),
        )
        for key, asset in catalog.assets.items()
    }


@pytest.mark.parametrize(
    ("checks", "on_removed", "check_type", "counted"),
    [
        ([A, B, check("c", column="id")], "delete", "metric", 3),
        ([A, check("b", status="fail")], "delete", "metric", 2),
        ([A, replace(check("b", "customers"), name="Renamed")], "delete", "metric", 2),
        ([A, B], "delete", "rule", 2),
        ([A], "delete", "metric", 1),
        ([A], "retire", "metric", 1),
    ],
)
def test_the_state_after_a_plan_is_what_the_next_run_reads(checks, on_removed, check_type, counted):
    catalog, resolved = Catalog(removal={"on_removed": on_removed}), replace(RESOLVED, check_type=check_type)
    catalog.sync([A, B])
    planned = catalog.planned(checks, resolved=resolved)
    before = described(planned.catalog)

    future = state_after(planned.catalog, planned.plan.changes)

    expected = described(future)
    assert described(planned.catalog) == before != expected
    assert len(list(future.counted())) == counted
    catalog.sync(checks, resolved=resolved)
    assert described(catalog.classified(checks, resolved=resolved)) == expected


@pytest.mark.parametrize(("kind", "values"), [("table", [(95, SYNC)]), ("data product", [])])
def test_a_change_of_another_kind_leaves_the_check_assets_alone(kind, values):
    catalog = Catalog()
    catalog.sync([A])
    catalog.tables["orders"] = ExistingAsset(id="orders", name="orders", display_name="", domain="", contents=catalog)
    score = ValueChange(attribute_type("Score", "Numeric"), None, None, 95)
    before = catalog.classified([A])

    future = state_after(before, [AssetChange(kind, "update", "orders", "", "", "", "table", values=(score,))])

    assert future.assets == before.assets
    assert [(each.value, each.author) for each in future.state.tables["orders"].values] == values
