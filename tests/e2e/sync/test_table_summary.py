"""The summary of its checks on a table."""

from datetime import UTC, datetime, timedelta

import pytest

from integration import builtin_ids
from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan
from tests.e2e.sync.helpers import ORDERS, attribute_of, cases, one, script_asset, sync_and_verify, use_model
from tests.support import warnings_of

MARCH = [datetime(2026, 3, day, tzinfo=UTC).timestamp() * 1000 for day in (1, 2)]


@pytest.fixture
def summary(tool, soda, collibra, orders, fake_time):
    """Returns a table's score, result, failing checks, total checks and last run."""
    soda.scan_time = datetime(2026, 3, 1, 12, tzinfo=UTC)
    # The results must be current, because a stale pass does not count.
    fake_time.advance(seconds=(soda.scan_time + timedelta(days=2) - fake_time.now()).total_seconds())
    failing, total = (collibra.add_attribute_type(name, "Numeric", is_integer=True) for name in ("Failing", "Total"))
    types = {"score": ids.QUALITY_SCORE, "result": ids.RESULT, "failing_checks": failing, "total_checks": total}
    types["last_run"] = ids.LAST_RUN_DATE
    tool.set("table_summary", {f"{name}_attribute": type_id for name, type_id in types.items()})
    # A Core scan names no database or schema, so only a prefix links it to the table.
    tool.set("collibra.general.datasource_prefixes", {"shop": "dwh"})
    first = collibra.assets_of(ids.TABLE)[0].id
    return lambda table=first: tuple(one(collibra.values(table, type_id)) for type_id in types.values())


def test_it_covers_the_table_and_its_columns_and_only_differences_are_written(tool, sandbox, soda, orders, summary):
    failing = soda.add_check(orders, "column", "fail", "id", 100, 20)
    soda.add_check(orders, "table")
    soda.add_check(orders, "never ran", "notEvaluated")
    assert "Table summary" in str(tool.sync(dry_run=True))

    counts = sync_and_verify(tool).counts
    assert summary() == (90, False, 1, 3, MARCH[0])
    assert (counts["table_summaries_updated"], counts["checks_updated"]) == (1, 0)

    soda.set_result(failing, "pass", 100, 0)
    (change,) = [each for each in tool.sync().to_dict()["changes"] if each["action"] == "summarise"]
    assert summary() == (None, None, 0, 3, MARCH[0])
    assert len(change["attributes"]) == 3


def test_cloud_and_core_arrive_at_the_same_summary(tool, sandbox, soda, collibra, orders, summary):
    adopted = soda.add_check(orders, "adopted")
    for name in ("duplicate", "adopted"):
        script_asset(collibra, name, adopted["cloudUrl"])
    soda.add_check(orders, "cloud")
    tool.sync()

    for _ in range(2):
        sandbox.clear_log()
        assert publish_scan(scan(item(), day=2), tool.config).ok
        assert summary() == (98.33, False, 1, 3, MARCH[1])

    assert sandbox.writes() == []
    tool.assert_in_sync()


@pytest.mark.parametrize("policy", ["delete", "retire"])
def test_it_replaces_another_accounts_value_and_is_cleared_with_the_last_check(
    tool, soda, collibra, orders, summary, policy
):
    tool.set("removal.on_removed", policy)
    soda.add_check(soda.add_dataset("other"), "stays")
    soda.add_check(orders, "goes")
    collibra.add_attribute(collibra.assets_of(ids.TABLE)[0].id, ids.QUALITY_SCORE, 55)
    column = collibra.assets_of(ids.COLUMN)[0].id
    collibra.add_attribute(column, ids.QUALITY_SCORE, 70, by=ids.SYNC_ACCOUNT)
    assert cases(sync_and_verify(tool), "another account") == []
    assert summary() == (100, True, 0, 1, MARCH[0])

    soda.remove_dataset(orders)
    sync_and_verify(tool)

    assert summary() == (None,) * 5
    assert collibra.values(column, ids.QUALITY_SCORE) == [70]


