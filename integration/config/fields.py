"""The base model and the field types of the config. Each type normalises its input where that is unambiguous."""

import json
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    model_validator,
)

MISSING_OR_EMPTY = "This is missing or empty"
NO_SECRET = SecretStr("")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Entry(Section):
    # An ignored key could make an entry of a list match more than it should.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValueError("Give each entry as a map of keys and values")
        return {str(key).strip().lower(): each for key, each in value.items() if each not in (None, "")}


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def _strip_and_lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str | bytes) else value


def _ascii_digits(value: Any) -> Any:
    # Pydantic does not read other digits, such as the full-width ones of East Asian keyboards.
    return re.sub(r"\d", lambda digit: str(int(digit[0])), value.strip()) if isinstance(value, str) else value


def _flag_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _required(text: str) -> str:
    if not text:
        raise ValueError(MISSING_OR_EMPTY)
    return text


def _without_line_ends(secret: SecretStr) -> SecretStr:
    # `echo` leaves a trailing newline in a Kubernetes Secret. Spaces are kept, since a password may contain them.
    return SecretStr(secret.get_secret_value().strip("\r\n"))


def _http_url(text: str) -> str:
    text = text.rstrip("/")
    if not text:
        return text
    try:
        parts = urlsplit(text)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment or re.search(r"\s", text):
        raise ValueError("Give a URL that starts with https://, with no spaces and no query")
    if "@" in parts.netloc:
        raise ValueError("Remove the credentials from the URL: they have their own config keys")
    return text


def _collibra_root(url: str) -> str:
    return re.sub(r"(?i)/rest(/2\.0)?$", "", url)


def _soda_api(url: str) -> str:
    if url and not urlsplit(url).path:
        return f"{url}/api/v1"
    return url


def _parse_map(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else {}
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("""This is not valid JSON. Write '{"name": "value"}', or a plain YAML map""") from None
    if not isinstance(value, dict):
        raise ValueError("""Give a map: '{"name": "value"}', or plain YAML""")
    return {str(key).strip(): entry for key, entry in value.items() if entry not in (None, "")}


def _split_commas(value: Any) -> Any:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _one_or_more_ids(value: Any) -> list[Any]:
    if isinstance(value, dict):
        raise ValueError("Give an id, or a list of ids")
    ids = value if isinstance(value, list | tuple) else str(value).split(",")
    return [each for each in ids if each is not None and str(each).strip()]


def _require_list(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise ValueError("Give a list: start each entry with a dash")
    return value


AnyCase = BeforeValidator(_strip_and_lower)
AnyDigits = BeforeValidator(_ascii_digits)
ListOnly = BeforeValidator(_require_list)

Text = Annotated[str, AfterValidator(str.strip)]
TextOrFlag = Annotated[Text, BeforeValidator(_flag_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_split_commas)]
RequiredText = Annotated[Text, AfterValidator(_required)]
# Any text is accepted. The metamodel check reports an invalid id, which need not stop the run.
Id = Annotated[Text, AfterValidator(str.lower)]
RequiredId = Annotated[Id, AfterValidator(_required)]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_one_or_more_ids)]
Flag = Annotated[bool, AnyCase]
Integer = Annotated[int, AnyDigits]
OptionalInteger = Annotated[int | None, AnyDigits]
Number = Annotated[float, AnyDigits]
Secret = Annotated[SecretStr, AfterValidator(_without_line_ends)]
CollibraUrl = Annotated[Text, AfterValidator(_http_url), AfterValidator(_collibra_root)]
SodaUrl = Annotated[Text, AfterValidator(_http_url), AfterValidator(_soda_api)]
IdMap = Annotated[dict[str, Id], BeforeValidator(_parse_map)]
TextMap = Annotated[dict[str, Text], BeforeValidator(_parse_map)]
TextsMap = Annotated[dict[str, Texts], BeforeValidator(_parse_map)]
