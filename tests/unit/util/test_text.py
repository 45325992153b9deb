import pytest
import yaml

from integration.util.text import matches_glob, printable, yaml_quoted


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", ""), ("Größe 😀", "Größe 😀"), ("a\r\n\tb", "a   b"), ("\x1b[2J\x9b", " [2J "), ("a\u202eb\u2028", "a b ")],
)
def test_printable(text, expected):
    assert printable(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", '""'),
        ("NO", '"NO"'),
        ("007", '"007"'),
        ("Größe: #1", '"Größe: #1"'),
        ('a"b\\c', r'"a\"b\\c"'),
        ("a\nb\x1b\u2028", r'"a\nb\e\L"'),
        pytest.param("word " * 100, f'"{"word " * 100}"', id="long"),
    ],
)
def test_quoted_text_is_on_one_line_and_reads_back(text, expected):
    assert yaml_quoted(text) == expected
    assert yaml.safe_load(yaml_quoted(text)) == text


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("Orders", " oRDERS ", True),
        (" orders ", "orders", True),
        ("shop.orders", "SHOP.*", True),
        ("shop.orders", "orders", False),
        ("shop_orders", "shop.orders", False),
        ("ab", "a?", True),
        ("abc", "a?", False),
        ("dev1", "dev[1]", True),
        ("dev[1]", "dev[1]", True),
        ("dev[2]", "dev[1]", False),
        ("orders", "", False),
    ],
)
def test_matches_glob(name, pattern, expected):
    assert matches_glob(name, pattern) is expected
