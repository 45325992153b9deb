"""Stewards' additions when checks get new ids."""

import json
import re
from pathlib import Path

import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, sent, tally
from tests.e2e.sync.helpers import ORDERS, attribute_of, script_asset, sync_and_verify
from tests.support import CUSTOM_MAPPING, warnings_of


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
    tool.set("removal.on_removed", "delete")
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
    assert "attribute Note: First (to be copied to the successor)" in preview
    for lost in ("attribute Description: By a steward", "comment Agreed", "responsibility Owner"):
        assert f"{lost} (not copied)" in preview
    assert (tool.sync().exit_code, len(tool.assets())) == (3, 24)
    tool.sandbox.faults.add("lose_reply", "collibra", "POST", "/attributes/bulk")
    ran = tool.command("--allow-removals", 12)

    assert (ran.code, len(tool.assets())) == (0, 12)
    (logged,) = (line for line in ran.err.splitlines() if f"Others had added to {old[0]}: " in line)
    assert "comment Agreed (not copied)" in logged
    assert "the log of the run that deletes them" in ran.err
    tool.assert_in_sync()
    assert sent(tool.sandbox, path="/tags") + sent(tool.sandbox, path="/comments") == []
    assert sorted(tool.values("orders 000", note)) == ["First", "Second"]
    assert tool.related("orders 000", follows) == [tool.asset("orders 001").name]
    assert tool.asset("orders 000").tags == ("audited",)


def test_the_old_asset_stays_until_every_copy_is_written(tool):
    tool.set("removal.on_removed", "delete")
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
    tool.set("removal.on_removed", "delete")
    migrate(tool, 2)
    tool.sandbox.faults.add("status", "collibra", "GET", route, status=status, times=None)

    result = tool.sync()

    assert (result.error, len(tool.assets())) == (None, left)
    if status == 403:
        assert "refused to list" in warnings_of(result)
        assert (tool.sync(allow_removals=2).exit_code, len(tool.assets())) == (0, 2)


def test_a_retirement_copies_once_and_keeps_the_originals(tool):
    collibra = tool.sandbox.collibra
    note = collibra.add_attribute_type("Note")
    follows = collibra.add_relation_type("follows", ids.METRIC, ids.METRIC)
    old = migrate(tool, 2)
    collibra.add_attribute(old[0], note, "First")
    collibra.add_relation(follows, old[0], old[1])
    collibra.add_tags(old[0], "audited")

    assert tool.sync().ok

    new = {asset.display_name: asset for asset in tool.assets() if asset.id not in old}
    assert [collibra.asset(each).status_id for each in old] == [ids.OBSOLETE] * 2
    for asset_id, other in ((old[0], collibra.asset(old[1])), (new["orders 000"].id, new["orders 001"])):
        assert collibra.values(asset_id, note) == ["First"]
        assert collibra.related(asset_id, follows) == [other.name]
        assert collibra.asset(asset_id).tags == ("audited",)
    # The retired asset is no longer a source of copies.
    collibra.add_attribute(old[0], note, "After the retirement")
    tool.assert_in_sync()


@pytest.mark.parametrize("action", ["delete", "retire"])
def test_the_old_asset_stays_until_its_tags_are_written(tool, action):
    tool.set("removal.on_removed", action)
    collibra = tool.sandbox.collibra
    old = migrate(tool, 2)
    collibra.add_tags(old[0], "audited")
    tool.sandbox.faults.add("status", "collibra", "POST", "/tags", status=403, times=1)

    report = tool.sync().to_dict()

    assert not report["ok"]
    assert [each["check"] for each in report["unwritten"] if each["action"] == action] == ["orders 000"]
    assert [asset.id for asset in tool.assets() if asset.tags] == old[:1]
    assert collibra.asset(old[0]).status_id != ids.OBSOLETE
    assert tool.sync().ok
    live = {asset.display_name: asset.tags for asset in tool.assets() if asset.status_id != ids.OBSOLETE}
    assert live == {"orders 000": ("audited",), "orders 001": ()}


def html_lines_by_action(tool, section, *flags):
    tool.command("--report-html", "page.html", *flags)
    html = Path("page.html").read_text(encoding="utf-8")
    rows = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])[section]
    return {row["action"]: row["lines"] for row in rows if row["name"] == "orders 000"}


def test_the_html_rows_list_the_additions(tool):
    tool.set("removal.on_removed", "delete")
    collibra = tool.sandbox.collibra
    old = migrate(tool, 2)
    collibra.add_tags(old[0], "audited")
    collibra.add_comment(old[0], "<p>Keep &lt;/script&gt;</p>")

    planned = html_lines_by_action(tool, "changes", "--dry-run")
    applied = html_lines_by_action(tool, "changes")

    def expected(copy_state):
        return [
            "Reason: its check is no longer in Soda",
            "Successor: orders 000 (shop.public.orders, column id)",
            f"Added by others: tag audited ({copy_state} to the successor)",
            "Added by others: comment Keep </script> (not copied)",
        ]

    assert planned["To delete"] == expected("to be copied")
    assert applied["Deleted"] == expected("copied")
    assert "Add tag audited" in planned["To add"]
    assert "Add tag audited" in applied["New"]


