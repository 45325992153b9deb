"""The command and the API refuse the same invalid options, before any request."""

import pytest

from integration.api import publish_scan
from integration.errors import ConfigError
from tests.core_results import item, scan


@pytest.mark.parametrize(
    ("flags", "options", "name"),
    [
        (["--allow-removals=-1"], {"allow_removals": -1}, "allow_removals"),
        (["--allow-removals=inf"], {"allow_removals": float("inf")}, "allow_removals"),
        (["--allow-removals=True"], {"allow_removals": True}, "allow_removals"),
        (["--dataset=*", "--dataset= "], {"datasets": ["*", " "]}, "datasets"),
        (["--datasource="], {"datasources": [""]}, "datasources"),
        (["--dataset=*", "--retire-leftovers"], {"datasets": "*", "retire_leftovers": True}, "retire_leftovers"),
    ],
)
def test_what_the_command_refuses_is_a_config_error_in_the_api(tool, sandbox, flags, options, name):
    assert (tool.command(*flags).code, sandbox.requests) == (2, [])

    with pytest.raises(ConfigError, match=f"The argument {name} is invalid"):
        tool.sync(**options)

    assert sandbox.requests == []


def test_publish_scan_raises_too(tool, sandbox):
    with pytest.raises(ConfigError, match="The argument allow_removals is invalid"):
        publish_scan(scan(item()), tool.config, allow_removals=-1)

    assert sandbox.requests == []
