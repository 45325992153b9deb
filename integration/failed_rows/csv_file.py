"""Rows as a CSV file in which no cell is a spreadsheet formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

# Spreadsheets skip leading blanks, and some take the full-width signs too.
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_FORMULA = re.compile(rf"[\t\r\n]|[\s\x00-\x1f\ufeff]*{_SIGN}")
# One that splits on semicolons or tabs misses our quotes, so it also starts a cell after those and after a line end.
_INNER_FORMULA = re.compile(rf'(?<=[;\t\r\n])(?=(?:(?![\t\r\n])[\s\x00-\x1f\ufeff"])*+{_SIGN})')
# Soda's HTTP sampler sends decimals as text.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in (columns, *rows))
    return text.getvalue().encode(errors="replace")


def _cell(value: Any) -> str:
    text = _INNER_FORMULA.sub("'", _text(value))
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _text(value: Any) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, bool | dict | list | tuple):
        with suppress(TypeError):  # A database's map may have keys that JSON cannot.
            return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
