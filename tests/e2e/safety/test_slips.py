"""Mistakes in the config that would remove assets or leave them behind."""

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks, names
from tests.e2e.sync.helpers import cases

DOMAIN_KEY = "collibra.domains.soda_collibra_default_domain"


def test_a_mistaken_key_holds_every_removal_whatever_the_options(tool, soda):
    gone, emptied = add_checks(tool.sandbox, 2)
    assert tool.sync().ok
    soda.remove_check(gone)
    emptied["attributes"] = {}
    soda.set_result(emptied, "fail")
    tool.set("removals.on_removed", "retire")

    result = tool.sync(allow_removals=100)

    (hold,) = result.to_dict()["held"]
    assert (result.exit_code, len(hold["changes"]), "removals" in hold["reason"]) == (3, 2, True)
    assert [result.counts[f"{kind}_deleted"] for kind in ("checks", "relations")] == [0, 0]
    assert (tool.values("orders 001", ids.DESCRIPTION), tool.values("orders 001", ids.RESULT)) == (["Fine"], [False])
    del tool.config["removals"]
    assert (tool.sync().exit_code, names(tool)) == (0, ["orders 001"])


def test_a_mistaken_key_needs_attention_with_nothing_to_hold(tool):
    add_checks(tool.sandbox, 1)
    tool.set("removals.on_removed", "retire")
    assert (tool.sync().exit_code, names(tool)) == (3, ["orders 000"])


def test_retired_assets_do_not_dilute_the_share(tool, soda):
    tool.set("removal.on_removed", "retire")
    checks = add_checks(tool.sandbox, 60)
    assert tool.sync().ok
    for check in checks[:48]:
        soda.remove_check(check)
    assert tool.sync(allow_removals=48).ok
    for check in checks[48:59]:
        soda.remove_check(check)
    (hold,) = tool.sync().to_dict()["held"]
    assert hold["reason"].startswith("11 of 12 managed assets would be removed")


def test_an_asset_left_in_the_wrong_domain_is_reported_after_a_week(tool, soda, collibra, fake_time):
    gone, _ = add_checks(tool.sandbox, 2)
    tool.set(
        DOMAIN_KEY, collibra.add_domain("Wrong", collibra.domains[ids.DEFAULT_DOMAIN].type_id, ids.GOVERNANCE_COMMUNITY)
    )
    assert tool.sync().ok
    soda.remove_check(gone)
    tool.set(DOMAIN_KEY, ids.DEFAULT_DOMAIN)
    asset = tool.asset("orders 000")

    fake_time.advance(days=6)
    assert cases(tool.sync(), "outside the configured") == []
    fake_time.advance(days=2)
    assert cases(tool.sync(datasets=["orders"]), "outside the configured") == []
    assert cases(tool.sync(), "outside the configured") == [f"{asset.name} (id {asset.id})"]

    collibra.change_asset(asset.id, domain_id=ids.DEFAULT_DOMAIN)
    assert (cases(tool.sync(), "outside the configured"), names(tool)) == ([], ["orders 001"])
