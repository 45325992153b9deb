"""Parses the YAML of a v4 check's definition, within limits on size, depth and aliases."""

from typing import Any

import yaml

_MAX_CHARACTERS = 1_000_000
_MAX_DEPTH = 20
# Each alias under a merge key can double the size of a mapping.
_MAX_ALIASES = 10
# A text this short cannot nest deeply enough to overflow the stack of the C parser.
_SHORT = 1000


class _TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Loads scalars as strings, so the column `no` is not a boolean."""


_TextLoader.yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}
# Any other !!tag is ignored, because PyYAML raises arbitrary errors for a value that does not match its tag.
_TextLoader.yaml_constructors = {
    None: yaml.SafeLoader.construct_yaml_str,
    "tag:yaml.org,2002:seq": yaml.SafeLoader.construct_yaml_seq,
    "tag:yaml.org,2002:map": yaml.SafeLoader.construct_yaml_map,
}


def parse_definition(definition: str) -> Any:
    """Return None for a definition that is not valid YAML or exceeds a limit."""
    try:
        return yaml.load(definition, _TextLoader) if _is_within_limits(definition) else None
    # PyYAML raises the built-in errors for an invalid character or escape sequence.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None


def _is_within_limits(definition: str) -> bool:
    if len(definition) <= _SHORT and definition.count("*") <= _MAX_ALIASES:
        return True
    if len(definition) > _MAX_CHARACTERS:
        return False
    depth = aliases = 0
    for event in yaml.parse(definition, _TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_DEPTH or aliases > _MAX_ALIASES:
            return False
    return True
