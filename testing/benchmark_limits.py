"""The benchmark's limits. Counts and memory have absolute ceilings. Times are limited only as ratios to a release."""

RELEASED_COMMIT = "b2117e5"

FIRST = "first load"
IDLE = "nothing changed"
TENTH = "a tenth changed"
ALL = "all changed"
NEXT_DAY = "next day"
DATASET = "`--dataset`"
SCAN = "`--scan-results`"
NARROWED = (DATASET, SCAN)

_NARROWED_CEILINGS = {"requests": 70, "rows": 2000}
_MEGABYTES = {"10000": 200, "100000": 700}
_CEILINGS = {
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
# The highest ratio of the current median to the release's. The release makes only these runs.
RATIOS = {
    ("1000", IDLE): {"startup_seconds": 2 / 3, "seconds": 1},
    ("10000", IDLE): {"cpu_seconds": 1 / 2, "megabytes": 1, "seconds": 1},
}


def ceiling_errors(case, run, cost):
    ceilings = dict(_CEILINGS.get((case, run), {}))
    if run == IDLE:
        ceilings["writes"] = 0
    if run in NARROWED:
        ceilings.update(_NARROWED_CEILINGS)
    if case in _MEGABYTES:
        ceilings["megabytes"] = _MEGABYTES[case]
    for name, ceiling in ceilings.items():
        if getattr(cost, name) > ceiling:
            yield f"{name} is {getattr(cost, name):g}, over the ceiling of {ceiling}"


def ratio_errors(case, run, cost, released):
    for name, ceiling in RATIOS[case, run].items():
        ratio = getattr(cost, name) / getattr(released, name)
        if ratio > ceiling:
            yield f"{name} is {ratio:.3f} times that of {RELEASED_COMMIT}, over the ceiling of {ceiling:.3g}"


def growth_errors(medians):
    """A narrowed run must cost the same at every size. `medians` is keyed by case and run."""
    for run in NARROWED:
        counts = {case: (cost.requests, cost.rows) for (case, each), cost in medians.items() if each == run}
        if len(set(counts.values())) > 1:
            yield f"{run}: the requests and rows depend on the number of checks: {counts}"
