"""The first runs on a catalog that Soda's script has left."""

import json
from dataclasses import dataclass, field

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, active_names, cases, link, names, script_asset, sync_and_verify
from tests.support import CUSTOM_MAPPING, warnings_of

LINK_KEY = "collibra.attribute_types.check_cloud_url_attribute"
UNKNOWN = "0197377f-e595-7434-82c7-3ce1499ac620"
JUNK = {
    "collibra.responsibilities.owner_role_id": "abc-123",
    "collibra.attribute_types.check_last_run_date_attribute": UNKNOWN,
    "collibra.attribute_types.collira_row_count_attribute": "",
    "collibra.relation_types.check_to_dq_dimension_relation_type": UNKNOWN,
    "collibra.domains.soda_collibra_domain_mapping": json.dumps({"Sales": UNKNOWN}),
    CUSTOM_MAPPING: json.dumps({"description": ids.DESCRIPTION, "business_impact": UNKNOWN}),
}
RESULTS = {"pass": [True], "warn": [False], "fail": [False]}


@dataclass
class Left:
    """What the script left, as asset ids."""

    # By check id.
    current: dict = field(default_factory=dict)
    of_deleted_checks: set = field(default_factory=set)
    leftovers: set = field(default_factory=set)
    stewards_own: str = ""
    annotated: str = ""


def script_name(check, dataset, newer):
    if not newer:
        return f"{check['name']}___{dataset['name']}"
    parts = (*dataset["qualifiedName"].split("."), check.get("column"))
    return f"{'-'.join(filter(None, parts)).upper()} {check['name']}"


def leave_catalog(tool, soda, collibra):
    left, taken, tables = Left(), set(), collibra.catalog_tables(soda)
    for number, check in enumerate(soda.checks.values()):
        dataset = soda.datasets[check["datasets"][0]["id"]]
        name = script_name(check, dataset, newer=number % 2)
        if name in taken:
            left.leftovers.add(script_asset(collibra, f"{name} {number}"))
            continue
        taken.add(name)
        if number % 25 == 0:
            left.leftovers.add(script_asset(collibra, f"Before the rename: {name}", check["cloudUrl"], score=50))
            gone = soda.cloud_url("checks", f"deleted-{number}")
            left.of_deleted_checks.add(script_asset(collibra, f"Deleted: {name}", gone, score=75))
        asset = left.current[check["id"]] = script_asset(collibra, name, check["cloudUrl"], score=97.5)
        collibra.add_relation(ids.COMPLIES_TO, tables[dataset["id"]], asset, by=ids.SYNC_ACCOUNT)
    left.stewards_own = collibra.add_asset("A steward's metric", ids.METRIC, ids.DEFAULT_DOMAIN)
    left.annotated = next(iter(left.current.values()))
    collibra.add_attribute(left.annotated, ids.DESCRIPTION, "A steward's note")
    collibra.add_relation(ids.METRIC_TO_DIMENSION, left.annotated, ids.DIMENSIONS["Accuracy"])
    for key, value in JUNK.items():
        tool.set(key, value)
    return left


@pytest.fixture
def left(request, tool, soda, collibra):
    if getattr(request, "param", "") == "recorded":
        soda.load(request.getfixturevalue("reference") / "recorded" / "soda-cloud-earlier.json")
    else:
        orders = soda.add_dataset("orders")
        for name, column in [("Filled", "id"), ("Has rows", None), ("Filled", "total"), ("Fresh", None)]:
            soda.add_check(orders, name, "fail", column, tested=8, failed=1)
    left = leave_catalog(tool, soda, collibra)
    soda.add_check(soda.add_dataset("added since"), "New", tested=274_577, failed=3_331)
    return left


def stored(tool):
    return {asset.id: asset.name for asset in tool.assets()}


def unordered(result):
    document = result.to_dict()
    for change in document["changes"]:
        change["attributes"].sort(key=repr)
        change["relations"].sort(key=repr)
    return document


def preview_and_run(tool, **options):
    """Shows that the preview writes nothing and tells all that the run then does."""
    preview = unordered(tool.sync(dry_run=True, **options))
    assert tool.sandbox.writes() == []
    result = tool.sync(**options)
    done = unordered(result)
    for part in ("changes", "counts", "held", "leftovers", "warnings", "dataset_updates", "exit_code"):
        assert preview[part] == done[part], part
    written = sum(len(each.body) for each in tool.sandbox.writes())
    own_fields = sum(bool(each["fields"]) or each["action"] == "delete" for each in preview["changes"])
    assert written == own_fields + sum(len(each["attributes"] + each["relations"]) for each in preview["changes"])
    return result


