"""The order of an asset's writes, and how their outcome is reported."""

from dataclasses import replace

import pytest

from integration.collibra.values import AttributeType
from integration.errors import Cancelled
from integration.sync.apply.collibra import write_assets
from integration.sync.plan.changes import AssetChange, FieldChange, RelationChange, ValueChange
from tests.unit.collibra.fake_client import FakeClient, error_for

NOTE = AttributeType(id="note", name="Note", kind="String")
NEW_NOTE = ValueChange(type=NOTE, id=None, old=None, new="text")
STATUS = FieldChange(name="statusId", old="active", new="retired")


def change(action, asset, **parts):
    return AssetChange(
        kind="check",
        action=action,
        asset_id=asset,
        domain="d1",
        dataset="orders",
        check=asset,
        asset_type="metric",
        **parts,
    )


def creations(count):
    name = FieldChange(name="name", old=None, new="check")
    return [change("create", f"{number:02}", fields=(name,), values=(NEW_NOTE,)) for number in range(count)]


def write(changes, client, seed=0, progress=lambda done: None):
    return write_assets(
        changes, client, accounts=frozenset(), names={"d1": "Sales"}, batch_size=10, seed=seed, progress=progress
    )


def test_the_values_of_a_refused_asset_are_not_sent_and_other_assets_are_complete():
    changes, done = creations(24), []
    client = FakeClient(lambda method, route, item: item.get("id", "99") < "12" and error_for(400))
    result = write(changes, client, progress=done.append)
    assert sorted(result.applied, key=lambda each: each.asset_id) == changes[12:]
    assert [(each.kind, each.tolerable) for each in result.rejected] == [("asset", True)] * 12
    assert sum("assetId" in item for item in client.stored) == 12
    assert (sum(done), result.error) == (24, None)


def test_a_stopped_category_is_reported_as_not_attempted():
    result = write(creations(24), FakeClient(lambda *_: error_for(403)))
    assert (len(result.rejected), len(result.not_attempted), len(result.warnings)) == (5, 19, 1)
    for each in result.not_attempted:
        assert each.reason.startswith("Not attempted")
        assert "assets in the domain Sales" in each.reason
        assert not each.tolerable


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_retirement_changes_the_status_only_after_its_values_are_cleared(is_refused):
    client = FakeClient(lambda method, *_: is_refused and method == "DELETE" and error_for(403))
    write([change("retire", "a", fields=(STATUS,), values=(replace(NEW_NOTE, id="v1", new=None),))], client)
    assert [method for method, _, _ in client.calls] == (["DELETE"] if is_refused else ["DELETE", "PATCH"])


@pytest.mark.parametrize(("status", "allowed", "removed"), [(400, True, True), (400, False, False), (403, True, False)])
def test_a_refused_value_removes_the_old_one_if_the_plan_allows_it(status, allowed, removed):
    client = FakeClient(lambda method, *_: method == "PATCH" and error_for(status))
    write([change("update", "a", values=(replace(NEW_NOTE, id="v1", remove_if_refused=allowed),))], client)
    assert client.stored == (["v1"] if removed else [])


def test_a_change_is_reduced_to_the_parts_that_were_written():
    planned = change("update", "a", fields=(STATUS,), values=(NEW_NOTE,))
    result = write([planned], FakeClient(lambda method, *_: method == "PATCH" and error_for(400)))
    assert result.applied == (replace(planned, fields=()),)


def test_a_relation_has_the_planned_direction():
    outgoing = RelationChange(kind="table", type="r", other="b", other_name="B", own_end="source")
    client = FakeClient()
    write([change("update", "a", relations=(outgoing, replace(outgoing, own_end="target")))], client)
    assert [(item["sourceId"], item["targetId"]) for item in client.stored] == [("a", "b"), ("b", "a")]


@pytest.mark.parametrize("error", [Cancelled("Stopped."), RuntimeError("A bug.")])
def test_an_error_is_returned_with_what_was_applied_before_it(error):
    client = FakeClient(lambda *_: len(client.calls) == 5 and error)
    result = write([change("delete", "old"), *creations(30)], client)
    assert (result.error, result.rejected) == (error, ())
    assert [len(each.values) for each in result.applied] == [1] * 10 + [0] * 20
    assert "old" not in client.stored


def test_the_first_batch_depends_on_the_seed():
    first_assets = {write(creations(30), FakeClient(), seed).applied[0].asset_id for seed in range(12)}
    assert first_assets == {"00", "10", "20"}
