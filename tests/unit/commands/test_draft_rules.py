from dataclasses import replace

import pytest

from integration.collibra.model import CatalogAsset
from integration.commands.drafts.rules import Column, ExistingCheck, draft_contract

KEY = [Column("1", "Id", is_key=True), Column("2", "line", is_key=True)]


def existing(kind, *columns):
    return ExistingCheck(kind, frozenset(columns))


@pytest.mark.parametrize(
    ("columns", "checks", "drafted"),
    [
        ([Column("1", "a")], [], []),
        ([Column("1", "a", is_required=True, is_critical=True)], [], [("missing", "a")]),
        ([Column("1", "a", is_required=True)], [existing("missing", "b"), existing(None, "a")], [("missing", "a")]),
        ([Column("1", "A", is_required=True, is_critical=True)], [existing("missing", "a")], []),
        ([Column("1", "a", is_critical=True)], [], [(None, "a")]),
        ([Column("1", "a", is_critical=True)], [existing(None, "a")], []),
        (KEY, [], [("duplicate", "Id", "line")]),
        (KEY, [existing("duplicate", "line", "id")], []),
        ([replace(KEY[0], is_critical=True), KEY[1]], [existing("duplicate", "line", "id")], [(None, "Id")]),
        (KEY[:1], [existing("duplicate", "line", "id")], [("duplicate", "Id")]),
    ],
)
def test_a_check_is_drafted_unless_one_of_its_kind_exists(columns, checks, drafted):
    draft = draft_contract(columns, checks)

    assert [(each.kind, *(column.name for column in each.columns)) for each in draft.checks] == drafted


def test_an_empty_code_set_is_left_out_with_the_reason():
    draft = draft_contract([Column("1", "country", code_sets=(CatalogAsset("2", "Countries"),))], [])

    assert draft.checks == ()
    assert draft.left_out == ("invalid check on country: its code set has no values that the account can see",)
