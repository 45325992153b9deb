import json

import pytest

from integration.sandbox import shop


@pytest.fixture
def shop_tool(tool, sandbox):
    """The tool, set up for the demo's shop."""
    shop.stock(sandbox)
    tool.config = shop.config(sandbox)
    return tool


@pytest.fixture
def next_day(shop_tool, sandbox):
    """The shop after one sync, with a check fixed, one renamed, one deleted and one added since."""
    assert shop_tool.sync().ok
    shop.next_day(sandbox)
    return shop_tool


@pytest.fixture
def report(tool, tmp_path):
    """Runs the command and reads its JSON report."""

    def run(*flags):
        ran = tool.command("--report-json", "report.json", *flags)
        document = json.loads((tmp_path / "report.json").read_bytes())
        assert document["exit_code"] == ran.code
        return document

    return run
