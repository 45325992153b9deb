"""Who is told, from the start of a failure to its end."""

import re

import pytest

from integration.sandbox import ids

OWNER = "owner@shop.example"


def titles(webhook):
    return [
        (each["title"].removeprefix("Data quality: ").partition(" in ")[0], each["type"]) for each in webhook.received
    ]


def test_a_holder_gets_one_mail_about_their_own_tables(tool, soda, collibra, table, owner, check, scan, mailbox):
    member, inherited = (collibra.add_user(f"{name}@shop.example") for name in ("member", "inherited"))
    group = collibra.add_group("CRM", [member, collibra.add_user("left@shop.example", enabled=False)])
    collibra.add_responsibility(collibra.add_table("dwh>shop>public>customers"), group)
    collibra.add_responsibility(table, owner, ids.DATA_STEWARD_ROLE)
    collibra.add_responsibility(table, collibra.add_user(None))
    collibra.add_responsibility(ids.WAREHOUSE_COMMUNITY, inherited, ids.DATA_STEWARD_ROLE)
    soda.add_check(soda.add_dataset("customers"), "Second", "fail")
    scan(check, "fail")
    tool.set("notify", [{"url": f"{mailbox.url}&to=to@shop.example", "roles": [" OWNER", ids.DATA_STEWARD_ROLE]}])

    assert f"{OWNER} (notify.0)" in tool.command("--dry-run").out
    assert mailbox.received == []
    tool.sync()

    assert {each: re.findall(r"Failing: (.+)", mailbox.text_for(each)) for each in mailbox.addresses} == {
        OWNER: ["No gaps"],
        "member@shop.example": ["Second"],
        "inherited@shop.example": ["Second", "No gaps"],
    }
    assert "because you hold the role Data Steward" in mailbox.text_for("inherited@shop.example")


@pytest.mark.parametrize("has_table", [True, False])
@pytest.mark.parametrize("to", ["&to=team@shop.example", ""])
def test_a_check_without_a_role_holder(tool, soda, collibra, check, mailbox, has_table, to):
    if has_table:
        collibra.add_table("dwh>shop>public>returns")
    soda.add_check(soda.add_dataset("returns"), "Orphan", "fail")
    tool.set("notify", [{"url": mailbox.url + to, "roles": "Owner"}])

    ran = tool.command()

    assert (ran.code, mailbox.addresses) == (0, ["team@shop.example"] if to else [])
    assert bool(re.search(r"nobody is told.*\n  shop.public.returns: Orphan", ran.err)) == (not to)


def test_entries_with_one_url_share_a_digest_of_their_datasets(tool, soda, check, scan, webhook):
    for name in ("events.v2", "pay"):
        soda.add_check(soda.add_dataset(name), name, "fail")
    scan(check, "fail")
    tool.set("notify", [{"url": webhook.url, "datasets": globs} for globs in (["SHOP.*.orders"], "events.v2, ordrs")])

    assert "nobody is told (1):\n  ordrs" in tool.command().err

    (body,) = webhook.received
    assert re.findall("Failing: (.*)", body["message"]) == ["events.v2", "No gaps"]


@pytest.mark.parametrize(
    ("end", "words"),
    [("pass", "Recovered"), ("delete", "Removed while failing"), ("exclude", "Removed while failing")],
)
def test_whoever_heard_the_start_hears_the_end(tool, soda, collibra, table, orders, check, scan, mailbox, end, words):
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner", "datasets": "orders"}])
    soda.add_check(soda.add_dataset("other", attributes={"collibra_sync": True}), "Other", "pass")
    scan(check, "fail")
    assert tool.sync().ok
    collibra.remove_responsibility(collibra.responsibilities_by_resource[table][0].id)
    scan(check, "notEvaluated")
    assert tool.sync().ok
    mailbox.received.clear()
    tool.config["notify"][0]["datasets"] = "other"
    if end == "pass":
        scan(check, "pass")
    elif end == "delete":
        soda.remove_check(check)
    else:
        tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)

    assert tool.sync(allow_removals=2).ok

    assert f"{words}: No gaps" in mailbox.text_for(OWNER)
    assert "because you were told when the failure began" in mailbox.text_for(OWNER)


