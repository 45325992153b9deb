"""The filters and the domain mapping."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import cases, names, sync_and_verify
from tests.support import warnings_of

FILTER = "soda.general.filter_datasets_to_sync_to_collibra"


def add_checked(soda, name, attributes):
    dataset = soda.add_dataset(name, attributes=attributes)
    soda.add_check(dataset, name)
    return dataset


def test_the_filter_takes_datasets_whose_attribute_is_set(tool, soda):
    tool.set(FILTER, True)
    on, off = [True, "true", " Yes ", ["x"], 1], [False, "false", "No", "", " ", [], ["false"], 0, None]
    for value in (*on, *off):
        add_checked(soda, repr(value), {"collibra_sync": value})
    add_checked(soda, "another case", {"Collibra_Sync": True})
    add_checked(soda, "no attributes", None)

    result = sync_and_verify(tool)

    assert names(tool) == sorted([*map(repr, on), "another case"])
    assert (result.counts["datasets_processed"], result.counts["datasets_skipped"]) == (6, 10)


def test_a_filter_that_leaves_nothing_says_how_to_go_on(tool, soda):
    tool.set(FILTER, True)
    add_checked(soda, "orders", None)

    assert FILTER in warnings_of(sync_and_verify(tool))
    assert names(tool) == []


def test_a_monitor_is_an_item_with_a_metric_type(tool, soda, orders):
    soda.add_check(orders, "v3 check")
    soda.add_check(orders, "monitor", metricType="rowCount")

    tool.set("soda.general.sync_monitors", False)
    sync_and_verify(tool)
    assert names(tool) == ["v3 check"]

    tool.set("soda.general.sync_monitors", True)
    sync_and_verify(tool)
    assert names(tool) == ["monitor", "v3 check"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (FILTER, True),
        ("soda.general.sync_monitors", False),
        ("soda.general.soda_no_collibra_dataset_skip_checks", True),
    ],
)
def test_keep_leaves_a_filtered_checks_asset_until_the_check_is_deleted(tool, soda, collibra, orders, key, value):
    tool.set("removal", {"on_excluded": "keep", "on_removed": "delete"})
    soda.add_check(orders, "stays")
    monitor = soda.add_check(soda.add_dataset("no table"), "monitor", metricType="rowCount")
    tool.sync()
    before = collibra.dump()
    tool.set(key, value)
    soda.set_result(monitor, "fail")

    sync_and_verify(tool)
    assert collibra.dump() == before

    soda.remove_check(monitor)
    sync_and_verify(tool)
    assert names(tool) == ["stays"]


def test_the_mapping_places_a_dataset_and_the_default_takes_the_rest(tool, soda, collibra):
    mapping = {"Sales": ids.SALES_DOMAIN, "Finance": collibra.add_domain("Finance")}
    tool.set("collibra.domains.soda_collibra_domain_mapping", mapping)
    mapped, unmapped = ["Sales", " sales ", ["Sales"], ["Other", "Sales"]], ["Other", ["Sales", "Finance"], "", None]
    for value in (*mapped, *unmapped):
        add_checked(soda, repr(value), {"rulebook": value})

    result = sync_and_verify(tool)

    assert {tool.asset(repr(value)).domain_id for value in mapped} == {ids.SALES_DOMAIN}
    assert {tool.asset(repr(value)).domain_id for value in unmapped} == {ids.DEFAULT_DOMAIN}
    assert [case.rpartition(": ")[2] for case in cases(result, "default domain")] == ["Other", "Sales, Finance"]


def test_an_asset_follows_its_dataset_and_the_mapping_to_another_domain(tool, soda, collibra, orders):
    soda.add_check(orders, "moves")
    tool.sync()
    asset = tool.asset("moves")

    orders["attributes"] = {"rulebook": "Sales"}
    sync_and_verify(tool)
    assert (tool.assets(), asset.domain_id) == ([asset], ids.SALES_DOMAIN)

    elsewhere = collibra.add_domain("Elsewhere")
    tool.set("collibra.domains.soda_collibra_domain_mapping", {"Sales": elsewhere})
    sync_and_verify(tool)
    assert (tool.assets(), asset.domain_id) == ([asset], elsewhere)


def test_an_excluded_data_source_is_reported_and_on_excluded_applies(tool, soda):
    for source in ("dev", "prod"):
        soda.add_check(soda.add_dataset(f"{source}_orders", datasource=source), source)
    sync_and_verify(tool)
    tool.set("soda.general.exclude_datasources", ["DEV*"])
    tool.set("removal.on_excluded", "delete")

    result = tool.sync()

    assert names(tool) == ["prod"]
    assert [(each["datasource"], each["reason"], each["key"]) for each in result.to_dict()["skipped_datasets"]] == [
        ("dev", "Its data source 'dev' is excluded.", "soda.general.exclude_datasources")
    ]


def test_a_check_counts_as_unlinked_only_without_a_table_and_a_column(tool, soda, orders):
    soda.add_check(orders, "lacks its column", column="unknown", attributes={"dimension": "unknown"})
    soda.add_check(soda.add_dataset("uncatalogued"), "lacks its table")

    assert sync_and_verify(tool).counts["checks_unlinked"] == 1
