"""What uses a failing table: in the reports, in --explain and in the digests."""

import json
import os
import signal
import time
from functools import partial
from pathlib import Path

import pytest

from integration.commands.watch import loop
from integration.history.notices import Audience, Notice, Subscription
from integration.notify.recipients import OwnRecipients, route
from integration.sandbox import ids
from integration.sandbox.collibra import downstream_types

OWNER, PRESENTER = "owner@shop.example", "presenter@shop.example"


@pytest.fixture(autouse=True)
def _types(collibra):
    downstream_types.add(collibra)


@pytest.fixture
def add(collibra):
    return lambda name, type_id=ids.BI_REPORT, domain=ids.PHYSICAL_DOMAIN: collibra.add_asset(name, type_id, domain)


@pytest.fixture
def reports_domain(collibra):
    domain = collibra.add_domain("Reports", ids.GOVERNANCE_DOMAIN_TYPE)
    collibra.add_responsibility(domain, collibra.add_user(PRESENTER))
    return domain


@pytest.fixture
def report(collibra, table, reports_domain, add):
    """Its owner is inherited from its domain."""
    collibra.add_relation(ids.SOURCE_FOR_REPORT, table, report := add("Board report", domain=reports_domain))
    return report


@pytest.fixture
def notified(tool, report, check, scan, mailbox):
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner", "downstream": True}])
    scan(check, "fail")


def affected(tool):
    assert tool.command("--report-json", "report.json").code == 0
    return [
        (each["name"], each["type"], each["columns"])
        for each in json.loads(Path("report.json").read_text())["downstream"]
    ]


def lookups(sandbox):
    return [each for each in sandbox.requests if ids.SOURCE_FOR_REPORT in each.query.get("relationTypeId", ())]


@pytest.mark.parametrize("is_reversed", [False, True])
def test_each_path_is_followed_and_no_further(tool, sandbox, soda, collibra, table, orders, report, add, is_reversed):
    failing, passing = collibra.add_column(table, "id"), collibra.add_column(table, "total")
    soda.add_check(orders, "Ids", "warn", "id")
    soda.add_check(orders, "Totals", "pass", "total")
    collibra.add_relation(ids.SOURCE_FOR_REPORT, passing, add("Unaffected"))
    collibra.add_relation(ids.SOURCE_FOR_VIEW, table, view := add("Open orders", ids.VIEW))
    collibra.add_relation(ids.SOURCE_FOR_REPORT, view, add("Too far"))
    port = add("Port", ids.OUTPUT_PORT)
    for type_id, ends in (
        (ids.DATA_SET_CONTAINS, (add("Sales set", ids.DATA_SET), failing)),
        (ids.PORT_IMPLEMENTED_BY, (port, table)),
        (ids.HAS_OUTPUT_PORT, (add("Orders product", ids.DATA_PRODUCT), port)),
    ):
        if is_reversed:
            row = collibra.relation_types[type_id]
            row.source_type_id, row.target_type_id, ends = row.target_type_id, row.source_type_id, ends[::-1]
        collibra.add_relation(type_id, *ends)

    assert affected(tool) == [
        ("Board report", "Report", []),
        ("Open orders", "View", []),
        ("Orders product", "Data product", []),
        ("Sales set", "Data set", ["id"]),
    ]
    assert report not in str([each.body for each in sandbox.writes()])
    assert f"Report: Board report {sandbox.collibra_url}/asset/{report}" in tool.command("--explain", "orders").out


