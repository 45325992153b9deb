from dataclasses import replace

import pytest

from integration.collibra.model import RelationUse
from integration.collibra.resolve.relation_uses import FormerUse
from integration.identity import asset_id
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Origin, classify
from tests.unit.sync.catalog import RESOLVED, STEWARD, SYNC, Catalog, check

KEY, DELETED = check("a").key, check("b").key
FOREIGN = asset_id(("cloud", "other"), "a")
OBSOLETE = RESOLVED.retired_status
DERIVED, ADOPTED, LEFTOVER = Origin.DERIVED, Origin.ADOPTED, Origin.LEFTOVER


def asset(key, links="a", home="/o/shop", values=("Result", "Last Sync Date"), creator=SYNC, **fields):
    stored = [("URL", f"https://cloud.soda.io{home}/checks/{each}") for each in links]
    stored += [(each, {"Result": True, "Last Sync Date": 1772323200000}[each]) for each in values]
    return key, stored, {"creator": creator, **fields}


def catalog_of(assets):
    """The assets are created in the order given."""
    catalog = Catalog()
    for key, values, fields in assets:
        catalog.add_asset(key, **fields)
        for type_id, value in values:
            catalog.add_value(key, type_id, value, fields["creator"])
    return catalog


COPY = asset("copy", creator=STEWARD)
STEWARDS_OWN = asset("own", values=["Result"], creator=STEWARD)
BY_SCRIPT = [asset("old", creator="script"), asset("new", creator="script")]


@pytest.mark.parametrize(
    ("assets", "kept", "leftovers"),
    [
        ([asset("script")], "script", []),
        ([asset(KEY), asset("script")], KEY, ["script"]),
        ([asset("old"), asset("new")], "new", ["old"]),
        ([asset("old"), asset("new", status=OBSOLETE)], "old", ["new"]),
        ([asset("script", home="")], "script", []),
        ([asset("two links", links="ab")], None, []),
        ([asset("other check", links="b")], None, []),
        ([asset("script"), COPY], "script", []),
        ([asset(KEY), COPY], KEY, []),
        (BY_SCRIPT, "new", ["old"]),
        ([STEWARDS_OWN], None, []),
        ([asset("no link", links="")], None, ["no link"]),
    ],
)
def test_which_asset_a_check_keeps_and_which_are_leftovers(assets, kept, leftovers):
    planned = catalog_of(assets).planned([check("a")])

    assert getattr(planned.catalog.by_key.get(KEY), "id", None) == kept
    assert [each.name for each in planned.plan.leftovers] == leftovers


# The assets, and the origin, check_key, is_retired and counts of the last one.
CLASSIFIED = [
    ([asset(KEY)], (DERIVED, KEY, False, True)),
    ([asset(KEY, links="")], (DERIVED, KEY, False, True)),
    ([asset(KEY, creator="earlier account")], (DERIVED, KEY, False, True)),
    ([asset(KEY, values=["Last Sync Date"])], (DERIVED, KEY, False, True)),
    ([asset(KEY, values=["Result"])], (DERIVED, KEY, False, True)),
    ([asset(KEY, links="", values=[])], (DERIVED, KEY, False, True)),
    # Retiring removes the last-sync date if it cannot set the status.
    ([asset(KEY, values=[])], (DERIVED, KEY, True, False)),
    ([asset(KEY, status=OBSOLETE)], (DERIVED, KEY, False, True)),
    ([asset(KEY, status=OBSOLETE, values=[])], (DERIVED, KEY, True, False)),
    ([asset(DELETED, links="b")], (DERIVED, DELETED, False, True)),
    ([asset("script")], (ADOPTED, KEY, False, True)),
    ([asset("script", links="b")], (ADOPTED, DELETED, False, True)),
    ([asset(KEY), asset("script")], (LEFTOVER, KEY, False, False)),
    ([asset("old"), asset("new", status=OBSOLETE)], (LEFTOVER, KEY, False, False)),
    ([asset("no link", links="")], (LEFTOVER, None, False, False)),
    ([asset(FOREIGN, home="/o/other")], (Origin.OTHER_SYNC, FOREIGN, False, True)),
    ([asset("two links", links="ab")], (Origin.STEWARD, None, False, False)),
    ([asset("no link", links="", creator=STEWARD)], (Origin.STEWARD, None, False, False)),
    ([STEWARDS_OWN], (Origin.STEWARD, KEY, False, False)),
    ([asset(KEY), COPY], (Origin.STEWARD, KEY, False, False)),
    ([asset("script"), COPY], (Origin.STEWARD, KEY, False, False)),
]


