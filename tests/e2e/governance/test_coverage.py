"""critical_columns: which columns are critical, which of them are covered, and what that costs."""

from datetime import timedelta
from pathlib import Path

import pytest

from integration.api import publish_scan
from integration.sandbox import ids, shop
from integration.util import clock
from tests.core_results import item, scan
from tests.e2e.sync.helpers import cases, use_model
from tests.metrics import samples

UNKNOWN_ID = "00000000-0000-0000-0000-00000000dead"


@pytest.fixture
def add_critical(tool, collibra, table):
    tool.set("critical_columns.tag", "critical")

    def add(name, of_table=table):
        column = collibra.add_column(of_table, name)
        collibra.add_tags(column, "critical")
        return column

    return add


def reasons(result):
    uncovered = result.to_dict()["coverage"]["uncovered"]
    return {each["column"].rpartition(">")[2].removesuffix("(column)"): each["reason"] for each in uncovered}


def counts(result):
    coverage = result.to_dict()["coverage"]
    return coverage["covered"], coverage["critical"]


@pytest.mark.usefixtures("either_way_of_reading")
@pytest.mark.parametrize("dry_run", [False, True])
def test_each_uncovered_column_has_its_reason(tool, soda, collibra, orders, add_critical, fake_time, dry_run):
    for name in ("passing", "failing", "mixed", "old", "not_evaluated", "unchecked"):
        add_critical(name)
    add_critical("elsewhere", collibra.add_table("dwh>shop>public>invoices"))
    add_critical("in_empty_dataset", collibra.add_table("dwh>shop>public>returns"))
    soda.add_dataset("returns")
    collibra.change_asset(add_critical("dropped"), status_id=ids.MISSING_FROM_SOURCE)
    for column, status in (("passing", "pass"), ("failing", "fail"), ("mixed", "pass"), (None, "pass")):
        soda.add_check(orders, f"{column} is set", status, column)
    soda.add_check(orders, "did not run", "notEvaluated", "not_evaluated")
    soda.scan_time = fake_time.now() - timedelta(days=40)
    for column in ("mixed", "old"):
        soda.add_check(orders, f"{column} ran long ago", column=column)

    result = tool.sync(dry_run=dry_run)

    assert counts(result) == (3, 8)
    assert reasons(result) == {
        "old": "only stale checks",
        "not_evaluated": "only stale checks",
        "unchecked": "no check",
        "in_empty_dataset": "no check",
        "elsewhere": "table not in Soda",
    }
    assert reasons(tool.sync()) == reasons(result)


def test_a_column_is_critical_by_any_criterion_and_counts_once(tool, collibra, table, orders, glossary):
    columns = {name: collibra.add_column(table, name) for name in ("element", "term", "high", "low", "tagged", "all")}
    element = collibra.add_asset("Revenue", ids.CRITICAL_DATA_ELEMENT, glossary)
    term = collibra.add_asset("Note", ids.BUSINESS_TERM, glossary)
    level = collibra.add_attribute_type("Level")
    for source, target in ((element, "element"), (element, "all"), (term, "term")):
        collibra.add_relation(ids.REPRESENTS, source, columns[target])
    collibra.add_relation(ids.REPRESENTS, element, table)
    for name, value in (("high", "HIGH "), ("all", "High"), ("low", "Low")):
        collibra.add_attribute(columns[name], level, value)
    for asset in (columns["tagged"], columns["all"], table):
        collibra.add_tags(asset, "critical")

    def critical(**criteria):
        tool.set("critical_columns", criteria)
        return list(reasons(tool.sync()))

    by_element = {"relation_type": ids.REPRESENTS, "asset_type": ids.CRITICAL_DATA_ELEMENT}
    assert critical(relation_type=ids.REPRESENTS) == ["all", "element", "term"]
    assert critical(**by_element) == ["all", "element"]
    assert critical(attribute_type=level, value="high") == ["all", "high"]
    assert critical(tag="critical") == ["all", "tagged"]
    assert critical(**by_element, attribute_type=level, value="High", tag="critical") == [
        "all",
        "element",
        "high",
        "tagged",
    ]


