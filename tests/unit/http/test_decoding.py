import math

from integration.http.decoding import decode_json


def test_bad_values_stay_recognisable_and_the_others_are_unchanged():
    body = b'\xef\xbb\xbf[%s, -%s, 7, "a\xff", "\\ud800", "\xc3\xa9"]' % (b"9" * 5000, b"9" * 5000)

    values = decode_json(body, replace_invalid_text=False)

    assert values == [math.inf, -math.inf, 7, "a\udcff", "\ud800", "é"]
    assert isinstance(values[2], int)


def test_invalid_text_can_be_replaced_in_keys_and_values():
    body = b'{"k\\uDC00": ["a\xff", "\\ud800", "\\ud83d\\ude00", "\\\\ud800"]}'

    assert decode_json(body, replace_invalid_text=True) == {"k\ufffd": ["a\ufffd", "\ufffd", "😀", "\\ud800"]}
