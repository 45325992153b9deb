"""Validates the values of dataset attributes."""

from datetime import datetime

from integration.sandbox.web import Json

TYPES = ("checkbox", "datetime", "number", "text", "single_select", "multi_select")


def type_of(value: object) -> str:
    if isinstance(value, bool):
        return "checkbox"
    if isinstance(value, int | float):
        return "number"
    return "multi_select" if isinstance(value, list) else "text"


def accepts(definition: Json, value: object) -> bool:
    allowed = definition.get("allowedValues")

    def is_option(each: object) -> bool:
        return isinstance(each, str) and (allowed is None or each in allowed)

    match definition["type"]:
        case "single_select":
            return is_option(value)
        case "multi_select":
            return isinstance(value, list) and all(map(is_option, value))
        case "datetime":
            return isinstance(value, str) and parse_time(value) is not None
        case "text":
            return isinstance(value, str)
    return bool(type_of(value) == definition["type"])


def parse_time(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return None