def test_only_the_last_recovery_is_a_success(tool, soda, orders, check, scan, webhook):
    tool.set("notify", [{"url": webhook.url}])
    other = soda.add_check(orders, "Other", "fail")
    for each, status in ((check, "fail"), (check, "pass"), (other, "pass")):
        scan(each, status)
        assert tool.sync().ok

    assert titles(webhook) == [("2 failing", "failure"), ("1 recovered", "failure"), ("1 recovered", "success")]
    assert "Other failures that are still open: 1." in webhook.received[1]["message"]


@pytest.mark.parametrize(
    ("setting", "days"), [({}, [7, 14]), ({"remind_after": "5d"}, [5, 10, 15]), ({"remind_after": " Never"}, [])]
)
def test_a_loaded_failure_is_only_repeated(tool, soda, orders, webhook, fake_time, history_url, setting, days):
    tool.set("notify", [{"url": webhook.url, **setting}])
    soda.add_check(orders, "Old", "fail")
    reminded = []
    for day in range(16):
        assert tool.sync().ok
        reminded += [day] * (len(webhook.received) - len(reminded))
        fake_time.advance(days=1)

    assert reminded == days
    assert set(titles(webhook)) <= {("1 still failing", "failure")}


def test_failures_of_different_days_share_a_reminder(tool, soda, orders, check, scan, webhook, fake_time):
    tool.set("notify", [{"url": webhook.url}])
    scan(check, "fail")
    for day in range(15):
        if day == 3:
            soda.add_check(orders, "Later", "fail")
        assert tool.sync().ok
        fake_time.advance(days=1)

    assert [title for title, _ in titles(webhook)] == ["1 failing", "1 failing", "1 still failing", "2 still failing"]


def test_an_interrupted_first_load_announces_nothing(tool, sandbox, soda, orders, webhook):
    tool.set("notify", [{"url": webhook.url}])
    tool.set("tuning.batch_size", 2)
    for number in range(6):
        soda.add_check(orders, f"Old {number}", "fail")
    sandbox.faults.add("status", "collibra", "POST", times=None, after=2, status=503)
    assert not tool.sync().ok
    sandbox.faults.clear()

    assert tool.sync().ok
    assert (len(tool.assets()), webhook.received) == (6, [])


def test_a_former_holder_hears_the_end_through_a_changed_url(tool, collibra, table, check, scan, mailbox):
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner"}])
    scan(check, "fail")
    assert tool.sync().ok
    collibra.remove_responsibility(collibra.responsibilities_by_resource[table][0].id)
    tool.config["notify"][0]["url"] += "&name=Quality"
    mailbox.received.clear()

    for status in ("fail", "pass", "pass"):
        scan(check, status)
        assert tool.sync().ok

    assert "Recovered: No gaps" in mailbox.text_for(OWNER)


def test_a_deleted_domain_holds_up_no_message(tool, soda, collibra, owner, check, scan, mailbox):
    domain = collibra.add_domain("Old")
    collibra.add_table("dwh>shop>public>legacy", domain_id=domain)
    collibra.add_responsibility(ids.WAREHOUSE_COMMUNITY, owner)
    tool.set("notify", [{"url": mailbox.url, "roles": "Owner"}])
    legacy = soda.add_check(soda.add_dataset("legacy"), "Old", "fail")
    assert tool.sync().ok
    mailbox.received.clear()
    soda.remove_check(legacy)
    collibra.remove_domain(domain)
    scan(check, "fail")

    assert tool.sync().ok

    assert "Failing: No gaps" in mailbox.text_for(OWNER)


def test_a_new_recipient_is_not_taken_for_the_one_who_heard_the_start(tool, check, scan, mailbox):
    tool.set("notify", [{"url": f"{mailbox.url}&to=old@shop.example"}])
    scan(check, "fail")
    assert tool.sync().ok
    tool.set("notify", [{"url": f"{mailbox.url}&to=new@shop.example", "roles": "Owner"}])
    mailbox.received.clear()
    scan(check, "pass")

    assert tool.sync().ok

    assert mailbox.addresses == [OWNER]