@pytest.mark.parametrize("other_tables", [0, 30])
def test_a_failure_of_the_whole_table_affects_each_column(
    tool, soda, collibra, table, orders, reports_domain, mailbox, add, other_tables
):
    """The columns of many tables are found in another way."""
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner", "downstream": True}])
    rows = soda.add_check(orders, "Has rows")
    others = [soda.add_check(soda.add_dataset(f"other_{number}"), "Has rows") for number in range(other_tables)]
    for number in range(other_tables):
        collibra.add_table(f"dwh>shop>public>other_{number}")
    price_list = add("Price list", ids.DATA_SET, reports_domain)
    collibra.add_relation(ids.DATA_SET_CONTAINS, price_list, collibra.add_column(table, "price"))
    similar = collibra.add_column(collibra.add_table("dwh>shop>public>orders_old"), "price")
    collibra.add_relation(ids.DATA_SET_CONTAINS, add("Unaffected", ids.DATA_SET), similar)
    assert affected(tool) == []
    for check in (rows, *others):
        soda.set_result(check, "fail")

    assert affected(tool) == [("Price list", "Data set", [])]
    assert "Yours: Price list" in mailbox.text_for(PRESENTER)


@pytest.mark.usefixtures("notified")
def test_an_asset_has_the_name_that_collibra_displays(tool, collibra, report, mailbox):
    collibra.change_asset(report, name="bi>7f3a", display_name="Quarterly margin")

    (found,) = tool.sync().to_dict()["downstream"]

    assert (found["name"], found["full_name"]) == ("Quarterly margin", "bi>7f3a")
    assert "Yours: Quarterly margin" in mailbox.text_for(PRESENTER)


@pytest.mark.parametrize(
    ("setting", "options", "gap"),
    [(True, {}, "None"), (True, {"datasets": "orders"}, "only some"), ("Misspelt", {}, "invalid"), (False, {}, "off")],
)
def test_a_list_that_may_be_incomplete_says_why(tool, report, check, setting, options, gap):
    tool.set("downstream", setting)
    assert gap in str(tool.sync(**options).to_dict()["downstream_gap"])


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"enabled": False}, "downstream:\n  This should be true, false, or a list"), (False, "notify:\n  An entry")],
)
def test_an_invalid_setting_is_named(tool, notified, setting, message):
    tool.set("downstream", setting)
    ran = tool.command("--validate")
    assert (ran.code, message in ran.err) == (2, True)


def test_it_reads_only_for_a_failure_that_a_report_shows(tool, sandbox, report, check, scan):
    assert (affected(tool), lookups(sandbox)) == ([], [])
    scan(check, "fail")
    result = tool.sync()
    assert lookups(sandbox) == []
    assert [each["name"] for each in result.to_dict()["downstream"]] == ["Board report"]


def test_one_key_adds_a_relation_type_or_turns_it_off(tool, collibra, table, report, check, scan, add):
    feeds = collibra.add_relation_type("feeds", ids.TABLE, ids.BUSINESS_TERM)
    collibra.add_relation(feeds, table, add("Churn model", ids.BUSINESS_TERM))
    scan(check, "fail")
    tool.set("downstream", "Table feeds Business Term")
    assert [name for name, *_ in affected(tool)] == ["Board report", "Churn model"]
    tool.set("downstream", False)
    assert affected(tool) == []
    for wrong in ("No such type", ids.HAS_OUTPUT_PORT):
        tool.set("downstream", wrong)
        assert tool.sync().exit_code == 3


def test_a_run_that_fails_before_planning_does_not_blame_the_config(tool, sandbox, check):
    sandbox.faults.add("status", "soda", "GET", "/checks", times=None, status=400)
    assert tool.sync().to_dict()["downstream_gap"] == "The run failed."


def test_a_report_says_when_it_could_not_be_read(tool, sandbox, report, check, scan):
    scan(check, "fail")
    result = tool.sync()
    sandbox.faults.add("status", "collibra", "GET", "/relations", times=None, status=503)
    assert "could not be read" in result.to_dict()["downstream_gap"]


