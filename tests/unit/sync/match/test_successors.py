import pytest

from integration.model import Check, Dataset
from integration.sync.match.successors import Candidate, Predecessor, Succession, find_successors
from integration.sync.plan.changes import PlannedCheck

TABLE = "dwh>shop>public>orders"
COLUMN = f"{TABLE}>id(column)"


def old(asset_id="old", subject=COLUMN, dataset="SHOP.PUBLIC.ORDERS", column="ID"):
    subjects = frozenset([subject] if subject else [])
    return Predecessor(asset_id=asset_id, name="No gaps", subjects=subjects, dataset=dataset, column=column)


def new(asset_id="new", name="No gaps", subject=COLUMN, table=TABLE, column="id"):
    dataset = Dataset(id="v4", name="orders", qualified_name="v4/shop/public/orders", path=("shop", "public", "orders"))
    check = Check(key=asset_id, id=asset_id, name=name, dataset=dataset, status="pass", column=column)
    return Candidate(PlannedCheck(check=check, asset_id=asset_id, adopted=False, subject=subject, unlinked=()), table)


@pytest.mark.parametrize(
    ("removed", "live", "is_match"),
    [
        (old(), new(), True),
        (old(dataset="", column=None), new(), True),
        (old(subject=TABLE), new(), True),
        (old(subject=None), new(subject=None, table=None), True),
        (old(), new(name="No nulls"), False),
        (old(), new(subject=f"{TABLE}>total(column)", column="total"), False),
        (old(subject=TABLE), new(subject=TABLE, column="total"), False),
        (old(subject="test>shop>public>orders>id(column)"), new(), False),
        (old(subject=None, dataset="shop.staging.orders"), new(), False),
    ],
)
def test_a_successor_has_the_same_table_column_and_name(removed, live, is_match):
    assert find_successors([removed], [live]) == {"old": Succession(live.row if is_match else None)}


@pytest.mark.parametrize(("removed", "live"), [([old()], [new(), new("twin")]), ([old(), old("twin")], [new()])])
def test_a_second_match_on_either_side_is_ambiguous(removed, live):
    assert set(find_successors(removed, live).values()) == {Succession(is_ambiguous=True)}
