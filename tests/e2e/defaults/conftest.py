"""These tests start from a config with only the keys of Soda's script."""

import pytest


@pytest.fixture
def orders(soda, collibra, fake_time):
    """A dataset whose table Collibra has, scanned just now."""
    soda.scan_time = fake_time.now()
    collibra.add_table("dwh>shop>public>orders", ["id", "customer_id"])
    return soda.add_dataset("orders")