@pytest.mark.usefixtures("notified")
@pytest.mark.parametrize("options", [{}, {"datasets": "orders"}, {"since": "1h"}])
def test_the_holder_hears_of_their_asset_first_and_of_the_end(tool, report, check, scan, mailbox, options):
    assert tool.sync(**options).ok

    text = mailbox.text_for(PRESENTER)
    assert text.index("Board report") < text.index("public>orders") < text.index(OWNER) < text.index("Failing: No gaps")
    assert f"Used by: Board report (report) {tool.sandbox.collibra_url}/asset/{report}" in mailbox.text_for(OWNER)
    mailbox.received.clear()
    scan(check, "pass")
    assert tool.sync(**options).ok
    assert "Recovered: No gaps" in mailbox.text_for(PRESENTER)
    assert "Other checks on these tables may still fail" in mailbox.text_for(PRESENTER)


@pytest.mark.usefixtures("notified")
def test_someone_who_holds_both_gets_one_digest_with_a_few_names(tool, collibra, table, owner, mailbox, add):
    for number in range(300):
        collibra.add_relation(ids.SOURCE_FOR_REPORT, table, each := add(f"Report {number}"))
        collibra.add_responsibility(each, owner)

    assert tool.sync().ok

    assert mailbox.addresses == [OWNER, PRESENTER]
    text = mailbox.text_for(OWNER)
    assert ("Yours: 297 more" in text, "Used by: 298 more" in text, text.count("Failing: ")) == (True, True, 1)
    assert len(tool.sandbox.requests) < 70


@pytest.fixture
def break_reads(sandbox):
    """Adds a fault to the reads of relations that follow the run's writes."""

    def start(kind="status", **options):
        add = partial(sandbox.faults.add, kind, "collibra", "GET", "/relations", **{"times": None, **options})
        sandbox.faults.add("call", "collibra", "PATCH", callback=add)

    return start


@pytest.mark.parametrize("order", [1, -1])
def test_a_failed_read_delays_only_those_downstream(tool, sandbox, notified, mailbox, webhook, break_reads, order):
    tool.set("notify", [*tool.config["notify"], {"url": webhook.url}][::order])
    tool.set("http.max_workers", 1)
    lookups_until_sent = []
    webhook.on_message = lambda: lookups_until_sent.append(len(lookups(sandbox)))
    break_reads(status=503)

    assert tool.sync().exit_code == 3
    assert (mailbox.addresses, lookups_until_sent) == ([OWNER], [1])
    sandbox.faults.clear()
    assert tool.sync().ok
    assert mailbox.addresses == [OWNER, PRESENTER]


def test_a_digest_and_its_run_say_that_the_read_failed(tool, report, check, scan, mailbox, break_reads):
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner"}])
    scan(check, "fail")
    break_reads(status=403)

    result = tool.sync()

    assert result.ok
    assert "What uses the failing tables could not be read" in mailbox.text_for(OWNER)
    assert "Digests do not say what uses the failing tables" in str(result.to_dict()["warnings"])


@pytest.mark.usefixtures("notified")
def test_slow_reads_are_finished_after_the_owner_is_told(tool, sandbox, mailbox, break_reads, monkeypatch):
    """No single request reaches its timeout."""
    monkeypatch.setattr("integration.notify.downstream._QUICK_SECONDS", 0.05)
    tool.set("http.max_workers", 1)
    told = []
    break_reads("call", callback=lambda: (told.append(mailbox.addresses), time.sleep(0.2)))

    assert tool.sync().ok

    assert told[:2] == [[], [OWNER]]
    assert mailbox.addresses == [OWNER, PRESENTER]
    assert "Used by: Board report" in mailbox.text_for(PRESENTER)


@pytest.mark.usefixtures("notified")
def test_a_late_digest_does_not_try_a_failed_address_again(tool, mailbox, break_reads):
    class RefusedOnce(dict):
        def get(self, address):
            return self.pop(address, None)

    mailbox.refusals = RefusedOnce({OWNER: "550 No such user"})
    break_reads(status=503, times=1)

    assert (tool.sync().exit_code, mailbox.addresses) == (3, [PRESENTER])
    assert tool.sync().ok
    assert mailbox.addresses == [OWNER, PRESENTER]


