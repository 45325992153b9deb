"""Stewards' additions when checks get new ids."""

import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, sent
from tests.support import warnings_of


def migrate(tool, count):
    """Sync v3 checks, then recreate them on a new data source. Returns the old assets' ids."""
    soda = tool.sandbox.soda
    add_checks(tool.sandbox, count)
    assert tool.sync().ok
    soda.remove_dataset(next(iter(soda.datasets.values())))
    dataset = soda.add_dataset("orders", datasource="warehouse_v4")
    for number in range(count):
        soda.add_check(dataset, f"orders {number:03}", column="id", tested=100, failed=0)
    return [asset.id for asset in tool.assets()]


def test_a_migration_keeps_the_stewards_work(tool):
    collibra = tool.sandbox.collibra
    note = collibra.add_attribute_type("Note")
    follows = collibra.add_relation_type("follows", ids.METRIC, ids.METRIC)
    old = migrate(tool, 12)
    collibra.add_attribute(old[0], note, "First")
    collibra.add_attribute(old[0], note, "Second")
    collibra.add_attribute(old[0], ids.DESCRIPTION, "By a steward")
    collibra.add_relation(follows, old[0], old[1])
    collibra.add_tags(old[0], "audited")
    collibra.add_comment(old[0], "<p>Agreed</p>")
    collibra.add_responsibility(old[0], ids.STEWARD)

    preview = tool.command("--dry-run").out
    assert "(delete is held)" in preview
    assert "attribute Note: First (copied to the successor)" in preview
    for lost in ("attribute Description: By a steward", "comment Agreed", "responsibility Owner"):
        assert f"{lost} (not copied)" in preview
    assert (tool.sync().exit_code, len(tool.assets())) == (3, 24)
    tool.sandbox.faults.add("lose_reply", "collibra", "POST", "/attributes/bulk")
    ran = tool.command("--allow-removals", 12)

    assert (ran.code, len(tool.assets())) == (0, 12)
    assert f"Others had added to {old[0]}: comment Agreed (not copied)" in ran.text
    tool.assert_in_sync()
    assert sent(tool.sandbox, path="/tags") + sent(tool.sandbox, path="/comments") == []
    assert sorted(tool.values("orders 000", note)) == ["First", "Second"]
    assert tool.related("orders 000", follows) == [tool.asset("orders 001").name]
    assert tool.asset("orders 000").tags == ("audited",)


def test_the_old_asset_stays_until_every_copy_is_written(tool):
    collibra = tool.sandbox.collibra
    note = collibra.add_attribute_type("Note")
    old = migrate(tool, 2)
    collibra.add_attribute(old[0], note, "Good")
    collibra.add_attribute(old[0], note, "Bad")
    collibra.refuse(lambda method, route, item: method == "POST" and item.get("value") == "Bad")

    report = tool.sync().to_dict()

    assert not report["ok"]
    (removal,) = [each for each in report["unwritten"] if each["action"] == "delete"]
    assert removal["additions"][0] == {"kind": "attribute", "text": "Note: Good", "copied": True}
    assert [each for each in old if collibra.asset(each)] == old[:1]
    collibra.refusals.clear()
    assert tool.sync().ok
    assert sorted(tool.values("orders 000", note)) == ["Bad", "Good"]


@pytest.mark.parametrize(("route", "status", "left"), [("/comments", 403, 2), ("/tags", 403, 4), ("/comments", 503, 4)])
def test_unreadable_additions(tool, route, status, left):
    migrate(tool, 2)
    tool.sandbox.faults.add("status", "collibra", "GET", route, status=status, times=None)

    result = tool.sync()

    assert (result.error, len(tool.assets())) == (None, left)
    if status == 403:
        assert "refused to list" in warnings_of(result)
        assert (tool.sync(allow_removals=2).exit_code, len(tool.assets())) == (0, 2)
