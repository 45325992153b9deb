"""The command refuses an invalid option. The API warns, and continues with a safe value."""

import pytest

from integration import api
from integration.sandbox import shop
from integration.sync.options import Options, invalid_options
from tests.core_results import item, scan


@pytest.mark.parametrize(
    ("flags", "options", "name", "safe_value"),
    [
        (["--allow-removals=-1"], {"allow_removals": -1}, "allow_removals", None),
        (["--allow-removals=inf"], {"allow_removals": float("inf")}, "allow_removals", float("inf")),
        (["--allow-removals=True"], {"allow_removals": True}, "allow_removals", 1),
        (["--dataset=*", "--dataset= "], {"datasets": ["*", " "]}, "datasets", ("*",)),
        (["--dataset=*", "--retire-leftovers"], {"datasets": "*", "retire_leftovers": True}, "retire_leftovers", False),
    ],
)
def test_what_the_command_refuses_is_a_warning_in_the_api(
    tool, sandbox, caplog, monkeypatch, flags, options, name, safe_value
):
    shop.stock(sandbox)
    assert tool.command(*flags).code == 2
    used, real = [], api.sync_cloud
    monkeypatch.setattr(api, "sync_cloud", lambda *arguments: used.append(arguments[1]) or real(*arguments))

    assert tool.sync(dry_run=True, **options).ok

    assert f"The argument {name} is invalid" in caplog.text
    assert getattr(used[0], name) == safe_value


def test_publish_scan_warns_too(tool, caplog):
    assert api.publish_scan(scan(item()), tool.config, allow_removals=-1).ok
    assert "The argument allow_removals is invalid" in caplog.text


def test_an_empty_filter_never_selects_everything():
    assert [each.safe_value for each in invalid_options(Options(datasources=("",)))] == [("",)]
