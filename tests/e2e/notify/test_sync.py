"""Notifications as part of a sync."""

import pytest

from integration.sandbox import shop

FIXED = "Every order has a customer"


@pytest.fixture(autouse=True)
def _a_check_is_fixed(sandbox, tool):
    shop.stock(sandbox)
    assert tool.sync().ok
    shop.next_day(sandbox)


def test_the_owners_of_the_table_are_told_once(tool, mailbox):
    tool.set("notify", [{"url": mailbox.url, "roles": ["Owner"]}])

    assert "sales.steward@shop.example" in tool.command("--dry-run").out
    assert mailbox.received == []
    assert tool.command().code == 0
    tool.assert_in_sync()

    assert mailbox.addresses == ["sales.steward@shop.example", "warehouse.owner@shop.example"]
    assert f"Recovered: {FIXED}" in mailbox.text_for("sales.steward@shop.example")


def test_a_failed_delivery_exits_3_and_loses_nothing(tool, webhook):
    tool.set("notify", [{"url": f"{webhook.url}/refuse"}])

    ran = tool.command("--debug")

    assert ran.code == 3
    assert "notify.0 was not notified" in ran.text
    assert "hunter2" not in ran.text
    tool.assert_in_sync()


@pytest.mark.parametrize(
    "entry", [{"url": "nothing://hunter2"}, {"url": "mailto://127.0.0.1?from=hunter2@shop.example", "roles": "Boss"}]
)
def test_a_wrong_entry_stops_the_run_before_it_writes(tool, sandbox, entry):
    tool.set("notify", [entry])

    ran = tool.command("--debug")

    assert (ran.code, sandbox.writes()) == (2, [])
    assert "hunter2" not in ran.text


def test_a_mistyped_pattern_is_reported(tool, mailbox):
    tool.set("notify", [{"url": mailbox.url, "datasets": ["orders", "ordrs"]}])
    assert "nobody is told (1):\n  ordrs" in tool.command("--dry-run").err
