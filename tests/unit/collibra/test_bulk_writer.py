"""Bisecting, the request budget, stopped categories and lost replies."""

import pytest

from integration.collibra.write.bulk_writer import BulkResult, BulkWriter
from integration.collibra.write.items import BulkCall, Write
from integration.errors import ServiceError, TransientError
from tests.unit.collibra.fake_client import FakeClient, error_for


def batch(assets, types="a", step=BulkCall.CREATE_VALUES, domain="sales"):
    """One write for each asset and type. Its item is (asset, type)."""
    return [
        Write(step=step, item=(asset, kind), asset=str(asset), domain=domain, type=kind)
        for asset in assets
        for kind in types
    ]


def failing(status, is_bad):
    return FakeClient(lambda method, route, item: is_bad(*item) and error_for(status))


def run(client, *batches, seed=0):
    writer, result = BulkWriter(client, client.are_applied, seed), BulkResult()
    for writes in batches:
        writer.write(writes, result)
    reported = [*result.applied, *(write for write, _ in (*result.rejected, *result.not_attempted))]
    assert sorted(write.item for write in reported) == sorted(write.item for writes in batches for write in writes)
    return result, writer.failures.outage()


def items(failures):
    return sorted(write.item for write, _ in failures)


def test_a_clean_run_sends_1000_items_a_call_and_reads_nothing():
    client = FakeClient()
    result, outage = run(client, batch(range(2100)))
    assert [len(sent) for _, _, sent in client.calls] == [1000, 1000, 100]
    assert (client.reads, result.possible_duplicates(), outage) == ([], [], None)


@pytest.mark.parametrize("step", [BulkCall.CREATE_VALUES, BulkCall.CHANGE_VALUES, BulkCall.DELETE_VALUES])
@pytest.mark.parametrize("status", [400, 403, 404, 422, 500, 502])
def test_one_bad_record_is_found_by_type_and_then_by_halves(step, status):
    client = failing(status, lambda *item: item == (7, "b"))
    result, outage = run(client, batch(range(64), "abc", step))
    assert (items(result.rejected), len(client.stored), outage) == ([(7, "b")], 191, None)
    retries = 6 if status >= 500 and step.method != "PATCH" else 0
    assert len(client.calls) == 1 + 3 + 2 * 6 + retries


@pytest.mark.parametrize(
    ("step", "status", "reads"),
    [
        (BulkCall.CREATE_VALUES, 400, 2),
        (BulkCall.DELETE_VALUES, 404, 2),
        (BulkCall.CREATE_VALUES, 403, 0),
        (BulkCall.CREATE_VALUES, 404, 0),
        (BulkCall.CHANGE_VALUES, 400, 0),
    ],
)
def test_a_refusal_is_checked_only_if_another_run_could_have_caused_it(step, status, reads):
    client = failing(status, lambda asset, _: asset == 7)
    run(client, batch(range(50), step=step))
    assert [len(read) for read in client.reads] == [1] * reads


def test_a_400_never_stops_a_category():
    client = failing(400, lambda asset, _: asset != 99)
    result, _ = run(client, batch(range(50)), batch(range(50, 100)))
    assert (client.stored, len(result.rejected)) == ([(99, "a")], 99)


@pytest.mark.parametrize("bad_every", [1, 10])
def test_the_budget_leaves_records_not_attempted_and_other_types_are_still_written(bad_every):
    client = failing(400, lambda asset, kind: kind == "b" and asset % bad_every == 0)
    result, outage = run(client, *(batch(range(start, start + 50), "abc") for start in range(0, 1000, 50)))
    assert len(client.calls) + len(client.reads) == 20 + 500
    assert {(write.type, error) for write, error in result.not_attempted} == {("b", None)}
    sent_alone = [sent[0] for _, _, sent in client.calls if len(sent) == 1]
    assert set(items(result.rejected)) <= set(sent_alone)
    assert outage is None


def test_a_category_rejoins_the_others_after_a_clean_call():
    client = failing(400, lambda *item: item == (0, "b"))
    run(client, batch(range(2), "ab"), batch(range(2, 4), "ab"), batch(range(4, 6), "ab"))
    assert [len(sent) for _, _, sent in client.calls[-3:]] == [2, 2, 4]


