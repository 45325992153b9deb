import pytest

from integration.attributes.checks import DEFINITION, LAST_RUN
from integration.identity import asset_id
from integration.soda.core.scan import composite_id
from integration.soda.core.source import CoreSource
from integration.sync.match.former_ids import find_former_ids
from tests.core_results import item, scan
from tests.unit.sync.catalog import RESOLVED, SYNC, Catalog

PLAIN = "missing_count(customer_id) = 0"
VARIABLE = f"- {PLAIN}:\n      name: Day ${{day}}"


def old(table="ORDERS", name="A", line=PLAIN, header=None, status="accepted", last_run=None, id_from=None):
    """An asset with the id that the table and the name gave it as they were written."""
    definition = line and f"checks for {header or table}:\n  {line}"
    return table, name, id_from or name, status, {DEFINITION: definition, LAST_RUN: last_run}


def outcomes(assets, current):
    (check,) = CoreSource([scan(current)]).read().checks
    catalog = Catalog()
    for table, name, id_from, status, values in assets:
        key = asset_id((*check.spelling.scope[:-1], table), composite_id("", "customer_id", id_from))
        catalog.add_asset(key, name=f"shop.{table}>customer_id>{name} {key[-8:]}", display_name=name, status=status)
        for attribute, value in values.items():
            if value:
                catalog.add_value(key, RESOLVED.attributes[attribute].id, value, SYNC)
    found = find_former_ids(catalog.assets.values(), [check], frozenset([check.key]), RESOLVED)
    return [
        "surplus" if key in found.surplus else {check.key: "kept", key: "gone", None: None}[found.keys.get(key)]
        for key in catalog.assets
    ]


@pytest.mark.parametrize(
    ("assets", "expected"),
    [
        ([old("orders")], [None]),
        ([old()], ["kept"]),
        ([old(line=None)], ["kept"]),
        ([old(id_from="another hash")], ["kept"]),
        ([old("orders"), old()], [None, "surplus"]),
        ([old(), old("Orders")], ["surplus", "kept"]),
        ([old(), old("Orders", status=RESOLVED.retired_status)], ["kept", "surplus"]),
        ([old(last_run=1772323200000), old("Orders", last_run=1772236800000)], ["kept", "surplus"]),
        ([old(name="B")], ["gone"]),
        ([old(name="B", line=None)], [None]),
        ([old(header='"ORDERS"')], [None]),
        ([old("customers")], [None]),
    ],
)
def test_assets_under_another_spelling_of_the_table(assets, expected):
    assert outcomes(assets, item()) == expected


@pytest.mark.parametrize(
    ("assets", "expected"),
    [
        ([old("orders", "Day 1", VARIABLE)], ["kept"]),
        ([old("ORDERS", "Day 1", VARIABLE)], ["kept"]),
        ([old("orders", "Day 1", VARIABLE), old("orders", "Day 2", VARIABLE)], ["surplus", "kept"]),
        ([old("orders", "Day 1", PLAIN)], ["gone"]),
        ([old("orders", "Week 1", VARIABLE)], ["gone"]),
    ],
)
def test_assets_under_another_value_of_a_variable(assets, expected):
    assert outcomes(assets, item("Day 3", line=VARIABLE)) == expected
