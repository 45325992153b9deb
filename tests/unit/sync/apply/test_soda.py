"""The request limits and stop rules of dataset updates."""

import pytest

from integration.model import Dataset, Owner
from integration.sync.apply.soda import write_datasets
from integration.sync.plan.changes import AttributeUpdate, DatasetUpdate
from integration.util.concurrency import CancelToken, Tasks
from tests.unit.collibra.fake_client import error_for

OWNERS = (Owner(kind="user", id="u1", label="sales@shop.example"),)


class FakeSoda:
    def __init__(self, fails=lambda dataset, body: None, stored=None):
        self.tasks = Tasks(1, CancelToken())
        self.fails = fails
        self.stored = stored
        self.bodies = []

    def dataset(self, dataset_id):
        return {"id": dataset_id, "name": dataset_id, "cloudUrl": f"https://cloud.soda.io/datasets/{dataset_id}"}

    def update_dataset(self, dataset_id, make_body):
        body = make_body()
        self.bodies.append(body)
        if error := self.fails(dataset_id, body):
            raise error
        return {} if self.stored is None else {"attributes": self.stored}


def update(name="orders", owners=OWNERS, **values):
    dataset = Dataset(id=name, name=name, qualified_name=name, path=(), attributes=dict.fromkeys(values, "old"))
    attributes = tuple(AttributeUpdate(name=key, old="old", new=new) for key, new in values.items())
    return DatasetUpdate(dataset=dataset, owners=owners, attributes=attributes)


def many(count):
    return [update(str(number)) for number in range(count)]


def write(updates, client, seed=0):
    return write_datasets(updates, client, seed=seed, progress=lambda done: None)


@pytest.mark.parametrize("owners", [OWNERS, None])
@pytest.mark.parametrize("new", ["new", "", None])
@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_dataset_costs_at_most_two_requests_plus_one_per_attribute(owners, new, count):
    planned = update(owners=owners, **{f"note{number}": new for number in range(count)})
    client = FakeSoda(lambda *_: error_for(400))
    result = write([planned], client)
    assert count <= len(client.bodies) <= 2 + count
    assert (result.applied, len(result.rejected[0].record["attributes"])) == ((), count)


@pytest.mark.parametrize(("status", "requests"), [(400, 4), (500, 2), (502, 2)])
def test_the_owners_are_written_when_the_attributes_fail(status, requests):
    client = FakeSoda(lambda _, body: "attributes" in body and error_for(status))
    result = write([update(a="new", b="new")], client)
    assert [(each.owners, each.attributes) for each in result.applied] == [(OWNERS, ())]
    assert [(each.reason[:5], each.tolerable) for each in result.rejected] == [("a, b:", status == 400)]
    assert (len(client.bodies), result.error) == (requests, None)


def test_a_value_that_soda_accepts_but_ignores_is_rejected():
    result = write([update(a="new", b="new")], FakeSoda(stored={"a": "new", "b": "old"}))
    assert [each.name for each in result.applied[0].attributes] == ["a"]
    assert result.rejected[0].reason.startswith("b: Soda accepted the update but kept its own value")


@pytest.mark.parametrize("status", [400, 403])
def test_sending_stops_after_20_refused_datasets_and_none_accepted(status):
    client = FakeSoda(lambda *_: error_for(status))
    result = write(many(23), client)
    assert (len(client.bodies), len(result.rejected), result.error) == (20, 20, None)
    assert [(each.reason[:13], each.tolerable) for each in result.not_attempted] == [("Not attempted", False)] * 3


def test_one_accepted_dataset_lifts_the_limit_and_the_seed_gives_it_a_turn():
    results = [
        write(many(60), FakeSoda(lambda dataset, _: dataset != "59" and error_for(403)), seed) for seed in range(12)
    ]
    assert {(len(each.applied), len(each.not_attempted)) for each in results} == {(0, 40), (1, 0)}


@pytest.mark.parametrize(
    ("status", "count", "requests", "is_outage"),
    [(500, 1, 1, False), (500, 2, 2, True), (503, 1, 1, True), (500, 40, 5, True), (None, 40, 1, True)],
)
def test_an_outage_is_returned_as_the_error(status, count, requests, is_outage):
    client = FakeSoda(lambda *_: error_for(status))
    result = write(many(count), client)
    assert (len(client.bodies), result.error is not None) == (requests, is_outage)


def test_an_outage_that_begins_mid_run_does_not_claim_that_every_update_failed():
    client = FakeSoda(lambda *_: len(client.bodies) > 3 and error_for(503))
    result = write(many(20), client)
    assert len(result.applied) == 3
    assert str(result.error).startswith("Soda failed on 5 dataset updates in a row")
