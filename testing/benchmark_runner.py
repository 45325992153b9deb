"""Runs the tool as a process against a sandbox with latency, and measures what the run costs."""

import compileall
import gc
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from integration.sandbox import Latency, Sandbox

_ROOT = Path(__file__).resolve().parent.parent
_COMMAND = (sys.executable, "main.py", "--config", "config.yaml")

# A child inherits its parent's peak memory, so a small process in between starts the tool and measures it.
_LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.monotonic()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
seconds = time.monotonic() - started
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([code, seconds, used.ru_utime + used.ru_stime, peak / 1e6]))
"""


class Cost(NamedTuple):
    requests: int
    writes: int
    rows: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def median_cost(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


class _CountingLatency:
    """The usual latency model, which also keeps the number of rows in each reply."""

    def __init__(self):
        self.rows = []
        self._model = Latency()

    def of(self, reply):
        self.rows.append(reply.items_read)
        return self._model.of(reply)


class Runner:
    """Runs copies of main.py and constants.py in `folder`, where a case can edit them."""

    def __init__(self, folder):
        self.folder = folder
        self.log_file = folder / "watch.log"
        self.history_url = f"sqlite:///{folder / 'history.db'}"
        for name in ("main.py", "constants.py"):
            shutil.copy(_ROOT / name, folder)
        # An installed package is compiled, so no measured run should pay for that.
        compileall.compile_dir(_ROOT / "integration", quiet=1)
        self._clock_offset = 0
        self._latency = _CountingLatency()
        self.sandbox = Sandbox(
            rate_limits=True,
            latency=self._latency,
            clock=lambda: time.monotonic() + self._clock_offset,
            log_bodies=False,
        )

    def run(self, *arguments, source=_ROOT):
        """`source` is the folder that has the package."""
        sandbox = self.sandbox
        self._reset()
        command = [sys.executable, "-c", _LAUNCHER, *_COMMAND, *arguments]
        environment = self._environment() | {"PYTHONPATH": str(source)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=True)
        code, seconds, cpu_seconds, megabytes = json.loads(done.stdout)
        if code:
            sys.exit(f"The run exited {code}:\n{done.stderr}")
        return Cost(
            requests=len(sandbox.requests),
            writes=len(sandbox.writes()),
            rows=sum(self._latency.rows),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            megabytes=megabytes,
        )

    def start(self, *arguments):
        """Starts a run that does not end by itself, and returns its process."""
        self._reset()
        with self.log_file.open("w") as log:
            command = [*_COMMAND, *arguments]
            return subprocess.Popen(command, cwd=self.folder, env=self._environment(), stdout=log, stderr=log)

    def _reset(self):
        self._clock_offset += 300  # Runs are five minutes apart, so Soda's rate windows are empty.
        self._latency.rows.clear()
        self.sandbox.clear_log()
        gc.freeze()  # Keep the sandbox's garbage collection pauses out of the measurement.

    def _environment(self):
        """--init and its config read the environment, so variables meant for a real tenant are left out."""
        sandbox = self.sandbox
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SODA_", "COLLIBRA_"))}
        return {
            **inherited,
            "PYTHONPATH": str(_ROOT),
            "no_proxy": "127.0.0.1",
            "XDG_STATE_HOME": str(self.folder),
            "SODA_COLLIBRA_HISTORY_URL": self.history_url,
            "COLLIBRA_BASE_URL": sandbox.collibra_url,
            "COLLIBRA_USERNAME": sandbox.collibra.username,
            "COLLIBRA_PASSWORD": sandbox.collibra.password,
            "SODA_BASE_URL": sandbox.soda_url,
            "SODA_API_KEY_ID": sandbox.soda.api_key_id,
            "SODA_API_KEY_SECRET": sandbox.soda.api_key_secret,
        }