@pytest.mark.parametrize("left", ["small", "recorded"], indirect=True)
def test_the_first_run_adopts_and_does_what_its_preview_said(tool, soda, collibra, left):
    # The recorded results are old, and every one of them should arrive.
    tool.set("results.stale_after_days", 36500)
    before = stored(tool)

    result = preview_and_run(tool)

    assert result.ok
    after, document = stored(tool), result.to_dict()
    assert before.items() <= after.items()
    retired = {asset.id for asset in tool.assets() if asset.status_id == ids.OBSOLETE}
    assert retired == left.of_deleted_checks | left.leftovers
    assert not any(collibra.values(each, ids.RESULT) for each in retired)
    assert len(after.keys() - before.keys()) == len(soda.checks) - len(left.current) > 1
    assert {each["id"]: each["asset_id"] for each in document["checks"] if each["adopted"]} == left.current
    ambiguous = {case.split()[0] for case in cases(result, "keep their existing links")}
    for check_id, asset in left.current.items():
        check = soda.checks[check_id]
        assert collibra.asset(asset).display_name == check["name"].strip()
        assert collibra.values(asset, ids.RESULT) == RESULTS.get(check["evaluationStatus"], [])
        # A dataset with no prefix fits several tables, and then the script's relation to the table stays.
        placed = soda.datasets[check["datasets"][0]["id"]]["qualifiedName"] not in ambiguous
        (subject,) = collibra.related(asset, ids.COMPLIES_TO)
        assert subject.endswith("(column)") == (placed and "column" in check)
    assert {each["asset_id"] for each in document["leftovers"]} == left.leftovers
    assert collibra.values(left.annotated, ids.DESCRIPTION) == ["A steward's note"]
    assert collibra.related(left.annotated, ids.METRIC_TO_DIMENSION) == ["Accuracy"]
    assert tool.values("New", ids.PASSING_FRACTION) == [98.79]
    assert [key for key in JUNK if key not in warnings_of(result)] == [key for key, junk in JUNK.items() if not junk]
    tool.assert_in_sync()


def test_the_printed_preview_names_each_asset_and_its_fate(tool, left):
    ran = tool.command("--dry-run")

    for line in (
        "New: 2, changed: 3, adopted: 3, leftovers: 2, removed: 3,",
        "~ Has rows (adopted)",
        "Name: SHOP-PUBLIC-ORDERS Has rows → Has rows",
        "Passing Fraction: 97.5 → 87.5",
        f"unlink from {ORDERS}",
        "- Deleted: Filled___orders (retire)",
        "? Before the rename: Filled___orders: its check has another asset, Filled___orders",
        "? Filled___orders 2: it has no link to a Soda check",
    ):
        assert line in ran.out


@pytest.mark.parametrize("policy", ["delete", "retire", "keep"])
def test_leftovers_are_cleared_through_the_plan_and_the_guard(tool, collibra, left, policy):
    def gone():
        assets = {asset.id: asset for asset in tool.assets()}
        retired = {key for key, asset in assets.items() if asset.status_id == ids.OBSOLETE}
        assert not any(collibra.values(each, ids.RESULT) for each in retired)
        return before.keys() - assets.keys(), retired

    tool.set("removal", {"on_removed": policy, "max_assets": 1})
    before, going = stored(tool), left.leftovers | (set() if policy == "keep" else left.of_deleted_checks)

    held = preview_and_run(tool, retire_leftovers=True)
    assert (held.exit_code, held.counts["held"], gone()) == (3, len(going), (set(), set()))
    assert f"--allow-removals {len(going)}" in str(held)

    assert preview_and_run(tool, retire_leftovers=True, allow_removals=len(going)).ok
    assert gone() == ((going, set()) if policy == "delete" else (set(), going))
    assert tool.sync().counts["leftovers"] == 0
    assert tool.sandbox.writes() == []


