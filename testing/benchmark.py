"""Runs main.py against the sandbox under the latency model, verifies the catalog, and prints what each run cost.

docs/performance.md has the method. The exit code is 1 if a catalog is wrong or a run is over a limit.
"""

import argparse
import gc
import json
import os
import platform
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from testing import benchmark_limits as limits  # noqa: E402
from testing.benchmark_limits import ALL, DATASET, FIRST, IDLE, NEXT_DAY, RELEASED_COMMIT, SCAN, TENTH  # noqa: E402
from testing.benchmark_runner import Runner, Version, export_commit, median_cost  # noqa: E402
from testing.estate import Estate  # noqa: E402

REPEATS = 3
# A ratio combines the noise of two versions, so its runs are repeated more often.
_COMPARED = 7
# Start-up takes under a second, so a brief load on the machine can distort several of its measurements.
_COMPARED_START_UP = 31
_ONCE = 1


class Case(NamedTuple):
    checks: int
    # How often each run is made, in order.
    runs: dict[str, int]


_EVERY_RUN = {FIRST: _ONCE, **dict.fromkeys((IDLE, TENTH, ALL, NEXT_DAY, DATASET, SCAN), REPEATS)}
CASES = {
    "1000": Case(checks=1000, runs={**_EVERY_RUN, IDLE: _COMPARED_START_UP}),
    "init": Case(checks=1000, runs={FIRST: _ONCE, IDLE: REPEATS}),
    "crowded": Case(checks=100, runs={FIRST: _ONCE, IDLE: REPEATS, TENTH: REPEATS}),
    "10000": Case(checks=10_000, runs={FIRST: _ONCE, IDLE: _COMPARED, TENTH: _ONCE, ALL: _ONCE, NEXT_DAY: _ONCE}),
    "100000": Case(checks=100_000, runs={FIRST: _ONCE, IDLE: _ONCE, DATASET: REPEATS, SCAN: REPEATS}),
    "baseline": Case(checks=1000, runs=dict.fromkeys((FIRST, IDLE, TENTH, ALL), _ONCE)),
}
DEFAULT_CASES = [name for name in CASES if name != "baseline"]


class Bench:
    """One case: its test data, and the current and the released version of the tool."""

    def __init__(self, name, runner, folder):
        self._name = name
        self._case = CASES.get(name) or Case(checks=int(name), runs=_EVERY_RUN)
        self._runner = runner
        self._sandbox = runner.sandbox
        self._folder = folder
        self._estate = Estate(self._sandbox, self._case.checks, recommended=name == "init")
        if name == "crowded":
            self._estate.crowd(150_000)
        self._current = Version(ROOT, folder / "current")
        self._configure()
        self.errors = []
        self.medians = {}

    def _configure(self):
        if self._name == "init":
            self._runner.run(self._current, "--init")
            return
        config = self._sandbox.config()
        if self._name == "baseline":
            config["http"] = {"max_workers": 1}
            with (self._current.folder / "constants.py").open("a", encoding="utf-8") as constants:
                constants.write("\n\nIntegrationConstants.BATCH_SIZE = 1\n")
        self._sandbox.write_config(self._current.folder / "config.yaml", config)

    def _export_release(self):
        source = export_commit(ROOT, RELEASED_COMMIT, self._folder / "released-source")
        release = Version(source, self._folder / "released", has_old_attributes_route=True)
        self._sandbox.write_config(release.folder / "config.yaml")
        return release

    def measure(self):
        for run, repeats in self._case.runs.items():
            if run == SCAN:
                self._run(self._current, run)  # The measured runs are for checks that already have their assets.
            release = self._export_release() if (self._name, run) in limits.RATIOS else None
            costs, released_costs = [], []
            # The versions alternate, so that a change in the machine's speed affects both.
            for _ in range(repeats):
                costs.append(self._run(self._current, run))
                self._record(run, limits.ceiling_errors(self._name, run, costs[-1]))
                if release:
                    released_costs.append(self._run(release, run))
            cost = self.medians[self._name, run] = median_cost(costs)
            self._print(run, _cells(cost))
            if release:
                self._compare(run, cost, median_cost(released_costs))

    def _compare(self, run, cost, released):
        self._print(f"{run}, {RELEASED_COMMIT}", _cells(released))
        names = ("startup_seconds", "seconds", "cpu_seconds", "megabytes")
        ratios = [f"{getattr(cost, name) / getattr(released, name):.2f}" for name in names]
        self._print(f"ratio to {RELEASED_COMMIT}", ["", "", "", *ratios])
        self._record(run, limits.ratio_errors(self._name, run, cost, released))

    def _run(self, version, run):
        cost = self._runner.run(version, *self._prepare(run))
        self._record(run, islice(self._estate.mismatches(), 5))
        if self._sandbox.overlaps:
            self._record(run, [f"{self._sandbox.overlaps} calls were in flight on an asset that another was writing"])
        if any(record.status == 429 for record in self._sandbox.requests):
            self._record(run, ["it met a 429"])
        if version is not self._current and cost.writes:
            self._record(run, [f"{RELEASED_COMMIT} made {cost.writes} writes, so the runs are not comparable"])
        return cost

    def _prepare(self, run):
        """Make the changes that the run has to sync, and return its arguments."""
        if run == TENTH:
            self._estate.rescan(0.1)
        elif run == ALL:
            self._estate.rescan(1)
        elif run == NEXT_DAY:
            self._estate.age_sync_dates()
        elif run == DATASET:
            return ["--dataset", self._estate.rescan_first_dataset()]
        elif run == SCAN:
            path = self._folder / "scan.json"
            path.write_text(json.dumps(self._estate.core_scan()), encoding="utf-8")
            return ["--scan-results", str(path)]
        return []

    def _record(self, run, errors):
        self.errors += [f"{self._name}, {run}: {error}" for error in errors]

    def _print(self, run, cells):
        label = f"{int(self._name):,}" if self._name.isdecimal() else self._name
        print(f"| {' | '.join([label, run, *cells])} |", flush=True)


def _cells(cost):
    counts = [f"{count:,}" for count in (cost.requests, cost.writes, cost.rows)]
    times = [f"{cost.startup_seconds:.2f} s", f"{cost.seconds:.1f} s", f"{cost.cpu_seconds:.1f} s"]
    return [*counts, *times, f"{cost.megabytes:.0f} MB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=DEFAULT_CASES, help=f"{', '.join(CASES)} or any number of checks")
    cases = parser.parse_args().cases
    for name in cases:
        if name not in CASES and not (name.isdecimal() and int(name) >= 10):
            parser.error(f"{name} is neither a case nor a number of checks from 10 up")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Checks | Run | Requests | Writes | Rows read | Start-up | Wall | CPU | Peak memory |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|", flush=True)
    errors, medians = [], {}
    for name in cases:
        runner = Runner()
        with tempfile.TemporaryDirectory() as folder, runner.sandbox:
            bench = Bench(name, runner, Path(folder))
            bench.measure()
        gc.unfreeze()
        errors += bench.errors
        medians.update(bench.medians)
    errors += limits.growth_errors(medians)
    print("", *dict.fromkeys(errors or ["Every catalog is right, and every run is within its limits."]), sep="\n")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
