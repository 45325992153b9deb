"""The link from a failing check's asset to its sample."""

import shutil
from datetime import timedelta

import fsspec
import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan
from tests.samples import CHECK, LOCATION, PRIVATE, payload, post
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


def test_a_sample_that_matches_no_check_gets_a_warning(tool, check, sample):
    sample(check_name="Renamed")

    assert "Renamed" in warnings_of(tool.sync())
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


def test_a_core_check_is_linked_to_its_sample(tool, check):
    post(payload(check_name="A", datasource="shop", scan_time="2026-03-01T06:00:00.5Z"))

    result = publish_scan(scan(item()), tool.config)

    assert len(tool.values("A", ids.FAILED_ROWS_SAMPLE)) == 1
    assert "ample" not in warnings_of(result)
