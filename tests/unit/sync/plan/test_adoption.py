import pytest

from integration.collibra.model import CurrentState, ExistingAsset
from integration.sync.plan.adoption import adopt, find_leftovers
from tests.unit.sync.plan.catalog import SCOPE, SYNC, Catalog, check

KEY = check("a").key
WITHOUT_ORGANISATION = ("cloud", "cloud.soda.io")


def asset(name, links=("a",), scope=SCOPE, status="accepted", domain="default", created_on=0):
    links = frozenset((scope, each, scope == SCOPE) for each in links)
    return ExistingAsset(name, name, name, domain, status, SYNC, created_on, Catalog(), links=links)


@pytest.mark.parametrize(
    ("state", "kept", "leftovers"),
    [
        ({"linked": [asset("script")]}, "script", []),
        ({"linked": [asset("script")], "derived": [asset(KEY)]}, KEY, ["script"]),
        ({"linked": [asset("old"), asset("new", created_on=1)]}, "new", ["old"]),
        ({"linked": [asset("old"), asset("new", created_on=1, status="retired")]}, "old", ["new"]),
        ({"linked": [asset("script", scope=WITHOUT_ORGANISATION)]}, "script", []),
        ({"linked": [asset("two links", links="ab")]}, None, []),
        ({"linked": [asset("other check", links="b")]}, None, []),
        ({"linked": [asset("steward"), asset("script")], "created_by_people": {"steward"}}, "script", []),
        ({"linked": [asset("steward", domain="other")], "created_by_people": {"steward"}}, None, []),
        ({"unlinked": [asset("no link", links=())]}, None, ["no link"]),
    ],
)
def test_which_asset_a_check_keeps_and_which_are_leftovers(state, kept, leftovers):
    current = CurrentState(frozenset([SCOPE]), frozenset([SYNC]), **state)

    adoption = adopt(current, frozenset([KEY]), {"default"}, "retired")

    assert getattr(adoption.asset_of(KEY), "id", None) == kept
    assert [each.name for _, each in find_leftovers(adoption, current, frozenset([KEY]))] == leftovers
