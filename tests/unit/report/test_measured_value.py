import pytest

from integration.report.measured_value import duration_text
from integration.soda.check_kinds import is_sodacl_freshness


@pytest.mark.parametrize(
    ("milliseconds", "text"),
    [
        (18_536_323_873, "215 days"),
        (35 * 3_600_000, "35 hours"),
        (90 * 60_000, "90 minutes"),
        (1000, "1 second"),
        (-1, "0 seconds"),
        (-2_568_735_736, "30 days in the future"),
    ],
)
def test_a_duration_is_shown_in_a_readable_unit(milliseconds, text):
    assert duration_text(milliseconds) == text


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("- freshness(loaded) < 1d", True),
        ("freshness using loaded < 1d", True),
        ("- freshness_score > 1", False),
        ("- row_count > 0\n  # freshness(loaded) is next", False),
    ],
)
def test_a_freshness_check_is_known_by_its_rule(rule, expected):
    assert is_sodacl_freshness(f"checks for loads:\n  {rule}") is expected
