"""Writes a column's allowed codes as YAML values of its data type. Some databases refuse to compare other types."""

import re
from collections.abc import Callable, Collection
from datetime import date, datetime, time
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from integration.collibra.values import InvalidValue, to_boolean
from integration.util.text import yaml_quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
# These do not change which kind of value a type holds.
_TYPE_MODIFIERS = re.compile(r"\([\d\s,*]*\)|\b(unsigned|signed|zerofill|identity|not null|nullable)\b|[()]")


class ValidValues(NamedTuple):
    literals: tuple[str, ...]
    # The codes that are not values of the type.
    invalid_codes: tuple[str, ...]


def valid_values(codes: Collection[str], data_type: str) -> ValidValues:
    """The codes of an unknown type are text."""
    name = " ".join(_TYPE_MODIFIERS.sub(" ", data_type.lower()).split())
    convert = next((each for pattern, each in _CONVERTERS.items() if re.fullmatch(pattern, name)), yaml_quoted)
    literals, invalid = [], []
    for code in codes:
        try:
            literals.append(convert(code))
        except (ValueError, InvalidValue):
            invalid.append(code)
    return ValidValues(tuple(dict.fromkeys(literals)), tuple(invalid))


def _number(code: str) -> Decimal:
    if not _NUMBER.fullmatch(code):
        raise ValueError(code)
    return Decimal(code)


def _integer(code: str) -> str:
    number = _number(code)
    if number != int(number):
        raise ValueError(code)
    return str(int(number))


def _decimal(code: str) -> str:
    number = _number(code)
    if number == int(number):
        return str(int(number))
    text = f"{number:f}".rstrip("0")
    # Soda reads a YAML number as a float. Text keeps the digits that a float would lose.
    return text if Decimal(repr(float(number))) == number else yaml_quoted(text)


def _text_of(parse: Callable[[str], object]) -> Callable[[str], str]:
    return lambda code: yaml_quoted(str(parse(code)))


_CONVERTERS: dict[str, Callable[[str], str]] = {
    r"u?(tiny|small|medium|big|huge|byte)?int(eger)?\d*|(small|big)?serial\d?|long|short": _integer,
    r"(big)?(decimal|numeric)|dec|number|(binary_)?(float\d*|double)|double precision|real|(small)?money": _decimal,
    r"bool(ean)?": lambda code: str(to_boolean(code)).lower(),
    r"date": _text_of(date.fromisoformat),
    r"timestamp\w*( with.*)?|(small)?datetime\w*": _text_of(datetime.fromisoformat),
    r"time(tz)?( with.*)?": _text_of(time.fromisoformat),
    r"uuid|uniqueidentifier": _text_of(UUID),
}
