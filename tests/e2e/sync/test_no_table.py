"""`table: none` in table_mapping."""

import pytest

from tests.e2e.safety.scene import give_owner
from tests.e2e.sync.helpers import names, sync_and_verify

SKIP = "soda.general.soda_no_collibra_dataset_skip_checks"


@pytest.mark.parametrize(("spelling", "skips"), [("none", False), (" None ", True)])
def test_links_are_removed_without_a_message_or_write_back(tool, soda, orders, spelling, skips):
    tool.set(SKIP, skips)
    soda.add_check(orders, "Has id", column="id")
    before = sync_and_verify(tool).to_dict()
    assert tool.related("Has id")
    give_owner(tool.sandbox, "sales@shop.example")
    tool.set("table_mapping", [{"dataset": "*.orders", "table": spelling}])

    report = sync_and_verify(tool).to_dict()

    assert not tool.related("Has id")
    assert (report["warnings"], report["suggestions"], report["dataset_updates"]) == (before["warnings"], [], [])
    assert "the dataset has no table. [table_mapping[0]]" in tool.command("--explain", "orders").out


def test_a_dataset_without_assets_is_still_skipped(tool, soda, orders):
    soda.add_check(orders, "Has id")
    tool.set(SKIP, True)
    tool.set("table_mapping", [{"dataset": "*", "table": "none"}])
    result = sync_and_verify(tool)
    assert (result.counts["datasets_skipped"], names(tool)) == (1, [])
    assert "no single table" not in str(result.to_dict()["warnings"])


def test_drafting_contracts_does_not_warn(tool, orders):
    tool.set("table_mapping", [{"dataset": "*", "table": "none"}])
    ran = tool.command("--draft-contracts", "drafts")
    assert ran.code == 0
    assert "get no draft" not in ran.text


def test_a_placeholder_that_gives_none_names_a_table(tool, soda, collibra):
    collibra.add_table("none")
    soda.add_check(soda.add_dataset("none"), "Has rows")
    tool.set("table_mapping", [{"dataset": "*", "table": "{name}"}])
    assert [row["linked_to"] for row in sync_and_verify(tool).to_dict()["checks"]] == ["none"]
