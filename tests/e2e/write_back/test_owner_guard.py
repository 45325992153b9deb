"""What holds changes of owners, and the warning about owners that stay."""

import json

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import cases


@pytest.fixture
def pairs(estate):
    """Three datasets, which are about to get the owner of the top community."""
    pairs = [estate.pair(name) for name in ("orders", "items", "refunds")]
    estate.own_in_soda(pairs[0], "former")
    estate.own(ids.COMPANY_COMMUNITY, "chief")
    return pairs


def test_too_many_changes_are_held_until_they_are_allowed(tool, soda, estate, pairs):
    soda.define_attribute("data_domain", "text")
    tool.set("dataset_attributes", {"domain": "data_domain"})
    tool.set("owners.max_changes", 2)

    result = tool.sync(allow_owner_changes=2)

    (hold,) = result.to_dict()["held"]
    assert (result.exit_code, result.counts["held"], result.counts["datasets_with_new_owners"]) == (3, 3, 0)
    assert "--allow-owner-changes 3" in hold["reason"]
    chief, former = "chief@shop.example", "former@shop.example"
    assert [each["owners"]["new"] for each in hold["dataset_updates"]] == [[chief], [chief, former], [chief]]
    assert [estate.owners(each) for each in pairs] == [{"former"}, set(), set()]
    assert all(each.dataset["attributes"]["data_domain"] for each in pairs)
    assert tool.sync(allow_owner_changes=3).exit_code == 0
    assert [estate.owners(each) for each in pairs] == [{"chief", "former"}, {"chief"}, {"chief"}]


def test_changes_at_the_limit_go_ahead(tool, pairs):
    tool.set("owners.max_changes", 3)
    result = tool.sync()
    assert (result.exit_code, result.counts["datasets_with_new_owners"]) == (0, 3)


def test_every_report_shows_held_owners(tool, pairs, tmp_path):
    tool.set("owners.max_changes", 0)
    change = "Owners added in Soda: chief@shop.example"
    ran = tool.command("--dry-run", "--report-html", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert (ran.code, f"! {change} (held)" in ran.out, "held: 3" in ran.out) == (3, True, True)
    assert change in page or json.dumps(change) in page
    assert "The change of owners is held." in tool.command("--explain", "shop.public.orders").out


@pytest.mark.parametrize("mode", ["replace", "add"])
def test_owners_that_stay_for_lack_of_others_are_reported(tool, collibra, estate, orders, mode):
    tool.set("owners.mode", mode)
    estate.pair("never_owned")
    person = estate.person("sales")
    collibra.add_responsibility(orders.table, person)
    assert cases(tool.sync(), "no enabled owner") == []
    collibra.users[person].enabled = False
    result = tool.sync()
    assert cases(result, "no enabled owner") == ["shop.public.orders: sales@shop.example"]
    assert (result.exit_code, result.counts["ownership_sync_failures"]) == (0, 0)


@pytest.mark.parametrize("limit", [2, 3])
def test_a_run_of_recent_changes_leaves_owners_to_the_full_sync(tool, sandbox, soda, estate, pairs, limit):
    soda.define_attribute("data_domain", "text")
    tool.set("dataset_attributes", {"domain": "data_domain"})
    tool.set("owners.max_changes", limit)

    result = tool.sync(since="2000-01-01T00:00:00Z", datasets="orders")

    assert (result.exit_code, estate.owners(pairs[0])) == (0, {"former"})
    assert pairs[0].dataset["attributes"]["data_domain"]
    assert [each.path for each in sandbox.requests if each.path.endswith(("/responsibilities", "/users"))] == []