def test_copied_notes_are_held_when_their_type_joins_the_custom_mapping(tool, collibra):
    tool.set("removal.on_removed", "delete")
    note = collibra.add_attribute_type("Note")
    for old in migrate(tool, 39):
        collibra.add_attribute(old, note, "By a steward")
    assert tool.sync(allow_removals=39).ok
    tool.set(CUSTOM_MAPPING, {"note": note})

    for _ in range(2):
        result = tool.sync()
        assert (result.exit_code, tally(tool, note)) == (3, {"By a steward": 39})
        assert "--allow-removals 39" in str(result)

    assert (tool.sync(allow_removals=39).exit_code, tally(tool, note)) == (0, {})


@pytest.mark.parametrize("column", [None, "id"])
@pytest.mark.parametrize("action", ["delete", "retire"])
def test_an_adopted_asset_has_a_successor_in_the_run_that_switches_to_rules(
    tool, sandbox, soda, collibra, action, column
):
    note = collibra.add_attribute_type("Note")
    collibra.add_table(ORDERS, ["id"])
    orders = soda.add_dataset("orders")
    check = soda.add_check(orders, "check", column=column)
    old = script_asset(collibra, "check___orders", check["cloudUrl"])
    assert tool.sync().ok
    collibra.add_attribute(old, note, "By a steward")
    collibra.add_tags(old, "audited")
    soda.remove_check(check)
    soda.add_check(orders, "check", column=column)
    tool.config = sandbox.rule_config()
    tool.set("removal.on_removed", action)

    sync_and_verify(tool)

    (new,) = [each for each in collibra.assets_of(ids.RULE) if each.id != old]
    assert (collibra.values(new.id, note), new.tags) == (["By a steward"], ("audited",))


@pytest.mark.parametrize("maximum", [None, 1], ids=["several values", "one value"])
def test_a_value_that_was_edited_after_its_copy_replaces_the_copy(tool, collibra, maximum):
    tool.set("removal.on_removed", "delete")
    note = collibra.add_attribute_type("Note", maximum=maximum)
    (old,) = migrate(tool, 1)
    value = collibra.add_attribute(old, note, "First")
    collibra.refuse(lambda method, route, item: (method, route) == ("DELETE", "/assets/bulk"), 403)
    assert (tool.sync().exit_code, tally(tool, note)) == (3, {"First": 2})
    collibra.refusals.clear()
    collibra.change_attribute(value, "Edited")

    sync_and_verify(tool)

    assert (collibra.asset(old), tool.values("orders 000", note)) == (None, ["Edited"])


def test_copies_that_a_steward_removed_stay_removed_when_the_retired_asset_is_deleted(tool, collibra):
    tool.set("removal.on_removed", "retire")
    note = collibra.add_attribute_type("Note")
    explains = collibra.add_relation_type("explains", ids.METRIC, ids.BUSINESS_RULE)
    rule = collibra.add_asset("Rule", ids.BUSINESS_RULE, collibra.add_domain("Business Rules"))
    (old,) = migrate(tool, 1)
    collibra.add_attribute(old, note, "First")
    collibra.add_relation(explains, old, rule)
    collibra.add_tags(old, "audited")
    assert tool.sync().ok
    (new,) = [each for each in tool.assets() if each.id != old]
    collibra.remove_attribute(attribute_of(new, note).id)
    (relation,) = [each for each in new.relations.values() if each.type_id == explains]
    collibra.remove_relation(relation.id)
    new.tags = ()
    tool.set("removal.on_removed", "delete")

    sync_and_verify(tool)

    assert collibra.asset(old) is None
    assert (collibra.values(new.id, note), collibra.related(new.id, explains), new.tags) == ([], [], ())


@pytest.mark.parametrize(
    ("key", "type_id"),
    [
        ("check_quality_score_attribute", ids.QUALITY_SCORE),
        ("check_passing_fraction_attribute", ids.PASSING_FRACTION),
        ("check_evaluation_status_attribute", ids.RESULT),
        ("check_loaded_rows_attribute", ids.LOADED_ROWS),
        ("check_rows_passed_attribute", ids.ROWS_PASSED),
        ("check_rows_failed_attribute", ids.ROWS_FAILED),
    ],
)
def test_a_result_whose_key_was_dropped_is_not_copied(tool, collibra, key, type_id):
    tool.set("removal.on_removed", "delete")
    tool.set(f"collibra.attribute_types.{key}", type_id)
    note = collibra.add_attribute_type("Note")
    (old,) = migrate(tool, 1)
    collibra.add_attribute(old, note, "By a steward")
    assert len(collibra.values(old, type_id)) == 1
    tool.set(f"collibra.attribute_types.{key}", "")

    sync_and_verify(tool)

    assert collibra.asset(old) is None
    assert (tool.values("orders 000", note), tool.values("orders 000", type_id)) == (["By a steward"], [])


def test_a_leftovers_note_does_not_replace_an_earlier_copy(tool, soda, collibra):
    tool.set("removal.on_removed", "delete")
    note = collibra.add_attribute_type("Note")
    collibra.add_attribute(migrate(tool, 1)[0], note, "First")
    assert tool.sync().ok
    (check,) = soda.checks.values()
    leftover = script_asset(collibra, "orders 000", check["cloudUrl"])
    collibra.add_relation(ids.COMPLIES_TO, collibra.assets_of(ids.COLUMN)[0].id, leftover, by=ids.SYNC_ACCOUNT)
    collibra.add_attribute(leftover, note, "Second")

    assert tool.sync(retire_leftovers=True).ok

    assert sorted(tool.values("orders 000", note)) == ["First", "Second"]
