import re

from requests.adapters import HTTPAdapter

from integration import __version__
from tests.e2e.safety.test_sign_in import sign_in_by
from tests.support import ROOT, command


def test_the_version_is_printed_without_a_config():
    assert command("--version") == (0, f"soda-collibra-sync {__version__}\n", "")


def test_the_image_tags_are_the_version():
    for name in ("k8s/kustomization.yaml", "docs/deployment.md"):
        text = (ROOT / name).read_text(encoding="utf-8")
        assert set(re.findall(r"(?:newTag: |soda-collibra-sync:)([\d.]+)", text)) == {__version__}


def test_every_request_names_the_version(tool, monkeypatch):
    sent = []
    send = HTTPAdapter.send

    def record(adapter, request, **options):
        sent.append(request)
        return send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", record)
    sign_in_by(tool, "client_secret")

    assert tool.sync().ok
    assert any(request.url.endswith("/oauth/v2/token") for request in sent)
    assert {request.headers["User-Agent"] for request in sent} == {f"soda-collibra-sync/{__version__}"}
