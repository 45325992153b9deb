"""Explicit mapping, links that survive a rename or a typo, and matches that are not confirmed."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, cases, script_asset, sync_and_verify

PREFIXES = "collibra.general.datasource_prefixes"
KEPT = "keep their existing links"
PARTIAL = "too little of their table's full name"


def give_owner(soda, collibra, table):
    soda.add_user("owner@shop.example")
    collibra.add_responsibility(table, collibra.add_user("owner@shop.example"))


def relation_ids(collibra):
    return set(collibra.store.relations_by_type[ids.COMPLIES_TO])


def test_a_mapping_links_to_a_table_of_another_name_by_id_or_template(tool, soda, collibra):
    items = collibra.add_table("dwh>mart>items", ["sku"])
    column = collibra.assets_of(ids.COLUMN)[0].id
    collibra.add_table("Finance DWH>SALES>REFUNDS")
    collibra.add_table("dwh>shop>public>refunds")
    for name in ("v_items", "refunds", "wrong"):
        soda.add_check(soda.add_dataset(name), name, column="sku" if name == "v_items" else None)
    entries = [("*.v_items", items), ("*.wrong", column), ("SHOP.*", "Finance DWH>SALES>{name}"), ("other.*", "x")]
    tool.set("table_mapping", [{"dataset": dataset, "table": table} for dataset, table in entries])

    ran = tool.command()

    assert [tool.related(name) for name in ("v_items", "refunds", "wrong")] == [
        ["dwh>mart>items>sku(column)"],
        ["Finance DWH>SALES>REFUNDS"],
        [],
    ]
    assert f"Collibra has no table with the id {column} (table_mapping[1])" in ran.err
    assert "table_mapping[3]: dataset other.*" in ran.err
    assert (ran.code, tool.sync().exit_code, tool.sandbox.writes()) == (3, 3, [])


def rename_database(tool, collibra):
    for asset in collibra.assets_of(ids.TABLE) + collibra.assets_of(ids.COLUMN):
        collibra.change_asset(asset.id, name=asset.name.replace(">shop>", ">shop_prod>"))


@pytest.mark.parametrize(
    "cause",
    [
        rename_database,
        lambda tool, _: tool.set(PREFIXES, {"warehouse": "dhw"}),
        lambda tool, _: tool.set("table_mapping", [{"dataset": "*", "table": "dhw>{name}"}]),
        lambda tool, _: tool.set("collibra.general.naming_delimiter", "<"),
        lambda _, collibra: collibra.add_table("copy>shop>public>orders"),
    ],
    ids=["renamed", "wrong prefix", "wrong mapping", "wrong delimiter", "ambiguous"],
)
def test_links_survive_but_give_no_table_to_new_checks_or_to_the_write_back(tool, soda, collibra, orders, cause):
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", True)
    soda.add_check(orders, "old", column="id")
    tool.sync()
    before, table = relation_ids(collibra), collibra.assets_of(ids.TABLE)[0]
    cause(tool, collibra)
    soda.add_check(orders, "new", column="total")
    give_owner(soda, collibra, table.id)
    soda.define_attribute("area", "text")
    tool.set("dataset_attributes", {"domain": "area"})

    result = sync_and_verify(tool)

    assert (tool.related("old"), tool.related("new")) == ([f"{table.name}>id(column)"], [])
    assert relation_ids(collibra) == before
    assert (soda.owners(orders), orders.get("attributes", {})) == (set(), {})
    assert len(cases(result, KEPT)) == 1


def test_an_adopted_assets_link_survives_a_rename_too(tool, soda, collibra, orders):
    script_asset(collibra, "old___orders", soda.add_check(orders, "old")["cloudUrl"])
    tool.sync()
    rename_database(tool, collibra)
    soda.add_check(orders, "new")

    sync_and_verify(tool)

    assert (tool.related("old"), tool.related("new")) == (["dwh>shop_prod>public>orders"], [])


def test_a_check_that_moves_to_an_ambiguous_dataset_loses_its_link(tool, soda, collibra, orders):
    collibra.add_table(f"{ORDERS}_archive")
    collibra.add_table("copy>shop>public>orders")
    check = soda.add_check(soda.add_dataset("orders_archive"), "check")
    tool.sync()
    check["datasets"] = [{"id": orders["id"]}]

    sync_and_verify(tool)

    assert tool.related("check") == []


@pytest.mark.parametrize(
    ("key", "value"),
    [(PREFIXES, {"marketing": "Oracle HR"}), ("table_mapping", [{"dataset": "*", "table": "Oracle HR>APP>{name}"}])],
)
def test_a_bare_name_gets_no_link_and_no_owner_until_it_is_confirmed(tool, soda, collibra, key, value):
    dataset = soda.add_dataset("customers", prefix=None, datasource="marketing")
    soda.add_check(dataset, "check")
    give_owner(soda, collibra, collibra.add_table("Oracle HR>APP>CUSTOMERS"))

    assert len(cases(sync_and_verify(tool), PARTIAL)) == 1
    assert (tool.related("check"), soda.owners(dataset)) == ([], set())

    tool.set(key, value)
    assert cases(sync_and_verify(tool), PARTIAL) == []
    assert (tool.related("check"), soda.owners(dataset)) == (["Oracle HR>APP>CUSTOMERS"], {"owner@shop.example"})


def test_two_sources_on_one_table_are_named_in_a_warning(tool, soda, orders):
    for dataset in (orders, soda.add_dataset("orders", datasource="dev")):
        soda.add_check(dataset, "check")

    assert cases(tool.sync(), "exclude_datasources") == [f"{ORDERS}: dev, warehouse"]


def test_a_nested_field_links_to_the_deepest_column_that_exists(tool, soda, collibra, orders):
    for ending in ("address(column)", "address>city(column)", "PAYLOAD(column)"):
        collibra.add_asset(f"{ORDERS}>{ending}", ids.COLUMN, ids.PHYSICAL_DOMAIN)
    expected = {"address.city": "address>city", "address.zip": "address", "payload:cust::string": "PAYLOAD"}
    for column in expected:
        soda.add_check(orders, column, column=column)

    sync_and_verify(tool)

    assert [tool.related(column) for column in expected] == [[f"{ORDERS}>{each}(column)"] for each in expected.values()]


@pytest.mark.parametrize(
    ("key", "value"), [(PREFIXES, {"marketing": "CRM"}), ("table_mapping", [{"dataset": "*", "table": "CRM>{name}"}])]
)
def test_a_setting_that_names_another_table_does_not_confirm_a_bare_name(tool, soda, collibra, key, value):
    dataset = soda.add_dataset("customers", prefix=None, datasource="marketing")
    soda.add_check(dataset, "check")
    table = collibra.add_table("Oracle HR>APP>CUSTOMERS")
    tool.sync()
    # Earlier releases linked a dataset by its bare name.
    collibra.add_relation(ids.COMPLIES_TO, table, tool.asset("check").id, by=ids.SYNC_ACCOUNT)
    give_owner(soda, collibra, table)
    tool.set(key, value)

    assert len(cases(sync_and_verify(tool), KEPT)) == 1
    assert soda.owners(dataset) == set()


@pytest.mark.parametrize("earlier", [".", "_", "-"])
def test_links_survive_a_change_from_a_delimiter_that_names_can_contain(tool, soda, orders, earlier):
    soda.add_check(orders, "check", column="id")
    for delimiter in (">", earlier, "<"):
        tool.set("collibra.general.naming_delimiter", delimiter)
        sync_and_verify(tool)

    assert tool.related("check") == [f"{ORDERS}>id(column)"]


def test_a_kept_link_does_not_stay_on_a_column_that_the_check_has_left(tool, soda, collibra, orders):
    check = soda.add_check(orders, "check", column="total")
    tool.sync()
    rename_database(tool, collibra)
    check["column"] = "tot"

    sync_and_verify(tool)

    assert tool.related("check") == []


@pytest.mark.parametrize("mapping", [[], [{"dataset": "*", "table": ORDERS}]])
def test_a_wrong_delimiter_changes_neither_links_to_columns_nor_the_summary(tool, soda, collibra, orders, mapping):
    tool.set("table_mapping", mapping)
    tool.set("table_summary.result_attribute", ids.RESULT)
    soda.add_check(orders, "column", "fail", column="id")
    soda.add_check(orders, "table")
    tool.sync()
    before = relation_ids(collibra)
    tool.set("collibra.general.naming_delimiter", "<")

    assert len(cases(sync_and_verify(tool), "naming_delimiter")) > 0
    assert relation_ids(collibra) == before
    assert collibra.values(collibra.assets_of(ids.TABLE)[0].id, ids.RESULT) == [False]


def links_by_check(collibra):
    """The full names of all that each check's asset is related to, with any relation type."""
    return {
        asset.display_name: sorted(
            (each.target if each.source is asset else each.source).name for each in asset.relations.values()
        )
        for asset in collibra.assets_of(ids.METRIC) + collibra.assets_of(ids.RULE)
    }


