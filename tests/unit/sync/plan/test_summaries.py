from dataclasses import replace
from datetime import timedelta

import pytest

from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.collibra.model import ExistingAsset
from integration.model import RowMetrics
from integration.sync.scope import Scope
from tests.unit.sync.catalog import NOW, RESOLVED, TABLES, Catalog, attribute_type, check

KEYS = ("total_checks_attribute", "failing_checks_attribute", "result_attribute", "score_attribute")
SUMMARISED = replace(
    RESOLVED, table_summary={key: attribute_type(key, SUMMARY_ATTRIBUTES[key].kinds[0]) for key in KEYS}
)
PASSING = check("a", rows=RowMetrics.of(100, 0))
FAILING = check("b", column="id", status="fail", rows=RowMetrics.of(100, 25))
NONE = (None,) * 4


def synced(checks, **sections):
    catalog = Catalog(**sections)
    for name in TABLES:
        catalog.tables[name] = ExistingAsset(id=name, name=name, display_name=name, domain="tables", contents=catalog)
    catalog.sync(checks, resolved=SUMMARISED)
    return catalog


def summary(catalog, table="orders"):
    return tuple(map(dict(catalog.contents(table)).get, KEYS))


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([PASSING], (1, 0, True, 100)),
        ([PASSING, FAILING], (2, 1, False, 87.5)),
        ([PASSING, check("c", status="fail")], (2, 1, False, 50)),
        ([check("c", status="notEvaluated")], (1, 0, None, None)),
        ([PASSING, replace(FAILING, last_run=NOW - timedelta(days=9))], (2, 1, False, 87.5)),
        ([replace(PASSING, last_run=NOW - timedelta(days=9)), FAILING], (2, 1, False, 75)),
        ([PASSING, check("c", last_run=NOW - timedelta(days=9))], (2, 0, None, None)),
        ([check("c", "customers")], NONE),
    ],
)
def test_the_summary_of_a_table(checks, expected):
    catalog = synced(checks, results={"stale_after_days": 7})

    assert summary(catalog) == expected
    assert catalog.plan(checks, resolved=SUMMARISED).changes == ()


@pytest.mark.parametrize(
    ("removal", "remaining", "expected"),
    [
        ({"on_removed": "delete"}, [PASSING], (1, 0, True, 100)),
        ({"on_removed": "retire"}, [PASSING], (1, 0, True, 100)),
        ({"on_removed": "keep"}, [PASSING], (2, 1, False, 87.5)),
        ({}, [check("c", "customers")], NONE),
        ({"max_assets": 1}, [check("c", "customers")], (2, 1, False, 87.5)),
    ],
)
def test_the_summary_counts_what_the_guarded_plan_leaves(removal, remaining, expected):
    catalog = synced([PASSING, FAILING], removal=removal)

    catalog.sync(remaining, resolved=SUMMARISED)

    assert summary(catalog) == expected


@pytest.mark.parametrize(
    ("narrowed_to", "tables"), [(check("c", "customers"), ["customers"]), (check("a", "customers"), [*sorted(TABLES)])]
)
def test_a_narrowed_run_updates_its_own_tables_and_those_that_its_checks_leave(narrowed_to, tables):
    catalog = synced([PASSING, FAILING])
    catalog.rows["orders"].clear()

    plan = catalog.plan([narrowed_to], resolved=SUMMARISED, scope=Scope(datasets=("customers",)))

    assert [change.asset_id for change in plan.changes if change.kind == "table"] == tables


HEALTH = ("status_attribute", "result_attribute", "failing_checks_attribute", "checks_without_result_attribute")
WITH_STATUS = replace(
    RESOLVED, table_summary={key: attribute_type(key, SUMMARY_ATTRIBUTES[key].kinds[0]) for key in HEALTH}
)


@pytest.mark.parametrize(
    ("status", "age", "expected"),
    [
        ("pass", 0, ("Passing", True, 0, 0)),
        ("warn", 0, ("Warning", False, 1, 0)),
        ("fail", 0, ("Failing", False, 1, 0)),
        ("notEvaluated", 0, ("Incomplete", None, 0, 1)),
        ("pass", 40, ("Incomplete", None, 0, 1)),
        ("fail", 40, ("Failing", False, 1, 0)),
        ("warn", 40, ("Warning", False, 1, 0)),
    ],
)
def test_the_health_of_a_table_with_a_passing_check_and_another(status, age, expected):
    catalog = synced([])

    catalog.sync([PASSING, check("c", status=status, last_run=NOW - timedelta(days=age))], resolved=WITH_STATUS)

    assert tuple(map(dict(catalog.contents("orders")).get, HEALTH)) == expected
