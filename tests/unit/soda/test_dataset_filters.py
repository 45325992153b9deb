import pytest

from integration.soda.cloud.filters import dataset_filters


@pytest.mark.parametrize(
    ("datasets", "datasources", "expected"),
    [
        ([" orders "], [], [{"search": "orders"}]),
        (["shop.*.orders", "orders", "items"], ["dwh"], [{"search": "items"}, {"search": "orders"}]),
        (["shop.sales.*"], ["dwh"], [{"datasourceName": "dwh"}]),
        (["orders", "item?"], [], []),
        ([], ["dwh_*"], []),
        (["shop."], [], []),
        (list("abcdef"), [], []),
    ],
)
def test_filters_are_used_only_where_they_find_every_match(datasets, datasources, expected):
    assert dataset_filters(datasets, datasources) == expected
