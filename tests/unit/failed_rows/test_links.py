"""Which stored sample belongs to which check."""

import json
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

from integration.config.schema import FailedRows
from integration.failed_rows import names
from integration.failed_rows.links import sample_links
from integration.model import Check, Dataset
from integration.util.warnings import group_warnings
from tests.core_results import item, scan
from tests.samples import CHECK, LOCATION, TOKEN, client, files, payload, post
from tests.unit.soda.core.test_source import checks_of

SCAN_TIME = datetime(2026, 3, 1, 6, tzinfo=UTC)


def check(
    key="check", status="fail", table="shop.public.orders", datasource="warehouse", name=CHECK, last_run=SCAN_TIME
):
    path = tuple(table.split("."))
    dataset = Dataset(id=table, name=path[-1], qualified_name=table, path=path, datasource=datasource)
    return Check(key=key, id=key, name=name, dataset=dataset, status=status, last_run=last_run)


def store_sample(hours=0, **fields):
    """Stores a sample taken this many hours after SCAN_TIME, and returns its path under the location."""
    scan_time = SCAN_TIME + timedelta(hours=hours, microseconds=250)
    reply = post(payload(**{"scan_time": scan_time.isoformat(), **fields}), link_template="{path}")
    return reply.text.split()[-1]


def find_links(*checks):
    """Returns the text of each link by the key of its check, and the warnings as one string."""
    links, warnings = sample_links(FailedRows(location=LOCATION), checks)
    return {key: link.text for key, link in links.items()}, "\n".join(map(str, group_warnings(warnings)))


@pytest.mark.parametrize(
    ("status", "linked"), [("fail", True), ("warn", True), ("pass", False), ("notEvaluated", False)]
)
def test_only_a_failing_check_is_linked(status, linked):
    store_sample()

    links, warnings = find_links(check(status=status))

    assert (bool(links), warnings) == (linked, "")


def test_the_newest_sample_wins_whenever_it_arrived():
    newest = store_sample(hours=1)
    store_sample()

    links, _ = find_links(check())

    assert newest in links["check"]


def test_a_sample_of_an_earlier_run_is_not_linked():
    store_sample()

    links, _ = find_links(check(last_run=SCAN_TIME + timedelta(seconds=1)))

    assert links == {}


def test_a_sample_with_no_scan_time_says_when_it_was_received(fake_time):
    failing = check(last_run=fake_time.now())
    fake_time.advance(minutes=5)
    store_sample(scan_time=None)

    links, _ = find_links(failing)

    assert f"received {fake_time.now():%Y-%m-%d} 09:05:00 UTC" in links["check"]


@pytest.mark.parametrize("dataset", ["orders", "ORDERS", '"orders"', "public.orders", None])
def test_a_dataset_is_found_however_the_checks_file_spells_it(dataset):
    store_sample(dataset=dataset)

    links, _ = find_links(check())

    assert list(links) == ["check"]


@pytest.mark.parametrize("other", [{"table": "shop.public.returns"}, {"table": "lab.x.orders", "datasource": "lab"}])
def test_a_check_with_the_same_name_on_another_dataset_is_not_linked(other):
    store_sample()

    links, _ = find_links(check(), check("other", **other))

    assert list(links) == ["check"]


@pytest.mark.parametrize(("table", "dataset", "status"), [("orders", "orders", "pass"), ("returns", None, "fail")])
def test_a_sample_that_matches_several_checks_gets_a_warning(table, dataset, status):
    store_sample(dataset=dataset)

    links, warnings = find_links(check(), check("other", status, f"shop.archive.{table}"))

    assert links == {}
    assert "several checks" in warnings


@pytest.mark.parametrize(
    "fields", [{"check_name": "Renamed"}, {"dataset": "returns"}, {"dataset": "archive.orders"}, {"datasource": "lab"}]
)
def test_a_sample_that_matches_no_check_gets_a_warning(fields):
    store_sample(**fields)

    links, warnings = find_links(check())

    assert links == {}
    assert "no check" in warnings
    assert all(name in warnings for name in fields.values())


