import pytest

from integration.attributes.tables import CheckSummary, mean_score


def scored(score, passed=True, **fields):
    return CheckSummary(passed=passed, score=score, last_run=None, **fields)


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([], None),
        ([scored(None)], None),
        ([scored(100), scored(100), scored(None)], 100),
        ([scored(100), scored(0, False), scored(0, False, is_warning=True)], 33.33),
        ([scored(0, False)], 0),
        ([scored(100), scored(100), scored(99.99)], 99.99),
        ([scored(100, is_stale=True)], None),
        ([scored(100, is_stale=True), scored(50, False, is_stale=True)], 50),
        ([scored(100), scored(50, is_stale=True)], 100),
    ],
)
def test_the_mean_score_leaves_out_stale_passes_and_is_never_rounded_up_to_100(checks, expected):
    assert mean_score(checks) == expected
