"""The benchmark's ceilings on counts and memory. Times depend on the machine and its load, so they have none."""

from testing.deploy.manifests import BASE, Pod, example_secrets, read_manifests
from testing.deploy.rules import memory

FIRST = "first load"
IDLE = "nothing changed"
TENTH = "a tenth changed"
ALL = "all changed"
NEXT_DAY = "next day"
DATASET = "`--dataset`"
SCAN = "`--scan-results`"
NARROWED = (DATASET, SCAN)

_NARROWED_CEILINGS = {"requests": 70, "rows": 2000}
_CRONJOB_LIMIT_BYTES = memory(Pod([*example_secrets(BASE), *read_manifests(BASE)]), "limits")
# The largest case must leave a quarter of the CronJob's memory limit unused.
_MEGABYTES = {"10000": 200, "100000": 0.75 * _CRONJOB_LIMIT_BYTES / 1e6}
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
}


def ceiling_errors(case, run, cost):
    ceilings = dict(CEILINGS.get((case, run), {}))
    if run == IDLE:
        ceilings["writes"] = 0
    if run in NARROWED:
        ceilings.update(_NARROWED_CEILINGS)
    if case in _MEGABYTES:
        ceilings["megabytes"] = _MEGABYTES[case]
    for name, ceiling in ceilings.items():
        if getattr(cost, name) > ceiling:
            yield f"{name} is {getattr(cost, name):g}, over the ceiling of {ceiling:g}"


def growth_errors(medians):
    """A narrowed run must cost the same at every size. `medians` is keyed by case and run."""
    for run in NARROWED:
        counts = {case: (cost.requests, cost.rows) for (case, each), cost in medians.items() if each == run}
        if len(set(counts.values())) > 1:
            yield f"{run}: the requests and rows depend on the number of checks: {counts}"