@pytest.mark.parametrize(("assets", "expected"), CLASSIFIED)
def test_what_an_asset_is(assets, expected):
    *_, last = catalog_of(assets).classified([check("a")]).assets.values()

    assert (last.origin, last.check_key, last.is_retired, last.counts) == expected


@pytest.mark.parametrize("assets", [assets for assets, _ in CLASSIFIED] + [BY_SCRIPT, [asset("script", home="")]])
def test_after_a_sync_the_same_assets_count_with_and_without_a_source(assets):
    catalog = catalog_of(assets)
    catalog.sync([check("a")])

    with_source = catalog.classified([check("a")])
    without_source = classify(with_source.state, KnownChecks(), with_source.resolved, with_source.staleness)

    assert with_source.by_key[KEY].counts
    assert [each.id for each in without_source.counted()] == [each.id for each in with_source.counted()]


@pytest.mark.parametrize(
    ("asset_type", "relation", "tables"),
    [
        ("rule", ("complies to", "target", "orders", SYNC), {"orders"}),
        ("rule", ("complies to", "target", "customers>id", STEWARD), {"customers"}),
        ("rule", ("complies to", "source", "orders", SYNC), set()),
        ("rule", ("mentions", "target", "orders", SYNC), set()),
        ("rule", ("measured by", "target", "orders>id", SYNC), set()),
        ("metric", ("measured by", "target", "orders>id", SYNC), {"orders"}),
        ("metric", ("complies to", "target", "orders", SYNC), {"orders"}),
        ("metric", ("graded by", "source", "orders", SYNC), set()),
    ],
)
def test_earlier_relation_types_give_subjects_only_until_the_conversion(asset_type, relation, tables):
    former = [
        FormerUse(RelationUse("measured by", "target"), "subject", allowed=False),
        FormerUse(RelationUse("graded by", "source"), "dimension", allowed=False),
    ]
    catalog = catalog_of([asset(KEY, type=asset_type)])
    catalog.add_relation(KEY, *relation)

    classified = catalog.classified(resolved=replace(RESOLVED, check_type="rule", former_relations=former))

    assert classified.subjects_of(catalog.assets[KEY]) == (catalog.relations(KEY) if tables else [])
    assert classified.tables_of(catalog.assets[KEY]) == tables


@pytest.mark.parametrize(
    ("values", "uses_percent", "score"),
    [
        ({}, True, None),
        ({}, False, None),
        ({"Passing Fraction": 0}, False, 0),
        ({"Passing Fraction": 95}, True, 95),
        ({"Passing Fraction": 0.95}, False, 95),
        ({"Passing Fraction": 1}, True, 1),
        ({"Passing Fraction": 1}, False, 100),
        ({"Passing Fraction": 0.95, "Loaded Rows": 100, "Rows Failed": 5}, True, 95),
        ({"Passing Fraction": 0.4, "Data Quality Score": 50}, True, 50),
        ({"Passing Fraction": 0.4, "Data Quality Score": 50}, False, 50),
    ],
)
def test_a_stored_score_is_read_in_the_configured_scale(values, uses_percent, score):
    catalog = Catalog()
    catalog.add_asset(KEY)
    for type_id, value in values.items():
        catalog.add_value(KEY, type_id, value, SYNC)

    classified = catalog.classified(resolved=replace(RESOLVED, uses_percent=uses_percent))

    assert classified.assets[KEY].result.score == score
