import pytest


@pytest.fixture
def orders(soda, collibra):
    """A dataset whose table and columns Collibra has."""
    collibra.add_table("dwh>shop>public>orders", ["id", "total"])
    return soda.add_dataset("orders")