@pytest.fixture
def payroll(soda, collibra, orders):
    """A dataset with no table, a check and its own owner. The table `orders` has another owner."""
    give_owner(soda, collibra, collibra.assets_of(ids.TABLE)[0].id)
    dataset = soda.add_dataset("payroll")
    soda.set_owners(dataset, [soda.add_user("hr@shop.example")])
    soda.add_check(dataset, "salaries")
    return dataset


@pytest.mark.parametrize(
    ("to_rules", "column"),
    [(True, None), (True, "id"), (False, None)],
    ids=["to rules", "to rules, on a column", "to metrics"],
)
def test_a_check_that_moves_during_a_conversion_does_not_bring_its_table(
    tool, sandbox, soda, collibra, orders, payroll, to_rules, column
):
    before, after = (sandbox.config(), sandbox.rule_config())[:: 1 if to_rules else -1]
    tool.config = before
    check = soda.add_check(orders, "moved", column=column)
    assert tool.sync().ok
    check["datasets"] = [{"id": payroll["id"]}]
    tool.config = after

    assert [tool.sync().ok for _ in range(2)] == [True, True]

    assert (links_by_check(collibra), soda.owners(payroll)) == ({"moved": [], "salaries": []}, {"hr@shop.example"})
    assert sandbox.writes() == []


