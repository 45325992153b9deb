"""Runs main.py against the sandbox under the latency model, verifies the catalog, and prints what each run cost.

docs/performance.md has the method. The exit code is 1 if a catalog is wrong or a run is over a limit.
"""

import argparse
import compileall
import gc
import json
import os
import platform
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import yaml

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from testing import benchmark_limits as limits  # noqa: E402
from testing.benchmark_history import fill_history  # noqa: E402
from testing.benchmark_limits import (  # noqa: E402
    ALL,
    DATASET,
    DOWNSTREAM,
    FIRST,
    IDLE,
    NEXT_DAY,
    PERIOD,
    PERIOD_REPORTS,
    REPORTS,
    SCAN,
    SINCE_ALL,
    SINCE_NONE,
    SINCE_ONE,
    TENTH,
)
from testing.benchmark_runner import Runner, median_cost  # noqa: E402
from testing.benchmark_watch import measure_delays, smtp_server  # noqa: E402
from testing.estate import DATASETS_WITH_OTHER_OWNERS, Estate  # noqa: E402

REPEATS = 3
_ONCE = 1
_REPORT_KINDS = ("json", "html", "csv")


class Case(NamedTuple):
    checks: int
    # How often each run is made, in order.
    runs: dict[str, int]
    watches: bool = False
    has_downstream: bool = False
    # The runs that are made once more without a history.
    without_history: tuple[str, ...] = ()


_EVERY_RUN = {FIRST: _ONCE, **dict.fromkeys((IDLE, TENTH, ALL, NEXT_DAY, DATASET, SCAN), REPEATS)}
_SINCE_RUNS = {SINCE_ALL: _ONCE, SINCE_NONE: REPEATS, DATASET: REPEATS, SINCE_ONE: _ONCE}
CASES = {
    "1000": Case(checks=1000, runs=_EVERY_RUN, has_downstream=True),
    "init": Case(checks=1000, runs={FIRST: _ONCE, IDLE: REPEATS, **_SINCE_RUNS}),
    "crowded": Case(checks=100, runs={FIRST: _ONCE, IDLE: REPEATS, TENTH: REPEATS}),
    "10000": Case(checks=10_000, runs={FIRST: _ONCE, IDLE: REPEATS, TENTH: _ONCE, ALL: _ONCE, NEXT_DAY: _ONCE}),
    "100000": Case(
        checks=100_000,
        runs={FIRST: _ONCE, IDLE: _ONCE, DATASET: REPEATS, SCAN: REPEATS, ALL: _ONCE},
        has_downstream=True,
        without_history=(IDLE, ALL),
    ),
    "history": Case(checks=10, runs={}),
    "init-100000": Case(checks=100_000, runs={FIRST: _ONCE, IDLE: _ONCE, REPORTS: _ONCE, **_SINCE_RUNS}, watches=True),
    "baseline": Case(checks=1000, runs=dict.fromkeys((FIRST, IDLE, TENTH, ALL), _ONCE)),
}
DEFAULT_CASES = [name for name in CASES if name != "baseline"]


