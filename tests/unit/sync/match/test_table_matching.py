import pytest

from integration.collibra import names
from integration.collibra.model import CatalogAsset
from integration.collibra.names import TablesByName, column_paths, listed
from integration.config import load_config
from integration.errors import ConfigError
from integration.sync.match import tables as table_matching
from integration.sync.match.tables import (
    mapped_tables,
    match_tables,
    match_warnings,
    unused_settings,
    with_shared_tables,
)
from tests.unit.sync.catalog import config, dataset

TABLE_ID = "0197c620-0000-7000-8000-00000000000a"


def named(qualified_name, datasource="prod"):
    path = tuple(qualified_name.split("."))
    fields = {"id": f"{datasource}/{qualified_name}", "qualified_name": qualified_name, "datasource": datasource}
    return dataset(path[-1], path=path, **fields)


def match(datasets, names, **sections):
    settings = config(**sections)
    tables = [CatalogAsset(id=TABLE_ID if number == 0 else name, name=name) for number, name in enumerate(names)]
    matches = match_tables(datasets, mapped_tables(datasets, settings), tables, settings)
    return with_shared_tables(matches, datasets, TablesByName(tables, ">"), settings)


@pytest.mark.parametrize(
    ("name", "tables", "chosen"),
    [
        ("orders", ["Snowflake Prod>DB>SALES>ORDERS", "Postgres Dev>app>public>orders"], None),
        ("sales.orders", ["a>SALES>ORDERS", "b>sales>orders"], None),
        ("sales.orders", ["a>SALES>ORDERS", "a>sales>orders"], "a>sales>orders"),
        ("sales.Orders", ["a>SALES>ORDERS", "a>sales>orders"], None),
        ("customers", ["Oracle HR>PAYROLL>APP>CUSTOMERS"], None),
        ("app.customers", ["Oracle HR>PAYROLL>APP>CUSTOMERS"], None),
        ("payroll.app.customers", ["Oracle HR>PAYROLL>APP>CUSTOMERS"], "Oracle HR>PAYROLL>APP>CUSTOMERS"),
        ("payroll.app.customers", ["EU>HR>PAYROLL>APP>CUSTOMERS"], "EU>HR>PAYROLL>APP>CUSTOMERS"),
    ],
)
def test_matching_by_name(name, tables, chosen):
    (found,) = match([named(name)], tables).values()

    assert (found.table and found.table.name, found.confirmed) == (chosen, chosen is not None)


@pytest.mark.parametrize(
    ("entries", "chosen"),
    [
        ([], "dwh>db>sales>v_items"),
        ([{"dataset": "DB.Sales.V_*", "table": TABLE_ID.upper()}], "dwh>items"),
        ([{" Dataset ": "db.sales.*", "TABLE": "FINANCE > {Database}_{schema} > {name}"}], "finance>db_sales>v_items"),
        ([{"datasource": "PR*", "dataset": "*", "table": "dwh>items"}], "dwh>items"),
        ([{"datasource": "dev", "dataset": "*", "table": "dwh>items"}], "dwh>db>sales>v_items"),
        ([{"dataset": "*", "table": "dwh>items"}, {"dataset": "*", "table": "finance>db_sales>v_items"}], "dwh>items"),
        ([{"dataset": "*", "table": "items"}, {"dataset": "*", "table": "dwh>items"}], None),
    ],
)
def test_the_first_matching_entry_wins_over_the_name(entries, chosen):
    tables = ["dwh>items", "dwh>db>sales>v_items", "finance>db_sales>v_items"]

    (found,) = match([named("db.sales.v_items")], tables, table_mapping=entries).values()

    assert (found.table and found.table.name) == chosen


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ({"dataset": "*", "table": "a"}, "start each entry with a dash"),
        (["a"], "table_mapping.0"),
        ([{"dataset": "*"}], "table_mapping.0.table"),
        ([{"dataset": " ", "table": "a"}], "table_mapping.0.dataset"),
        ([{"data_source": "dev", "dataset": "*", "table": "a"}], "table_mapping.0.data_source"),
    ],
)
def test_an_invalid_mapping_is_a_config_error(mapping, words):
    with pytest.raises(ConfigError, match=words):
        load_config({"table_mapping": mapping}, environment={})


def test_settings_that_match_nothing_cause_a_warning():
    entries = [{"dataset": "db.*", "table": "a"}, {"dataset": "db.*", "datasource": "dev", "table": "a"}]
    settings = config(table_mapping=entries, collibra={"general": {"datasource_prefixes": {"PROD": "a", "prd": "a"}}})

    cases = [warning.case for warning in unused_settings([named("db.orders")], settings)]

    assert cases == ["table_mapping[1]: dataset db.*, data source dev", "prd"]


@pytest.mark.parametrize("entries", [[], [{"dataset": "*", "table": "dwh>db>orders"}]])
def test_two_sources_on_one_table_cause_a_warning_unless_both_are_mapped(entries):
    datasets = [named("db.orders", source) for source in ("prod", "dev")]

    warnings = list(match_warnings(datasets, match(datasets, ["dwh>db>orders"], table_mapping=entries)))

    expected = [("dwh>db>orders: dev, prod", (each.id,)) for each in datasets]
    assert [(each.case, each.about) for each in warnings] == ([] if entries else expected)
    assert all("exclude_datasources" in each.message for each in warnings)


def test_work_is_linear_in_the_number_of_tables_and_a_message_lists_a_few(monkeypatch):
    calls = []
    monkeypatch.setattr(table_matching, "lower_case", lambda path: calls.append(1) or names.lower_case(path))
    datasets = [named("orders", f"source {number}") for number in range(100)]

    found = match(datasets, [f"dwh>tenant_{number}>orders" for number in range(5000)])[datasets[0].id]

    assert len(calls) < 4 * 5000
    assert listed(found.candidates).endswith("dwh>tenant_1003>orders, and 4,995 more")


@pytest.mark.parametrize(
    ("column", "paths"),
    [
        ("id::text", ["id"]),
        ("address.city", ["address.city", "address/city", "address"]),
        ("payload:cust::string", ["payload:cust", "payload.cust", "payload/cust", "payload"]),
        ('"a.b"', ["a.b"]),
        ("items[0].sku", ["items[0].sku", "items.sku", "items/sku", "items"]),
        ("a.x + b.y", ["a.x + b.y"]),
    ],
)
def test_a_column_is_looked_for_from_its_deepest_field_upwards(column, paths):
    assert ["/".join(path) for path in column_paths(column, ">")] == paths


def test_one_entry_per_dataset_takes_linear_work(monkeypatch):
    datasets = [named(f"db.s{number}.orders") for number in range(200)]
    settings = config(table_mapping=[{"dataset": f"DB.S{number}.*", "table": "a"} for number in range(200)])
    tried, matches = [], table_matching.entry_matches
    monkeypatch.setattr(table_matching, "entry_matches", lambda *pair: tried.append(pair) or matches(*pair))

    assert [position for position, _ in mapped_tables(datasets, settings).values()] == list(range(200))
    assert list(unused_settings(datasets, settings)) == []
    assert len(tried) == 400
