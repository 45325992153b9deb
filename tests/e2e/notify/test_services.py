"""What each kind of service is sent, and what is said when it does not take it. `responses` lets no request out."""

import json
import logging
import re
import socket
import ssl
import sys
from datetime import UTC, datetime

import pytest
import responses
import trustme
from pydantic import SecretStr

from integration.config.schema import Http
from integration.history.notices import Audience, Notice
from integration.history.records import CheckState
from integration.notify.attempts import attempt_all
from integration.notify.causes import TIMED_OUT
from integration.notify.digest import Digest
from integration.notify.sending import send
from integration.util.concurrency import CancelToken
from tests.e2e.notify.conftest import mail_server

MARKUP = "<!channel> @here [a](https://x.example) www.x.example <a href='//x.example'>b</a>\r\nBcc: x@x.example n < 5"
TIME = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
NAMES = {"dataset": "shop.sales.orders", "dataset_name": "orders", "datasource": "shop", "asset_id": "a-1"}


def notice(check="missing_count(id) = 0", kind="failing", status="fail", **fields):
    since = TIME if status != "pass" else None
    state = CheckState(key=check, check=check, status=status, failing_since=since, **NAMES | fields)
    return Notice(kind=kind, state=state, queued_at=TIME)


def deliver(url, *notices, **http):
    digest = Digest([(Audience("you asked", ("0",)), notices or [notice()])], "https://collibra.example", None)
    return send(SecretStr(url), "0", digest, Http(**http))


def test_a_digest_shows_fifty_with_failures_first(webhook):
    recovered = [notice(f"A {n}", "recovered", "pass") for n in range(60)]
    facts = {
        "column": "id",
        "failed_rows": 1200,
        "loaded_rows": 5000,
        "definition": "checks for orders:\n  - a = 0",
        "last_run": TIME,
    }

    deliver(webhook.url, *recovered, notice("Z", soda_url="https://soda.example/c/1", **facts))

    (body,) = webhook.received
    assert body["title"] == "Data quality: 1 failing, 60 recovered in orders (shop)"
    assert body["message"].split("\n")[:9] == [
        "Failing: Z",
        "Table: shop.sales.orders, column id",
        "Data source: shop",
        "Rule: a = 0",
        "Failed rows: 1,200 of 5,000",
        "Last scan: 2026-03-01 09:30 UTC",
        "Failing since: 2026-03-01 09:30 UTC",
        "Collibra: https://collibra.example/asset/a-1",
        "Soda: https://soda.example/c/1",
    ]
    assert body["message"].endswith("And 11 more: 11 recovered.\nYou get this because you asked.")


def test_the_subject_counts_several_tables(webhook):
    deliver(webhook.url, notice("A"), notice("B", dataset="staging.sales.orders", datasource="staging"))
    assert webhook.received[0]["title"] == "Data quality: 2 failing in 2 tables (shop, staging)"


@responses.activate
@pytest.mark.parametrize("url", ["slack://T1/B2/C3", "gchat://space/key/token"])
def test_slack_and_google_chat_get_text(url):
    responses.post(re.compile(".*"), body="ok")

    assert deliver(url, notice(), notice(MARKUP)) is None

    sent = json.loads(responses.calls[0].request.body)
    text = sent.get("text") or sent["attachments"][0]["text"]
    assert "missing_count(id) = 0" in text
    assert not re.search(r"\\|<[!a]|@here|www\.", text)


@responses.activate
@pytest.mark.parametrize("url", ["workflow://teams.example:443/flow/signature", "pagerduty://key@token"])
def test_a_small_service_gets_one_message_with_the_worst(url):
    responses.post(re.compile(".*"), status=202, json={})

    assert deliver(url, *(notice(f"W{n}", status="warn") for n in range(60)), notice("Worst")) is None

    (call,) = responses.calls
    shown = len(re.findall("Warning: ", call.request.body))
    assert shown > 5
    assert re.search(f"Failing: Worst.*Warning: .*And {60 - shown} more.*you asked", call.request.body)


def test_a_check_on_one_line_names_its_data_source_if_there_are_several():
    notices = [notice("A"), notice("B", dataset="staging.sales.orders", datasource="staging")]
    text = Digest([(Audience("you asked", ("0",)), notices)], "", None).message(in_full=0).text
    assert text.startswith("Failing: A (orders in shop)\nFailing: B (orders in staging)\n")


@responses.activate
def test_telegram_keeps_the_line_between_checks():
    responses.post(re.compile(".*"), json={"ok": True})
    assert deliver("tgram://123456789:token/100", notice("A"), notice("B")) is None
    assert "</a>\r\n\u200b\r\n<b>Failing: B" in json.loads(responses.calls[0].request.body)["text"]


@responses.activate
def test_opsgenie_opens_an_alert():
    responses.post(re.compile(".*/v2/alerts"), status=202, json={"requestId": "1"})
    assert deliver("opsgenie://key") is None
    assert json.loads(responses.calls[0].request.body)["details"] == {"type": "failure"}


