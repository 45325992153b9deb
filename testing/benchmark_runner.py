"""Runs one version of the tool as a process against a sandbox with latency, and measures what the run costs."""

import compileall
import gc
import json
import os
import shutil
import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

from integration.sandbox import Latency, Sandbox

# A child inherits its parent's peak memory, so a small process in between starts the tool and measures it.
_LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.time()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
seconds = time.time() - started
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([code, started, seconds, used.ru_utime + used.ru_stime, peak / 1e6]))
"""


class Cost(NamedTuple):
    requests: int
    writes: int
    rows: int
    startup_seconds: float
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


class Version:
    """A source tree, with its main.py and constants.py copied to a folder in which they can be edited."""

    def __init__(self, source, folder, has_old_attributes_route=False):
        self.source = source
        self.folder = folder
        self.has_old_attributes_route = has_old_attributes_route
        folder.mkdir()
        for name in ("main.py", "constants.py"):
            shutil.copy(source / name, folder)
        # An installed package is compiled, so no measured run should pay for that.
        compileall.compile_dir(source / "integration", quiet=1)


def export_commit(repository, commit, folder):
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=repository, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


class Runner:
    def __init__(self):
        self._clock_offset = 0
        self._latency = _CountingLatency()
        self.sandbox = Sandbox(
            rate_limits=True,
            latency=self._latency,
            clock=lambda: time.monotonic() + self._clock_offset,
            log_bodies=False,
        )

    def run(self, version, *arguments):
        sandbox = self.sandbox
        self._clock_offset += 300  # Runs are five minutes apart, so Soda's rate windows are empty.
        self._latency.rows.clear()
        sandbox.clear_log()
        sandbox.soda.old_attributes_route = version.has_old_attributes_route
        arrivals = []
        sandbox.faults.add("call", callback=lambda: arrivals.append(time.time()))
        gc.freeze()  # Keep the sandbox's garbage collection pauses out of the measurement.
        command = [sys.executable, "-c", _LAUNCHER, sys.executable, "main.py", "--config", "config.yaml", *arguments]
        environment = self._environment(version)
        done = subprocess.run(command, cwd=version.folder, env=environment, capture_output=True, text=True, check=True)
        code, started, seconds, cpu_seconds, megabytes = json.loads(done.stdout)
        if code:
            sys.exit(f"The run of {version.source} exited {code}:\n{done.stderr}")
        return Cost(
            requests=len(sandbox.requests),
            writes=len(sandbox.writes()),
            rows=sum(self._latency.rows),
            startup_seconds=arrivals[0] - started,
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            megabytes=megabytes,
        )

    def _environment(self, version):
        """--init and its config read the environment, so variables meant for a real tenant are left out."""
        sandbox = self.sandbox
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SODA_", "COLLIBRA_"))}
        return {
            **inherited,
            "PYTHONPATH": str(version.source),
            "no_proxy": "127.0.0.1",
            "COLLIBRA_BASE_URL": sandbox.collibra_url,
            "COLLIBRA_USERNAME": sandbox.collibra.username,
            "COLLIBRA_PASSWORD": sandbox.collibra.password,
            "SODA_BASE_URL": sandbox.soda_url,
            "SODA_API_KEY_ID": sandbox.soda.api_key_id,
            "SODA_API_KEY_SECRET": sandbox.soda.api_key_secret,
        }
