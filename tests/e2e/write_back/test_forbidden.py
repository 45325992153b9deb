"""An API key that may not configure some datasets, or any."""

import re

import pytest

from integration.sandbox import ids
from tests.support import warnings_of


@pytest.fixture
def pairs(tool, estate):
    tool.set("owners.all_datasets", True)
    tool.set("owners.max_changes", 23)
    tool.set("http.max_workers", 1)
    estate.own(ids.PHYSICAL_DOMAIN, "domain")
    return [estate.pair(f"table{number:02}", checked=not number) for number in range(23)]


def test_a_403_for_every_dataset_stops_the_sending_and_names_the_permission(tool, soda, estate, pairs):
    soda.refuse(lambda *_: True, 403)
    result = tool.sync()
    assert (result.exit_code, estate.updates(), len(tool.assets())) == (3, [403] * 20, 1)
    assert (result.counts["ownership_sync_failures"], result.counts["owners_synchronized"]) == (23, 0)
    assert ["Configure dataset" in each["reason"] for each in result.to_dict()["rejects"]][:20] == [True] * 20
    assert "Some dataset updates were not attempted" in warnings_of(result)


def test_records_not_attempted_get_one_total_for_their_cause(tool, soda, pairs):
    soda.refuse(lambda *_: True, 403)
    ran = tool.command()
    assert ran.err.splitlines()[-1].startswith("  3 because 20 other datasets failed and none succeeded")
    assert ran.text.count("20 other datasets failed") == 1
    assert "  20 in all: owners: 403" in ran.err


def test_each_rejected_dataset_is_listed_with_its_own_trace_id(tool, soda, pairs):
    soda.refuse(lambda *_: True, 403)
    assert len(set(re.findall(r"X-Soda-Trace-Id: (\w+)", tool.command("--verbose").out))) == 20


def test_one_forbidden_dataset_costs_one_record(tool, soda, estate, pairs):
    soda.refuse(lambda dataset, _: dataset["name"] == "table00", 403)
    assert tool.sync().counts["rejected"] == 1
    assert [estate.owners(pair) for pair in pairs] == [set()] + [{"domain"}] * 22
