"""The link from a failing check's asset to its sample."""

import json
import shutil
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem

from integration.api import publish_scan
from integration.config.schema import FailedRows
from integration.failed_rows import names
from integration.failed_rows.links import sample_links
from integration.model import Check, Dataset
from integration.sandbox import ids
from integration.util.warnings import Notices
from tests.e2e.failed_rows.support import CHECK, LOCATION, PRIVATE, files, payload, post
from tests.e2e.soda.test_core import item, scan
from tests.support import warnings_of

CONSOLE = "https://console.shop.example/browse?prefix="


@pytest.fixture
def check(tool, soda, collibra, fake_time):
    tool.set("collibra.attribute_types.check_failed_rows_sample_attribute", ids.FAILED_ROWS_SAMPLE)
    tool.set("failed_rows", {"location": LOCATION, "link_template": CONSOLE + "{path}"})
    soda.scan_time = fake_time.now()
    collibra.add_table("shop>public>orders")
    return soda.add_check(soda.add_dataset("orders"), CHECK, "fail")


@pytest.fixture
def sample(soda):
    """Posts a sample of the last scan, or of one so many hours from it, and returns its path under the location."""

    def send(hours=0, **fields):
        scan_time = soda.scan_time + timedelta(hours=hours, microseconds=250)
        reply = post(payload(**{"scan_time": scan_time.isoformat(), **fields}), link_template="{path}")
        return reply.text.split()[-1]

    return send


def links(tool):
    """The sample links of the whole catalog, by the id of their check."""
    values = tool.sandbox.collibra.values
    return {
        values(asset.id, ids.URL)[0].partition("/checks/")[2][:36]: link
        for asset in tool.assets()
        for link in values(asset.id, ids.FAILED_ROWS_SAMPLE)
    }


def test_the_link_comes_with_the_failure_and_goes_with_it(tool, soda, check, sample):
    path = sample()

    assert "ample" not in warnings_of(tool.sync())
    text = f"Sample of 1 row, scanned {soda.scan_time:%Y-%m-%d} 09:00:00 UTC"
    assert links(tool) == {check["id"]: f'<a href="{CONSOLE}{path}">{text}</a>'}
    assert PRIVATE not in repr([request.body for request in tool.sandbox.writes()])
    tool.assert_in_sync()

    soda.set_result(check, "pass")
    tool.sync()
    assert links(tool) == {}


@pytest.mark.parametrize(
    ("status", "linked"), [("fail", True), ("warn", True), ("pass", False), ("notEvaluated", False)]
)
def test_only_a_failing_check_is_linked(tool, soda, check, sample, status, linked):
    soda.set_result(check, status)
    sample()

    assert "ample" not in warnings_of(tool.sync())
    assert bool(links(tool)) is linked


def test_the_newest_sample_wins_whenever_it_arrived(tool, check, sample):
    newest = sample(hours=1)
    sample()

    tool.sync()

    assert newest in links(tool)[check["id"]]


def test_an_earlier_runs_sample_does_not_pass_for_the_last_runs(tool, soda, check, sample):
    sample()
    tool.sync()
    assert links(tool)

    soda.scan_time += timedelta(seconds=1)
    soda.set_result(check, "fail")
    tool.sync()
    assert links(tool) == {}


def test_a_sample_with_no_scan_time_says_when_it_was_received(tool, check, sample, fake_time):
    fake_time.advance(minutes=5)
    sample(scan_time=None)

    tool.sync()

    assert f"received {fake_time.now():%Y-%m-%d} 09:05:00 UTC" in links(tool)[check["id"]]


@pytest.mark.parametrize("dataset", ["orders", "ORDERS", '"orders"', "public.orders", None])
def test_a_dataset_is_found_however_the_checks_file_spells_it(tool, check, sample, dataset):
    sample(dataset=dataset)

    tool.sync()

    assert list(links(tool)) == [check["id"]]


@pytest.mark.parametrize("other", [{"name": "returns"}, {"name": "orders", "prefix": "lab.x", "datasource": "lab"}])
def test_a_namesake_elsewhere_is_not_linked(tool, soda, check, sample, other):
    soda.add_check(soda.add_dataset(**other), CHECK, "fail")
    sample()

    tool.sync()

    assert list(links(tool)) == [check["id"]]


@pytest.mark.parametrize(("table", "dataset", "status"), [("orders", "orders", "pass"), ("returns", None, "fail")])
def test_a_sample_that_fits_several_checks_gets_a_warning(tool, soda, check, sample, table, dataset, status):
    soda.add_check(soda.add_dataset(table, prefix="shop.archive"), CHECK, status)
    sample(dataset=dataset)

    assert "fit several checks" in warnings_of(tool.sync())
    assert links(tool) == {}


@pytest.mark.parametrize(
    "stray", [{"check_name": "Renamed"}, {"dataset": "returns"}, {"dataset": "archive.orders"}, {"datasource": "lab"}]
)
def test_a_sample_that_fits_no_check_gets_a_warning(tool, check, sample, stray):
    sample(**stray)

    warnings = warnings_of(tool.sync())

    assert "fit no check" in warnings
    assert all(name in warnings for name in stray.values())
    assert links(tool) == {}


@pytest.mark.parametrize(
    "damage", [lambda text: text[:20], lambda text: json.dumps({**json.loads(text), "version": 2})]
)
def test_a_reason_that_cannot_be_read_costs_only_its_own_sample(tool, check, sample, damage):
    sound = sample()
    sample(hours=1)
    damaged = files("*_reason.jsonl")[-1]
    damaged.write_text(damage(damaged.read_text()))

    assert damaged.name in warnings_of(tool.sync())
    assert sound in links(tool)[check["id"]]


