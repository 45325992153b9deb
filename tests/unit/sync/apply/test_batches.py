"""How many checks share a bulk call."""

from dataclasses import replace

import pytest

from integration.sync.apply.batches import into_batches
from integration.sync.apply.collibra import write_assets
from integration.sync.plan.changes import RelationChange
from tests.unit.collibra.fake_client import FakeClient, error_for
from tests.unit.sync.apply.test_collibra import NEW_NOTE, STATUS, change

REPLACED = replace(NEW_NOTE, id="v", old="before")
RELATION = RelationChange(kind="table", type="r", other="b", other_name="B", own_end="source")


def updates(count, values=1):
    return [
        change("update", f"a{number}", values=tuple(replace(REPLACED, id=f"{number}.{each}") for each in range(values)))
        for number in range(count)
    ]


def write(changes, client, size):
    return write_assets(
        changes, client, accounts=frozenset(), names={}, batch_size=size, seed=0, progress=lambda done: None
    )


@pytest.mark.parametrize(("size", "calls"), [(50, 21), (25, 42), (2, 910), (1, 10_000)])
def test_calls_for_one_new_value_on_ten_thousand_checks(size, calls):
    client = FakeClient()
    assert len(write(updates(10_000), client, size).applied) == 10_000
    assert len(client.calls) == calls


@pytest.mark.parametrize("size", [1, 2, 7, 50])
@pytest.mark.parametrize("values", [1, 3, 9, 10])
def test_a_batch_has_at_most_ten_values_per_check_of_its_size_and_each_asset_is_in_one(size, values):
    changes = updates(600, values)
    batches = into_batches(changes, size, seed=1)
    assert max(map(len, batches)) * values <= size * 10
    assert sorted(each.asset_id for batch in batches for each in batch) == sorted(each.asset_id for each in changes)


@pytest.mark.parametrize(
    "parts",
    [
        {"action": "retire"},
        {"fields": (STATUS,)},
        {"relations": (RELATION,)},
        {"tags": ("GDPR",)},
        {"values": (NEW_NOTE,)},
        {"values": (replace(REPLACED, new=None),)},
        {"values": (REPLACED,) * 14},
    ],
)
def test_any_other_change_counts_as_a_whole_check(parts):
    changes = [replace(each, **parts) for each in updates(25)]
    assert sorted(map(len, into_batches(changes, 10, seed=0))) == [5, 10, 10]


def test_bad_values_in_large_batches_are_isolated_within_the_budget():
    bad = {f"{number}.0" for number in range(0, 10_000, 500)}
    client = FakeClient(lambda method, route, item: method == "PATCH" and item["id"] in bad and error_for(400))
    result = write(updates(10_000), client, 50)
    assert {each.record["id"] for each in result.rejected} == bad
    assert (result.not_attempted, result.error) == ((), None)
