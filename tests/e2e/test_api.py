import logging
import re

import pytest

from integration import api
from integration.sandbox import shop
from tests.support import BANNER, ROOT


def test_the_documented_example_syncs(tool, sandbox, capsys):
    shop.stock(sandbox)
    sandbox.write_config("config.yaml")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.S)[1]

    with pytest.raises(SystemExit) as stop:
        exec(example, {})

    assert stop.value.code == 0
    report, created = capsys.readouterr().out.strip().rsplit("\n", 1)
    assert BANNER in report
    assert int(created) == len(tool.assets()) == len(sandbox.soda.checks)


def test_a_failure_is_returned_and_logged_but_not_printed(tool, collibra, capsys, caplog):
    collibra.password = "changed"

    result = tool.sync()

    assert (result.ok, result.exit_code, result.to_dict()["error"]) == (False, 1, result.error)
    assert "refused the credentials" in result.error
    assert result.error in caplog.text
    assert capsys.readouterr().out == ""


def test_the_callers_logging_governs_the_logs(tool, sandbox, caplog):
    shop.stock(sandbox)
    tool.sync(dry_run=True)
    assert "Processing diagnostics" not in caplog.text

    caplog.set_level(logging.DEBUG)
    tool.sync(dry_run=True)
    assert "Processing diagnostics" in caplog.text


def test_the_public_names_stay_and_are_documented():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")

    assert sorted(api.__all__) == ["ConfigError", "SyncResult", "publish_scan", "run_sync"]
    assert all(f"`{name}" in page for name in api.__all__)