@pytest.mark.parametrize("url", ["json://{}/", "json://{}/?format=markdown", "json://{}/?format=html", "mmost://{}/t"])
def test_a_name_stays_text_in_a_chat(webhook, url):
    deliver(url.format(webhook.address), notice(MARKUP, column=MARKUP, dataset_name=MARKUP, definition=MARKUP))

    (body,) = webhook.received
    text = body.get("title", "") + (body.get("message") or body["text"])
    assert not re.search(r"<!|@here|\]\(https://x|https://x|www\.|<a href='|\nBcc", text)
    assert "https://collibra.example/asset/a-1" in text


def test_a_name_stays_text_in_a_mail(mailbox):
    deliver(f"{mailbox.url}&to=team@shop.example", notice(MARKUP, dataset_name="a\r\nBcc: x@x.example"))

    ((addresses, message),) = mailbox.received
    assert (addresses, message["Bcc"]) == (["team@shop.example"], None)
    assert message.get_body(("html",)).get_content().count("<a ") == 1
    assert "n < 5" in mailbox.text_for("team@shop.example")


@pytest.mark.parametrize("url", ["json://127.0.0.1:{}/hunter2", "mailto://127.0.0.1:{}?from=hunter2@shop.example"])
def test_the_cause_is_the_true_one(url, caplog):
    caplog.set_level(logging.DEBUG)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = url.format(silent.getsockname()[1])
        assert deliver(url, timeout_seconds=0.05) == TIMED_OUT
    assert deliver(url).cause == "The server is unreachable"
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(("start", "missing"), [("mailtos://", "STARTTLS"), ("mailto://me:hunter2@", "sign-in")])
def test_the_cause_names_what_a_mail_server_lacks(mailbox, start, missing):
    assert f"does not offer {missing}" in deliver(mailbox.url.replace("mailto://", start)).cause


def test_a_private_certificate_needs_the_ca_bundle(webhook, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := str(tmp_path / "ca.pem"))
    webhook.socket = context.wrap_socket(webhook.socket, server_side=True)
    with mail_server(context) as box:
        for url in (f"jsons://{webhook.address}/", box.url.replace("mailto", "mailtos")):
            assert "certificate is not trusted" in deliver(url).cause
            assert deliver(url, ca_bundle=bundle) is None
    assert (len(webhook.received), len(box.received)) == (1, 1)


def test_a_server_that_fails_is_not_tried_for_every_recipient(fake_time):
    tried = []
    failures = attempt_all(
        [f"{n}@shop.example" for n in range(20)],
        lambda address: tried.append(address) or TIMED_OUT,
        pytest.fail,
        Http(max_workers=1),
        CancelToken(),
    )
    assert (len(failures), len(tried)) == (20, 3)


def test_two_urls_in_one_value_are_both_used(tool, webhook, mailbox):
    tool.set(
        "notify", [{"url": f"{webhook.url},{mailbox.url}, {webhook.url}/b"}, {"url": mailbox.url, "roles": "Owner"}]
    )

    assert tool.command("--test-notify").code == 0
    assert (webhook.paths, mailbox.addresses) == (["/hunter2", "/hunter2/b"], ["sync@shop.example"])


@pytest.mark.parametrize("flags", [["--validate"], ["--debug"]])
@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ({"url": "nothing://hunter2"}, "Apprise does not accept"),
        ({"url": "json://127.0.0.1/a, nothing://hunter2"}, "Apprise does not accept"),
        ({"url": "hunter2"}, "Apprise does not accept"),
        ({"url": "json://127.0.0.1/hunter2", "roles": "Owner"}, "needs an e-mail URL"),
        ({"url": "mailto://me:hunter2#x@127.0.0.1"}, "%40, %23, %2F"),
        ({"url": "mailto://me:12?hunter2@127.0.0.1"}, "%40, %23, %2F"),
        ({"url:json://127.0.0.1/hunter2": "x"}, "Unknown key"),
        ({"url": "json://127.0.0.1/hunter2", "remind_after": "weekly"}, "is not a duration"),
    ],
)
def test_a_wrong_entry_exits_2_without_a_write_or_the_url(tool, sandbox, check, scan, flags, entry, error):
    tool.set("notify", [entry])
    scan(check, "fail")

    ran = tool.command(*flags)

    assert (ran.code, sandbox.writes()) == (2, [])
    assert error in ran.err
    assert "hunter2" not in ran.text


def test_an_unknown_role_exits_2(tool, check, mailbox):
    tool.set("notify", [{"url": mailbox.url, "roles": "Boss"}])
    ran = tool.command()
    assert (ran.code, 'no role named "boss"' in ran.err) == (2, True)


def test_without_the_extra_a_config_validates_but_does_not_run(tool, check, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    monkeypatch.delitem(sys.modules, "integration.notify.sending")
    tool.set("notify", [{"url": "json://127.0.0.1"}])

    assert tool.command("--validate").code == 0
    assert "soda-collibra-sync[notify]" in tool.command().err


def test_a_url_in_an_unset_variable_validates(tool):
    tool.set("notify", [{"url": "${UNSET_SMTP_URL}", "roles": ["Owner"]}])
    assert tool.command("--validate").code == 0
