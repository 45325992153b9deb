"""Decodes a reply's JSON so that one bad value does not cost the whole page."""

import json
import re
from collections.abc import Callable
from typing import Any

# Each value takes up to about 100 bytes of memory, even if it is only "{}" in the reply.
_MAX_VALUES = 3_000_000
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_START = re.compile(r"\s*[\[{]")


class NotJsonError(ValueError):
    """The reply is something else, such as a sign-in page."""


class UnreadableJsonError(ValueError):
    """The reply starts as JSON, but cannot be parsed. The message is the cause."""


def decode_json(body: bytes, *, replace_invalid_text: bool, decoder: Callable[[bytes], Any] | None = None) -> Any:
    """An integer too long for Python becomes infinity.

    Invalid text becomes U+FFFD if `replace_invalid_text` is set. Otherwise it becomes lone surrogates, by which the
    caller can recognise the record and reject it.

    `decoder` is tried first. If it returns None, the reply is returned as plain JSON values.
    """
    if len(body) > _MAX_VALUES and sum(map(body.count, b",[{")) > _MAX_VALUES:
        raise UnreadableJsonError(f"it has more than {_MAX_VALUES:,} values")
    if decoder and (decoded := decoder(body)) is not None:
        return decoded
    try:
        text = body.decode(json.detect_encoding(body), "replace" if replace_invalid_text else "surrogateescape")
    except UnicodeDecodeError:
        raise NotJsonError from None
    try:
        value = json.loads(text, parse_int=_integer_or_infinity)
        if replace_invalid_text and _ESCAPED_SURROGATE.search(text):
            return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise UnreadableJsonError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if not _JSON_START.match(text):
            raise NotJsonError from None
        raise UnreadableJsonError(f"it is malformed or incomplete ({error})") from None
    return value


def _integer_or_infinity(digits: str) -> int | float:
    try:
        return int(digits)
    except ValueError:
        return float(digits)
