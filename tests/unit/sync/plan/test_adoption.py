import pytest

from integration.collibra.model import CurrentState, ExistingAsset
from integration.identity import CheckLink
from integration.sync.match.adoption import adopt, find_leftovers
from tests.unit.sync.plan.catalog import SCOPE, SYNC, Catalog, check

KEY = check("a").key
WITHOUT_ORGANISATION = ("cloud", "cloud.soda.io")


def asset(name, links=("a",), scope=SCOPE, status="accepted", domain="default", created_on=0, creator=SYNC):
    links = frozenset(CheckLink(scope, each, WITHOUT_ORGANISATION) for each in links)
    return ExistingAsset(name, name, name, domain, status, creator, created_on, Catalog(), links=links)


COPY = asset("copy", created_on=1, creator="steward")
BY_SCRIPT = [asset("old", creator="script"), asset("new", created_on=1, creator="script")]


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
        ({"linked": [COPY, asset("script")], "of_unknown_origin": {"copy"}}, "script", []),
        ({"linked": [COPY], "derived": [asset(KEY)], "of_unknown_origin": {"copy"}}, KEY, []),
        ({"linked": BY_SCRIPT, "of_unknown_origin": {"old", "new"}}, "new", ["old"]),
        ({"stewards_assets": [COPY]}, None, []),
        ({"unlinked": [asset("no link", links=())]}, None, ["no link"]),
    ],
)
def test_which_asset_a_check_keeps_and_which_are_leftovers(state, kept, leftovers):
    current = CurrentState(frozenset([SCOPE]), frozenset([SYNC]), **state)

    adoption = adopt(current, frozenset([KEY]), {KEY}, {"default"}, "retired")

    assert getattr(adoption.asset_of(KEY), "id", None) == kept
    assert [each.name for _, each in find_leftovers(adoption, current, frozenset([KEY]))] == leftovers
