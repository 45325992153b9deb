"""Rules for users' text that several packages share."""

import sys
from fnmatch import fnmatchcase

import yaml


def printable(text: str) -> str:
    """The text with a space in place of each control character, so that it cannot start a line."""
    return "".join(char if char.isprintable() else " " for char in text)


def yaml_quoted(text: str) -> str:
    """On one line and in quotes, so that a value such as NO or 007 stays text."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def matches_glob(name: str, pattern: str) -> bool:
    """Letter case is ignored. A name also matches itself, even if it contains a glob's special characters."""
    name, pattern = name.casefold(), pattern.strip().casefold()
    return name.strip() == pattern or fnmatchcase(name, pattern)
