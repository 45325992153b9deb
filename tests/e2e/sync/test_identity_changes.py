"""Assets stay with their checks when ids, URLs or accounts change, and stewards' assets stay their own."""

import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan
from tests.e2e.sync.helpers import ORDERS, active_names, attribute_of, cases, link, names, script_asset, sync_and_verify


def test_new_ids_for_many_checks_stay_held_until_allowed(tool, soda, orders):
    checks = [soda.add_check(orders, f"check {number}") for number in range(100)]
    tool.sync()
    for check in checks[:40]:
        soda.remove_check(check)
        soda.add_check(orders, check["name"])

    assert [(tool.sync().exit_code, len(active_names(tool))) for _ in range(2)] == [(3, 140)] * 2
    assert (tool.sync(allow_removals=40).exit_code, len(active_names(tool))) == (0, 100)


def set_url(soda, kind, item, with_organisation):
    key = item["id"]
    item["cloudUrl"] = soda.cloud_url(kind, key) if with_organisation else f"https://cloud.soda.io/{kind}/{key}"


def set_url_form(soda, with_organisation):
    for kind, items in (("datasets", soda.datasets), ("checks", soda.checks)):
        for each in items.values():
            set_url(soda, kind, each, with_organisation)


@pytest.mark.parametrize("at_first", [True, False])
def test_assets_are_kept_when_the_url_gains_or_loses_its_organisation(tool, soda, orders, at_first):
    tool.set("removal.on_removed", "delete")
    kept, deleted_later, deleted_meanwhile = (soda.add_check(orders, name) for name in ("kept", "later", "meanwhile"))
    set_url_form(soda, at_first)
    tool.sync()
    asset = tool.asset("kept").id
    set_url_form(soda, not at_first)
    soda.remove_check(deleted_meanwhile)
    kept["name"] = "renamed"

    assert sync_and_verify(tool).counts["checks_created"] == 0
    assert (names(tool), tool.asset("renamed").name) == (
        ["later", "renamed"],
        f"shop.public.orders>renamed {asset[-8:]}",
    )

    soda.remove_check(deleted_later)
    set_url_form(soda, at_first)
    sync_and_verify(tool)
    assert [each.id for each in tool.assets()] == [asset]


@pytest.mark.parametrize("text", ["See also {}", "{}"])
def test_a_stewards_metric_that_links_to_a_check_is_never_adopted(tool, soda, collibra, orders, text):
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "check")
    metric = collibra.add_asset("Revenue KPI", ids.METRIC, ids.DEFAULT_DOMAIN)
    collibra.add_attribute(metric, ids.URL, text.format(link(check["cloudUrl"])))
    before = collibra.dump()["Soda Checks/Revenue KPI"]

    sync_and_verify(tool)
    assert names(tool) == ["Revenue KPI", "check", "stays"]
    soda.remove_check(check)
    sync_and_verify(tool)

    assert collibra.dump()["Soda Checks/Revenue KPI"] == before


@pytest.mark.parametrize("adopted", [False, True])
@pytest.mark.parametrize("cause", ["deleted", "excluded"])
def test_a_stewards_copy_of_an_asset_is_never_deleted(tool, soda, collibra, orders, adopted, cause):
    tool.set("removal", {"on_removed": "delete", "on_excluded": "delete"})
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "check", metricType="rowCount")
    if adopted:
        script_asset(collibra, "check___orders", check["cloudUrl"])
    tool.sync()
    copy = collibra.add_asset("Copy", ids.METRIC, ids.DEFAULT_DOMAIN)
    for value in tool.asset("check").attributes:
        collibra.add_attribute(copy, value.type_id, value.value)
    before = collibra.dump()["Soda Checks/Copy"]
    sync_and_verify(tool, retire_leftovers=True)
    if cause == "deleted":
        soda.remove_check(check)
    tool.set("soda.general.sync_monitors", False)

    result = sync_and_verify(tool, retire_leftovers=True)

    assert (names(tool), collibra.dump()["Soda Checks/Copy"]) == (["Copy", "stays"], before)
    assert cases(result, "another account created") == ["Copy"]


def test_the_creator_of_derived_assets_counts_as_an_earlier_account(tool, soda, collibra, orders):
    check = soda.add_check(orders, "check", column="id")
    tool.sync()
    collibra.account = collibra.add_user("oauth-application@shop.example")
    check["column"] = "total"

    sync_and_verify(tool)

    assert tool.related("check") == [f"{ORDERS}>total(column)"]


@pytest.mark.parametrize(("suffix", "is_kept"), [("", True), ("?old", False)])
def test_a_link_with_the_right_target_keeps_its_text(tool, soda, collibra, orders, suffix, is_kept):
    url = soda.add_check(orders, "check")["cloudUrl"]
    asset = collibra.asset(script_asset(collibra, "check___orders", url))
    scripts = f'<a href="{url}{suffix}" target="_blank">View check in Soda</a>'
    collibra.change_attribute(attribute_of(asset, ids.URL).id, scripts, by=ids.SYNC_ACCOUNT)

    sync_and_verify(tool)

    assert tool.values("check", ids.URL) == [scripts if is_kept else link(url)]


@pytest.mark.parametrize("at_first", [True, False], ids=["loses", "gains"])
@pytest.mark.parametrize("checks_too", [False, True], ids=["dataset", "dataset and checks"])
def test_assets_are_kept_when_only_one_datasets_url_changes(tool, soda, orders, at_first, checks_too):
    soda.add_check(soda.add_dataset("customers"), "other")
    check = soda.add_check(orders, "check")
    set_url_form(soda, at_first)
    tool.sync()
    before = [each.id for each in tool.assets()]
    set_url(soda, "datasets", orders, not at_first)
    if checks_too:
        set_url(soda, "checks", check, not at_first)
    soda.set_result(check, "fail")

    sync_and_verify(tool)
    assert [each.id for each in tool.assets()] == before
    assert tool.values("check", ids.RESULT) == [False]

    set_url_form(soda, at_first)
    sync_and_verify(tool)
    assert [each.id for each in tool.assets()] == before


def test_a_steward_who_published_a_scan_keeps_their_own_assets(tool, soda, collibra, orders):
    collibra.account = ids.STEWARD
    assert publish_scan(scan(item()), tool.config).ok
    collibra.account = ids.SYNC_ACCOUNT
    for name, url in (("Live", soda.add_check(orders, "check")["cloudUrl"]), ("Gone", soda.cloud_url("checks", "x"))):
        collibra.add_attribute(collibra.add_asset(name, ids.METRIC, ids.DEFAULT_DOMAIN), ids.URL, link(url))

    sync_and_verify(tool)

    assert active_names(tool) == ["A", "Gone", "Live", "check"]


def test_a_link_that_an_unlisted_account_rewrote_still_identifies_its_asset(tool, soda, collibra, orders):
    soda.add_check(orders, "check")
    tool.sync()
    before = [each.id for each in tool.assets()]
    set_url_form(soda, with_organisation=False)

    for account in ("second@shop.example", "third@shop.example"):
        collibra.account = collibra.add_user(account)
        assert tool.sync(datasets="orders").ok

    assert [each.id for each in tool.assets()] == before


def test_the_scripts_asset_of_a_deleted_check_goes_when_the_url_has_lost_its_organisation(tool, soda, collibra, orders):
    soda.add_check(orders, "stays")
    tool.sync()
    script_asset(collibra, "gone___orders", soda.cloud_url("checks", "gone"))
    set_url_form(soda, with_organisation=False)

    sync_and_verify(tool)

    assert active_names(tool) == ["stays"]
