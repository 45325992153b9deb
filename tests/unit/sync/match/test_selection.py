import pytest

from integration.model import Snapshot
from integration.sync.match.selection import select, without_empty
from integration.sync.scope import Scope
from tests.unit.sync.catalog import CLOUD, CORE, check, config, dataset

MARKED = {"collibra_sync": True}
DATASETS = (
    dataset("orders", datasource="Prod_EU", attributes=MARKED),
    dataset("customers", datasource="prod_us", attributes=MARKED),
    dataset("trial", datasource="dev[1]", attributes=MARKED),
    dataset("invoices", datasource="Prod_EU"),
)


def selected(scope=CLOUD, checks=(), **general):
    snapshot = Snapshot(datasets=DATASETS, checks=checks, existing_keys=frozenset())
    return select(snapshot, scope, config(soda={"general": general}))


def keys(selection):
    return {each.dataset.name: each.key.removeprefix("soda.general.") for each in selection.skipped}


@pytest.mark.parametrize(
    ("general", "expected"),
    [
        ({}, {}),
        ({"include_datasources": [" PROD_* "]}, {"trial": "include_datasources"}),
        ({"exclude_datasources": "DEV[1], *_us"}, dict.fromkeys(["trial", "customers"], "exclude_datasources")),
        (
            {"include_datasources": ["prod*"], "exclude_datasources": ["prod_us"]},
            {"trial": "include_datasources", "customers": "exclude_datasources"},
        ),
    ],
)
def test_data_sources_are_filtered_for_cloud_and_core(general, expected):
    assert keys(selected(CORE, **general)) == expected
    cloud = selected(**general)
    assert keys(cloud) == {**expected, "invoices": "filter_datasets_to_sync_to_collibra"}
    assert {each.name for each in cloud.datasets} == {"orders", "customers", "trial"} - set(expected)
    assert not cloud.warnings


@pytest.mark.parametrize("key", ["include_datasources", "exclude_datasources"])
def test_only_a_full_cloud_run_warns_about_a_pattern_that_matches_nothing(key):
    general = {key: ["prod_eu", "prd_us"]}
    (warning,) = selected(**general).warnings
    assert key in warning.message
    assert warning.case.startswith("prd_us (the nearest names are: prod_us")
    assert not selected(CORE, **general).warnings
    assert not selected(scope=Scope(datasources=("*",)), **general).warnings


@pytest.mark.parametrize("names", [("invoices",), ("invoices", "orders")])
def test_a_requested_dataset_without_the_attribute_is_named(names):
    selection = selected(scope=Scope(datasets=names))
    assert [each.case for each in selection.warnings] == ["shop.invoices: Its attribute 'collibra_sync' is not set."]
    assert keys(selection)["trial"] == "--dataset"


def test_filters_that_leave_nothing_are_reported_with_their_keys():
    warnings = selected(CORE, exclude_datasources=["*"]).warnings
    assert {each.message for each in warnings} == {
        "Datasets that soda.general.exclude_datasources excludes are not synced"
    }


def test_every_dataset_is_either_processed_or_skipped_with_a_reason():
    monitor = check("volume", "customers", is_monitor=True)
    selection = without_empty(selected(checks=(check("filled"), monitor), sync_monitors=False))
    assert [each.check for each in selection.skipped_checks] == [monitor]
    assert [each.name for each in selection.datasets] == ["orders"]
    assert keys(selection) == {
        "invoices": "filter_datasets_to_sync_to_collibra",
        "customers": "sync_monitors",
        "trial": "",
    }
