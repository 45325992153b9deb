import pytest

from integration.soda.cloud.filters import found_any_case, search_texts


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([" orders "], ["OrDeRs"]),
        (["shop.*.orders", "ORDERS", "a_1_b"], ["A_1_b", "OrDeRs"]),
        (["shop.sales.*"], []),
        (["orders", "item?"], []),
        (["bücher"], []),
        (["shop."], []),
        (list("abcdef"), []),
    ],
)
def test_searches_are_used_only_where_they_can_find_every_match(patterns, expected):
    assert search_texts(patterns) == expected


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [("OrDeRs", ["orders"], True), ("OrDeRs", ["OrDeRs", "items"], False), ("A", [], False), ("2024", [], True)],
)
def test_only_a_name_in_another_case_shows_that_the_search_ignores_case(text, names, expected):
    assert found_any_case(text, names) is expected
