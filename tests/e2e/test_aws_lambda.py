import json
import re
import subprocess
import sys

import pytest

from integration.aws_lambda import handler
from integration.errors import ConfigError
from integration.sandbox import shop
from tests.support import BANNER, ROOT

# File permissions do not restrict root, so an audit hook reports the writes instead.
REPORT_WRITES = """
import os, sys

def report_write(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        print("File write:", arguments[0])

sys.addaudithook(report_write)
sys.path.insert(0, sys.argv[1])
from integration.aws_lambda import handler
handler({}, None)
"""


@pytest.fixture(autouse=True)
def _deployed(sandbox):
    shop.stock(sandbox)
    sandbox.write_config("config.yaml")


@pytest.mark.parametrize("event", [{}, None, {"datasources": "*", "dry_run": False}])
def test_it_syncs_logs_the_report_and_returns_a_small_json_reply(tool, soda, capsys, event):
    reply = handler(event, None)

    assert (reply["exit_code"], reply["dry_run"]) == (0, False)
    assert reply["counts"]["checks_created"] == len(tool.assets()) == len(soda.checks)
    assert json.loads(json.dumps(reply)) == reply
    assert len(json.dumps(reply)) < 2000
    assert BANNER in capsys.readouterr().out


def test_the_documented_event_plans_one_dataset(sandbox):
    guide = (ROOT / "docs" / "pipelines.md").read_text(encoding="utf-8")

    reply = handler(json.loads(re.search(r"```json\n(.*?)```", guide, re.DOTALL)[1]), None)

    assert (reply["dry_run"], reply["counts"]["datasets_processed"]) == (True, 1)
    assert reply["counts"]["checks_created"] > 0
    assert sandbox.writes() == []


def test_a_failed_run_raises(collibra):
    collibra.password = "changed"

    with pytest.raises(RuntimeError, match=r"exit code 1\. .*refused the credentials"):
        handler({}, None)


def test_held_changes_raise_and_are_logged(tool, soda, capsys):
    handler({}, None)
    soda.checks.clear()
    capsys.readouterr()

    with pytest.raises(RuntimeError, match="exit code 3"):
        handler({}, None)

    assert "--allow-removals" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("orders", "must be a JSON object"),
        ([], "must be a JSON object"),
        ({"dryrun": True}, "unknown keys: 'dryrun'"),
        ({"config": "other.yaml", "allow_removals": 9}, "unknown keys: 'config', 'allow_removals'"),
        ({"dry_run": "false"}, "dry_run must be true or false"),
        ({"dry_run": None}, "dry_run must be true or false"),
        ({"datasets": []}, "datasets must be a name"),
        ({"datasets": None}, "datasets must be a name"),
        ({"datasets": ["orders", " "]}, "datasets must be a name"),
        ({"datasources": [1]}, "datasources must be a name"),
        ({"datasources": "no-such-source"}, "no-such-source"),
    ],
)
def test_an_invalid_event_writes_nothing(sandbox, event, message):
    with pytest.raises(ConfigError, match=message):
        handler(event, None)

    assert sandbox.writes() == []


def test_it_needs_no_writable_file_system(sandbox):
    sandbox.write_config("config.yaml", sandbox.config() | {"history": {"url": "none"}})
    ran = subprocess.run(
        [sys.executable, "-B", "-X", "utf8", "-c", REPORT_WRITES, ROOT], capture_output=True, encoding="utf-8"
    )

    assert ran.returncode == 0, ran.stderr
    assert BANNER in ran.stdout
    assert "File write:" not in ran.stdout