class Bench:
    """One case: its test data, its runs and their results."""

    def __init__(self, name, runner, against=None):
        self._against = against
        self._name = name
        self._case = CASES.get(name) or Case(checks=int(name), runs=_EVERY_RUN)
        self._runner = runner
        self._sandbox = runner.sandbox
        self._folder = runner.folder
        self._estate = Estate(self._sandbox, self._case.checks, recommended=name in limits.RECOMMENDED)
        if name == "crowded":
            self._estate.crowd(150_000)
        self._configure()
        self.errors = []
        self.medians = {}

    def _configure(self):
        if self._name in limits.RECOMMENDED:
            self._estate.add_summary_types()
            self._runner.run("--init")
            return
        config = self._sandbox.config()
        if self._name == "baseline":
            config["http"] = {"max_workers": 1}
            with (self._folder / "constants.py").open("a", encoding="utf-8") as constants:
                constants.write("\n\nIntegrationConstants.BATCH_SIZE = 1\n")
        self._sandbox.write_config(self._folder / "config.yaml", config)

    def measure(self):
        for run, repeats in self._case.runs.items():
            if run == SCAN:
                self._run(run)  # The measured runs are for checks that already have their assets.
            costs = [self._run(run) for _ in range(repeats)]
            for cost in costs:
                self._record(run, limits.ceiling_errors(self._name, run, cost))
            cost = self.medians[self._name, run] = median_cost(costs)
            self._print(run, _cells(cost))
            if run == IDLE and self._against:
                self._compare(cost)
            if run in self._case.without_history:
                self._compare_without_history(run, cost)
        if self._case.has_downstream:
            self._tell_downstream()
        if self._case.watches:
            self._watch()
        if self._name == "history":
            self._report_history()

    def _compare_without_history(self, run, cost):
        config = self._sandbox.write_config(
            self._folder / "none.yaml", self._sandbox.config() | {"history": {"url": "none"}}
        )
        self._print_ratio(run, cost, "no history", self._runner.run(*self._prepare(run), "--config", config))

    def _tell_downstream(self):
        affected = self._estate.fail_tables_with_reports()
        with smtp_server() as (url, messages):
            notify = [{"url": url, "roles": ["Owner"], "downstream": True}]
            self._sandbox.write_config(self._folder / "config.yaml", self._sandbox.config() | {"notify": notify})
            cost = self._runner.run("--report-json=report.json", "--report-html=report.html")
        self._verify(DOWNSTREAM)
        self.medians[self._name, DOWNSTREAM] = cost
        self._record(DOWNSTREAM, limits.ceiling_errors(self._name, DOWNSTREAM, cost))
        self._print(DOWNSTREAM, _cells(cost))
        found = json.loads((self._folder / "report.json").read_text(encoding="utf-8"))["downstream"]
        if {each["asset_id"] for each in found} != affected:
            self._record(DOWNSTREAM, ["the report names the wrong assets"])
        if not any(recipients[0].startswith("presenter.") for recipients, _ in messages.queue):
            self._record(DOWNSTREAM, ["no owner of a report was told"])

    def _report_history(self):
        url = f"sqlite:///{self._folder / 'year.db'}"
        fixed = fill_history(url, self._sandbox.collibra_url)
        self._sandbox.write_config(self._folder / "config.yaml", self._sandbox.config() | {"history": {"url": url}})
        for run, kinds in ((PERIOD, ("json",)), (PERIOD_REPORTS, _REPORT_KINDS)):
            arguments = ["--history", "365d", *(f"--report-{kind}=report.{kind}" for kind in kinds)]
            cost = median_cost([self._runner.run(*arguments) for _ in range(REPEATS)])
            self._record(run, limits.ceiling_errors(self._name, run, cost))
            self._print(run, _cells(cost))
            counts = json.loads((self._folder / "report.json").read_text(encoding="utf-8"))["counts"]
            self._record(
                run, [f"it counts {counts['fixed']} fixes, and not {fixed}"] if counts["fixed"] != fixed else []
            )

    def _print_ratio(self, run, cost, label, other):
        self._print(f"{run}, {label}", _cells(other))
        ratios = [f"{cost.seconds / other.seconds:.2f}", f"{cost.cpu_seconds / other.cpu_seconds:.2f}"]
        self._print(f"{run}, ratio", ["", "", "", *ratios, ""])

    def _compare(self, cost):
        """Runs another commit on the same catalog. Its config states today's defaults, so that it writes nothing."""
        source = self._folder / "against"
        source.mkdir()
        archive = subprocess.run(["git", "archive", self._against], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        compileall.compile_dir(source / "integration", quiet=1)
        config = yaml.safe_load((self._folder / "config.yaml").read_text(encoding="utf-8"))
        config["collibra"].setdefault("general", {}).update(passing_fraction_scale="percent", score="rows_or_result")
        config["soda"].setdefault("general", {}).update(derive_row_metrics=True)
        config |= {"owners": {"mode": "add"}, "results": {"stale_after_days": 35}, "removal": {"on_removed": "retire"}}
        other = self._runner.run("--config", self._sandbox.write_config(source / "same.yaml", config), source=source)
        self._print_ratio(IDLE, cost, self._against, other)

    def _watch(self):
        during, between = measure_delays(self._runner, self._estate)
        self._verify("`--watch`")
        if between > limits.WATCH_SECONDS:
            self._record("`--watch`", [f"the e-mail took {between:.0f} s"])
        for run, seconds in (("between full syncs", between), ("during a full sync", during)):
            self._print(f"`--watch`, failure to e-mail {run}", ["", "", "", f"{seconds:.0f} s", "", ""])

    def _run(self, run):
        cost = self._runner.run(*self._prepare(run))
        self._verify(run)
        return cost

    def _verify(self, run):
        self._record(run, islice(self._estate.mismatches(), 5))
        if self._sandbox.overlaps:
            self._record(run, [f"{self._sandbox.overlaps} calls were in flight on an asset that another was writing"])
        if any(record.status == 429 for record in self._sandbox.requests):
            self._record(run, ["it met a 429"])
        if run == REPORTS:
            missing = (kind for kind in _REPORT_KINDS if not (self._folder / f"report.{kind}").exists())
            self._record(run, [f"it wrote no {kind} report" for kind in missing])

    def _prepare(self, run):
        """Make the changes that the run has to sync, and return its arguments."""
        if run == FIRST:
            # A first load exceeds the default limit on owner changes.
            return ["--allow-owner-changes", str(DATASETS_WITH_OTHER_OWNERS)]
        if run == TENTH:
            self._estate.rescan(0.1)
        elif run == ALL:
            self._estate.rescan(1)
        elif run == REPORTS:
            self._estate.rescan(1)
            return [f"--report-{kind}=report.{kind}" for kind in _REPORT_KINDS]
        elif run == NEXT_DAY:
            self._estate.age_sync_dates()
        elif run == DATASET:
            return ["--dataset", self._estate.rescan_first_dataset()]
        elif run == SINCE_ALL:
            return ["--since", "24h"]
        elif run == SINCE_NONE:
            return ["--since", "10m"]
        elif run == SINCE_ONE:
            self._estate.rescan_with_new_check()
            return ["--since", "10m"]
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
    times = [f"{cost.seconds:.1f} s", f"{cost.cpu_seconds:.1f} s"]
    return [*counts, *times, f"{cost.megabytes:.0f} MB"]


def _measure(name, against):
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder))
        with runner.sandbox:
            bench = Bench(name, runner, against)
            bench.measure()
    gc.unfreeze()
    return bench.errors, bench.medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=DEFAULT_CASES, help=f"{', '.join(CASES)} or any number of checks")
    parser.add_argument("--against", metavar="COMMIT", help="also measure each unchanged run with this commit")
    flags = parser.parse_args()
    cases = flags.cases
    for name in cases:
        if name not in CASES and not (name.isdecimal() and int(name) >= 10):
            parser.error(f"{name} is neither a case nor a number of checks from 10 up")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Checks | Run | Requests | Writes | Rows read | Wall | CPU | Peak memory |")
    print("|---|---|--:|--:|--:|--:|--:|--:|", flush=True)
    errors, medians = [], {}
    for name in cases:
        day = datetime.now(UTC).date()
        case_errors, case_medians = _measure(name, flags.against)
        # The first run after midnight writes every last-sync date, even if nothing changed.
        if datetime.now(UTC).date() != day:
            print(f"The UTC date changed, so the case {name} is measured again.", file=sys.stderr)
            case_errors, case_medians = _measure(name, flags.against)
        errors += case_errors
        medians.update(case_medians)
    errors += limits.growth_errors(medians)
    print("", *dict.fromkeys(errors or ["Every catalog is right, and every run is within its limits."]), sep="\n")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
