"""The JSON Schema of a config file: pydantic's, widened to the other forms that the loader reads."""

import json
from typing import Any

from integration.config.schema import Config

Schema = dict[str, Any]

SCHEMA_FILE = "soda-collibra.schema.json"

# The loader reads every scalar as text, whichever type an editor's YAML parser gives it.
_SCALARS = ["string", "number", "boolean", "null"]
_VARIABLE = r"\$\{\w+(:-[^}]*)?\}"
_BOOLEANS = ("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0")
_NUMBERS = {"integer": r"\+?\d[\d_]*(\.0+)?", "number": r"\+?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?"}
_LIMITS = ("minimum", "maximum", "exclusiveMinimum")


def schema_text() -> str:
    canonical = Config.model_json_schema()
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "soda-collibra-sync config",
        **_section(canonical, canonical["$defs"]),
        "type": "object",
    }
    return json.dumps(schema, indent=2) + "\n"


def _section(canonical: Schema, definitions: Schema) -> Schema:
    return {
        # A pattern applies only to a string, and properties only to an object.
        "type": ["object", "null", "string"],
        "pattern": "^$",
        "additionalProperties": False,
        **({"required": canonical["required"]} if "required" in canonical else {}),
        "properties": {name: _key(each, definitions) for name, each in canonical["properties"].items()},
    }


def _key(canonical: Schema, definitions: Schema) -> Schema:
    schema = {"description": canonical["description"], **_value(canonical, definitions)}
    if "properties" not in schema and canonical.get("default") not in (None, "", [], {}):
        schema["default"] = canonical["default"]
    return schema


def _value(canonical: Schema, definitions: Schema) -> Schema:
    # An optional value is an anyOf that ends with null, and every key may be empty anyway.
    canonical = {**canonical, **canonical.get("anyOf", [{}])[0]}
    if "$ref" in canonical:
        canonical = definitions[canonical["$ref"].rpartition("/")[2]]
    kind = canonical.get("type")
    if "properties" in canonical:
        return _section(canonical, definitions)
    if "enum" in canonical:
        return _or_text({"enum": canonical["enum"]}, _any_case(*canonical["enum"]))
    if kind == "boolean":
        return _or_text({"enum": [True, False, 1, 0]}, _any_case(*_BOOLEANS))
    if kind in _NUMBERS:
        limits = {name: int(canonical[name]) for name in _LIMITS if name in canonical}
        return _or_text({"type": kind, **limits}, _NUMBERS[kind])
    if kind == "object":
        values = _value(canonical["additionalProperties"], definitions)
        return _or_text({"type": "object", "additionalProperties": values}, r"\{[\s\S]*\}")
    if kind == "array":
        items = _value(canonical["items"], definitions)
        if "properties" in items:
            return {"type": ["array", "null", "string"], "pattern": "^$", "items": {**items, "type": "object"}}
        return {"type": ["array", *_SCALARS], "items": items}
    return {"type": _SCALARS} if kind else {}


def _or_text(canonical: Schema, pattern: str) -> Schema:
    """Also accept text that matches `pattern`, an empty value, and text with a variable in it."""
    return {"anyOf": [canonical, {"type": ["string", "null"], "pattern": rf"^\s*({pattern})?\s*$|{_VARIABLE}"}]}


def _any_case(*words: str) -> str:
    # The regular expressions of JSON Schema have no flag for this.
    return "|".join("".join(f"[{each}{each.upper()}]" if each.isalpha() else each for each in word) for word in words)
