import json
from pathlib import Path

import pytest


@pytest.fixture
def orders(sandbox, fake_time):
    sandbox.soda.scan_time = fake_time.now()
    dataset = sandbox.soda.add_dataset("orders")
    sandbox.soda.add_check(dataset, "Has rows")
    sandbox.collibra.add_table("dwh>shop>public>orders")
    return dataset


@pytest.fixture
def check(soda, orders):
    return soda.add_check(orders, "Is valid", tested=100, failed=0)


@pytest.fixture
def next_day(tool, soda, fake_time):
    """Gives a check a new result a day later, and syncs it."""

    def run(check, status, **options):
        fake_time.advance(days=1)
        soda.scan_time = fake_time.now()
        soda.set_result(check, status)
        return tool.sync(**options)

    return run


@pytest.fixture
def period(tool):
    """The JSON report of --history."""

    def read(span="365d", *flags):
        ran = tool.command("--history", span, "--report-json", "history.json", *flags)
        assert (ran.code, tool.sandbox.requests) == (0, []), ran.text
        return json.loads(Path("history.json").read_bytes())

    return read
