"""However Collibra is read, the owners are the same."""

import re
from urllib.parse import urlencode

import pytest

from integration.collibra.read import sweep as lookup
from integration.sandbox import ids

TABLES = 150


@pytest.fixture
def owned(tool, collibra, estate):
    """Each dataset with the owners that it should get."""
    tool.set("owners.all_datasets", True)
    tool.set("owners.max_changes", TABLES)
    domains, groups = [], [collibra.add_group(f"Team {n}", [estate.person(f"member{n}")]) for n in range(4)]
    for n in range(3):
        community = collibra.add_community(f"Unit {n}", ids.COMPANY_COMMUNITY)
        domains.append(collibra.add_domain(f"Schema {n}", ids.PHYSICAL_DOMAIN_TYPE, community))
        estate.own(community, f"unit{n}")

    def add(n):
        pair = estate.pair(f"table{n}", checked=False, domain_id=domains[n % 3])
        estate.own(pair.table, f"owner{n}")
        collibra.add_responsibility(pair.table, groups[n % 4])
        return pair, {f"owner{n}", f"unit{n % 3}", f"member{n % 4}"}

    return lambda count: [add(n) for n in range(count)]


@pytest.mark.parametrize("crowd", [0, 600], ids=["sweep", "targeted"])
def test_many_tables_and_users(tool, sandbox, collibra, estate, owned, crowd, monkeypatch):
    monkeypatch.setattr(lookup, "_ALWAYS_TARGETED", 0)
    pairs = owned(TABLES)
    other = collibra.add_table("crm>people")
    for n in range(crowd):
        collibra.add_responsibility(other, collibra.add_user(f"other{n}@shop.example"))
    assert tool.sync().ok
    assert [estate.owners(pair) for pair, _ in pairs] == [owners for _, owners in pairs]
    for parameter in ("resourceIds", "userId"):
        assert sum(parameter in each.query for each in sandbox.requests) == (3 if crowd else 0)
    urls = (f"{sandbox.collibra_url}{each.path}?{urlencode(each.query, doseq=True)}" for each in sandbox.requests)
    assert max(map(len, urls)) < 4000
    tool.assert_in_sync()
    assert not [each for each in sandbox.requests if each.service == "soda" and each.path.endswith("/users")]


@pytest.mark.parametrize("size", [1, 128])
def test_cache_size_changes_no_result_and_debug_shows_the_hits(tool, soda, estate, owned, size):
    pairs = owned(12)
    soda.define_attribute("unit", "text")
    tool.set("dataset_attributes", {"community": "unit"})
    ran = tool.command("--debug", constants=type("IntegrationConstants", (), {"CACHE_MAX_SIZE": size}))
    assert ran.code == 0
    assert [estate.owners(pair) for pair, _ in pairs] == [owners for _, owners in pairs]
    assert [pair.dataset["attributes"] for pair, _ in pairs] == [{"unit": f"Unit {n % 3}"} for n in range(12)]
    for cache, keys in (("domain breadcrumbs", 3), ("group members", 4), ("domain communities", 3)):
        hits, misses = map(int, re.search(rf"Cache of {cache}: (\d+) hits, (\d+) misses", ran.err).groups())
        assert hits + misses == 12
        assert misses == keys or size == 1
