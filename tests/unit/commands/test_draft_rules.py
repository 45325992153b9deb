from dataclasses import replace

import pytest

from integration.collibra.model import CatalogAsset
from integration.commands.drafts.codes import valid_values
from integration.commands.drafts.rules import Column, ExistingCheck, draft_contract

MISSING = [("missing", "Id"), ("missing", "line")]
KEY = [Column("1", "Id", is_key=True), Column("2", "line", is_key=True)]


def existing(kind, *columns):
    ids = {"a": "1", "id": "1", "line": "2"}
    return ExistingCheck(kind, frozenset(map(ids.get, columns)))


@pytest.mark.parametrize(
    ("columns", "checks", "drafted"),
    [
        ([Column("1", "a")], [], []),
        ([Column("1", "a", is_required=True, is_critical=True)], [], [("missing", "a")]),
        ([Column("1", "a", is_required=True)], [existing("missing", "b"), existing(None, "a")], [("missing", "a")]),
        ([Column("1", "A", is_required=True, is_critical=True)], [existing("missing", "a")], []),
        ([Column("1", "a", is_critical=True)], [], [(None, "a")]),
        ([Column("1", "a", is_critical=True)], [existing(None, "a")], []),
        (KEY, [], [*MISSING, ("duplicate", "Id", "line")]),
        (KEY, [existing("duplicate", "line", "id")], MISSING),
        ([Column("1", "Id", is_critical=True)], [existing("duplicate", "line", "id")], [(None, "Id")]),
        (KEY[:1], [existing("duplicate", "unknown", "id")], [MISSING[0], ("duplicate", "Id")]),
        ([KEY[0], replace(KEY[1], exists=False)], [], MISSING[:1]),
        ([replace(KEY[0], exists=False, is_critical=True)], [], []),
        ([Column("1", "a", data_type="int", codes=("N/A",))], [], []),
        ([Column("1", "a", obsolete_codes=("x",))], [], []),
    ],
)
def test_a_check_is_drafted_unless_one_of_its_kind_exists(columns, checks, drafted):
    draft = draft_contract(columns, checks)

    assert [(each.kind, *(column.name for column in each.columns)) for each in draft.checks] == drafted


def test_an_empty_code_set_is_left_out_with_the_reason():
    draft = draft_contract([Column("1", "country", code_sets=(CatalogAsset("2", "Countries"),))], [])

    assert draft.checks == ()
    assert draft.left_out == ("invalid check on country: its code set has no values that the account can see",)


@pytest.mark.parametrize(
    ("data_type", "codes", "literals", "invalid"),
    [
        ("BIGINT", ["0", "007", "7.0", "-1", "1.5", "N/A", "1_0"], ["0", "7", "-1"], ["1.5", "N/A", "1_0"]),
        ("Nullable(Int32)", ["1", "x"], ["1"], ["x"]),
        (" int(11) unsigned", ["1"], ["1"], []),
        ("NUMBER(38, 2)", ["1.50", ".5", "10", "1e-5", "NaN", "1,5"], ["1.5", "0.5", "10", "0.00001"], ["NaN", "1,5"]),
        ("numeric", ["0.12345678901234567891"], ['"0.12345678901234567891"'], []),
        ("bool", ["TRUE", "0", "maybe"], ["true", "false"], ["maybe"]),
        ("date", ["2026-01-31", "N/A"], ['"2026-01-31"'], ["N/A"]),
        ("timestamp(6) with time zone", ["never"], [], ["never"]),
        ("uuid", ["none"], [], ["none"]),
        *((name, ["007"], ['"007"'], []) for name in ("varchar(3)", "interval", "int[]", "")),
    ],
)
def test_codes_take_the_type_of_their_column(data_type, codes, literals, invalid):
    assert valid_values(codes, data_type) == (tuple(literals), tuple(invalid))