def test_it_reads_nothing_for_a_failure_of_which_nobody_is_told(tool, sandbox, report, check, scan, mailbox):
    tool.set("notify", [{"url": mailbox.url, "roles": "Data Steward"}])
    scan(check, "fail")

    assert tool.sync().ok

    assert (mailbox.addresses, lookups(sandbox)) == ([], [])


def test_a_report_that_two_paths_reach_counts_once(tool, soda, collibra, table, orders, report):
    uses = collibra.add_relation_type("uses", ids.BUSINESS_ASSET, ids.COLUMN)
    collibra.add_relation(uses, report, collibra.add_column(table, "id"))
    soda.add_check(orders, "Ids", "fail", "id")
    tool.set("downstream", uses)

    assert affected(tool) == [("Board report", "Report", [])]
    assert "Used by  Assets that use the table or a failing column: 1." in tool.command("--explain", "orders").out


@pytest.mark.usefixtures("notified")
def test_a_holder_sees_each_table_and_asset_once(tool, soda, collibra, table, orders, reports_domain, mailbox, add):
    column = collibra.add_column(table, "id")
    collibra.add_relation(ids.DATA_SET_CONTAINS, add("Sales set", ids.DATA_SET, reports_domain), column)
    soda.add_check(orders, "Ids", "fail", "id")

    assert tool.sync().ok

    text = mailbox.text_for(PRESENTER)
    assert [text.count(each) for each in ("Yours: Board report", "Yours: Sales set", "Uses the table")] == [1, 1, 1]


@pytest.mark.usefixtures("notified")
def test_the_names_of_assets_and_owners_stay_text(tool, collibra, table, reports_domain, mailbox, add):
    name = '<a href="https://x.example">A</a>\nBcc: x@x.example'
    collibra.add_relation(ids.SOURCE_FOR_REPORT, table, add(name, domain=reports_domain))
    collibra.add_responsibility(table, collibra.add_user("https://x.example/@a.example"))

    tool.sync()

    (message,) = [each for addresses, each in mailbox.received if addresses == [PRESENTER]]
    shown = message["Subject"] + message.get_body(("html",)).get_content()
    assert ("https://x.example" in shown, "x@x.example" in shown, message["Bcc"]) == (False, False, None)
    assert OWNER in shown


def test_the_end_of_a_failure_is_routed_to_many_holders_in_linear_time():
    comparisons = []

    class Counted(Audience):
        __hash__ = Audience.__hash__

        def __eq__(self, other):
            comparisons.append(None)
            return super().__eq__(other)

    holders = tuple(Counted("you hold a role", (f"{number}@shop.example",)) for number in range(500))
    ending = Notice(kind="recovered", state=None, queued_at=None, heard=holders)
    subscription = Subscription(channel="", roles=("Owner",), filters=(), is_downstream=True)

    (routed,) = route([ending], subscription, OwnRecipients(), lambda _state: holders)

    assert (len(routed.audiences), len(comparisons) <= 500) == (500, True)


def test_a_watch_cycle_tells_the_holder_once(tool, report, check, scan, mailbox, monkeypatch):
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner", "downstream": True}])
    run, told = loop._Runner.run, []

    def observed(runner, scope):
        if len(told) == 1:
            scan(check, "fail")
        outcome = run(runner, scope)
        told.append((bool(scope.since), mailbox.addresses))
        if len(told) == 3:
            os.kill(os.getpid(), signal.SIGTERM)
        return outcome

    monkeypatch.setattr(loop._Runner, "run", observed)

    assert tool.command("--watch", "60s").code == 0
    assert told == [(False, []), (True, [OWNER, PRESENTER]), (True, [OWNER, PRESENTER])]


@pytest.mark.parametrize("missing", [ids.SOURCE_FOR_VIEW, ids.PORT_IMPLEMENTED_BY, ids.HAS_OUTPUT_PORT])
def test_a_path_that_the_tenant_lacks_is_skipped(tool, collibra, report, check, scan, missing):
    del collibra.relation_types[missing]
    scan(check, "fail")
    assert affected(tool) == [("Board report", "Report", [])]
