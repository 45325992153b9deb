import re

from requests.adapters import HTTPAdapter

from tests.e2e.safety.scene import constants


def test_the_tuning_section_overrides_the_constants_and_applies_to_the_api(tool, monkeypatch):
    sent = []
    send = HTTPAdapter.send

    def record(adapter, request, **options):
        sent.append(request.url)
        return send(adapter, request, **options)

    def page_sizes():
        sizes = set(re.findall(r"/checks\?\S*\bsize=(\d+)", " ".join(sent)))
        sent.clear()
        return sizes

    monkeypatch.setattr(HTTPAdapter, "send", record)

    tool.command(constants=constants(DEFAULT_PAGE_SIZE=23))
    assert page_sizes() == {"23"}
    tool.set("tuning.default_page_size", 17)
    tool.command(constants=constants(DEFAULT_PAGE_SIZE=23))
    assert page_sizes() == {"17"}
    tool.sync()
    assert page_sizes() == {"17"}
