"""Status, measured value, threshold, incidents, failing rows' SQL and description on a check's asset."""

import pytest

from integration.sandbox import ids
from tests.support import CUSTOM_MAPPING

EXTRAS = {
    "check_status_attribute": ids.SODA_STATUS,
    "check_measured_value_attribute": ids.MEASURED_VALUE,
    "check_threshold_attribute": ids.THRESHOLD,
    "check_incidents_attribute": ids.OPEN_INCIDENTS,
    "check_failed_rows_query_attribute": ids.FAILED_ROWS_QUERY,
}
SQL = "SELECT *\nFROM orders\nWHERE total < 0 AND note <> '<b>&'"


def sodacl(rule):
    return f"checks for orders:\n  - {rule}\n"


@pytest.fixture
def orders(soda, tool):
    for key, type_id in EXTRAS.items():
        tool.set(f"collibra.attribute_types.{key}", type_id)
    return soda.add_dataset("orders")


def synced(tool, type_id):
    result = tool.sync()
    assert result.ok, str(result)
    return tool.values("check", type_id)


def test_each_is_off_until_configured(tool, soda):
    definition = sodacl("missing_percent(a) < 5%")
    check = soda.add_check(soda.add_dataset("orders"), "check", "fail", failed=3, definition=definition, query=SQL)
    soda.add_incident(check, "Late load")
    tool.sync()
    assert [tool.values("check", type_id) for type_id in EXTRAS.values()] == [[]] * 5
    for key, type_id in EXTRAS.items():
        tool.set(f"collibra.attribute_types.{key}", type_id)

    preview = tool.command("--dry-run").out
    for line in ("Status: (none) → fail", "Value: (none) → 3", "(none) → 95", "#1 Late load", "SELECT * FROM orders"):
        assert line in preview
    tool.sync()
    assert [len(tool.values("check", type_id)) for type_id in EXTRAS.values()] == [1] * 5
    tool.assert_in_sync()


def test_status_and_measured_value_follow_each_result(tool, soda, orders):
    check = soda.add_check(orders, "check")
    for status, value, result, measured in [
        ("warn", 12.5, [False], [12.5]),
        ("fail", -0.001, [False], [-0.001]),
        ("pass", 0, [True], [0]),
        ("notEvaluated", 7, [], []),
    ]:
        soda.set_result(check, status, value=value)
        assert synced(tool, ids.SODA_STATUS) == [status]
        assert (tool.values("check", ids.RESULT), tool.values("check", ids.MEASURED_VALUE)) == (result, measured)
    tool.assert_in_sync()


@pytest.mark.parametrize(("through_mapping", "values"), [(False, [[95], [98], []]), (True, [[0.05], [0.02], [0.02]])])
def test_threshold_changes_and_goes_unless_it_is_the_custom_mappings(tool, soda, orders, through_mapping, values):
    if through_mapping:
        tool.set("collibra.attribute_types.check_threshold_attribute", "")
        tool.set(CUSTOM_MAPPING, {"threshold": ids.THRESHOLD})
    check = soda.add_check(orders, "check")
    for rule, held in zip(("missing_percent(a) < 5%", "missing_percent(a) < 2%", "schema"), values, strict=True):
        check["definition"] = sodacl(rule)
        assert synced(tool, ids.THRESHOLD) == held
    tool.assert_in_sync()


def test_a_check_attribute_named_threshold_wins_over_the_definition(tool, soda):
    tool.set(CUSTOM_MAPPING, {"threshold": ids.THRESHOLD})
    definition = sodacl("missing_percent(a) < 5%")
    soda.add_check(soda.add_dataset("orders"), "check", definition=definition, attributes={"threshold": 0.5})
    assert synced(tool, ids.THRESHOLD) == [0.5]


def test_a_threshold_that_a_steward_set_stays(tool, soda, collibra, orders):
    check = soda.add_check(orders, "check")
    tool.sync()
    collibra.add_attribute(tool.asset("check").id, ids.THRESHOLD, 0.9)
    check["definition"] = sodacl("missing_percent(a) < 5%")
    assert synced(tool, ids.THRESHOLD) == [0.9]


def test_open_incidents_are_links_that_come_change_and_go(tool, soda, orders):
    check = soda.add_check(orders, "check", "fail")
    second = soda.add_incident(check, "<b>Late</b> & lost", "fixing", 12)
    first = soda.add_incident(check, "Gaps", "reported", 3)
    soda.add_incident(check, "Old", "resolved", 1)
    late = f'<a href="{second["cloudUrl"]}">#12 &lt;b&gt;Late&lt;/b&gt; &amp; lost (fixing)</a>'
    assert synced(tool, ids.OPEN_INCIDENTS) == [f'<a href="{first["cloudUrl"]}">#3 Gaps (reported)</a><br>{late}']
    tool.assert_in_sync()
    first["status"] = "resolved"
    assert synced(tool, ids.OPEN_INCIDENTS) == [late]
    second["status"] = "resolved"
    assert synced(tool, ids.OPEN_INCIDENTS) == []


@pytest.mark.parametrize("rich", [False, True])
def test_failing_rows_sql_comes_changes_and_goes(tool, soda, collibra, orders, rich):
    type_id = collibra.add_attribute_type("SQL", rich=True) if rich else ids.FAILED_ROWS_QUERY
    tool.set("collibra.attribute_types.check_failed_rows_query_attribute", type_id)
    check = soda.add_check(orders, "check", "fail", tested=9, failed=3, query=SQL)
    figures = check["lastCheckResultValue"]["diagnostics"]["missing"]
    figures["failedRowsDataQuery"] = "SELECT 2"
    escaped = "SELECT *\nFROM orders\nWHERE total &lt; 0 AND note &lt;&gt; '&lt;b&gt;&amp;'"
    assert synced(tool, type_id) == [f"<pre><code>{escaped}</code></pre>" if rich else SQL]
    tool.assert_in_sync()
    del figures["failedRowsSourceQuery"]
    assert synced(tool, type_id) == ["<pre><code>SELECT 2</code></pre>" if rich else "SELECT 2"]
    del figures["failedRowsDataQuery"]
    assert synced(tool, type_id) == []


def test_description_falls_back_to_the_checks_own(tool, soda, orders):
    check = soda.add_check(orders, "check", description="Totals < 0")
    assert synced(tool, ids.DESCRIPTION) == ["Totals &lt; 0"]
    tool.assert_in_sync()
    check["attributes"]["description"] = "From the attribute"
    assert synced(tool, ids.DESCRIPTION) == ["From the attribute"]
    check.update(attributes={}, description="Reworded")
    assert synced(tool, ids.DESCRIPTION) == ["Reworded"]
    del check["description"]
    assert synced(tool, ids.DESCRIPTION) == []


def test_description_is_not_written_unless_mapped(tool, soda, orders):
    tool.set(CUSTOM_MAPPING, {"tags": ids.TAGS})
    soda.add_check(orders, "check", description="Totals")
    assert synced(tool, ids.DESCRIPTION) == []
