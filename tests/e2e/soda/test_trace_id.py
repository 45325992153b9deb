"""Soda's trace id in error messages."""

import re

import pytest

from integration.sandbox.soda.api import SodaApi
from integration.sandbox.web import Reply


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 500])
def test_an_error_of_soda_has_its_trace_id(tool, sandbox, fake_time, status):
    sandbox.faults.add("status", "soda", times=None, status=status)

    assert re.search(r"\(X-Soda-Trace-Id: [0-9a-f]{16}\)", tool.command().text)


def test_a_trace_id_is_shortened_and_has_no_control_characters(tool, sandbox, monkeypatch):
    reply = Reply(400, {}, {"X-Soda-Trace-Id": "\x1b" + "a" * 5000})
    monkeypatch.setattr(SodaApi, "answer", lambda *_: reply)

    assert f"(X-Soda-Trace-Id: {'a' * 100})" in tool.command().text
