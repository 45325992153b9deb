"""Converts one config value to its type. No error message quotes the value, since it may be a secret."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Number
from typing import Any

Converter = Callable[[Any], Any]
_TRUE = ("true", "t", "yes", "y", "on", "1", 1)
_FALSE = ("false", "f", "no", "n", "off", "0", 0)


class InvalidValuesError(ValueError):
    """The errors inside a list, a map or a section, by dotted key."""

    def __init__(self, messages: dict[str, str]) -> None:
        super().__init__(messages)
        self.messages = messages


def convert_all(items: Iterable[tuple[Any, Converter, Any]]) -> dict[Any, Any]:
    """Convert each (key, converter, value), and raise all the errors together."""
    converted = {}
    messages = {}
    for key, convert, value in items:
        try:
            converted[key] = convert(value)
        except InvalidValuesError as error:
            messages.update({f"{key}.{inner}": message for inner, message in error.messages.items()})
        except ValueError as error:
            messages[str(key)] = f"{error}."
    if messages:
        raise InvalidValuesError(messages)
    return converted


def to_text(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # Unlike str(), this gives the value of a string enum.
    if isinstance(value, bytes | bytearray):
        with suppress(UnicodeDecodeError):
            return value.decode()
    if isinstance(value, Number) and not isinstance(value, bool):
        return str(value)
    raise ValueError("This should be a valid string")


def to_folded_text(value: Any) -> str:
    return to_text(value).strip().lower()


def to_flag(value: Any) -> bool:
    if isinstance(value, str | bytes):
        value = to_folded_text(value)
    if value not in _TRUE + _FALSE:
        raise ValueError("Write true or false")
    return value in _TRUE


def one_of(*choices: str) -> Converter:
    def convert(value: Any) -> str:
        if isinstance(value, str) and to_folded_text(value) in choices:
            return to_folded_text(value)
        *others, last = map(repr, choices)
        raise ValueError(f"This should be {', '.join(others)} or {last}")

    return convert


def integer(minimum: int, maximum: float = math.inf) -> Converter:
    def convert(value: Any) -> int:
        whole = None
        with suppress(TypeError, ValueError, ArithmeticError):
            if isinstance(value, str | bytes):
                whole = int(re.sub(r"(?<=\d)\.0+$", "", to_text(value).strip()))
            elif int(value) == value:
                whole = int(value)
        if whole is None:
            raise ValueError("This should be a valid integer")
        _check_range(whole, minimum, maximum)
        return whole

    return convert


def number(maximum: float = math.inf, *, allow_zero: bool = True) -> Converter:
    def convert(value: Any) -> float:
        try:
            result = float(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError("This should be a valid number") from None
        if not math.isfinite(result):
            raise ValueError("This should be a finite number")
        if result <= 0 and not allow_zero:
            raise ValueError("This should be greater than 0")
        _check_range(result, 0, maximum)
        return result

    return convert


def _check_range(value: float, minimum: float, maximum: float) -> None:
    if value < minimum:
        raise ValueError(f"This should be greater than or equal to {minimum}")
    if value > maximum:
        raise ValueError(f"This should be less than or equal to {maximum}")


def to_tuple(convert: Converter, values: Any) -> tuple[Any, ...]:
    if isinstance(values, bytes | bytearray | Mapping) or not isinstance(values, Iterable):
        raise ValueError("Give a list, or values separated by commas")
    return tuple(convert_all((index, convert, value) for index, value in enumerate(values)).values())
