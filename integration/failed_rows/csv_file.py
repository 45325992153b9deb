"""Writes rows as CSV, escaping cells to prevent spreadsheet formula injection."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

# Spreadsheets skip leading whitespace, and some also accept the full-width signs.
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_FORMULA = re.compile(rf"[\t\r\n]|[\s\x00-\x1f\ufeff]*{_SIGN}")
# A spreadsheet that splits on semicolons or tabs ignores the quotes, so a cell can start after those or a newline.
_BEFORE_SIGN = rf'(?=(?:(?![\t\r\n])[\s\x00-\x1f\ufeff"])*+{_SIGN})'
_INNER_FORMULA = re.compile(rf"(?<=[;\t\r\n]){_BEFORE_SIGN}")
_FORMULA_AFTER_COMMA = re.compile(f"(?<=,){_BEFORE_SIGN}")
# Soda's HTTP sampler sends decimals as text.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in (columns, *rows))
    return text.getvalue().encode(errors="replace")


def escape_formulas(text: str) -> str:
    text = _INNER_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) else text


def escape_after_commas(text: str) -> str:
    """For a file with semicolons, whose quotes are ignored by a spreadsheet that splits on commas."""
    return _FORMULA_AFTER_COMMA.sub("'", text) if "," in text else text


def _cell(value: Any) -> str:
    text = _text(value)
    return text if _NEGATIVE_NUMBER.fullmatch(text) else escape_formulas(text)


def _text(value: Any) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, bool | dict | list | tuple):
        with suppress(TypeError):  # A database's map may have keys that JSON does not allow.
            return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
