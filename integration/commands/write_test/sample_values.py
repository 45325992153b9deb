"""The values that --test-write writes, and how it judges what Collibra stored."""

from datetime import UTC, datetime
from typing import Any, Literal

from integration.collibra.values import AttributeType
from integration.model import Code, Link, Links

_TEXT = "Test: a < b && c > 'd' \"e\" <b>not bold</b> &amp; café"
_CODE = "checks for test:\n  - failed rows:\n      fail condition: a <b && c > 'd' -- &amp; café"
_URL = "https://example.com/test-write?a=1&b=2"


def sample_values(attribute: AttributeType, form: Literal["text", "code", "link"] = "text") -> tuple[Any, Any]:
    """A value to create and one to update it to, both encoded. They are equal if the type allows only one value."""
    first: Any
    second: Any
    if attribute.allowed:
        first, second = attribute.allowed[0], attribute.allowed[-1]
        if attribute.kind == "MultiValueList":
            first = list(attribute.allowed[:2])
    elif attribute.kind == "Boolean":
        first, second = True, False
    elif attribute.kind == "Date":
        first, second = datetime(2025, 1, 31, tzinfo=UTC), datetime(2025, 7, 1, tzinfo=UTC)
    elif attribute.kind == "Numeric" and attribute.integer:
        first, second = 1, 0
    elif attribute.kind == "Numeric":
        # A score above 1 would make a concurrent first sync conclude that the tenant uses percentages.
        first, second = 0.9875, 0.25
    elif form == "link":
        first, second = Links((Link(text=_URL, url=_URL),)), "Updated"
    elif form == "code" or attribute.kind == "Script":
        first, second = Code(_CODE), "Updated"
    else:
        first, second = f"{_TEXT}\nSecond line", "Updated"
    return attribute.encode(first), attribute.encode(second)


def compare(attribute: AttributeType, sent: Any, stored: Any) -> tuple[bool, str]:
    """Whether a sync would accept the stored value as the one it sent, and a description of any difference."""
    if stored == sent:
        return True, "read back unchanged"
    difference = f"sent {sent!r}, stored {stored!r}"
    if attribute.matches(stored, sent):
        return True, f"normalised but equivalent: {difference}"
    return False, f"changed by Collibra, so every sync would write it again: {difference}"