@pytest.mark.parametrize("options", [{}, {"datasets": "orders"}], ids=["full", "narrowed"])
def test_another_accounts_value_stays_on_a_table_without_checks(tool, soda, collibra, summary, options):
    collibra.add_attribute(collibra.assets_of(ids.TABLE)[0].id, ids.QUALITY_SCORE, 55)

    sync_and_verify(tool, **options)

    assert summary() == (55, None, None, None, None)


@pytest.mark.parametrize(
    "flags", [(), ("--uninstall", "--allow-removals", 1), ("--expire-stale",)], ids=["sync", "uninstall", "expiry"]
)
def test_every_run_counts_a_core_check_on_a_column_without_a_relation_to_its_table(
    tool, soda, collibra, orders, summary, flags
):
    for relation in list(collibra.store.relations_by_type[ids.COLUMN_PART_OF_TABLE].values()):
        collibra.remove_relation(relation.id)
    soda.remove_dataset(orders)
    soda.add_check(soda.add_dataset("other"), "cloud")
    assert tool.sync().ok
    on_table = item("on the table", identity="00000002", column=None, outcome="pass")
    assert publish_scan(scan(item("on a column", column="id"), on_table), tool.config).ok
    assert (tool.related("on a column"), summary()[1:4]) == ([f"{ORDERS}>id(column)"], (False, 1, 2))

    assert tool.command(*flags).code == 0

    assert summary()[1:4] == (False, 1, 2)


@pytest.mark.parametrize("options", [{}, {"datasets": "orders"}], ids=["full", "narrowed"])
def test_a_summary_is_updated_after_the_account_that_wrote_it_has_uninstalled(
    tool, soda, collibra, orders, summary, options
):
    check = soda.add_check(orders, "cloud")
    assert tool.sync().ok
    own, collibra.account = collibra.account, collibra.add_user("pipeline@shop.example")
    assert publish_scan(scan(item()), tool.config).ok
    assert summary()[1:4] == (False, 1, 2)
    assert tool.command("--uninstall", "core", "--allow-removals", 1).code == 0
    assert summary()[1:4] == (True, 0, 1)
    collibra.account = own
    soda.set_result(check, "fail")

    sync_and_verify(tool, **options)

    assert summary()[:4] == (0, False, 1, 1)


@pytest.mark.parametrize("source", ["cloud", "core"])
def test_an_uninstall_leaves_a_table_alone_that_has_only_another_teams_checks(
    tool, soda, collibra, orders, summary, customers, source
):
    soda.add_check(orders, "cloud")
    table, team = customers[1], collibra.add_user("another-team@shop.example")
    url, domain = "https://cloud.soda.io/o/another/checks/1", collibra.add_domain("Another team's checks")
    collibra.add_relation(ids.COMPLIES_TO, table, script_asset(collibra, "theirs", url, by=team, domain=domain))
    collibra.add_attribute(table, ids.QUALITY_SCORE, 55)
    assert (tool.sync().ok, summary(table)) == (True, (55, None, None, None, None))

    assert tool.command("--uninstall", source, "--allow-removals", 1).code == 0

    assert summary(table) == (55, None, None, None, None)


def test_the_one_active_asset_of_a_check_counts_whichever_account_wrote_it(tool, soda, collibra, orders, summary):
    soda.add_check(orders, "cloud")
    url = "https://cloud.soda.io/o/another/checks/1"
    other = script_asset(collibra, "theirs", url, by=collibra.add_user("another-sync@shop.example"))
    collibra.change_attribute(attribute_of(collibra.asset(other), ids.RESULT).id, False)
    collibra.add_relation(ids.COMPLIES_TO, collibra.assets_of(ids.COLUMN)[0].id, other)

    sync_and_verify(tool, datasets="orders")

    assert summary()[1:4] == (False, 1, 2)
    assert summaries_of_alternate_runs(tool, summary) == {(False, 1, 3)}


def test_a_held_removal_still_counts(tool, soda, orders, summary):
    tool.set("removal.max_assets", 0)
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "held", "fail")
    tool.sync()
    soda.remove_check(check)

    assert (tool.sync().exit_code, summary()[:4]) == (3, (50, False, 1, 2))


