import pytest

from integration.model import passing_fraction


@pytest.mark.parametrize(
    ("share", "has_failed_rows", "expected"),
    [
        (1, False, 1),
        (0, True, 0),
        (271_246 / 274_577, True, 0.9879),
        (0.99984, True, 0.9998),
        (0.99996, True, 0.9999),
        # One failed row in very many can be too small a share for a float.
        (1, True, 0.9999),
    ],
)
def test_a_passing_fraction_has_four_places_and_is_perfect_only_without_failed_rows(share, has_failed_rows, expected):
    assert passing_fraction(share, has_failed_rows) == expected
