import pytest

from integration.attributes.checks import BUILTIN_ATTRIBUTES, FRACTION, QUALITY_SCORE, THRESHOLD, ValueSettings
from integration.model import RowMetrics
from tests.unit.sync.catalog import NOW, check


def value(key, of, percent=True, score_mode="rows", perfect_score=100):
    settings = ValueSettings(NOW, percent, score_mode, perfect_score, samples=None)
    return BUILTIN_ATTRIBUTES[key].value(of, settings)


@pytest.mark.parametrize(
    ("status", "loaded", "failed", "scores"),
    [
        ("pass", 1000, 1, [99.9, 99.9, 100]),
        ("fail", 1000, 1, [99.9, 99.9, 0]),
        ("fail", 10, 10, [0, 0, 0]),
        ("pass", None, None, [None, 100, 100]),
        ("warn", 10, None, [None, 0, 0]),
        ("pass", 0, 0, [None, 100, 100]),
        ("notEvaluated", None, None, [None, None, None]),
    ],
)
@pytest.mark.parametrize("key", [FRACTION, QUALITY_SCORE])
def test_the_score_in_each_mode(key, status, loaded, failed, scores):
    scored = check("a", status=status, rows=RowMetrics.of(loaded, failed))

    assert [value(key, scored, score_mode=mode) for mode in ("rows", "rows_or_result", "result")] == scores


def test_only_passing_fraction_can_be_a_fraction():
    scored = check("a", rows=RowMetrics.of(4, 1))

    assert [value(key, scored, percent=False) for key in (FRACTION, QUALITY_SCORE)] == [0.75, 75]


@pytest.mark.parametrize(
    ("limit", "settings", "expected"),
    [
        (0.05, {}, 95),
        (0.07, {"perfect_score": 1}, 0.93),
        (0.07, {"percent": False}, 93),
        (0.00001, {}, 99.999),
        (0, {}, 100),
        (1.5, {}, 0),
        (None, {}, None),
        (0.05, {"perfect_score": None}, 0.05),
    ],
)
def test_the_builtin_threshold_is_the_lowest_passing_score(limit, settings, expected):
    assert value(THRESHOLD, check("a", threshold=limit), **settings) == expected
