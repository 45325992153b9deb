"""Digests of given transitions, sent to an SMTP server and an HTTP receiver."""

import json
import logging
import re
import socket
import sys
import time

import pytest
import responses

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.config import Purpose, load_config
from integration.errors import ConfigError
from integration.history.records import Transition
from integration.sandbox import ids
from integration.sync.notify import check_notify, notify, send_test_messages
from integration.util.concurrency import CancelToken

MARKUP = "<!channel> @everyone @here [a](https://x.example) <a href='//x.example'>b</a>\r\nBcc: x@x.example n < 5"


def transition(check="No gaps", table=None, **fields):
    if table:
        fields |= {"table_id": table.id, "table_name": table.name, "domain_id": table.domain}
    defaults = {"key": "a-1", "kind": "failing", "status": "fail", "asset_id": "a-1", "dataset": "shop.sales.orders"}
    return Transition(check=check, **{**defaults, **fields})


@pytest.fixture
def send(tool):
    def send(entries, transitions, dry_run=False):
        config = load_config({**tool.config, "notify": entries})
        client = CollibraClient(config, CancelToken())
        check_notify(client, config)
        return notify(transitions, client, config, dry_run)

    return send


@pytest.fixture
def table(collibra):
    def table(name, *holders):
        domain = collibra.add_domain(name, ids.PHYSICAL_DOMAIN_TYPE, ids.WAREHOUSE_COMMUNITY)
        asset = CatalogAsset(collibra.add_asset(name, ids.TABLE, domain), name, domain)
        for holder in holders:
            collibra.add_responsibility(asset.id, holder)
        return asset

    return table


def test_a_digest_shows_fifty_with_failures_first(send, webhook):
    recovered = [transition(f"A {n}", kind="recovered", status="pass") for n in range(60)]
    failing = transition("Z", column="id", failed_rows=1200, loaded_rows=5000, soda_url="https://soda.example/c/1")

    send([{"url": webhook.url}], [*recovered, failing])

    (body,) = webhook.received
    assert body["title"] == "Data quality checks: 1 failing, 60 recovered"
    first = r"Failing: Z\nTable: shop.sales.orders, column id\nFailed rows: 1,200 of 5,000\nCollibra: \S+/asset/a-1\n"
    assert re.match(first + "Soda: https://soda.example/c/1\n", body["message"])
    assert body["message"].count("Collibra: ") == 50
    assert body["message"].endswith("And 11 more.")


def test_entries_with_one_url_share_a_digest_of_their_datasets(send, webhook):
    entries = [{"url": webhook.url, "datasets": globs} for globs in (["SHOP.sales.*"], "orders, staff")]
    transitions = [transition(name, dataset=name) for name in ("shop.sales.orders", "shop.hr.staff", "shop.hr.pay")]

    assert send(entries, transitions).recipients == ("notify.0",)
    (body,) = webhook.received
    assert re.findall("Failing: (.*)", body["message"]) == ["shop.hr.staff", "shop.sales.orders"]


def test_a_holder_gets_one_mail_about_their_own_tables_and_nobody_gets_a_copy(send, mailbox, collibra, table):
    owner, member, inherited = (collibra.add_user(f"{name}@shop.example") for name in ("owner", "member", "inherited"))
    group = collibra.add_group("CRM", [member, collibra.add_user("left@shop.example", enabled=False)])
    orders, customers = table("orders", owner, collibra.add_user(None)), table("customers", group)
    collibra.add_responsibility(orders.id, owner, ids.DATA_STEWARD_ROLE)
    collibra.add_responsibility(ids.WAREHOUSE_COMMUNITY, inherited, ids.DATA_STEWARD_ROLE)
    url = f"{mailbox.url}&to=to@shop.example&cc=cc@shop.example&bcc=bcc@shop.example"
    transitions = [transition("First", table=orders), transition("Second", table=customers), transition("Unlinked")]

    sent = send([{"url": url, "roles": [" OWNER", ids.DATA_STEWARD_ROLE]}], transitions)

    assert sent.failures == ()
    assert {each: re.findall(r"Failing: (\w+)", mailbox.text_for(each)) for each in mailbox.addresses} == {
        "owner@shop.example": ["First"],
        "member@shop.example": ["Second"],
        "inherited@shop.example": ["First", "Second"],
    }
    assert "/asset/a-1" in mailbox.text_for("owner@shop.example")


