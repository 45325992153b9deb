"""What --dry-run prints."""

from datetime import UTC, datetime, timedelta

import pytest

from integration.sandbox import ids
from tests.e2e.report import failures
from tests.support import BANNER


def preview(tool, *flags, code=0):
    ran = tool.command("--dry-run", *flags)
    assert ran.code == code
    assert tool.sandbox.writes() == []
    assert BANNER not in ran.text
    return ran.out


def test_the_counts_come_first_and_then_each_change_under_its_dataset(next_day):
    counts, transitions, customers, orders, products = (each.splitlines() for each in preview(next_day).split("\n\n"))

    assert transitions[0] == "Transitions (1 recovered, 1 removed):"

    assert counts == [
        "Dry run: nothing was written.",
        "New: 1, changed: 2, adopted: 0, leftovers: 0, removed: 1, owners changed: 0, unchanged: 16, unlinked: 2",
    ]
    assert customers[:2] == ["shop.public.customers", "  ~ E-mail address is well formed"]
    assert "      Name: E-mail is valid → E-mail address is well formed" in customers
    assert orders[:2] == [
        "shop.public.orders",
        "  + Currency is known: pass, linked to dwh>shop>public>orders>currency(column)",
    ]
    assert {
        "  ~ Every order has a customer",
        "      Result: false → true",
        "      Open Incidents: #42 Guest checkout drops the customer id (investigating) → (none)",
    } <= set(orders)
    assert products[:3] == [
        "shop.public.products",
        "  - Legacy code is filled (retire): its check is no longer in Soda",
        "      Status: Candidate → Obsolete",
    ]
    assert all(line.endswith(" → (none)") for line in products[3:])


def test_only_a_verbose_preview_has_the_values_of_a_new_asset(next_day):
    values = {"      Domain: Sales", "      link to dimension Validity"}

    assert not values & set(preview(next_day).splitlines())
    assert values <= set(preview(next_day, "--verbose").splitlines())


@pytest.mark.parametrize(
    ("count", "flags", "shown", "left_out"),
    [(20, [], 20, None), (23, [], 20, 3), (23, ["--verbose"], 23, None), (23, ["--summary"], 0, None)],
)
def test_ordinary_changes_are_sampled(tool, soda, count, flags, shown, left_out):
    for number in range(count):
        soda.add_check(soda.add_dataset(f"table_{number}"), "loaded")

    lines = preview(tool, *flags).splitlines()

    assert lines[1].startswith(f"New: {count},")
    assert sum(line.startswith("  + ") for line in lines) == shown
    assert sum(line.startswith("shop.") for line in lines) == shown
    assert [line for line in lines if line.startswith("Other changes")] == (
        [f"Other changes, which --verbose and the reports list: {left_out}."] if left_out else []
    )


def test_the_sample_leaves_out_no_removal_and_no_change_of_owners(next_day, soda):
    orders = next(each for each in soda.datasets.values() if each["name"] == "orders")
    soda.set_owners(orders, [])
    for number in range(30):
        soda.add_check(orders, f"check {number}")

    lines = preview(next_day).splitlines()

    assert sum(line.startswith(("  + ", "  ~ ")) for line in lines) == 20
    assert "  - Legacy code is filled (retire): its check is no longer in Soda" in lines
    assert "  @ Owners added in Soda: sales.steward@shop.example, warehouse.owner@shop.example" in lines


def test_changes_in_collibra_do_not_use_up_the_sample_of_those_in_soda(tool, soda, collibra):
    orders = soda.add_dataset("orders")
    for number in range(30):
        soda.add_check(orders, f"check {number}")
    collibra.catalog_tables(soda)
    soda.define_attribute("area", "text")
    tool.set("dataset_attributes", {"domain": "area"})

    assert sum(line.startswith("  @ ") and "area" in line for line in preview(tool).splitlines()) == 1


def test_a_long_list_of_additions_is_cut(tool, soda, collibra):
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "stays")
    check = soda.add_check(orders, "goes")
    tool.sync()
    for number in range(30):
        collibra.add_attribute(tool.asset("goes").id, ids.DESCRIPTION, f"Note {number}")
    soda.remove_check(check)

    out = preview(tool, "--summary")

    assert out.count("Added by others") == 5
    assert "and 25 more additions that are not copied, which --verbose lists" in out
    assert preview(tool, "--summary", "--verbose").count("Added by others") == 30


def test_changes_in_soda_show_old_and_new(shop_tool):
    out = preview(shop_tool, "--verbose")

    assert "owners changed: 4" in out
    assert "@ Owners added in Soda: Finance, " in out
    assert "@ criticality in Soda: (none) → High" in out


def test_changes_of_dates_alone_fold_into_one_line(shop_tool, fake_time):
    shop_tool.sync()
    fake_time.advance(days=1)

    assert preview(shop_tool).splitlines()[2:] == [
        "",
        "Only the last-sync or last-run date changes on 19 of the changed checks.",
    ]


