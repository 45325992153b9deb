import pytest

from integration.collibra.read import sweep as lookup
from integration.sandbox import ids


@pytest.fixture
def table(collibra):
    return collibra.add_table("dwh>shop>public>orders")


@pytest.fixture
def orders(soda, table):
    return soda.add_dataset("orders")


@pytest.fixture
def core_prefix(tool):
    """A Core 3 scan names only the table, so it takes a prefix to link its checks."""
    tool.set("collibra.general.datasource_prefixes", {"shop": "dwh"})


@pytest.fixture
def glossary(collibra):
    return collibra.add_domain("Glossary", ids.GOVERNANCE_DOMAIN_TYPE)


@pytest.fixture(params=[0, 10**6], ids=["sweep", "targeted"])
def either_way_of_reading(request, monkeypatch):
    monkeypatch.setattr(lookup, "_ALWAYS_TARGETED", request.param)
