from dataclasses import replace

import pytest

from integration.collibra.model import CatalogAsset
from integration.sync.inputs import Matches
from integration.sync.match import near_tables
from integration.sync.match.suggestions import suggest
from integration.sync.match.tables import match_tables
from integration.sync.plan.changes import PlannedCheck
from integration.sync.scope import Scope
from tests.unit.sync.catalog import Catalog, check, dataset


def suggested(names, tables, kept=None, **fields):
    """`names` are qualified names in the data source shop_prod."""
    datasets = [
        dataset(name, qualified_name=name, path=tuple(name.split(".")), datasource="shop_prod") for name in names
    ]
    assets = [CatalogAsset(id=f"id{number}", name=name) for number, name in enumerate(tables)]
    catalog = Catalog()
    matches = match_tables(datasets, {}, assets, catalog.config)
    checks = [replace(check(each.id), dataset=each) for each in datasets]
    inputs = catalog.inputs(checks, matches=Matches(tables=matches), **fields)
    rows = [] if kept is None else [PlannedCheck(checks[0], "asset", adopted=False, subject=tables[kept], unlinked=())]
    suggestions = suggest(inputs, rows, catalog.config)
    return [(each.dataset, [table.table for table in each.candidates]) for each in suggestions]


@pytest.mark.parametrize(
    ("names", "tables", "expected"),
    [
        (["db.a"], ["x>db>a"], []),
        (["db.a"], [], []),
        (["a"], ["x>a"], []),
        (["a"], ["x>db>a"], [("a", ["x>db>a"])]),
        (["s.a"], ["x>db>s>a"], [("s.a", ["x>db>s>a"])]),
        (["a"], ["hr>a", "shop>dev>a", "shop>prod>a"], [("a", ["shop>prod>a", "shop>dev>a", "hr>a"])]),
        (["db.a"], ["x>a", "x>a"], [("db.a", ["id0", "id1"])]),
        (["db.a[*]?"], ["x>a[*]?"], [("db.a[[][*]][?]", ["x>a[*]?"])]),
        (["db.a", "db.b", "db.c"], ["x>A", "x>B", "y>a", "y>b"], [("db.*", ["x>{name}", "y>{name}"])]),
        (["db.a", "db.b"], ["x>a", "y>b"], [("db.a", ["x>a"]), ("db.b", ["y>b"])]),
        # A glob would take db.c, or db.s.c, from its table.
        (["db.a", "db.b", "db.c"], ["x>a", "x>b", "db>c"], [("db.a", ["x>a"]), ("db.b", ["x>b"])]),
        (["db.a", "db.b", "db.s.c"], ["x>a", "x>b", "db>s>c"], [("db.a", ["x>a"]), ("db.b", ["x>b"])]),
        (["a", "b", "db.c"], ["x>db>a", "x>db>b", "x>db>c"], [("*", ["x>db>{name}"])]),
        (["a", "b"], ["x>db>a", "x>db>b", "y>db>b"], [("a", ["x>db>a"]), ("b", ["x>db>b", "y>db>b"])]),
    ],
)
def test_entries(names, tables, expected):
    assert suggested(names, tables) == expected


def test_a_kept_table_comes_first():
    assert suggested(["db.a"], ["shop>prod>a", "old>a"], kept=1) == [("db.a", ["old>a", "shop>prod>a"])]


def test_a_narrowed_run_suggests_no_glob():
    entries = suggested(["db.a", "db.b"], ["x>a", "x>b"], scope=Scope(datasources=("shop_prod",)))

    assert entries == [("db.a", ["x>a"]), ("db.b", ["x>b"])]


def test_each_of_5000_candidates_is_ranked_once(monkeypatch):
    ranked = []
    monkeypatch.setattr(near_tables, "in_source", lambda table: ranked.append(table) or True)

    ((_, tables),) = suggested(["a"], [f"tenant{number}>a" for number in range(4999)] + ["shop>a"])

    assert (tables[0], len(tables), len(ranked)) == ("shop>a", 4, 5000)
