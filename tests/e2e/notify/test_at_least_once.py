"""Whatever goes wrong after a check starts failing, it ends in one message."""

import signal
import sqlite3
from contextlib import closing

import pytest

from integration.sandbox import ids
from tests.support import finish

OWNER = "owner@shop.example"


@pytest.fixture(autouse=True)
def _a_check_starts_failing(tool, check, scan, mailbox, webhook):
    tool.set("notify", [{"url": webhook.url}, {"url": mailbox.url, "roles": ["Owner"]}])
    assert tool.sync().ok
    scan(check, "fail")


@pytest.fixture
def assert_told_once(tool, mailbox, webhook):
    def check():
        assert tool.sync().ok
        tool.assert_in_sync()
        assert (mailbox.addresses, len(webhook.received)) == ([OWNER], 1)
        assert "Failing: No gaps" in mailbox.text_for(OWNER)

    return check


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_the_write(tool, sandbox, assert_told_once, number):
    def stop():
        process.send_signal(number)

    sandbox.faults.add("call", "collibra", "PATCH", callback=stop)
    process = tool.start()
    assert finish(process).code != 0

    assert_told_once()


@pytest.mark.parametrize(("kind", "status"), [("lose_reply", 504), ("status", 503)])
def test_a_write_that_collibra_never_confirms(tool, sandbox, assert_told_once, history_url, kind, status):
    sandbox.faults.add(kind, "collibra", "PATCH", times=None, status=status)
    sandbox.faults.add("status", "collibra", "GET", "/responsibilities", times=None, status=503)
    assert not tool.sync().ok
    sandbox.faults.clear()

    assert_told_once()


def test_a_short_retry_after_is_awaited(tool, webhook, fake_time, assert_told_once):
    webhook.replies = [(429, {"Retry-After": "20"})]
    assert tool.sync().ok
    assert fake_time.slept == pytest.approx(20)
    assert_told_once()


def test_a_long_retry_after_is_left_to_a_later_run(tool, webhook, fake_time, assert_told_once):
    webhook.replies = [(429, {"Retry-After": "600"})]
    assert [tool.sync().exit_code for _ in range(2)] == [3, 3]
    assert (len(webhook.paths), fake_time.slept) == (1, 0)
    fake_time.advance(minutes=10)
    assert_told_once()


def test_receivers_that_are_down_for_weeks(tool, webhook, mailbox, fake_time, assert_told_once, history_url, tmp_path):
    webhook.status, mailbox.reply = 503, "421 Closing"
    assert tool.sync().exit_code == 3
    fake_time.advance(days=20)

    ran = tool.command("--debug", "--metrics-file", "run.prom")

    assert ran.code == 3
    assert "notify.0 was not notified. The service refused the message with status 503." in ran.err
    assert "hunter2" not in ran.text
    metrics = dict(line.split() for line in (tmp_path / "run.prom").read_text().splitlines() if line[0] != "#")
    assert metrics['soda_collibra_undelivered_notifications{source="cloud"}'] == "2.0"
    assert float(metrics['soda_collibra_oldest_undelivered_notification_seconds{source="cloud"}']) // 86400 == 20
    webhook.status, mailbox.reply = 200, None
    assert_told_once()


def test_a_run_that_cannot_read_soda_still_sends(tool, sandbox, mailbox):
    mailbox.reply = "421 Closing"
    assert tool.sync().exit_code == 3
    mailbox.reply = None
    sandbox.faults.add("status", "soda", times=None, status=503)

    assert tool.sync().exit_code == 1
    assert mailbox.addresses == [OWNER]


def test_an_idle_cycle_sends_what_is_left(tool, webhook, fake_time):
    """Its only requests to Collibra would be those for the assets that the digest names."""
    tool.set("downstream", False)
    webhook.status = 503
    assert tool.sync().exit_code == 3
    webhook.status = 200
    fake_time.advance(hours=1)

    assert tool.sync(since="1m").ok
    assert (len(webhook.received), len(tool.sandbox.requests)) == (1, 1)


def test_a_corrected_url_gets_what_the_wrong_one_did_not(tool, webhook, assert_told_once):
    right, tool.config["notify"][0] = tool.config["notify"][0], {"url": f"{webhook.url}/wrong"}
    webhook.status = 401
    assert tool.sync().exit_code == 3
    webhook.status, tool.config["notify"][0] = 200, {"url": f"{right['url']}/new"}

    assert_told_once()


def test_without_the_result_attribute(tool, check, scan, assert_told_once):
    tool.set("collibra.attribute_types.check_evaluation_status_attribute", "")
    assert_told_once()
    assert tool.values("No gaps", ids.RESULT) != [False]


