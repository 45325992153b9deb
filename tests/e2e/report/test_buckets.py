import errno
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.registry import _registry, known_implementations

from tests.support import command

FLAGS = ("--report-json", "--report-html", "--report-csv", "--metrics-file")
LAST_SUCCESS = b"soda_collibra_last_success_timestamp_seconds{"


@pytest.fixture
def bucket(monkeypatch):
    """Serves s3://, gs:// and abfs:// from memory."""

    class Bucket(MemoryFileSystem):
        cachable = False
        store = {}  # noqa: RUF012
        options = {}  # noqa: RUF012
        refuses = False

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.split("://")[-1])

        def pipe_file(self, path, value, **options):
            if self.refuses:
                raise OSError(errno.EIO, f"Cannot write {path}")
            self.options[path] = options
            super().pipe_file(path, value)

    for protocol in ("s3", "gs", "abfs"):
        monkeypatch.setitem(_registry, protocol, Bucket)
    return Bucket()


def test_every_report_is_written_to_a_bucket(shop_tool, bucket):
    ran = shop_tool.command(*(f"{flag}=s3://bucket/soda/{flag[2:]}" for flag in FLAGS))

    assert ran.code == 0
    assert json.loads(bucket.cat_file("/bucket/soda/report-json"))["exit_code"] == 0
    assert b"Collibra is in sync with Soda" in bucket.cat_file("/bucket/soda/report-html")
    assert b"Every order has a customer" in bucket.cat_file("/bucket/soda/report-csv")
    assert LAST_SUCCESS in bucket.cat_file("/bucket/soda/metrics-file")
    assert list(Path().glob("s3*")) == []


@pytest.mark.parametrize(
    ("scheme", "argument"), [("s3", "ContentType"), (" S3", "ContentType"), ("gs", "content_type")]
)
def test_the_page_has_its_content_type(tool, bucket, scheme, argument):
    tool.command("--report-html", f"{scheme}://bucket/r.html")

    assert bucket.options == {"/bucket/r.html": {argument: "text/html"}}


def test_the_page_has_its_content_type_on_azure(tool, bucket, monkeypatch):
    monkeypatch.setitem(sys.modules, "azure.storage.blob", SimpleNamespace(ContentSettings=dict))

    tool.command("--report-html", "abfs://bucket/r.html")

    assert bucket.options == {"/bucket/r.html": {"content_settings": {"content_type": "text/html"}}}


def test_a_failed_run_keeps_the_last_success_in_a_bucket(shop_tool, bucket):
    def last_success_after(*flags):
        shop_tool.command("--metrics-file=s3://bucket/m.prom", *flags)
        lines = bucket.cat_file("/bucket/m.prom").splitlines()
        return [line for line in lines if line.startswith(LAST_SUCCESS)]

    assert last_success_after("--config=missing.yaml") == []
    (success,) = last_success_after()
    assert last_success_after("--config=missing.yaml") == [success]


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("s4://key:hunter2@bucket/r", "s4:// is not a known scheme"),
        ("s3://key:hunter2@bucket/r", "Install the extra 's3'"),
        ("s3:/key:hunter2@bucket/r", "a bucket and a file name"),
        ("s3://key:hunter2@bucket", "a bucket and a file name"),
        ("s3://key:hunter2@bucket/folder/", "a bucket and a file name"),
    ],
)
def test_an_unusable_url_stops_the_run_before_the_sync(shop_tool, monkeypatch, flag, url, words):
    monkeypatch.delitem(_registry, "s3", raising=False)
    monkeypatch.setitem(known_implementations, "s3", {"class": "not_installed.FileSystem", "err": "Install it"})

    ran = shop_tool.command("--debug", flag, url)

    assert ran.code == 2
    assert words in ran.err
    assert "was not delivered" not in ran.err
    assert "hunter2" not in ran.text
    assert shop_tool.assets() == []
    assert list(Path().glob("s[34]*")) == []


@pytest.mark.parametrize("url", ["s3://key:hunter2@bucket/r.html", "s3://bucket/r.html?signature=hunter2"])
def test_credentials_in_a_url_are_in_no_output(shop_tool, bucket, url):
    demo = command("--demo", "--report-html", url)
    type(bucket).refuses = True
    refused = shop_tool.command("--debug", "--report-html", url)

    assert "Open s3://bucket/r.html," in demo.out
    assert refused.code == 3
    assert "--report-html was not delivered" in refused.err
    assert "hunter2" not in demo.text + refused.text


def test_two_reports_cannot_share_a_url(tool):
    ran = tool.command("--report-json=s3://bucket/r", "--report-html=S3://bucket/r")

    assert ran.code == 2
    assert "would overwrite" in ran.err


def test_a_file_url_and_a_name_with_a_colon_are_local(tool, tmp_path):
    tool.command("--report-json", "run-12:00.json", "--report-html", f"file://{tmp_path}/new/r.html")

    assert Path("run-12:00.json").is_file()
    assert (tmp_path / "new" / "r.html").is_file()


def test_the_api_returns_the_page(shop_tool):
    page = shop_tool.sync().to_html()

    assert page.lower().startswith("<!doctype html>")
    assert "Collibra is in sync with Soda" in page
