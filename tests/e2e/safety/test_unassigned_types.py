"""Types that are known to be unassigned, in tenants that refuse them and in tenants that do not."""

import pytest

from integration.api import run_sync
from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, sent, tally
from tests.support import command, warnings_of


@pytest.fixture(autouse=True)
def _unassigned(collibra):
    collibra.predicate_and_url_assigned = False


def reasons(result, key):
    return [each["reason"] for each in result.to_dict()[key]]


def test_a_refused_type_is_stopped_and_the_other_values_are_written(tool, sandbox, collibra):
    add_checks(sandbox, 120)
    collibra.enforce_assignments = True

    result = tool.sync()

    assert (result.exit_code, tally(tool, ids.RESULT), tally(tool, ids.URL)) == (3, {True: 120}, {})
    assert sum(each.startswith("URL:") for each in reasons(result, "rejects")) == 5
    assert sum("(URL)" in each for each in reasons(result, "not_attempted")) == 115
    assert warnings_of(result).count("stopped sending them. Run --test-collibra") == 1
    assert not any(
        "--test-collibra" in each for each in (*reasons(result, "rejects"), *reasons(result, "not_attempted"))
    )
    assert len(sent(sandbox, "POST", "/attributes/bulk")) <= 20
    collibra.predicate_and_url_assigned = True
    assert (tool.sync().exit_code, len(tally(tool, ids.URL))) == (0, 120)


def test_the_console_gives_one_hint_about_the_refusals(tool, sandbox, collibra):
    add_checks(sandbox, 10)
    collibra.enforce_assignments = True

    ran = tool.command()

    assert "stopped sending them. Run --test-collibra" in ran.out + ran.err
    assert ran.text.count("stopped sending them") == 1


def test_a_tenant_that_does_not_validate_gets_the_values_with_no_extra_request(tool, sandbox):
    add_checks(sandbox, 30)

    assert (tool.sync().exit_code, len(tally(tool, ids.URL))) == (0, 30)
    assert len(sent(sandbox, "POST", "/attributes/bulk")) == 1


def test_bad_values_do_not_stop_an_unassigned_type(tool, sandbox, collibra):
    bad = [check["id"] for check in add_checks(sandbox, 30)[:6]]
    collibra.refuse(lambda method, route, item: item.get("typeId") == ids.URL and any(i in item["value"] for i in bad))

    result = tool.sync()

    assert (len(reasons(result, "rejects")), reasons(result, "not_attempted"), len(tally(tool, ids.URL))) == (6, [], 24)


def test_a_first_sync_before_the_admin_has_acted_sends_few_requests(sandbox, collibra, reference, monkeypatch):
    collibra.load_metamodel(reference / "recorded" / "collibra-metamodel.json")
    sandbox.soda.load(reference / "recorded" / "soda-cloud-earlier.json")
    collibra.catalog_tables(sandbox.soda)
    collibra.enforce_assignments = True
    for name, value in {
        "COLLIBRA_BASE_URL": sandbox.collibra_url,
        "COLLIBRA_USERNAME": collibra.username,
        "COLLIBRA_PASSWORD": collibra.password,
        "SODA_BASE_URL": sandbox.soda_url,
        "SODA_API_KEY_ID": sandbox.soda.api_key_id,
        "SODA_API_KEY_SECRET": sandbox.soda.api_key_secret,
    }.items():
        monkeypatch.setenv(name, value)
    assert command("--init").code == 0
    sandbox.clear_log()

    result = run_sync("config.yaml")

    assert result.exit_code == 3
    assert len(sandbox.requests) <= 140
    assert [len(collibra.values(each.id, ids.RESULT_PAGE_LINK)) for each in collibra.assets_of(ids.RULE)] == [1] * 745
    assert warnings_of(result).count("stopped sending them") == 1