def test_a_check_that_moves_leaves_one_summary_and_joins_another(tool, soda, collibra, orders, summary):
    other, table = soda.add_dataset("orders_2"), collibra.add_table("dwh>shop>public>orders_2", ["id"])
    check = soda.add_check(orders, "moves", column="id")
    tool.sync()
    check["datasets"] = [{"id": other["id"]}]

    sync_and_verify(tool)

    assert (summary()[3], summary(table)[3]) == (None, 1)


def test_a_value_whose_check_attribute_is_off_is_off_too(tool, soda, orders, summary):
    tool.set("collibra.attribute_types.check_last_run_date_attribute", "")
    soda.add_check(orders, "check")

    assert "table_summary.last_run_attribute" in warnings_of(tool.sync())
    assert summary() == (100, True, 0, 1, None)


def test_another_sources_checks_count_before_they_are_converted(tool, sandbox, soda, orders, summary):
    soda.add_check(orders, "cloud")
    tool.sync()
    assert publish_scan(scan(item(), day=2), tool.config).ok
    before = summary()
    use_model(tool, sandbox.rule_config())

    sync_and_verify(tool)

    assert before[1:4] == (False, 1, 2)
    assert summary() == before


def test_a_running_check_that_a_steward_marked_obsolete_counts_for_every_source(tool, soda, collibra, orders, summary):
    tool.set("removal.on_removed", "delete")
    soda.add_check(orders, "cloud", "fail")
    tool.sync()
    tool.asset("cloud").status_id = builtin_ids.OBSOLETE.id

    assert publish_scan(scan(item(), day=2), tool.config).ok

    assert summary()[2:4] == (2, 2)
    tool.assert_in_sync()


def test_a_narrowed_run_counts_no_copy_of_an_asset_whose_link_has_lost_its_organisation(
    tool, soda, collibra, orders, summary, customers
):
    tool.set("removal.on_removed", "keep")
    soda.add_check(customers[0], "elsewhere")
    check = soda.add_check(orders, "deleted")
    assert tool.sync().ok
    copy = script_asset(collibra, "A steward's copy", check["cloudUrl"], by=ids.STEWARD)
    collibra.add_relation(ids.COMPLIES_TO, collibra.assets_of(ids.COLUMN)[0].id, copy)
    orders["cloudUrl"] = orders["cloudUrl"].replace(f"/o/{soda.organisation}", "")
    assert tool.sync().ok
    soda.remove_check(check)
    soda.add_check(orders, "new")
    assert (tool.sync().ok, summary()[3]) == (True, 2)

    assert tool.sync(datasets="orders").ok

    assert summary()[3] == 2


SCALE = "collibra.general.passing_fraction_scale"
BOTH_CHANGES_OF_SCALE = pytest.mark.parametrize(("old", "new"), [("fraction", "percent"), ("percent", "fraction")])


@pytest.fixture
def customers(soda, collibra):
    """A second dataset, and its table's id."""
    return soda.add_dataset("customers"), collibra.add_table("dwh>shop>public>customers")


@BOTH_CHANGES_OF_SCALE
def test_a_narrowed_run_in_a_new_scale_leaves_the_scores_right(tool, soda, orders, summary, customers, old, new):
    dataset, table = customers
    for each in (orders, dataset):
        soda.add_check(each, each["name"], tested=100, failed=5)
    tool.set(SCALE, old)
    tool.sync()
    tool.set(SCALE, new)

    assert tool.sync(datasets="orders").ok

    assert (summary()[0], summary(table)[0]) == (95, 95)


@BOTH_CHANGES_OF_SCALE
@pytest.mark.parametrize("order", [("cloud", "core"), ("core", "cloud")], ids="-".join)
def test_the_score_is_right_once_every_source_has_run_in_a_new_scale(tool, soda, orders, summary, old, new, order):
    # The Cloud check scores 0.5%, and the Core check 95%.
    soda.add_check(orders, "cloud", tested=1000, failed=995)
    runs = {"cloud": tool.sync, "core": lambda: publish_scan(scan(item()), tool.config)}

    for scale in (old, new):
        tool.set(SCALE, scale)
        assert all(runs[source]().ok for source in order)
        assert summary()[0] == 47.75


