"""Which table, column and dimensions a check is related to."""

import pytest

from integration.collibra.read import sweep as lookup
from integration.sandbox import ids
from tests.e2e.sync.helpers import ORDERS, cases, names, sync_and_verify

PREFIXES = "collibra.general.datasource_prefixes"


@pytest.fixture(params=["sweep", "targeted"])
def mode(request, monkeypatch, sandbox):
    """Runs a test in each way of reading Collibra, which the size of a tenant otherwise picks."""
    targeted = request.param == "targeted"
    monkeypatch.setattr(lookup, "_ALWAYS_TARGETED", 10**6 if targeted else 0)
    yield
    # The one-page searches for similar names have no cursor, and are the same in both modes.
    assert any({"nameMatchMode", "cursor"} <= each.query.keys() for each in sandbox.requests) == targeted


def test_a_table_is_matched_by_the_end_of_its_name(mode, tool, soda, collibra):
    # Soda's prefix and name, the table that is meant, and tables that only look like it.
    table = [
        ("dwh.raw", "ends", "sys>dwh>raw>ends", ["sys>olddwh>raw>ends", "sys>dwh>raw>ends2", "dwh>raw>ends>x"]),
        ("dwh.raw", "whole", "dwh>raw>whole", ["raw>whole"]),
        ("DWH.RAW", "CASED", "sys>dwh>raw>cased", []),
        ('"dwh"."r.aw"', '"Quoted Here"', "sys>dwh>r.aw>Quoted Here", []),
        ("dwh.raw", "quoted there", 'sys>[dwh]>`raw`>"quoted there"', []),
        ("dwh.raw", "spaced", "sys > dwh > raw > spaced", []),
        ("dwh.raw", "a.b%_&ü", "sys>dwh>raw>a.b%_&ü", ["sys>dwh>raw>a>b%_&ü"]),
        (None, "bare", "sys>bare", ["sys>threadbare"]),
        ("dwh.raw", "Twin", "sys>dwh>raw>Twin", []),
        ("dwh.raw", "TWIN", "sys>dwh>raw>TWIN", []),
        ("dwh.raw", "Maße", "sys>dwh>raw>maße", []),
        ("dwh.raw", "Masse", "sys>dwh>raw>masse", []),
        ("dwh.raw", "n" * 900, "sys>dwh>raw>" + "n" * 900, ["sys>dwh>raw>" + "n" * 901]),
    ]
    for prefix, name, meant, others in table:
        soda.add_check(soda.add_dataset(name, prefix), name)
        for each in (meant, *others):
            collibra.add_table(each)

    result = sync_and_verify(tool)

    assert [tool.related(name) for _, name, _, _ in table] == [[meant] for _, _, meant, _ in table]
    assert result.counts["table_relations_created"] == len(table)


def test_a_view_counts_and_a_table_in_its_source_is_preferred(mode, tool, soda, collibra):
    collibra.add_table("dwh>shop>public>view", type_id=ids.VIEW)
    collibra.add_table("new>shop>public>moved")
    for name in ("moved", "dropped"):
        collibra.add_table(f"old>shop>public>{name}", status_id=ids.MISSING_FROM_SOURCE)
    systems = {"view": "dwh", "moved": "new", "dropped": "old"}
    for name in systems:
        soda.add_check(soda.add_dataset(name), name)

    sync_and_verify(tool)

    for name, system in systems.items():
        assert tool.related(name) == [f"{system}>shop>public>{name}"]


def test_a_column_is_matched_in_every_spelling(mode, tool, soda, collibra, orders):
    spellings = {
        "id": "id(column)",
        "ID": "ID(column)",
        "TOTAL": "total(column)",
        '"Order ID"': "Order ID(column)",
        "id::text": "id(column)",
        '"Order ID"::numeric(10, 2)': "Order ID(column)",
        "total::text::timestamp with time zone": "total(column)",
        "no_suffix": "no_suffix",
        "spaced": " spaced (column)",
        "quoted": '"quoted"(column)',
    }
    for ending in set(spellings.values()) - {"id(column)", "total(column)"}:
        collibra.add_asset(f"{ORDERS}>{ending}", ids.COLUMN, ids.PHYSICAL_DOMAIN)
    collibra.add_table(f"{ORDERS}_old", ["id"])
    for column in spellings:
        soda.add_check(orders, column, column=column)

    result = sync_and_verify(tool)

    assert {each: tool.related(each) for each in spellings} == {
        column: [f"{ORDERS}>{ending}"] for column, ending in spellings.items()
    }
    assert (result.counts["column_relations_created"], result.counts["table_relations_created"]) == (len(spellings), 0)