def test_failed_deliveries_stop_no_other_and_show_no_url(send, mailbox, webhook, collibra, table, caplog):
    caplog.set_level(logging.DEBUG)
    addresses = ("a@shop.example, b@shop.example", "full@shop.example", "owner@shop.example")
    orders = table("orders", *map(collibra.add_user, addresses))
    entries = [{"url": f"{webhook.url}/refuse"}, {"url": mailbox.url, "roles": "Owner"}, {"url": webhook.url}]

    sent = send(entries, [transition(table=orders)])

    assert (len(sent.failures), len(webhook.received), mailbox.addresses) == (3, 1, ["owner@shop.example"])
    assert "hunter2" not in caplog.text + repr(sent)


def test_a_silent_server_is_not_awaited_for_every_holder(send, collibra, table, monkeypatch):
    monkeypatch.setattr("integration.util.clock.monotonic", time.monotonic)
    orders = table("orders", *(collibra.add_user(f"user{n}@shop.example") for n in range(20)))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"mailto://127.0.0.1:{silent.getsockname()[1]}?from=sync@shop.example&cto=0.05"
        sent = send([{"url": url, "roles": "Owner"}], [transition(table=orders)])

    assert len(sent.failures) == 20
    assert sum("for other recipients" in each for each in sent.failures) >= 15


@pytest.mark.parametrize("url", ["json://{}/", "json://{}/?format=markdown", "json://{}/?format=html", "mmost://{}/t"])
def test_a_name_stays_text_in_a_chat(send, webhook, url):
    send([{"url": url.format(webhook.address)}], [transition(MARKUP, column=MARKUP)])

    (body,) = webhook.received
    text = body.get("message") or body["text"]
    assert not re.search(r"<!|@everyone|@here|\]\(https|https://x|<a href='|\nBcc", text)
    assert re.search(r"http://127.0.0.1:\d+/asset/a-1", text)


@responses.activate
def test_slack_gets_our_links_and_no_other_markup(send):
    """The library `responses` answers in place of Slack, and lets no request out."""
    responses.post(re.compile(".*"), body="ok")

    assert send([{"url": "slack://T1/B2/C3"}], [transition(MARKUP)]).failures == ()

    text = json.loads(responses.calls[0].request.body)["attachments"][0]["text"]
    assert re.fullmatch(r"[^<]*<http://127.0.0.1:\d+/asset/a-1[^<]*", text)


def test_a_name_stays_text_in_a_mail(send, mailbox):
    send([{"url": f"{mailbox.url}&to=team@shop.example"}], [transition(MARKUP)])

    ((addresses, message),) = mailbox.received
    assert (addresses, message["Bcc"]) == (["team@shop.example"], None)
    assert message.get_body(("html",)).get_content().count("<a ") == 1
    assert "n < 5" in mailbox.text_for("team@shop.example")


def test_a_dry_run_names_the_recipients_and_sends_nothing(send, mailbox, webhook, collibra, table):
    orders = table("orders", collibra.add_user("owner@shop.example"))

    sent = send([{"url": webhook.url}, {"url": mailbox.url, "roles": "Owner"}], [transition(table=orders)], True)

    assert sent.recipients == ("notify.0", "owner@shop.example (notify.1)")
    assert webhook.received == mailbox.received == []


def test_a_test_message_goes_to_each_url_and_needs_no_other_section(mailbox, webhook):
    entries = [{"url": webhook.url}, {"url": mailbox.url, "roles": "Owner"}]

    sent = send_test_messages(load_config({"notify": entries}, Purpose.TEST_NOTIFY))

    assert (sent.failures, len(webhook.received), mailbox.addresses) == ((), 1, ["sync@shop.example"])


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ({"url": "nothing://hunter2"}, "notify.0.url:\n  Apprise does not accept"),
        ({"url": "hunter2"}, "Apprise does not accept"),
        ({"url": "json://127.0.0.1/hunter2", "roles": "Owner"}, "needs an e-mail URL"),
        ({"url": "mailto://127.0.0.1?from=hunter2@shop.example", "roles": "Boss"}, 'no role named "boss"'),
        ({"url:json://127.0.0.1/hunter2": "x"}, "Unknown key"),
        ({"url": "json://127.0.0.1/${hunter2}"}, "is not set"),
    ],
)
def test_a_wrong_entry_is_a_config_error_without_the_url(send, entry, error, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(ConfigError, match=error) as raised:
        send([entry], [])
    assert "hunter2" not in str(raised.value) + caplog.text


def test_without_the_extra_a_config_validates_but_does_not_run(send, tool, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    monkeypatch.delitem(sys.modules, "integration.sync.notify.delivery", raising=False)
    tool.set("notify", [{"url": "${UNSET_SMTP_URL}", "roles": ["Owner"]}])

    assert tool.command("--validate").code == 0
    with pytest.raises(ConfigError, match=r"soda-collibra-sync\[notify\]"):
        send([{"url": "json://127.0.0.1"}], [])
