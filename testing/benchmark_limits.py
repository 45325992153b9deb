"""The benchmark's ceilings on counts and memory. Times depend on the machine and its load, so they have none."""

from itertools import product

from testing.deploy.manifests import BASE, Pod, example_secrets, read_manifests
from testing.deploy.rules import memory

FIRST = "first load"
IDLE = "nothing changed"
TENTH = "a tenth changed"
ALL = "all changed"
REPORTS = "all changed, three reports"
DOWNSTREAM = "all changed, digests and affected assets"
NEXT_DAY = "next day"
DATASET = "`--dataset`"
SCAN = "`--scan-results`"
SINCE_NONE = "`--since`, nothing changed"
SINCE_ONE = "`--since`, one dataset"
SINCE_ALL = "`--since`, every dataset"
PERIOD = "`--history`"
PERIOD_REPORTS = "`--history`, three reports"
NARROWED = (DATASET, SCAN, SINCE_NONE, SINCE_ONE)
# From a failure in Soda to its e-mail, between full syncs.
WATCH_SECONDS = 120

# The cases with the config that --init writes, and table summaries.
RECOMMENDED = ("init", "init-100000")
_NARROWED_CEILINGS = {"requests": 70, "rows": 2000}
_NARROWED_CEILINGS_WITH_SUMMARY = {"requests": 120, "rows": 2000}
_CRONJOB_LIMIT_BYTES = memory(Pod([*example_secrets(BASE), *read_manifests(BASE)]), "limits")
# The largest case must leave a quarter of the CronJob's memory limit unused.
_MEGABYTES = {"10000": 200, **dict.fromkeys(("100000", "init-100000"), 0.75 * _CRONJOB_LIMIT_BYTES / 1e6)}
CEILINGS = {
    ("1000", FIRST): {"requests": 200},
    ("1000", IDLE): {"requests": 80},
    ("1000", TENTH): {"requests": 85},
    ("10000", FIRST): {"requests": 900},
    ("10000", IDLE): {"requests": 250},
    ("10000", TENTH): {"requests": 270},
    ("10000", NEXT_DAY): {"writes": 25},
    ("100000", IDLE): {"requests": 2000},
    ("crowded", FIRST): {"requests": 220},
    ("crowded", IDLE): {"requests": 220},
    ("crowded", TENTH): {"requests": 220},
    # The same number of checks as in the case 1000, and so the same ceilings.
    ("init", FIRST): {"requests": 200},
    ("init", IDLE): {"requests": 80},
    ("history", PERIOD): {"requests": 0, "megabytes": 500},
    ("history", PERIOD_REPORTS): {"requests": 0, "megabytes": 500},
}


def ceiling_errors(case, run, cost):
    ceilings = dict(CEILINGS.get((case, run), {}))
    if run == IDLE:
        ceilings["writes"] = 0
    if run in NARROWED:
        ceilings.update(_NARROWED_CEILINGS_WITH_SUMMARY if case in RECOMMENDED else _NARROWED_CEILINGS)
    if run == SINCE_NONE:
        ceilings["requests"] = 2
    if case in _MEGABYTES:
        ceilings["megabytes"] = _MEGABYTES[case]
    for name, ceiling in ceilings.items():
        if getattr(cost, name) > ceiling:
            yield f"{name} is {getattr(cost, name):g}, over the ceiling of {ceiling:g}"


def growth_errors(medians):
    """A narrowed run must cost the same at every size, and never much more than a full one.

    `medians` is keyed by case and run.
    """
    for run, is_recommended in product(NARROWED, (False, True)):
        costs = {case: cost for (case, each), cost in medians.items() if each == run}
        counts = {
            case: (cost.requests, cost.rows) for case, cost in costs.items() if (case in RECOMMENDED) == is_recommended
        }
        if len(set(counts.values())) > 1:
            yield f"{run}: the requests and rows depend on the number of checks: {counts}"
    for (case, run), cost in medians.items():
        if run == SINCE_ALL and cost.requests > 1.1 * medians[case, IDLE].requests:
            yield f"{case}, {run}: {cost.requests} requests are more than a tenth over a full run"
        if (case, run) == ("100000", DOWNSTREAM) and cost.requests - cost.writes > 1.1 * medians[case, IDLE].requests:
            yield f"{case}, {run}: {cost.requests - cost.writes} reads are more than a tenth over a full run"