def test_a_column_of_another_table_is_never_taken(mode, tool, soda, collibra, orders):
    archive = collibra.add_domain("Archive", ids.PHYSICAL_DOMAIN_TYPE)
    collibra.add_table("dwh>shop>public>ORDERS", ["cased"])
    collibra.add_table(ORDERS, ["archived", "id"], domain_id=archive, status_id=ids.MISSING_FROM_SOURCE)
    collibra.add_asset(f"{ORDERS}>moved(column)", ids.COLUMN, collibra.add_domain("Personal", ids.PHYSICAL_DOMAIN_TYPE))
    for column in ("cased", "archived", "id", "moved"):
        soda.add_check(orders, column, column=column)

    sync_and_verify(tool)

    assert [tool.related(each) for each in ("cased", "archived")] == [[ORDERS], [ORDERS]]
    assert tool.related("moved") == [f"{ORDERS}>moved(column)"]
    assert [each.source.domain_id for each in tool.asset("id").relations.values()] == [ids.PHYSICAL_DOMAIN]


def test_an_ambiguous_match_is_listed_and_never_guessed_until_a_prefix_decides(mode, tool, soda, collibra):
    for system in ("prod", "prod2"):
        collibra.add_table(f"{system}>shop>public>orders", ["id"])
    for datasource in ("live", "copy", "third"):
        soda.add_check(soda.add_dataset("orders", datasource=datasource), datasource, column="id")

    result = sync_and_verify(tool)
    assert [tool.related(name) for name in names(tool)] == [[], [], []]
    assert cases(result, PREFIXES)[1] == (
        "shop.public.orders (data source live): prod2>shop>public>orders, prod>shop>public>orders"
    )

    tool.set(PREFIXES, {"Live": "PROD", "copy": "prod2 > shop >", "third": "elsewhere"})
    result = sync_and_verify(tool)
    assert tool.related("live") == ["prod>shop>public>orders>id(column)"]
    assert tool.related("copy") == ["prod2>shop>public>orders>id(column)"]
    assert tool.related("third") == []
    assert "starts with elsewhere" in result.to_dict()["checks"][2]["not_linked"][0]


def test_skip_checks_leaves_out_datasets_with_no_single_table(mode, tool, soda, collibra, orders):
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", True)
    for system in ("a", "b"):
        collibra.add_table(f"{system}>shop>public>tied")
    for dataset in (orders, soda.add_dataset("tied"), soda.add_dataset("missing")):
        soda.add_check(dataset, dataset["name"])

    result = sync_and_verify(tool)

    assert names(tool) == ["orders"]
    assert (result.counts["datasets_skipped"], len(cases(result, "are skipped"))) == (2, 2)


def test_what_is_missing_is_one_warning_and_the_check_still_syncs(tool, soda, collibra, orders):
    collibra.add_asset(f"{ORDERS}>Total(column)", ids.COLUMN, ids.PHYSICAL_DOMAIN)
    unknown = soda.add_dataset("unknown")
    for number in "12":
        soda.add_check(unknown, f"no table {number}", attributes={"dimension": "Beauty, Validity"})
        soda.add_check(orders, f"no column {number}", column="nowhere")
    soda.add_check(orders, "ambiguous column", column="TOTAL")

    result = sync_and_verify(tool)

    assert [tool.values(name, ids.RESULT) for name in names(tool)] == [[True]] * 5
    assert [tool.related(name) for name in ("no table 1", "no column 1", "ambiguous column")] == [
        [],
        [ORDERS],
        [ORDERS],
    ]
    assert tool.related("no table 1", ids.METRIC_TO_DIMENSION) == ["Validity"]
    assert sorted(each["cases"] for each in result.to_dict()["warnings"]) == [
        ["Beauty"],
        [f"{ORDERS}: TOTAL: {ORDERS}>Total(column), {ORDERS}>total(column)"],
        [f"{ORDERS}: nowhere"],
        ["shop.public.unknown"],
    ]


