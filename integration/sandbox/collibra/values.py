"""Validates an attribute value, and normalises it to the form that Collibra returns."""

import html
import re
import sys
from html.parser import HTMLParser
from typing import Any

from integration.sandbox.collibra.rows import AttributeType
from integration.sandbox.web import Refusal

_VOID_TAGS = ("br", "hr", "img")


def stored_form(attribute_type: AttributeType, value: Any, tidy_html: bool) -> Any:
    match attribute_type.kind:
        case "Boolean" if isinstance(value, bool):
            return value
        case "Numeric" if _is_number(value) and (not attribute_type.is_integer or value == int(value)):
            return float(value)
        case "Date" if _is_number(value) and value == int(value):
            return int(value)
        case "String" | "Script" if isinstance(value, str):
            return _tidy(value) if tidy_html and attribute_type.rich else value
        case "SingleValueList" if value in attribute_type.allowed:
            return value
        case "MultiValueList" if isinstance(value, list) and all(each in attribute_type.allowed for each in value):
            return list(value)
    allowed = f" Allowed values: {', '.join(attribute_type.allowed)}." if attribute_type.allowed else ""
    raise Refusal(400, "attributeValueInvalid", f"'{attribute_type.name}' cannot take the value {value!r}.{allowed}")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


def _tidy(markup: str) -> str:
    serialiser = _Serialiser()
    serialiser.feed(markup)
    serialiser.close()
    return "".join(serialiser.parts + [f"</{tag}>" for tag in reversed(serialiser.open_tags)]).strip()


class _Serialiser(HTMLParser):
    """Re-serialises HTML with the same meaning, but with normalised entities, tags and whitespace."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.open_tags: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        written = "".join(f' {name}="{html.escape(value or "")}"' for name, value in sorted(dict(attrs).items()))
        if tag in _VOID_TAGS:
            self.parts.append(f"<{tag}{written} />")
        else:
            self.parts.append(f"<{tag}{written}>")
            self.open_tags.append(tag)

    def handle_endtag(self, tag: str) -> None:
        while tag in self.open_tags:
            self.parts.append(f"</{(closed := self.open_tags.pop())}>")
            if closed == tag:
                return

    def handle_data(self, data: str) -> None:
        text = data if "pre" in self.open_tags else re.sub(r"[ \t\r\n]+", " ", data)
        self.parts.append(html.escape(text, quote=False).replace('"', "&#34;").replace("\xa0", "&nbsp;"))
