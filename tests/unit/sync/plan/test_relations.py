from dataclasses import replace

import pytest

from integration.sync.plan.checks.relations import datasets_with_kept_links
from tests.unit.sync.catalog import RESOLVED, SYNC, Catalog, check


@pytest.mark.parametrize(
    ("name", "delimiter", "moved"),
    [
        ("shop.orders>id>Check 1234", ">", False),
        ("shop.ORDERS > Check 1234", "/", False),
        ("shop.orders.Check 1234", ".", False),
        ("shop.orders_archive>Check 1234", ">", True),
        ("shop.orders 2024>Check 1234", ">", True),
        ("shop.payments>Check 1234", ">", True),
    ],
)
def test_a_link_is_kept_unless_its_check_has_moved_to_another_dataset(name, delimiter, moved):
    catalog, checks = Catalog(), [check("a")]
    catalog.add_asset(checks[0].key, name=name)
    catalog.add_relation(checks[0].key, "complies to", "target", "orders", SYNC)
    classified = catalog.classified(checks, resolved=replace(RESOLVED, delimiter=delimiter))

    assert datasets_with_kept_links(checks, classified) == (set() if moved else {"orders"})
