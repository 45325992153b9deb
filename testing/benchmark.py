"""Runs main.py against the sandbox under the latency model, verifies the catalog, and prints what each run cost.

docs/performance.md has the method. The exit code is 1 if a catalog is wrong or a run is over its ceiling.
"""

import argparse
import gc
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from integration.sandbox import Sandbox  # noqa: E402
from testing.estate import Estate  # noqa: E402

FIRST, IDLE, TENTH, ALL = "first load", "nothing changed", "a tenth changed", "all changed"
CEILINGS = {
    ("1000", FIRST): {"requests": 200, "seconds": 6},
    ("1000", IDLE): {"requests": 80, "writes": 0, "seconds": 2.5},
    ("1000", TENTH): {"requests": 85},
    ("10000", FIRST): {"requests": 900, "seconds": 40, "megabytes": 200},
    ("10000", IDLE): {"requests": 250, "writes": 0, "seconds": 10, "megabytes": 200},
    ("10000", TENTH): {"requests": 270, "megabytes": 200},
    ("10000", ALL): {"megabytes": 200},
    ("100000", FIRST): {"seconds": 420, "megabytes": 700},
    ("100000", IDLE): {"requests": 2000, "writes": 0, "seconds": 150, "megabytes": 700},
    ("100000", TENTH): {"megabytes": 700},
    ("100000", ALL): {"megabytes": 700},
    ("crowded", FIRST): {"requests": 220},
    ("crowded", IDLE): {"requests": 220, "writes": 0},
    ("crowded", TENTH): {"requests": 220},
}
CASES = ("1000", "baseline", "crowded", "10000", "100000")

# A child inherits its parent's peak memory, so a small process in between starts the tool and measures it.
LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.monotonic()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([code, time.monotonic() - started, used.ru_utime + used.ru_stime, peak / 1e6]))
"""


class Cost(NamedTuple):
    requests: int
    writes: int
    seconds: float
    cpu_seconds: float
    megabytes: float


class Bench:
    def __init__(self, case, folder):
        self._case = case
        self._folder = folder
        self._clock_offset = 0
        self.sandbox = Sandbox(True, True, lambda: time.monotonic() + self._clock_offset, log_bodies=False)

    def prepare(self):
        estate = Estate(self.sandbox, {"baseline": 1000, "crowded": 100}.get(self._case) or int(self._case))
        config, constants = self.sandbox.config(), (ROOT / "constants.py").read_text(encoding="utf-8")
        if self._case == "crowded":
            estate.crowd(150_000)
        if self._case == "baseline":
            config["http"] = {"max_workers": 1}
            constants += "\n\nIntegrationConstants.BATCH_SIZE = 1\n"
        shutil.copy(ROOT / "main.py", self._folder)
        (self._folder / "constants.py").write_text(constants, encoding="utf-8")
        self.sandbox.write_config(self._folder / "config.yaml", config)
        return estate

    def run(self):
        self._clock_offset += 300  # Runs are five minutes apart, so Soda's rate windows are empty.
        self.sandbox.clear_log()
        gc.freeze()  # Keep the sandbox's garbage collection pauses out of the measurement.
        command = [sys.executable, "-c", LAUNCHER, sys.executable, "main.py", "--config", "config.yaml"]
        environment = {**os.environ, "PYTHONPATH": str(ROOT), "no_proxy": "127.0.0.1"}
        done = subprocess.run(command, cwd=self._folder, env=environment, capture_output=True, text=True, check=True)
        code, *figures = json.loads(done.stdout)
        if code:
            sys.exit(f"The run exited {code}:\n{done.stderr}")
        return Cost(len(self.sandbox.requests), len(self.sandbox.writes()), *figures)


def measure(case):
    """Print a row for each run, and yield a message for each error."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(case, Path(folder))
        with bench.sandbox as sandbox:
            estate = bench.prepare()
            for run, share in ((FIRST, 0), (IDLE, 0), (TENTH, 0.1), (ALL, 1)):
                estate.rescan(share)
                cost = bench.run()
                figures = f"{cost.requests:,} | {cost.writes:,} | {cost.seconds:.1f} s | {cost.cpu_seconds:.1f} s"
                label = f"{int(case):,}" if case.isdecimal() else case
                print(f"| {label} | {run} | {figures} | {cost.megabytes:.0f} MB |", flush=True)
                yield from (f"{case}, {run}: {error}" for error in _errors(sandbox, estate, cost, case, run))
    gc.unfreeze()


def _errors(sandbox, estate, cost, case, run):
    yield from islice(estate.mismatches(), 5)
    if sandbox.overlaps:
        yield f"{sandbox.overlaps} calls were in flight on an asset that another was writing"
    if any(record.status == 429 for record in sandbox.requests):
        yield "it met a 429"
    for name, ceiling in CEILINGS.get((case, run), {}).items():
        if getattr(cost, name) > ceiling:
            yield f"{name} is {getattr(cost, name):g}, over the ceiling of {ceiling}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"numbers of checks, baseline or crowded: {CASES}")
    cases = parser.parse_args().cases
    if unknown := [case for case in cases if not case.isdecimal() and case not in CASES]:
        parser.error(f"unknown case {unknown[0]}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Estate | Run | Requests | Writes | Wall | CPU | Peak memory |\n|---|---|--:|--:|--:|--:|--:|")
    faults = [error for case in cases for error in measure(case)]
    print("", *faults or ["Every catalog is right, and every run is within its ceiling."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
