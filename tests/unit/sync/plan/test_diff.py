import pytest

from integration.collibra.model import CatalogAsset, ExistingAsset
from integration.model import Owner, Ownership
from integration.sync.plan.desired import DesiredAsset, DesiredDataset, DesiredRelations, DesiredValue
from integration.sync.plan.diff import diff_asset, diff_dataset
from tests.unit.sync.catalog import STEWARD, SYNC, Catalog, attribute_type, dataset

LINK_A, LINK_B = (f"https://cloud.soda.io/checks/{name}" for name in "ab")


def compare(catalog, **desired):
    existing = ExistingAsset(id="asset", name="name", display_name="name", domain="domain", contents=catalog)
    asset = DesiredAsset(
        kind="check", id="asset", type="type", domain="domain", dataset="orders", label="label", **desired
    )
    return diff_asset(asset, existing, frozenset([SYNC]))


@pytest.mark.parametrize(
    ("ownership", "stored", "desired", "changes", "warns"),
    [
        (Ownership.ALWAYS, [], "a", [(None, "a")], False),
        (Ownership.ALWAYS, [], None, [], False),
        (Ownership.ALWAYS, [("a", STEWARD)], "a", [], False),
        (Ownership.ALWAYS, [("a", STEWARD)], "b", [("a", "b")], False),
        (Ownership.ALWAYS, [("a", STEWARD)], None, [("a", None)], False),
        (Ownership.ALWAYS, [("a", SYNC), ("b", SYNC)], "a", [("b", None)], False),
        (Ownership.OWN_ACCOUNT, [("a", SYNC)], "b", [("a", "b")], False),
        (Ownership.OWN_ACCOUNT, [("a", STEWARD)], "a", [], False),
        (Ownership.OWN_ACCOUNT, [("a", STEWARD)], "b", [], True),
        (Ownership.OWN_ACCOUNT, [("a", STEWARD)], None, [], False),
        (Ownership.OWN_ACCOUNT, [("a", STEWARD), ("b", SYNC)], None, [("b", None)], False),
        (Ownership.SAME_LINK, [(LINK_B, STEWARD)], LINK_A, [(None, LINK_A)], False),
        (Ownership.SAME_LINK, [(LINK_B, SYNC)], LINK_A, [(LINK_B, LINK_A)], False),
        (Ownership.SAME_LINK, [(LINK_A, STEWARD), (LINK_B, STEWARD)], LINK_A, [], False),
    ],
)
def test_values(ownership, stored, desired, changes, warns):
    catalog = Catalog()
    for value, author in stored:
        catalog.add_value("asset", "Text", value, author)

    change, warnings = compare(catalog, values=(DesiredValue(attribute_type("Text"), desired, ownership),))

    assert ([(each.old, each.new) for each in change.values] if change else []) == changes
    assert bool(warnings) == warns


@pytest.mark.parametrize(
    ("stored", "desired", "changes"),
    [
        ([], "a", ["+a"]),
        ([("a", "target", STEWARD)], "a", []),
        ([("a", "target", SYNC)], "b", ["+b", "-a"]),
        ([("a", "target", STEWARD)], "b", ["+b"]),
        ([("a", "target", SYNC), ("a", "target", STEWARD)], "a", ["-a"]),
        ([("a", "source", SYNC)], "a", ["+a"]),
    ],
)
def test_relations(stored, desired, changes):
    catalog = Catalog()
    for other, own_end, author in stored:
        catalog.add_relation("asset", "type", own_end, other, author)
    relations = DesiredRelations("table", "type", "target", (CatalogAsset(desired, desired),))

    change, _ = compare(catalog, relations=(relations,))

    assert ([("-" if each.id else "+") + each.other for each in change.relations] if change else []) == changes


def test_a_dataset_is_updated_only_where_it_differs():
    first, second = Owner("user", "1", "one"), Owner("user", "2", "two")
    existing = dataset(owners=(first, second), attributes={"tier": "1", "team": "Sales"})

    assert diff_dataset(DesiredDataset(dataset=existing, owners=(second, first), attributes={"tier": 1})) is None
    update = diff_dataset(DesiredDataset(dataset=existing, owners=(first,), attributes={"tier": 1, "team": ""}))
    assert (update.owners, update.attributes) == ((first,), (("team", "Sales", ""),))
