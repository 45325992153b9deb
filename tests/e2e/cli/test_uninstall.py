import pytest

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan


@pytest.fixture
def tables(sandbox, tool, fake_time):
    """Soda Cloud has three assets, of which one is retired. Soda Core has a passing check on the first table."""
    soda, collibra = sandbox.soda, sandbox.collibra
    orders, payments = (soda.add_dataset(name) for name in ("orders", "payments"))
    soda.add_check(orders, "Cloud fails", status="fail")
    soda.add_check(payments, "Cloud passes")
    gone = soda.add_check(payments, "Gone")
    found = collibra.catalog_tables(soda)
    collibra.assign(ids.TABLE, ids.RESULT)
    tool.set("table_summary", {"result_attribute": ids.RESULT})
    tool.set("collibra.general.datasource_prefixes", {"shop": "dwh"})
    assert tool.sync().ok
    soda.remove_check(gone)
    assert tool.sync().counts["checks_retired"] == 1
    current = scan(item("Core passes", outcome="pass", column=None), dataTimestamp=fake_time.now().isoformat())
    assert publish_scan(current, tool.config).ok
    return found[orders["id"]], found[payments["id"]]


def names(tool):
    return sorted(asset.display_name for asset in tool.assets())


def summaries(sandbox, tables):
    return [sandbox.collibra.values(table, ids.RESULT) for table in tables]


@pytest.mark.parametrize("flags", [(), ("--allow-removals", 2), ("--dry-run",)])
def test_nothing_is_written_unless_the_count_is_allowed(sandbox, tool, tables, flags):
    ran = tool.command("--uninstall", *flags)

    assert (ran.code, sandbox.writes()) == (3, [])
    assert "--allow-removals 3." in ran.err


@pytest.mark.parametrize(("flags", "code"), [((), 3), (("--allow-removals", 3), 0)])
def test_a_dry_run_lists_what_others_added(sandbox, tool, tables, flags, code):
    sandbox.collibra.add_comment(tool.asset("Gone").id, "Keep for the audit")

    ran = tool.command("--uninstall", "--dry-run", *flags)

    assert (ran.code, sandbox.writes()) == (code, [])
    assert "Keep for the audit" in ran.out


def test_only_this_sources_assets_and_summaries_go(sandbox, tool, tables, tmp_path):
    sandbox.collibra.add_asset("A steward's", ids.METRIC, ids.DEFAULT_DOMAIN)
    assert summaries(sandbox, tables) == [[False], [True]]

    ran = tool.command("--uninstall", "--allow-removals", 3, "--metrics-file", tmp_path / "metrics")

    assert (ran.code, names(tool)) == (0, ["A steward's", "Core passes"])
    assert summaries(sandbox, tables) == [[True], []]
    assert 'exit_code{source="uninstall"} 0' in (tmp_path / "metrics").read_text()
    assert "last_success" not in (tmp_path / "metrics").read_text()
    assert (tool.command("--uninstall").code, sandbox.writes()) == (0, [])


def test_another_organisations_assets_stay(sandbox, tool, tables):
    soda = sandbox.soda
    for dataset in list(soda.datasets.values()):
        soda.remove_dataset(dataset)
    assert tool.command("--uninstall", "--allow-removals", 9).code == 3
    before = names(tool)
    soda.organisation = "another"
    soda.add_check(soda.add_dataset("invoices"), "Of the second organisation")
    assert tool.sync().counts["checks_created"] == 1

    assert tool.command("--uninstall", "--allow-removals", 9).code == 0

    assert names(tool) == before
    assert len(before) == 4


def test_an_asset_outside_the_domains_or_without_a_link_stays_and_is_named(sandbox, tool, tables):
    collibra, moved = sandbox.collibra, tool.asset("Cloud passes")
    collibra.change_asset(moved.id, domain_id=collibra.add_domain("Elsewhere"))
    collibra.add_asset("No link", ids.METRIC, ids.DEFAULT_DOMAIN, by=moved.created_by)

    ran = tool.command("--uninstall", "--allow-removals", 9)

    assert names(tool) == ["Cloud passes", "Core passes", "No link"]
    assert "Cloud passes" in ran.err
    assert "No link" in ran.err
    tool.command("--uninstall", "--allow-removals", 9, "--retire-leftovers")
    assert names(tool) == ["Cloud passes", "Core passes"]


def test_soda_cores_assets_of_every_scan_go_without_credentials(sandbox, tool, tables):
    assert publish_scan(scan(item("Nightly"), definitionName="nightly"), tool.config).ok
    sandbox.collibra.add_asset("A steward's", ids.METRIC, ids.DEFAULT_DOMAIN)
    del tool.config["soda"]

    assert (tool.command("--uninstall", "core", "--allow-removals", 1).code, sandbox.writes()) == (3, [])
    assert tool.command("--uninstall", "core", "--allow-removals", 2).code == 0

    assert names(tool) == ["A steward's", "Cloud fails", "Cloud passes", "Gone"]


def test_a_stewards_url_on_one_asset_does_not_keep_a_scans_assets(sandbox, tool, tables):
    checks = (item(f"Nightly {number}", identity=f"{number:08x}") for number in range(5))
    assert publish_scan(scan(*checks, definitionName="nightly"), tool.config).ok
    sandbox.collibra.add_attribute(tool.asset("Nightly 0").id, ids.URL, "https://wiki.shop.example/orders")

    assert tool.command("--uninstall", "core", "--allow-removals", 6).code == 0

    assert names(tool) == ["Cloud fails", "Cloud passes", "Gone"]


def test_soda_clouds_assets_stay_if_a_later_account_wrote_all_their_links(sandbox, tool, tables):
    collibra = sandbox.collibra
    tool.set("collibra.attribute_types.check_cloud_url_attribute", collibra.add_attribute_type("Link to Soda"))
    collibra.account = collibra.add_user("oauth-application@shop.example")
    assert tool.sync().ok
    collibra.account = collibra.add_user("pipeline@shop.example")

    assert tool.command("--uninstall", "core", "--allow-removals", 9).code == 0

    assert names(tool) == ["Cloud fails", "Cloud passes", "Gone"]


def test_soda_cores_assets_cannot_be_told_apart_without_links(sandbox, tool, tables):
    tool.set("collibra.attribute_types.check_cloud_url_attribute", "")

    ran = tool.command("--uninstall", "core", "--allow-removals", 9)

    assert (ran.code, sandbox.writes()) == (2, [])
    assert "check_cloud_url_attribute" in ran.err


@pytest.mark.parametrize(
    ("key", "value"),
    [("collibra.domains.soda_collibra_default_domain", "Soda Check"), ("removals", {"on_removed": "retire"})],
)
def test_a_typo_in_the_config_stops_the_uninstall(sandbox, tool, tables, key, value):
    tool.set(key, value)

    assert (tool.command("--uninstall", "--allow-removals", 9).code, sandbox.writes()) == (2, [])
