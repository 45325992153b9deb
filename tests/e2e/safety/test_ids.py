"""Configured ids are checked before the first write."""

import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, tally
from tests.support import warnings_of

UNKNOWN = "01970000-0000-7000-8000-00000000dead"
FAILED = "collibra.attribute_types.check_rows_failed_attribute"
FRACTION = "collibra.attribute_types.check_passing_fraction_attribute"
SUBJECT = "collibra.relation_types.table_column_to_check_relation_type"
CHECK_TYPE = "collibra.asset_types.soda_check_asset_type"
MAPPING = "collibra.domains.soda_collibra_domain_mapping"


@pytest.fixture(autouse=True)
def _checks(sandbox):
    add_checks(sandbox, 2)


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        (CHECK_TYPE, UNKNOWN, ids.METRIC),
        (CHECK_TYPE, ids.TABLE, ids.METRIC),
        ("collibra.asset_types.table_asset_type", UNKNOWN, ids.TABLE),
        ("collibra.domains.soda_collibra_default_domain", UNKNOWN, "--init"),
    ],
)
def test_an_invalid_required_id_stops_the_run_and_all_errors_are_listed(tool, sandbox, key, value, hint):
    tool.set(key, value)
    tool.set(FAILED, UNKNOWN)

    ran = tool.command()

    assert (ran.code, sandbox.writes()) == (2, [])
    assert all(each in ran.err for each in (key, hint, FAILED, f'"Rows Failed" is {ids.ROWS_FAILED}'))


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        (FAILED, UNKNOWN, f'"Rows Failed" is {ids.ROWS_FAILED}'),
        (FAILED, ids.TAGS, "type, not Numeric"),
        (FAILED, ids.LOADED_ROWS, "already filled"),
        (FRACTION, ids.ROWS_FAILED, "whole numbers only"),
        (SUBJECT, ids.METRIC_TO_DIMENSION, ids.COMPLIES_TO),
        ("collibra.relation_types.check_to_dq_dimension_relation_type", UNKNOWN, ids.METRIC_TO_DIMENSION),
        ("collibra.asset_types.column_asset_type", UNKNOWN, ids.COLUMN),
        ("collibra.responsibilities.owner_role_id", UNKNOWN, ids.OWNER),
    ],
)
def test_an_invalid_optional_id_disables_its_feature_and_exits_3(tool, sandbox, key, value, words):
    tool.set(key, value)

    result = tool.sync()

    assert result.exit_code == 3
    assert all(each in warnings_of(result) for each in (key, words, "That part of the sync is off"))
    assert warnings_of(result).count("is off") == 1
    assert (tally(tool, ids.RESULT), tally(tool, ids.LOADED_ROWS)) == ({True: 2}, {100: 2})
    assert all(each.status < 300 for each in sandbox.writes())


def test_kinds_are_checked_on_an_old_server_too(tool, collibra):
    collibra.old_server = True
    tool.set(FAILED, ids.TAGS)

    warnings = warnings_of(tool.sync())

    assert (warnings.count("is off"), warnings.count("not Numeric")) == (1, 1)
    assert tally(tool, ids.LOADED_ROWS) == {100: 2}


@pytest.mark.parametrize("status", [403, 404])
def test_a_domain_out_of_reach_stops_only_a_run_that_needs_it(tool, sandbox, soda, status):
    sandbox.faults.add("status", "collibra", "GET", f"/domains/{ids.SALES_DOMAIN}", times=None, status=status)

    ran = tool.command()
    assert (ran.code, len(tool.assets())) == (3, 2)
    assert "This run does not need it" in ran.err

    next(iter(soda.datasets.values()))["attributes"] = {"rulebook": "Sales"}
    ran = tool.command()
    assert (ran.code, sandbox.writes()) == (2, [])
    assert f"{MAPPING}.Sales" in ran.err


def test_an_unknown_retired_status_exits_3_and_the_result_is_still_cleared(tool, soda):
    tool.sync()
    tool.set("removal.retired_status_id", UNKNOWN)
    soda.remove_check(next(iter(soda.checks.values())))

    result = tool.sync()

    assert f'"Obsolete" is {ids.OBSOLETE}' in warnings_of(result)
    assert (result.exit_code, tally(tool, ids.RESULT)) == (3, {True: 1})
    assert [asset.status_id for asset in tool.assets()] == [ids.CANDIDATE] * 2


@pytest.mark.parametrize("old_server", [False, True])
def test_an_unassigned_type_is_written_with_a_hint_for_the_admin(tool, collibra, old_server):
    collibra.old_server, collibra.predicate_and_url_assigned = old_server, False

    result = tool.sync()

    assert result.ok
    assert '"URL" is not assigned to the asset type "Data Quality Metric"' in warnings_of(result)
    assert warnings_of(result).count("Ask your Collibra admin") == 2
    assert len(tally(tool, ids.URL)) == 2


@pytest.mark.parametrize("route", ["/roles", "/statuses"])
def test_a_listing_that_a_run_can_do_without_may_be_forbidden(tool, sandbox, route):
    tool.set("collibra.responsibilities.owner_role_id", "")
    sandbox.faults.add("status", "collibra", "GET", route, times=None, status=403)

    assert tool.sync().ok