@pytest.mark.parametrize(("asset_type", "name"), [(ids.TABLE, ORDERS), (ids.COLUMN, f"{ORDERS}>id(column)")])
def test_a_relation_of_a_removed_check_relations_entry_stays_and_gives_no_table(
    tool, soda, collibra, payroll, asset_type, name
):
    reconciles = collibra.add_relation_type("reconciles with", ids.METRIC, asset_type)
    soda.add_check(payroll, "reconciled", attributes={"against": name})
    tool.set("check_relations", [{"attribute": "against", "relation_type": reconciles}])
    sync_and_verify(tool)
    del tool.config["check_relations"]

    assert tool.sync().ok

    expected = {"reconciled": [name], "salaries": []}
    assert (links_by_check(collibra), soda.owners(payroll)) == (expected, {"hr@shop.example"})
    assert tool.related("reconciled", reconciles) == [name]
    tool.assert_in_sync()


def test_a_kept_link_is_not_translated_to_a_new_relation_type(tool, sandbox, soda, collibra, orders):
    soda.add_check(orders, "check", column="id")
    tool.sync()
    before = set(tool.asset("check").relations)
    rename_database(tool, collibra)
    tool.config = sandbox.rule_config()

    sync_and_verify(tool)

    (rule,) = collibra.assets_of(ids.RULE)
    assert set(rule.relations) == before == relation_ids(collibra)


def test_a_link_that_a_conversion_would_drop_does_not_keep_its_dataset_selected(tool, sandbox, soda, collibra, orders):
    soda.add_check(orders, "check", column="id")
    tool.sync()
    rename_database(tool, collibra)
    tool.config = sandbox.rule_config()
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", True)

    assert sync_and_verify(tool).counts["checks_retired"] == 1
