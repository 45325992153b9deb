import pytest

from integration.soda.core.source import CoreSource
from tests.core_results import contract, item, scan


def check_of(result):
    (check,) = CoreSource([result]).read().checks
    return check


def query(source, name="1.shop.orders.aggregation[0]", table="orders", datasource="shop"):
    return {"name": name, "dataSource": datasource, "table": table, "sql": f"SELECT \n  COUNT(*) \nFROM {source}"}


@pytest.mark.parametrize(
    ("queries", "schema"),
    [
        ([query("trial.orders")], ("trial",)),
        ([query('"DB"."Trial.EU".ORDERS WHERE id IN (SELECT id FROM other.customers)')], ("Trial.EU",)),
        ([query("[dbo].[orders]")], ("dbo",)),
        ([query("`firm.example:freight.trial.orders`")], ("trial",)),
        ([query("firm.example:freight.trial.orders")], ("trial",)),
        ([query("trial.customers", table="customers")], ("trial",)),
        ([query("trial.customers", table="trial.customers")], ()),
        ([query("orders")], ()),
        ([query("orders WHERE id IN (SELECT id FROM archive.orders)")], ()),
        ([query("trial.orders", datasource="other")], ()),
        ([query("archive.orders", name="2.shop.orders.failed_rows[A]")], ()),
        ([{"sql": 5}, None], ()),
    ],
)
def test_the_schema_in_the_sql_changes_only_the_path(queries, schema):
    plain, check = check_of(scan(item())), check_of(scan(item(), queries=queries))
    assert check.dataset.path == (*schema, "orders")
    assert (check.key, check.dataset.id, check.dataset.qualified_name) == (plain.key, plain.dataset.id, "shop.orders")


@pytest.mark.parametrize("table", ["firm.example:freight.eu.orders", "`firm.example:freight.eu.orders`"])
def test_a_bigquery_project_with_a_domain_is_one_part_in_core_3(table):
    dataset = check_of(scan(item(table=table))).dataset
    assert dataset.path == ("firm.example:freight", "eu", "orders")
    assert dataset.qualified_name == "shop.firm.example:freight.eu.orders"


def test_a_bigquery_project_with_a_domain_is_one_part_in_core_4():
    result = contract()
    result.contract.dataset_prefix = ["firm.example:freight", "eu"]
    assert check_of(result).dataset.path == ("firm.example:freight", "eu", "orders")