@pytest.mark.parametrize("kind", ["narrowed", "core"])
def test_a_run_for_one_dataset_changes_no_other_table(tool, soda, orders, summary, customers, kind):
    dataset, table = customers
    for each in (orders, dataset):
        soda.add_check(each, each["name"])
    result_type = tool.config["table_summary"].pop("result_attribute")
    tool.sync()
    tool.set("table_summary.result_attribute", result_type)

    result = tool.sync(datasets="orders") if kind == "narrowed" else publish_scan(scan(item()), tool.config)

    assert (result.ok, summary()[1], summary(table)[1]) == (True, kind == "narrowed", None)


def test_a_narrowed_run_updates_the_table_that_its_check_has_left(tool, soda, orders, summary, customers):
    dataset, table = customers
    check = soda.add_check(orders, "moves", column="id")
    tool.sync()
    check["datasets"] = [{"id": dataset["id"]}]

    assert tool.sync(datasets="customers").ok

    assert (summary()[3], summary(table)[3]) == (None, 1)
    tool.assert_in_sync()


@pytest.mark.parametrize(("kind", "expected"), [("expiry", (None, None, 0, 1)), ("core", (97.5, False, 1, 2))])
def test_any_run_updates_a_summary_that_an_earlier_account_wrote(
    tool, soda, collibra, orders, summary, fake_time, kind, expected
):
    soda.scan_time = fake_time.now()
    soda.add_check(orders, "cloud")
    tool.sync()
    collibra.account = collibra.add_user("oauth-application@shop.example")
    assert (tool.sync().ok, summary()[:2]) == (True, (100, True))

    if kind == "expiry":
        fake_time.advance(days=40)
        assert tool.command("--expire-stale").code == 0
    else:
        assert publish_scan(scan(item(), dataTimestamp=fake_time.now().isoformat()), tool.config).ok

    assert summary()[:4] == expected


def summaries_of_alternate_runs(tool, summary):
    """The distinct results, failing checks and totals that Core and Cloud runs leave. The Core check passes."""
    seen = set()
    for _ in range(2):
        assert publish_scan(scan(item(outcome="pass")), tool.config).ok
        seen.add(summary()[1:4])
        assert tool.sync().ok
        seen.add(summary()[1:4])
    return seen


@pytest.mark.parametrize("policy", ["delete", "keep"])
def test_every_source_agrees_on_an_obsolete_asset_without_a_result(tool, soda, collibra, orders, summary, policy):
    tool.set("removal.on_removed", policy)
    soda.add_check(orders, "cloud", "notEvaluated")
    tool.sync()
    collibra.change_asset(tool.asset("cloud").id, status_id=ids.OBSOLETE)
    tool.sync()

    assert len(summaries_of_alternate_runs(tool, summary)) == 1


@pytest.mark.parametrize("policy", ["delete", "retire"])
def test_only_the_older_of_two_script_assets_counts_once_the_newer_is_obsolete(
    tool, soda, collibra, orders, summary, policy
):
    # With any other policy, the first sync would retire the older asset as a leftover.
    tool.set("removal.on_removed", "keep")
    check = soda.add_check(orders, "cloud", "fail")
    older, newer = (script_asset(collibra, name, check["cloudUrl"]) for name in ("older", "newer"))
    tool.sync()
    tool.set("removal.on_removed", policy)
    collibra.change_asset(newer, status_id=ids.OBSOLETE)
    soda.set_result(check, "pass")

    assert [each["asset_id"] for each in tool.sync().to_dict()["checks"]] == [older]

    assert summary()[1:4] == (True, 0, 1)
    assert summaries_of_alternate_runs(tool, summary) == {(True, 0, 2)}


def test_the_pass_of_an_asset_that_a_steward_marked_obsolete_expires(tool, soda, collibra, orders, summary, fake_time):
    soda.scan_time = fake_time.now()
    soda.add_check(orders, "cloud")
    tool.sync()
    collibra.change_asset(tool.asset("cloud").id, status_id=ids.OBSOLETE)
    fake_time.advance(days=40)

    assert tool.command("--expire-stale").code == 0

    assert (tool.values("cloud", ids.RESULT), summary()[:2]) == ([], (None, None))
