"""Bars on a terminal, plain lines in a pod's log."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import BANNER, ROOT

pty = pytest.importorskip("pty")


def on_a_terminal(tool, *flags, term="xterm"):
    controller, terminal = pty.openpty()
    arguments = [sys.executable, ROOT / "main.py", "--config", tool.config_file(), *flags]
    environment = {**os.environ, "TERM": term, "PYTHONIOENCODING": "utf-8"}
    shown = b""
    with subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while chunk := os.read(controller, 65536):
                shown += chunk
    os.close(controller)
    return shown.decode()


def test_a_terminal_gets_bars_that_end_before_the_report(shop_tool):
    shown = on_a_terminal(shop_tool)

    bars, _, report = shown.partition(BANNER)
    assert re.search(r"Collibra assets .*━.*19/19", bars)
    assert "19 of 19" not in bars
    assert "\x1b[?25h" in bars, "the cursor is back"
    assert "Checks created: 19" in report
    assert "\x1b" not in report


@pytest.mark.parametrize(("flags", "term"), [(["--debug"], "xterm"), (["--log-format", "json"], "xterm"), ([], "dumb")])
def test_a_terminal_gets_lines_where_bars_would_not_do(shop_tool, flags, term):
    shown = on_a_terminal(shop_tool, *flags, term=term)

    assert "Collibra assets: 19 of 19" in shown
    assert "\x1b" not in shown


def test_a_pod_gets_one_plain_line_for_each_quick_task(shop_tool):
    err = shop_tool.command().err

    assert sorted(re.findall(r"(?m)^INFO (.*: \d+ of \d+)$", err)) == [
        "Collibra assets: 19 of 19",
        "Soda checks: 20 of 20",
        "Soda dataset updates: 4 of 4",
        "Soda datasets: 6 of 6",
    ]
    assert "\x1b" not in err


def test_a_slow_task_says_how_far_it_is(tool, sandbox, soda, fake_time):
    orders = soda.add_dataset("orders")
    for number in range(150):
        soda.add_check(orders, f"check {number}")
    tool.set("http.max_workers", 1)
    sandbox.faults.add("call", "collibra", "POST", "/assets/bulk", callback=lambda: fake_time.advance(seconds=20))

    assert re.findall(r"Collibra assets: (\d+) of 150", tool.command().err) == ["50", "150"]