def test_a_run_without_notify_leaves_the_news_to_one_with_it(tool, assert_told_once):
    entries = tool.config.pop("notify")
    assert tool.sync().ok
    tool.set("notify", entries)
    assert_told_once()


def test_two_processes_do_not_both_send(tool, webhook, mailbox, history_url):
    webhook.status = 503
    assert tool.sync().exit_code == 3
    webhook.status, others = 200, []

    def run_another():
        webhook.on_message = lambda: None
        others.append(tool.sync())

    webhook.on_message = run_another
    assert tool.sync().ok

    assert len(webhook.received) == 1
    assert "Another process is still sending" in others[0].to_dict()["notifications"]["failures"][0]


def test_after_an_outage_one_digest_says_how_things_stand(tool, soda, orders, check, scan, webhook):
    webhook.status, other = 503, soda.add_check(orders, "Other", "pass")
    for status in ("fail", "pass", "warn", "pass"):
        scan(check, status)
        scan(other, "fail")
        assert tool.sync().exit_code == 3
    webhook.status = 200

    assert tool.sync().ok

    (body,) = webhook.received
    assert body["title"] == "Data quality: 1 failing, 1 recovered in orders (warehouse)"


def test_a_bad_address_holds_up_nobody_and_is_given_up(tool, collibra, table, check, scan, mailbox, fake_time):
    for address in ("full@shop.example", "a@shop.example, b@shop.example"):
        collibra.add_responsibility(table, collibra.add_user(address))
    tool.config["notify"][1]["remind_after"] = "never"
    ran = tool.command()
    assert ran.code == 3
    assert (
        "full@shop.example (notify.1) was not notified. The mail server refused the message with status 552" in ran.err
    )
    fake_time.advance(days=6)
    assert tool.sync().exit_code == 3
    fake_time.advance(days=1)

    ran = tool.command()

    assert (ran.code, mailbox.addresses) == (0, [OWNER])
    assert "given up, because their recipient has refused all for 7 days (2)" in ran.err
    assert "given up" not in tool.command().err


def test_a_bad_address_in_the_url_repeats_no_other(tool, mailbox):
    tool.set("notify", [{"url": f"{mailbox.url}&to=team@shop.example,gone@shop.example&bcc=boss@shop.example"}])
    mailbox.refusals["gone@shop.example"] = "550 No such user"

    assert [tool.sync().exit_code for _ in range(2)] == [3, 3]
    assert mailbox.addresses == ["boss@shop.example", "team@shop.example"]


def test_the_database_holds_no_url(tool, webhook, tmp_path):
    tool.set("history.url", f"sqlite:///{tmp_path / 'history.db'}")
    webhook.status = 503
    assert tool.sync().exit_code == 3
    with closing(sqlite3.connect(tmp_path / "history.db")) as database:
        dump = "\n".join(database.iterdump())
    assert OWNER in dump
    assert not [part for part in ("hunter2", webhook.address, "sync@shop.example") if part in dump]


def test_without_a_history_it_retries_and_says_what_that_costs(tool, webhook, mailbox):
    tool.set("history.url", "none")
    webhook.replies = [(503, {})]

    ran = tool.command()

    assert (ran.code, len(webhook.received), mailbox.addresses) == (0, 1, [OWNER])
    assert "a notification that this run cannot deliver is lost" in ran.err


def test_a_corrected_url_hears_the_end_once(tool, webhook, check, scan, fake_time):
    webhook.status = 401
    assert tool.sync().exit_code == 3
    webhook.status, tool.config["notify"][0] = 200, {"url": f"{webhook.url}/new"}

    for status in ("fail", "pass", "pass"):
        scan(check, status)
        assert tool.sync().ok

    assert [each["type"] for each in webhook.received] == ["failure", "success"]


def test_an_entry_that_is_dropped_leaves_nothing_to_those_beside_it(tool, webhook, mailbox, fake_time):
    tool.set("notify", [{"url": f"{webhook.url}/wrong"}, {"url": f"{mailbox.url}&to=team@shop.example"}])
    webhook.status = 401
    assert tool.sync().exit_code == 3
    fake_time.advance(minutes=1)
    del tool.config["notify"][0]

    assert tool.sync().ok

    assert mailbox.addresses == ["team@shop.example"]


def test_a_bad_address_holds_up_no_reminder(tool, collibra, table, mailbox, fake_time):
    collibra.add_responsibility(table, collibra.add_user("full@shop.example"))
    tool.config["notify"][1]["remind_after"] = "2d"

    for _ in range(5):
        assert tool.sync().exit_code == 3
        fake_time.advance(days=1)

    assert mailbox.addresses == [OWNER] * 3
