"""Assets in users' catalogs carry these ids, so no value here may ever change."""

from uuid import RFC_4122, UUID

import pytest

from integration.identity import asset_id, is_in_scan

ORGANISATION = "11111111-2222-4333-8444-555555555555"


# Worked out with sha256sum from the recipe in docs/stored-formats.md.
@pytest.mark.parametrize(
    ("scope", "check_id", "expected"),
    [
        (ORGANISATION, "check-1", "22a98fc1-c22e-8b8e-adda-4c698ef8c70a"),
        (ORGANISATION, "check-2", "22a98fc1-c22e-82eb-8353-76061488ceaa"),
        ("cloud.us.soda.io", "check-1", "4bb480be-5fc0-879e-97b7-cb44b02884ea"),
        ("cloud.us.soda.io", 'prüfung "1"', "4bb480be-5fc0-81e5-9c0f-b7c1351383cb"),
    ],
)
def test_the_derivation_is_pinned(scope, check_id, expected):
    assert asset_id(("cloud", scope), check_id) == expected
    assert (UUID(expected).version, UUID(expected).variant) == (8, RFC_4122)


@pytest.mark.parametrize(
    ("home", "expected"),
    [
        (f"https://cloud.soda.io/o/{ORGANISATION}", "22a98fc1-c22e-8b8e-adda-4c698ef8c70a"),
        (f"https://cloud.us.soda.io/o/{ORGANISATION}", "22a98fc1-c22e-8b8e-adda-4c698ef8c70a"),
        ("https://Cloud.US.soda.io:443", "4bb480be-5fc0-879e-97b7-cb44b02884ea"),
    ],
)
def test_the_scope_is_the_organisation_in_the_datasets_url_or_else_its_host(tool, soda, home, expected):
    soda.add_check(soda.add_dataset("orders", cloudUrl=f"{home}/datasets/1"), "Any name", id="check-1")

    tool.sync()

    assert tool.asset("Any name").id == expected


NIGHTLY = ("core3", "shop", "nightly")


@pytest.mark.parametrize(
    ("asset_scope", "dataset", "scope", "expected"),
    [
        ((*NIGHTLY, "orders"), "any name", (*NIGHTLY, "orders"), True),
        ((*NIGHTLY, "orders"), "shop.orders", (*NIGHTLY, "customers"), False),
        ((*NIGHTLY, "orders"), "shop.orders", NIGHTLY, True),
        ((*NIGHTLY, "sales.orders"), "shop.sales.orders", NIGHTLY, True),
        # A table's name is in lower case in its scope, unless the checks file quotes it.
        ((*NIGHTLY, "orders"), "shop.ORDERS", NIGHTLY, True),
        ((*NIGHTLY, "ORDERS"), "shop.ORDERS", NIGHTLY, True),
        (("core3", "shop", "hourly", "orders"), "shop.orders", NIGHTLY, False),
        (("core3", "dev", "nightly", "orders"), "dev.orders", NIGHTLY, False),
        (("cloud", ORGANISATION), "shop.orders", NIGHTLY, False),
    ],
)
def test_a_scope_without_a_table_covers_every_table_of_its_scan(asset_scope, dataset, scope, expected):
    assert is_in_scan(asset_id(asset_scope, "check-1"), dataset, scope) is expected


def test_an_asset_with_a_random_id_is_in_no_scan():
    assert not is_in_scan(ORGANISATION, "shop.orders", NIGHTLY)
