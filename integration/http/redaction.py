"""Removes secrets from text that a server or a library wrote, however it encoded them."""

import base64
import json
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# A shorter part of a Base64 text could match ordinary words.
_MIN_FRAGMENT_LENGTH = 6


def redact(text: str, secrets: Iterable[str]) -> str:
    """Call this before shortening the text, because a part of a secret is not recognised."""
    forms = {form for secret in secrets if secret for form in _forms(secret)}
    for form in sorted(forms, key=lambda each: (-len(each), each)):
        text = re.sub("".join(map(_character_pattern, form)), "***", text)
    return _URL_CREDENTIALS.sub("***@", text)


def _forms(secret: str) -> set[str]:
    """The secret, and its Base64 alone and at each of the three alignments within a longer text."""
    raw = secret.encode(errors="replace")
    forms = {secret, base64.b64encode(raw).decode()}
    for data in (raw, quote_plus(raw).encode()):
        for offset in range(3):
            encoded = base64.b64encode(bytes(offset) + data).decode()
            # A character holds six bits. Those at the ends also depend on the neighbouring bytes.
            first = (offset * 8 + 5) // 6
            end = (offset + len(data)) * 8 // 6
            if end - first >= _MIN_FRAGMENT_LENGTH:
                forms.add(encoded[first:end])
    return forms


def _character_pattern(character: str) -> str:
    """Encoders differ in which characters they escape, so each character may have any of its spellings."""
    if character.isascii() and character.isalnum():
        return character
    percent_encoded = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace"))
    code_units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    unicode_escaped = "".join(rf"\\{{1,2}}u{unit}" for unit in code_units)
    spellings = [f"(?i:{percent_encoded}|{unicode_escaped})", re.escape(json.dumps(character)[1:-1])]
    if character in "/'":
        spellings.append(rf"\\{character}")
    if character == " ":
        spellings.append(r"\+")
    spellings.append(re.escape(character))
    return f"(?:{'|'.join(dict.fromkeys(spellings))})"
