"""Files and fields beside tables and columns."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, sync_and_verify
from tests.support import warnings_of

TABLES, COLUMNS = "collibra.asset_types.table_asset_type", "collibra.asset_types.column_asset_type"
FILE = "lake>shop>public>events"


@pytest.fixture
def types(collibra, soda, orders):
    file, field = collibra.add_asset_type("File"), collibra.add_asset_type("Field")
    collibra.add_table(FILE, type_id=file)
    collibra.add_asset(f"{FILE}>kind", field, ids.PHYSICAL_DOMAIN)
    soda.add_check(orders, "column", column="id")
    soda.add_check(soda.add_dataset("events"), "field", column="kind")
    return {TABLES: [ids.TABLE, f" {file.upper()}"], COLUMNS: [field, ids.COLUMN]}


def synced(tool, settings):
    for key, value in settings.items():
        tool.set(key, value)
    result = sync_and_verify(tool)
    return {each["name"]: each["linked_to"] for each in result.to_dict()["checks"]}, warnings_of(result)


def test_every_listed_type_is_matched(tool, types):
    assert synced(tool, types) == ({"column": f"{ORDERS}>id(column)", "field": f"{FILE}>kind"}, "")


def test_a_field_that_the_column_relation_does_not_take_falls_back_to_its_file(tool, sandbox, types):
    tool.config = sandbox.rule_config()

    links, warnings = synced(tool, types)

    assert links == {"column": f"{ORDERS}>id(column)", "field": FILE}
    assert "cannot link a check to Field" in warnings


def test_a_file_that_the_table_relation_does_not_take_is_reported(tool, collibra, types):
    relation = collibra.add_relation_type("is tested by", ids.TABLE, ids.METRIC)

    links, warnings = synced(tool, {**types, "collibra.relation_types.table_to_check_relation_type": relation})

    assert links == {"column": f"{ORDERS}>id(column)", "field": None}
    assert "cannot link a check to File" in warnings


@pytest.mark.parametrize(
    ("value", "message"), [(["unknown", ids.TABLE], 'no asset type named "unknown'), ([], "at least one asset type")]
)
def test_an_invalid_list_of_table_types_stops_the_run(tool, value, message):
    tool.set(TABLES, value)

    ran = tool.command()

    assert ran.code == 2
    assert message in ran.err
