from dataclasses import replace
from datetime import timedelta

import pytest

from integration.commands.explain.text import explain
from integration.errors import ConfigError
from integration.model import RowMetrics
from integration.sync.plan.changes import Hold, Plan, SuggestedTable, Suggestion
from integration.util.warnings import RunWarning
from tests.unit.sync.catalog import NOW, Catalog, check, dataset


def explained(name, checks, catalog=None, plan=None):
    catalog = catalog or Catalog()
    planned = catalog.planned(checks)
    return explain(name, planned.inputs, planned.catalog, plan or planned.plan, catalog.config, dict.fromkeys)


def titles(text):
    return [line.split()[1] for line in text.splitlines() if line.startswith("  Check ") and "(id " in line]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (" ORDERS ", ["a[1]", "b"]),
        ("Shop.Orders", ["a[1]", "b"]),
        ("shop.*", ["c", "a[1]", "b"]),
        ("B", ["b"]),
        ("a[1]", ["a[1]"]),
        ("?", ["c", "b"]),
        (check("b").key.upper(), ["b"]),
    ],
)
def test_a_name_selects_checks(name, expected):
    assert titles(explained(name, [check("a[1]"), check("b"), check("c", "customers")])) == expected


def test_no_match_names_the_nearest():
    with pytest.raises(ConfigError, match=r"ordres matches no check or dataset\. The nearest names are: orders,"):
        explained("ordres", [check("a"), check("c", "customers")])


def test_a_wide_glob_is_capped():
    checks = [
        check(f"c{number:02}", f"t{table}") for table in range(8) for number in range(table * 12, table * 12 + 12)
    ]

    text = explained("*", checks)

    assert len(titles(text)) == 50
    assert "Not shown: 2 more checks (c10, c11)." in text
    assert "Not shown: 3 more datasets (shop.t5, shop.t6, shop.t7)." in text


@pytest.mark.parametrize(
    ("fields", "mode", "expected"),
    [
        ({"rows": RowMetrics.of(200, 50)}, "rows", "75%, from the share of passing rows. 150 of 200 rows pass."),
        ({}, "rows", "None: a score comes from the share of passing rows. The check has no usable row counts."),
        ({"status": "fail"}, "rows_or_result", "0%, from the share of passing rows, or else the result."),
        ({"status": "notEvaluated"}, "result", "None: the check has no result."),
        ({"last_run": NOW - timedelta(days=9)}, "result", "None: the result is stale. [results.stale_after_days]"),
    ],
)
def test_the_score_is_explained(fields, mode, expected):
    catalog = Catalog(collibra={"general": {"score": mode}}, results={"stale_after_days": 7})

    assert f"Score    {expected}" in explained("a", [check("a", **fields)], catalog)


def test_the_asset_before_and_after_a_sync():
    catalog, checks = Catalog(), [check("a", column="total")]
    before = explained("a", checks, catalog)
    catalog.sync(checks)
    after = explained("a", checks, catalog)

    assert f"{checks[0].key}, to be created" in before
    assert "link to column orders>total" in before
    assert f"{checks[0].key}, derived from the check's id. It is in Checks." in after
    assert "Would change nothing." in after


def test_a_held_removal_gives_its_reason():
    catalog = Catalog()
    catalog.sync([check("a"), check("gone")])
    plan = catalog.plan([check("a")])
    held = replace(plan, changes=(), holds=(Hold("Too many removals.", plan.changes),))

    text = explained("gone", [check("a")], catalog, held)

    assert "because its check is no longer in Soda, but this is held.\n" in text
    assert "Too many removals." in text


def test_names_cannot_control_the_terminal():
    hostile = check("a\x1b[2J\nDataset forged\u202e", column="x\r\x9b")

    for text in (explained("orders", [hostile]), explained("orders", [hostile], plan=Plan())):
        assert all(line.isprintable() for line in text.split("\n"))
        assert "\nDataset forged" not in text


def checks_of_two_sources():
    return [replace(check(name), dataset=dataset(id=name, datasource=name)) for name in ("dev", "prod")]


def test_suggestions_and_warnings_of_another_data_source_are_left_out():
    checks = checks_of_two_sources()
    suggestion = Suggestion(datasource="dev", dataset="*", candidates=(SuggestedTable("t"),), datasets=("shop.orders",))
    warning = RunWarning("Ambiguous", "shop.orders (data source dev): a, b", about=("dev",))
    plan = replace(Catalog().plan(checks), suggestions=(suggestion,), warnings=(warning,))

    for expected in ('datasource: "dev"', "Warning  Ambiguous."):
        assert expected in explained("dev", checks, plan=plan)
        assert expected not in explained("prod", checks, plan=plan)


def test_a_table_with_two_data_sources_names_both():
    text = explained("prod", checks_of_two_sources())

    assert "while several data sources match their table" in text
    assert "Data sources: dev, prod" in text
