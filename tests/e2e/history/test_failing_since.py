import csv
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan


def since_in(result):
    (row,) = [each for each in result.to_dict()["checks"] if each["name"] == "Is valid"]
    return row["failing_since"]


@pytest.fixture
def attribute(tool, collibra):
    type_id = collibra.add_attribute_type("Failing Since", "Date")
    tool.set("collibra.attribute_types.check_failing_since_attribute", type_id)
    return type_id


def test_it_lasts_until_a_pass(tool, check, next_day, fake_time, history_url, attribute):
    assert since_in(tool.sync()) is None
    began = since_in(next_day(check, "fail"))
    assert began == fake_time.now().isoformat()
    (day,) = tool.values("Is valid", attribute)

    for status in ("fail", "notEvaluated", "warn"):
        assert since_in(next_day(check, status)) == began
        assert tool.values("Is valid", attribute) == [day]

    assert since_in(next_day(check, "pass")) is None
    assert tool.values("Is valid", attribute) == []


@pytest.mark.parametrize("last_status", ["fail", "notEvaluated"])
def test_the_asset_keeps_it_when_the_database_is_lost(tool, check, next_day, attribute, tmp_path, last_status):
    assert tool.sync().ok
    began = since_in(next_day(check, "fail"))
    next_day(check, last_status)
    tool.set("history.url", f"sqlite:///{tmp_path / 'new.db'}")

    assert since_in(next_day(check, "fail"))[:10] == began[:10]


def test_every_view_shows_it(tool, check, next_day):
    assert tool.sync().ok
    day = since_in(next_day(check, "fail"))[:10]
    next_day(check, "fail")

    assert tool.command("--report-csv", "checks.csv", "--report-html", "page.html").code == 0

    with Path("checks.csv").open(encoding="utf-8-sig") as file:
        assert sorted(row["Failing since (UTC)"][:10] for row in csv.DictReader(file)) == ["", day]
    assert day in Path("page.html").read_text(encoding="utf-8")
    assert f"ailing since {day}" in tool.command("--explain", "Is valid").out.replace("since:", "since")


def test_an_earlier_scan_of_the_same_day_does_not_replace_a_failure(tool, fake_time, history_url):
    def publish(outcome, hour):
        time = fake_time.now().replace(hour=hour).isoformat()
        times = dict.fromkeys(("dataTimestamp", "scanStartTimestamp", "scanEndTimestamp"), time)
        assert publish_scan(scan(item(outcome=outcome), **times), tool.config).ok
        return tool.values("A", ids.RESULT)

    assert [publish("pass", 1), publish("fail", 5), publish("pass", 3), publish("pass", 7)] == [
        [True],
        [False],
        [False],
        [True],
    ]


@pytest.mark.parametrize("has_attribute", [False, True])
def test_it_survives_a_run_without_the_database(tool, check, next_day, request, has_attribute):
    if has_attribute:
        request.getfixturevalue("attribute")
    assert tool.sync().ok
    began = since_in(next_day(check, "fail"))
    tool.set("history.url", "none")
    next_day(check, "fail")
    tool.set("history.url", "")

    assert since_in(next_day(check, "fail")) == began