@pytest.mark.parametrize(("status", "count"), [(400, 300), (403, 20)])
def test_the_seed_decides_which_records_get_their_turn(status, count):
    def written(seed):
        client = failing(status, lambda asset, _: asset != count - 1)
        run(client, batch(range(count)), seed=seed)
        return bool(client.stored)

    assert {written(seed) for seed in range(6)} == {True, False}


@pytest.mark.parametrize("status", [403, 500, 503])
def test_five_single_failures_in_a_row_stop_only_that_category(status):
    client = failing(status, lambda asset, kind: kind == "b" and 10 <= asset < 110)
    batches = [batch(range(10), "ab"), batch(range(10, 60), "ab"), batch(range(60, 110), "ab")]
    result, outage = run(client, *batches, batch(range(110, 120), "ab", domain="finance"))
    assert (len(result.rejected), len(result.not_attempted), len(client.stored)) == (5, 95, 140)
    assert {error.status for _, error in result.not_attempted} == {status}
    assert (outage is not None) == (status >= 500)


def test_a_success_restarts_the_count():
    client = failing(403, lambda asset, _: asset % 5)
    result, _ = run(client, *(batch([asset]) for asset in range(20)))
    assert (len(result.rejected), result.not_attempted) == (16, [])


def test_a_403_is_split_by_domain_first():
    client = failing(403, lambda asset, _: asset < 20)
    run(client, batch(range(20), "ab") + batch(range(20, 40), "ab", domain="finance"))
    assert 40 in [len(sent) for _, _, sent in client.calls if min(sent) == (20, "a")]


@pytest.mark.parametrize(
    ("status", "count", "is_outage"), [(500, 1, False), (500, 2, True), (503, 1, False), (503, 2, True)]
)
def test_a_5xx_for_every_record_of_a_step_is_an_outage_except_for_a_single_value(status, count, is_outage):
    _, outage = run(failing(status, lambda *_: True), batch(range(count)))
    assert (outage is not None) == is_outage


def test_a_connection_that_keeps_failing_raises_without_splitting():
    client = failing(None, lambda *_: True)
    with pytest.raises(TransientError):
        run(client, batch(range(8)))
    assert [len(sent) for _, _, sent in client.calls] == [8] * 4


@pytest.mark.parametrize("applied", [0, 2, 4])
def test_after_a_lost_reply_only_the_missing_writes_are_repeated(applied):
    writes = batch(range(4))
    client = FakeClient(lambda *_: len(client.calls) == 1 and error_for(None))
    client.stored = [write.item for write in writes[:applied]]
    result, _ = run(client, writes)
    assert client.stored == [write.item for write in writes]
    assert result.possible_duplicates() == writes[applied:]


def test_a_write_is_not_repeated_if_the_read_fails():
    def read(writes):
        raise error_for(503)

    client = failing(502, lambda *_: True)
    with pytest.raises(ServiceError, match="503"):
        BulkWriter(client, read, 0).write(batch(range(4)), BulkResult())
    assert len(client.calls) == 1


@pytest.mark.parametrize("already_written", [1, 25, 50])
def test_what_another_run_wrote_counts_as_applied(already_written):
    writes = batch(range(50), "ab")
    client = FakeClient(lambda method, route, item: item in client.stored and error_for(400))
    client.stored = [write.item for write in writes if write.item[0] < already_written]
    result, _ = run(client, writes)
    assert (len(result.applied), len(client.stored)) == (100, 100)
    assert len(client.calls) < 25


@pytest.mark.parametrize("seed", range(5))
def test_parts_accepted_before_another_run_is_noticed_are_checked_for_duplicates(seed):
    writes = batch(range(16))
    client = FakeClient(lambda method, route, item: item in client.stored and error_for(400))
    client.stored = [writes[0].item]
    result, _ = run(client, writes, seed=seed)
    assert sorted(write.item for write in result.possible_duplicates()) == [write.item for write in writes]
