import random

import pytest

from integration.report.text import from_to, segments


@pytest.mark.parametrize("seed", range(20))
def test_the_segments_give_both_values_in_full(seed):
    pick = random.Random(seed)
    old, new = ("".join(pick.choices(["a", "b ", "\n", "  ", "(", "é"], k=pick.randrange(40))) for _ in range(2))

    parts = segments(old, new)

    assert ("".join(each.old for each in parts), "".join(each.new for each in parts)) == (old, new)


def test_a_very_long_stretch_between_two_edits_counts_as_one_edit():
    middle = "word " * 6000

    assert segments(f"if a {middle}x end", f"if b {middle}y end") == [
        ("if ", "if "),
        (f"a {middle}x ", f"b {middle}y "),
        ("end", "end"),
    ]


def test_one_line_shows_every_edit_and_shortens_only_what_is_unchanged():
    middle = " ".join(f"column_{number}" for number in range(100))
    added = "x" * 300

    old, new = from_to(f"first {middle} 10", f"second {middle} {added}").split(" → ")

    assert old == "first column_0 column_1 column_2 col…column_97 column_98 column_99 10"
    assert new.startswith("second column_0")
    assert new.endswith(f"column_99 {added}")


def test_edits_far_apart_in_a_long_repetitive_value_are_marked_separately():
    middle = "".join(f"  WHEN code = {number} THEN 1\n" for number in range(900))

    parts = segments(f"first\n{middle}x > 10", f"second\n{middle}x > 99")

    assert [each for each in parts if each.old != each.new] == [("first", "second"), ("10", "99")]


def test_a_change_of_whitespace_alone_is_named():
    assert from_to("a\n  b", "a\n    b") == "a b (only whitespace differs)"
