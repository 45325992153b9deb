"""Rebasing a dataset update on what someone changed in Soda during the run."""

import pytest

from integration.model import Owner
from integration.sync.plan.changes import AttributeUpdate, DatasetUpdate
from integration.sync.plan.write_back import rebased
from tests.unit.sync.catalog import dataset


def owners(letters):
    return tuple(Owner("user", letter, f"{letter}@shop.example") for letter in letters)


@pytest.mark.parametrize(
    ("read", "planned", "current", "expected"),
    [
        pytest.param("a", "ab", "a", "ab", id="nothing changed"),
        pytest.param("a", "ab", "ac", "abc", id="an added owner stays"),
        pytest.param("ac", "abc", "a", "ab", id="a revoked owner is not put back"),
        pytest.param("a", "ab", "ab", "ab", id="the same owner was added"),
        pytest.param("a", "b", "ac", "bc", id="only the planned owner is removed"),
        pytest.param("ab", "b", "a", "a", id="the last owner stays"),
        pytest.param("a", "", "a", "", id="no owners were planned"),
        pytest.param("a", "", "ac", "c", id="an added owner stays although none was planned"),
    ],
)
def test_only_the_planned_difference_of_owners_is_applied(read, planned, current, expected):
    update = DatasetUpdate(dataset=dataset(owners=owners(read)), owners=owners(planned))

    result = rebased(update, dataset(owners=owners(current)))

    assert sorted(result.owners, key=lambda each: each.id) == list(owners(expected))
    assert result.dataset.owners == owners(current)


def test_an_update_of_attributes_gets_their_current_values_and_no_owners():
    planned = (AttributeUpdate("team", "Sales", "Finance"), AttributeUpdate("tier", "1", "2"))
    read = dataset(owners=owners("a"), attributes={"team": "Sales", "tier": "1"})
    current = dataset(owners=owners("b"), attributes={"team": "Support", "note": "New"})

    result = rebased(DatasetUpdate(dataset=read, attributes=planned), current)

    assert result == DatasetUpdate(dataset=current, attributes=(("team", "Support", "Finance"), ("tier", None, "2")))