@pytest.mark.parametrize(
    "damage", [lambda text: text[:20], lambda text: json.dumps({**json.loads(text), "version": 2})]
)
def test_an_unreadable_reason_file_affects_only_its_own_sample(damage):
    intact = store_sample()
    store_sample(hours=1)
    damaged = files("*_reason.jsonl")[-1]
    damaged.write_text(damage(damaged.read_text()))

    links, warnings = find_links(check())

    assert intact in links["check"]
    assert damaged.name in warnings


@pytest.mark.parametrize("pattern", ["*.csv", "*_reason.jsonl"])
def test_a_sample_with_a_missing_file_is_not_linked(pattern):
    store_sample()
    files(pattern)[0].unlink()

    links, _ = find_links(check())

    assert links == {}


def test_old_samples_are_not_read(monkeypatch):
    receiver = client()
    for hours in range(-110, 1):
        scan_time = SCAN_TIME + timedelta(hours=hours)
        receiver.post(f"/?token={TOKEN}", json=payload(scan_time=scan_time.isoformat()))
    stopped_at = SCAN_TIME - timedelta(hours=100)
    stopped = check("stopped", table="shop.public.returns", name="Has rows", last_run=stopped_at)
    calls = []
    for name in ("ls", "cat_file"):
        real = getattr(LocalFileSystem, name)
        monkeypatch.setattr(LocalFileSystem, name, lambda *a, _real=real, **k: calls.append(_real) or _real(*a, **k))

    links, _ = find_links(check(), stopped)

    assert list(links) == ["check"]
    # It lists the top folder, a day's folders for the stopped check and the last run's folder.
    # It reads one reason file from each of the two runs.
    assert [sum(call.__name__ == name for call in calls) for name in ("ls", "cat_file")] == [1 + 25 + 1, 2]


@pytest.mark.parametrize(
    ("sampled", "scanned", "linked"),
    [("eu", "eu", 1), ("Soda Core CLI", None, 1), ("eu", "us", 0), (None, "us", 0), ("eu", None, 0)],
)
def test_a_core_check_takes_only_its_own_scan_definitions_sample(sampled, scanned, linked):
    store_sample(check_name="A", datasource="shop", scan_definition=sampled)

    links, warnings = find_links(*checks_of(scan(item(), definitionName=scanned)))

    assert (len(links), warnings) == (linked, "")


@pytest.mark.parametrize("spread", ["dataset", "datasource", "scan_definition"])
def test_a_sample_is_not_compared_with_every_check_of_the_same_name(monkeypatch, spread):
    scans = []
    for number in range(20):
        origin = {"dataset": "orders", "datasource": "shop", spread: f"tenant{number}.orders"}
        store_sample(check_name="A", **origin)
        result = item(table=origin["dataset"], dataSource=origin["datasource"])
        scans.append(scan(result, definitionName=origin.get("scan_definition")))
    compared, same = [], names.same
    monkeypatch.setattr(names, "same", lambda *pair: compared.append(pair) or same(*pair))

    links, _ = find_links(*checks_of(*scans))

    assert len(links) == 20
    assert len(compared) <= 3 * 20


def test_memory_grows_linearly_with_the_number_of_scans():
    def peak(scans):
        runs = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=number) for number in range(scans)]
        dataset = Dataset("1", "orders", "orders", ("orders",))
        checks = [Check(str(run), str(run), str(run), dataset, "fail", last_run=run) for run in runs]
        for run in runs:
            Path(LOCATION, "_failedrows", f"{run:%Y%m%d-%H%M%S}").mkdir(parents=True, exist_ok=True)
        tracemalloc.start()
        try:
            assert find_links(*checks) == ({}, "")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(250) * 8 > peak(1000)