@pytest.mark.parametrize("meta_domains", [set(), {ids.DIMENSIONS_DOMAIN, ids.PHYSICAL_DOMAIN}], ids=["plain", "meta"])
def test_built_in_and_ingested_domains_are_searched(mode, tool, soda, collibra, orders, meta_domains):
    collibra.meta_domains = meta_domains
    soda.add_check(orders, "A", column="id", attributes={"dimension": "Validity"})
    soda.add_check(orders, "B")

    sync_and_verify(tool)

    assert [tool.related(name, ids.COMPLIES_TO) for name in "AB"] == [[f"{ORDERS}>id(column)"], [ORDERS]]
    assert tool.related("A", ids.METRIC_TO_DIMENSION) == ["Validity"]


def test_a_check_is_related_to_each_of_its_dimensions(tool, soda, collibra, orders):
    collibra.add_asset("DQ>Freshness", ids.DIMENSION, ids.DIMENSIONS_DOMAIN, display_name="Freshness")
    collibra.add_asset("Validity", ids.DIMENSION, ids.SALES_DOMAIN)
    spellings = {
        " validity ": ["Validity"],
        "Accuracy,Validity, VALIDITY,": ["Accuracy", "Validity"],
        "freshness": ["DQ>Freshness"],
        ("Accuracy", "Timeliness"): ["Accuracy", "Timeliness"],
        "": [],
    }
    checks = [soda.add_check(orders, repr(each), attributes={"Dimension": each}) for each in spellings]

    sync_and_verify(tool)
    assert {each: tool.related(repr(each), ids.METRIC_TO_DIMENSION) for each in spellings} == spellings

    for check in checks:
        check["attributes"] = {"dimension": "Accuracy"}
    sync_and_verify(tool)
    assert [tool.related(name, ids.METRIC_TO_DIMENSION) for name in names(tool)] == [["Accuracy"]] * len(checks)


def test_the_relation_moves_to_the_column_once_collibra_has_it(tool, soda, collibra):
    soda.add_check(soda.add_dataset("orders"), "late", column="id")
    table = collibra.add_table(ORDERS)
    tool.sync()
    assert tool.related("late") == [ORDERS]
    collibra.add_column(table, "id")

    sync_and_verify(tool)

    assert tool.related("late") == [f"{ORDERS}>id(column)"]


def test_a_relation_outlasts_a_new_ambiguity_but_not_its_datasets_move_to_an_unknown_table(
    tool, soda, collibra, orders
):
    soda.add_check(orders, "linked")
    tool.sync()

    collibra.add_table("copy>shop>public>orders")
    sync_and_verify(tool)
    assert tool.related("linked") == [ORDERS]

    orders.update(name="orders_v2", qualifiedName="shop.public.orders_v2")
    sync_and_verify(tool)
    assert tool.related("linked") == []


def test_one_relation_type_can_serve_both_tables_and_dimensions(tool, soda, orders):
    tool.set("collibra.relation_types.check_to_dq_dimension_relation_type", ids.COMPLIES_TO)
    soda.add_check(orders, "check", attributes={"dimension": "Completeness"})

    sync_and_verify(tool)

    assert tool.related("check") == ["Completeness", ORDERS]


def test_a_run_that_dies_between_a_rename_and_its_relation_is_completed(tool, sandbox, soda, orders):
    soda.add_check(orders, "check")
    sync_and_verify(tool)
    orders.update(name="payments", qualifiedName="shop.public.payments")
    sandbox.faults.add("status", "collibra", "DELETE", times=None, status=503)
    assert tool.sync().exit_code == 1
    sandbox.faults.clear()

    sync_and_verify(tool)

    assert tool.related("check") == []
