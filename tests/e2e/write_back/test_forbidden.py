"""An API key that may not configure some datasets, or any."""

import pytest

from integration.sandbox import ids


@pytest.fixture
def pairs(tool, estate):
    tool.set("owners.all_datasets", True)
    tool.set("http.max_workers", 1)
    estate.own(ids.PHYSICAL_DOMAIN, "domain")
    return [estate.pair(f"table{number:02}", checked=not number) for number in range(23)]


def test_a_general_403_stops_the_sending_and_names_the_permission(tool, soda, estate, pairs):
    soda.refuse(lambda *_: True, 403)
    result = tool.sync()
    assert (result.exit_code, estate.updates(), len(tool.assets())) == (3, [403] * 20, 1)
    assert (result.counts["ownership_sync_failures"], result.counts["owners_synchronized"]) == (23, 0)
    assert ["Configure dataset" in each["reason"] for each in result.to_dict()["rejects"]] == [True] * 23


def test_one_forbidden_dataset_costs_one_record(tool, soda, estate, pairs):
    soda.refuse(lambda dataset, _: dataset["name"] == "table00", 403)
    assert tool.sync().counts["rejected"] == 1
    assert [estate.owners(pair) for pair in pairs] == [set()] + [{"domain"}] * 22


def test_forbidden_datasets_do_not_keep_a_permitted_one_waiting_for_ever(tool, soda, estate, pairs, fake_time):
    soda.refuse(lambda dataset, _: dataset["name"] != "table22", 403)
    for _ in range(12):
        fake_time.advance(hours=1)
        if tool.sync().counts["owners_synchronized"]:
            break
    assert estate.owners(pairs[-1]) == {"domain"}
