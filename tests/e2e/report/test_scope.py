"""Every report says what its run left out."""

import pytest

UNKNOWN_ID = "00000000-0000-0000-0000-00000000dead"


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_the_console_names_the_narrowing_and_the_parts_that_are_off(shop_tool, flags):
    shop_tool.set("collibra.attribute_types.check_evaluation_status_attribute", UNKNOWN_ID)

    out = shop_tool.command("--dataset", "ord*", "--datasource", "warehouse", *flags).out

    assert "This run was narrowed to the datasets ord* in the data sources warehouse." in out
    assert "Off because of invalid ids in the config: Result attribute." in out


def test_the_json_report_has_both(shop_tool, report):
    key = "collibra.relation_types.check_to_dq_dimension_relation_type"
    shop_tool.set(key, UNKNOWN_ID)

    document = report("--dataset", "orders")

    assert document["selection"] == {"datasets": ["orders"], "datasources": []}
    assert [(each["name"], each["key"]) for each in document["disabled"]] == [("Links to dimensions", key)]


def test_an_invalid_domain_that_no_dataset_needs_disables_nothing(shop_tool, report):
    shop_tool.set("collibra.domains.soda_collibra_domain_mapping", {"Unused": UNKNOWN_ID})

    assert report()["disabled"] == []


def test_a_lost_connection_is_reported_in_words(shop_tool, report):
    shop_tool.sandbox.faults.add("drop", "collibra", times=None)

    assert report()["error"].endswith(": Remote end closed connection without response")