@pytest.mark.parametrize("pattern", ["*.csv", "*_reason.jsonl"])
def test_half_a_sample_is_not_linked(tool, check, sample, pattern):
    sample()
    files(pattern)[0].unlink()

    tool.sync()

    assert links(tool) == {}


@pytest.mark.parametrize("location", [LOCATION, "nowhere://user:hunter2@samples"])
def test_links_stay_while_the_storage_cannot_be_read(tool, check, sample, location):
    sample()
    tool.sync()
    shutil.rmtree(LOCATION)
    tool.set("failed_rows.location", location)

    result = tool.sync()

    assert (result.ok, list(links(tool))) == (True, [check["id"]])
    assert "stay as they are" in warnings_of(result)
    assert "hunter2" not in warnings_of(result)


@pytest.mark.parametrize(
    ("template", "ending", "warns"),
    [
        ("https://x.example/{ Folder }?f={file}&a=1", '"https://x.example/{folder}?f={file}&amp;a=1">', False),
        ("", "UTC: file://{root}/{folder}/{file}", False),
        ("javascript:<b>{file}", "UTC: javascript:&lt;b&gt;{file}", False),
        ("https://x.example/{key}", "UTC: file://{root}/{folder}/{file}", True),
    ],
)
def test_only_a_web_address_becomes_an_anchor(tool, check, sample, tmp_path, template, ending, warns):
    folder, _, file = sample().rpartition("/")
    tool.set("failed_rows.link_template", template)

    assert ("link_template" in warnings_of(tool.sync())) is warns

    link = links(tool)[check["id"]]
    assert ending.format(root=tmp_path / LOCATION, folder=folder, file=file) in link
    assert ("<a " in link) is ending.startswith('"https')


def test_a_url_serves_as_the_location(tool, check, tmp_path):
    location = f"memory://{tmp_path.name}/samples [1]"
    tool.set("failed_rows", {"location": location})
    post(payload(), location=location)

    tool.sync()

    address = links(tool)[check["id"]].partition("UTC: ")[2]
    with fsspec.filesystem("memory").open(address) as file:
        assert PRIVATE.encode() in file.read()


def test_old_samples_are_not_read(tool, soda, check, sample, monkeypatch):
    for hours in range(-200, 1):
        sample(hours)
    soda.scan_time -= timedelta(hours=100)
    soda.add_check(soda.add_dataset("returns"), "Has rows, and has stopped running", "fail")
    calls = []
    for name in ("ls", "cat_file"):
        real = getattr(LocalFileSystem, name)
        monkeypatch.setattr(LocalFileSystem, name, lambda *a, _real=real, **k: calls.append(_real) or _real(*a, **k))

    tool.sync()

    assert list(links(tool)) == [check["id"]]
    # The top folder, a day's folders for the stopped check and the last run's; a reason from each of the two runs.
    assert [sum(call.__name__ == name for call in calls) for name in ("ls", "cat_file")] == [1 + 25 + 1, 2]


def core_sample(**fields):
    post(payload(**{"check_name": "A", "datasource": "shop", "scan_time": "2026-03-01T06:00:00.5Z", **fields}))


@pytest.mark.parametrize(
    ("sampled", "scanned", "linked"),
    [("eu", "eu", 1), ("Soda Core CLI", None, 1), ("eu", "us", 0), (None, "us", 0), ("eu", None, 0)],
)
def test_a_core_check_takes_only_its_own_scan_definitions_sample(tool, check, sampled, scanned, linked):
    core_sample(scan_definition=sampled)

    result = publish_scan(scan(item(), definitionName=scanned), tool.config)

    assert len(tool.values("A", ids.FAILED_ROWS_SAMPLE)) == linked
    assert "ample" not in warnings_of(result)


@pytest.mark.parametrize("spread", ["dataset", "datasource", "scan_definition"])
def test_a_sample_is_not_compared_with_every_namesake(tool, check, monkeypatch, spread):
    places = [{"dataset": "orders", "datasource": "shop", spread: f"tenant{number}.orders"} for number in range(40)]
    for place in places:
        core_sample(**place)
    scans = [
        scan(item(table=place["dataset"], dataSource=place["datasource"]), definitionName=place.get("scan_definition"))
        for place in places
    ]
    compared, same = [], names.same
    monkeypatch.setattr(names, "same", lambda *pair: compared.append(pair) or same(*pair))

    publish_scan(scans, tool.config)

    assert sum(len(tool.sandbox.collibra.values(each.id, ids.FAILED_ROWS_SAMPLE)) for each in tool.assets()) == 40
    assert len(compared) <= 3 * 40


def test_memory_grows_in_step_with_a_days_scans():
    def peak(scans):
        runs = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=number) for number in range(scans)]
        dataset = Dataset("1", "orders", "orders", ("orders",))
        checks = [Check(str(run), str(run), str(run), dataset, "fail", last_run=run) for run in runs]
        for run in runs:
            Path(LOCATION, "_failedrows", f"{run:%Y%m%d-%H%M%S}").mkdir(parents=True, exist_ok=True)
        tracemalloc.start()
        try:
            assert sample_links(FailedRows(location=LOCATION), checks, Notices()) == {}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(250) * 8 > peak(1000)