def test_holds_and_leftovers_are_named(next_day):
    failures.hold_removals(next_day)
    failures.add_leftover(next_day)

    out = preview(next_day, code=3)

    assert "leftovers: 1, removed: 0" in out
    assert "  ! Legacy code is filled (retire is held)" in out
    assert "  ! old___orders (retire is held): it is a leftover" in out
    assert "  ? old___orders: it has no link to a Soda check" in out


def test_an_adopted_asset_is_marked(tool, soda, collibra):
    check = soda.add_check(soda.add_dataset("orders"), "loaded")
    asset = collibra.add_asset("loaded___orders", ids.METRIC, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
    collibra.add_attribute(asset, ids.URL, check["cloudUrl"], by=ids.SYNC_ACCOUNT)

    out = preview(tool)

    assert "New: 0, changed: 1, adopted: 1" in out
    assert "  ~ loaded (adopted)" in out


def test_datasets_of_one_name_stay_apart(tool, soda):
    places = ("eu", "us", "us")
    datasets = [soda.add_dataset("orders", datasource=place) for place in places]
    for dataset in datasets:
        soda.add_check(dataset, "loaded")

    assert {line for line in preview(tool).splitlines() if line.startswith("shop")} == {
        "shop.public.orders (eu)",
        *(f"shop.public.orders (us, {dataset['id']})" for dataset in datasets[1:]),
    }


def test_a_long_text_is_shown_where_it_changes(tool, soda):
    check = soda.add_check(soda.add_dataset("orders"), "loaded", definition="word " * 200 + "limit 5")
    tool.sync()
    check["definition"] = "word " * 200 + "limit 9"

    (line,) = [line for line in preview(tool).splitlines() if "Predicate" in line]

    assert "limit 5 → …" in line
    assert line.endswith("limit 9")
    assert len(line) < 120


def test_a_failed_dry_run_prints_no_plan(shop_tool):
    failures.refuse_sign_in(shop_tool)

    assert preview(shop_tool, code=1) == ""


def test_a_summary_has_only_the_counts_the_removals_and_the_owners(next_day, soda):
    orders = next(each for each in soda.datasets.values() if each["name"] == "orders")
    soda.set_owners(orders, [])
    orders["attributes"]["criticality"] = "Low"
    failures.add_leftover(next_day)

    full, summary = preview(next_day).splitlines(), preview(next_day, "--summary").splitlines()

    assert summary[:2] == full[:2]
    assert summary[2:-2] == [
        "",
        "shop.public.orders",
        "  @ Owners added in Soda: sales.steward@shop.example, warehouse.owner@shop.example",
        "",
        "shop.public.products",
        "  - Legacy code is filled (retire): its check is no longer in Soda",
        "",
        "Assets whose dataset is not known",
        "  - old___orders (retire): it is a leftover",
    ]


def test_a_summary_needs_a_dry_run(shop_tool):
    ran = shop_tool.command("--summary")

    assert (ran.code, shop_tool.sandbox.requests) == (2, [])
    assert "--summary needs --dry-run" in ran.err


def test_the_column_is_named_where_checks_share_a_name(tool, soda):
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "Is filled", column="id")
    removed = soda.add_check(orders, "Is filled", column="code")
    tool.sync()
    soda.remove_check(removed)
    soda.add_check(orders, "Is unique", column="id")

    titles = [line for line in preview(tool).splitlines() if line.startswith(("  -", "  +"))]

    assert titles == [
        "  - Is filled [column code] (retire): its check is no longer in Soda",
        "  + Is unique: pass, not linked",
    ]


def test_a_removal_names_the_check_of_the_same_name_that_stays(tool, soda):
    orders = soda.add_dataset("orders")
    soda.add_check(orders, "Is filled", column="id")
    tool.sync()
    staying = tool.asset("Is filled").id
    # With two of them, neither has a successor.
    removed = [soda.add_check(orders, "Is filled", column="id") for _ in range(2)]
    tool.sync()
    for check in removed:
        soda.remove_check(check)

    assert f"Another check with this name stays, in the asset {staying}." in preview(tool, "--summary")


@pytest.mark.parametrize(
    ("status", "stale_after_days", "shown"),
    [
        ("fail", None, "fail (stale)"),
        ("pass", None, "stale"),
        ("pass", 90, "pass"),
        ("notEvaluated", 90, "not evaluated"),
    ],
)
def test_a_new_asset_is_listed_with_the_result_that_it_will_show(tool, soda, status, stale_after_days, shown):
    tool.set("results.stale_after_days", stale_after_days)
    soda.scan_time = datetime.now(UTC) - timedelta(days=40)
    soda.add_check(soda.add_dataset("orders"), "Is loaded", status)

    assert f"  + Is loaded: {shown}, not linked" in tool.command("--dry-run").out.splitlines()
