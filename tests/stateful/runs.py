"""Runs the tool once through a public surface, and records what it did."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from integration.api import publish_scan, run_sync
from tests.core_results import item, scan
from tests.stateful.in_process import CLOCK, KILLER, Killed
from tests.stateful.state import State
from tests.stateful.world import DATASETS, RESULTS, World
from tests.support import command


@dataclass(frozen=True)
class Run:
    world: World
    # "full", "narrowed", "core" or "expiry".
    kind: str
    options: dict
    # The names of the datasets that the source gives the run.
    datasets: tuple[str, ...]
    # The document of --report-json.
    report: dict
    writes: list
    before: State
    after: State

    def __repr__(self):
        return f"{self.kind} run {self.options or ''}".strip()

    @property
    def is_clean(self):
        return self.report["exit_code"] == 0


def run(world, kind, **options):
    """`options` are those of `run_sync` or `publish_scan`."""
    CLOCK.sleep(1)
    before = State(world)
    world.sandbox.clear_log()
    if kind == "core":
        datasets = tuple(sorted({table for table, _ in world.core_checks}))
        report = publish_scan(_scans(world), world.tool.config, **options).to_dict()
    elif kind == "expiry":
        datasets, report = (), _expire(world, **options)
    else:
        datasets, report = _datasets(world, **options), run_sync(world.tool.config, **options).to_dict()
    writes = [(each.method, each.path, each.body) for each in world.sandbox.writes()]
    return Run(world, kind, options, datasets, report, writes, before, State(world) if writes else before)


def run_until_killed(world, moment, count):
    """A full sync that dies before its next read, write or record after `count` of them. Returns whether it died."""
    KILLER.moment, KILLER.countdown = moment, count
    try:
        CLOCK.sleep(1)
        world.sandbox.clear_log()
        run_sync(world.tool.config)
    except Killed:
        return True
    finally:
        KILLER.disarm()
    return False


def report_of(world, *flags):
    config, report = Path("config.yaml"), Path("report.json")
    # JSON is YAML too, and much quicker to write.
    config.write_text(json.dumps(world.tool.config), encoding="utf-8")
    report.unlink(missing_ok=True)
    command("--config", config, "--report-json", report, *flags)
    return json.loads(report.read_text(encoding="utf-8"))


def _datasets(world, datasets=DATASETS, since=None, **_):
    updated = {name: datetime.fromisoformat(world.datasets[name]["lastUpdated"]) for name in datasets}
    return tuple(name for name in datasets if since is None or updated[name] >= since)


def _expire(world, dry_run=False, allow_removals=None):
    allowed = ["--allow-removals", allow_removals] if allow_removals else []
    return report_of(world, "--expire-stale", *["--dry-run"] * dry_run, *allowed)


def _scans(world):
    scans = []
    for (table, name), (column, result, time) in world.core_checks.items():
        status, tested, failed = RESULTS[result]
        missing = f"metric-shop-{table}-{column}-missing_count"
        metrics = [
            {"identity": missing, "metricName": "missing_count", "value": failed},
            {"identity": f"metric-shop-{table}-row_count", "metricName": "row_count", "value": tested},
        ]
        check = item(
            name,
            table,
            line=f"missing_count({column}) = 0" if column else "row_count > 0",
            identity=f"{table}-{name}",
            column=column,
            metrics=[metrics[0 if column else 1]["identity"]],
            outcome=status,
            diagnostics={"blocks": [], "value": failed if column else tested},
        )
        times = dict.fromkeys(("dataTimestamp", "scanStartTimestamp", "scanEndTimestamp"), time.isoformat())
        scans.append(scan(check, metrics=metrics, **times))
    return scans