@pytest.mark.parametrize("link_type", ["", UNKNOWN])
def test_creates_are_held_while_no_link_attribute_is_usable(tool, soda, left, link_type):
    before = stored(tool)
    tool.set(LINK_KEY, link_type)

    result = preview_and_run(tool)

    assert (result.exit_code, result.counts["held"], stored(tool)) == (3, len(soda.checks), before)
    assert LINK_KEY in result.to_dict()["held"][0]["reason"]

    tool.set(LINK_KEY, ids.URL)
    assert sync_and_verify(tool).counts["checks_adopted"] == len(left.current)


@pytest.mark.parametrize("policy", ["retire", "delete"])
def test_clearing_the_old_assets_frees_the_held_creates(tool, soda, collibra, left, policy):
    tool.set("removal.on_removed", policy)
    tool.set(LINK_KEY, "")
    astray = script_asset(collibra, "Astray", domain=collibra.add_domain("Former"))
    tool.sync(retire_leftovers=True)

    result = tool.sync()
    assert (result.exit_code, active_names(tool)) == (3, ["A steward's metric", "Astray"])
    assert cases(result, "outside the configured domains") == ["Astray"]

    collibra.remove_asset(astray)
    assert sync_and_verify(tool).counts["checks_created"] == len(soda.checks)


def test_the_derived_id_wins_and_else_the_newest_of_the_syncs_account(tool, soda, collibra, orders):
    derived = soda.add_check(orders, "derived")
    tool.sync()
    ours = tool.asset("derived").id
    newest = soda.add_check(orders, "newest")
    other = collibra.add_user("script@shop.example")
    leftovers = {script_asset(collibra, "a", derived["cloudUrl"]), script_asset(collibra, "b", newest["cloudUrl"])}
    last = script_asset(collibra, "newer", newest["cloudUrl"])
    script_asset(collibra, "c", newest["cloudUrl"], by=other)
    script_asset(collibra, "d", soda.cloud_url("checks", "deleted"), by=other)

    result = sync_and_verify(tool)

    assert (tool.asset("derived").id, tool.asset("newest").id) == (ours, last)
    assert {each["asset_id"] for each in result.to_dict()["leftovers"]} == leftovers
    assert names(tool) == ["a", "b", "c", "d", "derived", "newest"]
    assert active_names(tool) == ["c", "d", "derived", "newest"]
    assert cases(result, "previous_accounts") == ["c", "d"]


def test_a_link_is_recognised_in_any_spelling(tool, soda, collibra, orders):
    spellings = [
        "{url}",
        "See {url}.",
        "({url})",
        "<p><a target=_blank href='{url}/history?a=1&amp;b=2'>View in Soda</a></p>",
        link("https://cloud.soda.io/checks/{id}"),
    ]
    assets = []
    for number, spelling in enumerate(spellings):
        check = soda.add_check(orders, str(number))
        assets.append(script_asset(collibra, f"{number}___orders"))
        value = spelling.format(url=check["cloudUrl"], id=check["id"])
        collibra.add_attribute(assets[-1], ids.URL, value, by=ids.SYNC_ACCOUNT)
    odd = soda.add_check(orders, "odd id", id="a b/ü", cloudUrl=None)
    assets.append(script_asset(collibra, "odd___orders", soda.cloud_url("checks", "a%20b%2F%C3%BC")))

    sync_and_verify(tool)

    assert [asset.id for asset in tool.assets()] == assets
    assert names(tool) == ["0", "1", "2", "3", "4", odd["name"]]


def test_an_adopted_asset_keeps_its_full_name_and_waits_where_that_is_taken(tool, soda, collibra, orders):
    check = soda.add_check(orders, "Filled")
    same_name = script_asset(collibra, "Filled___orders", check["cloudUrl"], domain=ids.SALES_DOMAIN)
    asset = collibra.asset(script_asset(collibra, "Filled___orders", check["cloudUrl"]))
    check["name"], orders["attributes"] = "Renamed", {"rulebook": "Sales"}

    result = preview_and_run(tool)
    assert (asset.display_name, asset.domain_id) == ("Renamed", ids.DEFAULT_DOMAIN)
    assert cases(result, "full name is taken") == ["Filled___orders, in Sales"]
    tool.assert_in_sync()

    collibra.remove_asset(same_name)
    sync_and_verify(tool)
    assert (asset.name, asset.domain_id) == ("Filled___orders", ids.SALES_DOMAIN)