def test_an_uncovered_column_has_its_table_and_owners(tool, sandbox, collibra, table, orders, add_critical):
    column = add_critical("total")
    collibra.add_responsibility(table, collibra.add_user("owner@shop.example"))

    (entry,) = tool.sync().to_dict()["coverage"]["uncovered"]

    assert (entry["table"], entry["owners"]) == ("dwh>shop>public>orders", ["owner@shop.example"])
    assert entry["collibra_url"] == f"{sandbox.collibra_url}/asset/{column}"


def test_only_a_written_link_to_a_live_managed_check_covers(tool, soda, collibra, orders, add_critical):
    columns = {name: add_critical(name) for name in ("deleted", "refused", "by_steward", "kept")}
    deleted = soda.add_check(orders, "deleted", column="deleted")
    soda.add_check(orders, "kept", column="kept")
    tool.sync()
    soda.remove_check(deleted)
    soda.add_check(orders, "refused", column="refused")
    collibra.refuse(lambda method, route, _: (method, route) == ("POST", "/relations/bulk"))
    stewards = collibra.add_asset("Manual review", ids.METRIC, ids.DEFAULT_DOMAIN)
    collibra.add_attribute(stewards, ids.RESULT, True)
    collibra.add_relation(ids.COMPLIES_TO, columns["by_steward"], stewards)

    assert reasons(tool.sync()) == dict.fromkeys(("by_steward", "deleted", "refused"), "no check")


@pytest.mark.usefixtures("core_prefix")
def test_a_check_from_soda_core_covers_until_it_is_stale(tool, add_critical, fake_time):
    # By default, a check that is no longer published is retired.
    tool.set("removal.on_removed", "keep")
    add_critical("customer_id")
    add_critical("total")

    published = publish_scan(scan(item("is set"), dataTimestamp=fake_time.now().isoformat()), tool.config)

    assert reasons(published) == reasons(tool.sync()) == {"total": "no check"}
    fake_time.advance(days=40)
    assert reasons(tool.sync()) == {"customer_id": "only stale checks", "total": "no check"}


@pytest.mark.usefixtures("core_prefix")
def test_a_table_is_in_soda_if_core_checks_another_of_its_columns(tool, collibra, table, add_critical, fake_time):
    collibra.add_column(table, "customer_id")
    add_critical("total")
    assert reasons(tool.sync()) == {"total": "table not in Soda"}

    publish_scan(scan(item("is set"), dataTimestamp=fake_time.now().isoformat()), tool.config)

    assert reasons(tool.sync()) == {"total": "no check"}


def test_a_stewards_asset_on_the_column_does_not_hide_the_tables_other_checks(tool, collibra, table, add_critical):
    collibra.add_column(table, "customer_id")
    own = collibra.add_asset("Total is checked by hand", ids.METRIC, collibra.add_domain("Manual checks"))
    collibra.add_relation(ids.COMPLIES_TO, add_critical("total"), own)
    now = clock.now().isoformat()
    publish_scan(scan(item("is set", table="shop.public.orders"), dataTimestamp=now), tool.config)

    result = publish_scan(scan(item("is set", table="returns"), dataTimestamp=now), tool.config)

    assert reasons(result) == {"total": "no check"}


def test_the_console_and_the_gauges_have_the_counts_and_a_narrowed_run_keeps_them(tool, soda, orders, add_critical):
    for name in ("id", "total"):
        add_critical(name)
    soda.add_check(orders, "id is set", column="id")

    full = tool.command("--metrics-file", "sync.prom")
    narrowed = tool.command("--metrics-file", "sync.prom", "--dataset", "orders")

    gauges = samples(Path("sync.prom").read_text(encoding="utf-8"))
    assert "Critical columns covered: 1 of 2 (no check: 1)" in full.out
    assert "Critical columns" not in narrowed.out
    assert (gauges["critical_columns"], gauges["critical_columns_covered"]) == (2, 1)


def test_a_criterion_that_no_column_meets_is_a_warning(tool, orders, add_critical):
    add_critical("total")
    tool.set("critical_columns.tag", "critcal")

    assert cases(tool.sync(), "that no column in Collibra meets") == ["tag: critcal"]


@pytest.mark.parametrize(
    "criteria",
    [
        {"relation_type": UNKNOWN_ID},
        {"relation_type": ids.RULE_TO_DIMENSION},
        {"relation_type": ids.REPRESENTS, "asset_type": ids.CODE_SET},
        {"attribute_type": UNKNOWN_ID, "value": "High"},
        {"attribute_type": ids.IS_PRIMARY_KEY, "value": "High"},
    ],
)
def test_one_invalid_criterion_turns_coverage_off(tool, orders, criteria):
    tool.set("critical_columns", {"tag": "critical", **criteria})

    report = tool.sync().to_dict()

    assert report["coverage"] is None
    assert [each["name"] for each in report["disabled"]] == ["Coverage of critical columns"]


