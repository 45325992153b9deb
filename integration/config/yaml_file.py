"""Reads a config file into plain maps, lists and strings. Error messages never quote its content."""

from pathlib import Path
from typing import Any

import yaml

from integration.errors import ConfigError

# The limit on a config's text once its aliases and variables are expanded.
MAX_CHARACTERS = 5_000_000
_MAX_BYTES = 1_000_000
_MAX_VALUES = 100_000
_MAX_DEPTH = 20
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.SafeLoader):
    """Loads scalars as strings, so the password 0123 is not a number and the domain `No` is not a boolean."""


_TextLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def read_yaml(path: Path, warnings: list[str]) -> dict[Any, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > _MAX_BYTES:
        raise ConfigError(f"{path} is larger than the limit of 1 MB for a config.")
    document = _parse(path, content, warnings)
    if not isinstance(document, dict):
        raise ConfigError(f"{path} holds no settings. It needs the sections `collibra:` and `soda:`; see --init.")
    return document


def _parse(path: Path, content: bytes, warnings: list[str]) -> Any:
    try:
        loader = _TextLoader(content)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_nodes(path, root, warnings)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a secret.
        marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
        where = " to ".join(dict.fromkeys(f"line {mark.line + 1}" for mark in marks))
        hint = "Indent with spaces, not tabs, and put quotes around a value that has : # ! * & or @ in it."
        raise ConfigError(f"{path}, {where}: this is not valid YAML. {hint}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, KeyError):
        raise ConfigError(f"{path} has a value that does not match its !!tag. Remove the tag.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested more than {_MAX_DEPTH} levels deep.") from None


def _check_nodes(path: Path, root: yaml.Node, warnings: list[str]) -> None:
    """Limit the size and depth after alias expansion, and warn about duplicate keys."""
    pending = [(root, 0)]
    seen = 0
    characters = 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if depth > _MAX_DEPTH or seen + len(pending) > _MAX_VALUES:
            raise ConfigError(
                f"{path} has over {_MAX_VALUES:,} values, or is nested more than {_MAX_DEPTH} levels deep."
            )
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
            if characters > MAX_CHARACTERS:
                raise ConfigError(f"{path} has over {MAX_CHARACTERS:,} characters once its aliases are expanded.")
        elif isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
        elif isinstance(node, yaml.MappingNode):
            pending += [(child, depth + 1) for pair in node.value for child in pair]
            lines: dict[str, int] = {}
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode):
                    line = key.start_mark.line + 1
                    if key.value in lines:
                        earlier = lines[key.value]
                        warnings.append(f"{path}: line {line} repeats the key of line {earlier}, and overrides it.")
                    lines[key.value] = line
