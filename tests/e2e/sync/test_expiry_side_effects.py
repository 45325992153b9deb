"""What --expire-stale writes must not change what a later sync removes."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import active_names


@pytest.fixture(autouse=True)
def _expiry_settings(tool):
    tool.set("collibra.attribute_types.check_status_attribute", ids.SODA_STATUS)


def add_check(soda, dataset, name, fake_time):
    check = soda.add_check(dataset, name)
    check["lastCheckRunTime"] = fake_time.now().isoformat()
    return check


def test_expiry_does_not_end_a_hold(tool, soda, orders, fake_time):
    checks = [add_check(soda, orders, f"check {number}", fake_time) for number in range(30)]
    tool.sync()
    for check in checks[:12]:
        soda.remove_check(check)
        add_check(soda, orders, check["name"], fake_time)
    assert tool.sync().exit_code == 3
    fake_time.advance(days=40)

    assert "Checks stale: 42" in tool.command("--expire-stale").out

    assert (tool.sync().exit_code, len(active_names(tool))) == (3, 42)


def test_expiry_leaves_a_stewards_copy_alone(tool, soda, collibra, orders, fake_time):
    add_check(soda, orders, "stays", fake_time)
    check = add_check(soda, orders, "check", fake_time)
    tool.sync()
    copy = collibra.add_asset("Copy", ids.METRIC, ids.DEFAULT_DOMAIN)
    for value in tool.asset("check").attributes:
        collibra.add_attribute(copy, value.type_id, value.value)
    before = collibra.dump()["Soda Checks/Copy"]
    soda.remove_check(check)
    tool.sync()
    fake_time.advance(days=40)

    assert tool.command("--expire-stale").code == 0
    tool.sync()

    assert active_names(tool) == ["Copy", "stays"]
    assert collibra.dump()["Soda Checks/Copy"] == before


def test_results_of_an_earlier_account_expire(tool, soda, collibra, orders, fake_time):
    add_check(soda, orders, "check", fake_time)
    tool.sync()
    collibra.account = collibra.add_user("oauth-application@shop.example")
    fake_time.advance(days=40)

    assert tool.command("--expire-stale").code == 0

    assert (tool.values("check", ids.RESULT), tool.values("check", ids.SODA_STATUS)) == ([], ["stale"])


@pytest.fixture
def with_incident(tool, soda, orders, fake_time):
    """A synced check with an open incident, 40 days after its last run."""
    tool.set("collibra.attribute_types.check_incidents_attribute", ids.OPEN_INCIDENTS)
    check = add_check(soda, orders, "check", fake_time)
    soda.add_incident(check, "Late load")
    tool.sync()
    fake_time.advance(days=40)
    return check


@pytest.mark.usefixtures("with_incident")
@pytest.mark.parametrize("first", [(), ("--expire-stale",)], ids=["sync first", "expiry first"])
def test_a_stale_check_keeps_its_incident_in_syncs_and_in_expiry(tool, sandbox, first):
    links = tool.values("check", ids.OPEN_INCIDENTS)
    assert "Late load" in links[0]

    assert tool.command(*first).code == 0
    assert (tool.values("check", ids.RESULT), tool.values("check", ids.OPEN_INCIDENTS)) == ([], links)

    # The first sync of a day writes the last-sync date.
    assert tool.sync().ok
    assert (tool.command("--expire-stale").code, sandbox.writes()) == (0, [])
    tool.assert_in_sync()


def test_a_retired_asset_loses_its_incident(tool, soda, orders, fake_time, with_incident):
    add_check(soda, orders, "stays", fake_time)
    soda.remove_check(with_incident)

    assert tool.sync().ok

    assert (tool.asset("check").status_id, tool.values("check", ids.OPEN_INCIDENTS)) == (ids.OBSOLETE, [])