@pytest.mark.parametrize("criteria", [{"value": "High"}, {"attribute_type": ids.URL}, {"asset_type": ids.CODE_SET}])
def test_half_a_criterion_stops_the_run(tool, criteria):
    tool.set("critical_columns", criteria)

    ran = tool.command()

    assert (ran.code, "critical_columns." in ran.err) == (2, True)


def test_a_failed_read_leaves_the_coverage_unknown_and_the_checks_synced(tool, sandbox, orders):
    sandbox.soda.add_check(orders, "loaded")
    tool.set("critical_columns.relation_type", ids.REPRESENTS)
    tool.sync(dry_run=True)
    earlier = [each for each in sandbox.requests if each.path.endswith("/relations")]
    sandbox.faults.add("status", "collibra", "GET", "/relations", after=len(earlier) - 1, status=403)

    report = tool.sync().to_dict()

    assert (report["coverage"], report["counts"]["checks_created"]) == (None, 1)
    assert any("coverage of critical columns is not measured" in each["message"] for each in report["warnings"])


def cost(tool):
    tool.sync()
    replies = [each.reply for each in tool.sandbox.requests if each.service == "collibra"]
    return len(replies), sum(len(each.get("results", ())) for each in replies if isinstance(each, dict))


def test_a_governed_catalog_costs_nothing_while_the_features_are_off(tool, sandbox):
    shop.stock(sandbox)
    tool.config = shop.config(sandbox)
    tool.sync()
    requests, _ = cost(tool)

    shop.add_governance(sandbox)

    assert cost(tool)[0] == requests
    asked_for = repr([each.query for each in sandbox.requests])
    unused = (ids.IMPLEMENTED_BY, ids.BUSINESS_RULE, ids.REPRESENTS, ids.IS_NULLABLE, ids.ALLOWED_VALUE, "tagNames")
    assert [each for each in unused if each in asked_for] == []
    assert tool.sync().to_dict()["coverage"] is None


def test_the_cost_does_not_grow_with_the_catalog(tool, soda, collibra, orders, glossary, add_critical):
    element = collibra.add_asset("Revenue", ids.CRITICAL_DATA_ELEMENT, glossary)
    term = collibra.add_asset("Note", ids.BUSINESS_TERM, glossary)
    collibra.add_relation(ids.REPRESENTS, element, add_critical("total"))
    add_critical("vat", collibra.add_table("dwh>shop>public>invoices"))
    soda.add_check(orders, "total is set", column="total")
    tool.set("critical_columns.relation_type", ids.REPRESENTS)
    tool.set("critical_columns.asset_type", ids.CRITICAL_DATA_ELEMENT)
    tool.sync()
    small = cost(tool)

    for number in range(300):
        other = collibra.add_table(f"dwh>other>public>table_{number}", [f"column_{each}" for each in range(9)])
        collibra.add_relation(ids.REPRESENTS, term, collibra.add_column(other, "note"))

    assert cost(tool) == small


@pytest.mark.parametrize("to_rules", [True, False], ids=["to rules", "to metrics"])
@pytest.mark.usefixtures("core_prefix")
def test_a_core_check_covers_before_it_is_converted(tool, sandbox, soda, orders, add_critical, fake_time, to_rules):
    before, after = (sandbox.config(), sandbox.rule_config())[:: 1 if to_rules else -1]
    add_critical("customer_id")
    add_critical("total")
    soda.add_check(orders, "has rows")
    use_model(tool, before)
    assert publish_scan(scan(item("is set"), dataTimestamp=fake_time.now().isoformat()), tool.config).ok
    use_model(tool, after)

    result = tool.sync()

    assert (reasons(result), counts(result)) == ({"total": "no check"}, (1, 2))


def test_the_columns_of_a_dropped_table_are_not_critical(tool, collibra, add_critical):
    add_critical("stays")
    add_critical("goes", collibra.add_table("dwh>shop>public>dropped", status_id=ids.MISSING_FROM_SOURCE))

    assert list(reasons(tool.sync())) == ["stays"]
