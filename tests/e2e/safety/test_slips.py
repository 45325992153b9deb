"""Mistakes in the config that would remove assets or leave them behind."""

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks
from tests.e2e.sync.helpers import active_names, cases

DOMAIN_KEY = "collibra.domains.soda_collibra_default_domain"


def test_retired_assets_do_not_dilute_the_share(tool, soda):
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
    assert (cases(tool.sync(), "outside the configured"), active_names(tool)) == ([], ["orders 001"])
