from dataclasses import replace

import pytest

from testing.benchmark_limits import DATASET, IDLE, NEXT_DAY, SCAN, ceiling_errors, growth_errors, ratio_errors
from testing.benchmark_runner import Cost, median_cost

SMALL = Cost(requests=30, writes=0, rows=500, startup_seconds=0.2, seconds=1, cpu_seconds=1, megabytes=50)


@pytest.mark.parametrize(
    ("case", "run", "name", "ceiling"),
    [
        ("10000", NEXT_DAY, "writes", 25),
        ("10000", NEXT_DAY, "megabytes", 200),
        ("200", IDLE, "writes", 0),
        ("100000", DATASET, "requests", 70),
        ("1000", SCAN, "rows", 2000),
    ],
)
def test_a_run_may_reach_its_ceiling_but_not_exceed_it(case, run, name, ceiling):
    assert list(ceiling_errors(case, run, replace(SMALL, **{name: ceiling}))) == []
    assert len(list(ceiling_errors(case, run, replace(SMALL, **{name: ceiling + 1})))) == 1


def test_cpu_time_is_limited_by_its_ratio_to_the_release():
    assert list(ratio_errors("10000", IDLE, SMALL, replace(SMALL, cpu_seconds=2))) == []
    (error,) = ratio_errors("10000", IDLE, SMALL, replace(SMALL, cpu_seconds=1.9))
    assert error.startswith("cpu_seconds is 0.526 times")


def test_a_narrowed_run_may_not_grow_with_the_number_of_checks():
    assert list(growth_errors({("1000", SCAN): SMALL, ("100000", SCAN): replace(SMALL, seconds=2)})) == []
    assert len(list(growth_errors({("1000", SCAN): SMALL, ("100000", SCAN): replace(SMALL, rows=501)}))) == 1


def test_each_figure_has_its_own_median():
    costs = [replace(SMALL, seconds=9), replace(SMALL, seconds=2, megabytes=90), SMALL]
    assert median_cost(costs) == replace(SMALL, seconds=2)
