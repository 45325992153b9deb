"""The lines of a generated config, each with what --init has to tell the user about it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from integration.util.text import printable, yaml_quoted


@dataclass(frozen=True, slots=True)
class Line:
    # None for a note that belongs to no line of the file.
    text: str | None = None
    # A decision that the user should review.
    choice: str = ""
    # Something to ask the Collibra admin for.
    missing: str = ""
    blocks_sync: bool = False


def plain(*texts: str) -> list[Line]:
    return [Line(text) for text in texts]


def id_line(key: str, found: str, names: Mapping[str, str], wanted: str, required: bool = False) -> Line:
    """A key with an id and its name. If no id was found, the key is empty and `wanted` says what to ask for."""
    if found:
        return Line(f"    {key}: {yaml_quoted(found)}  # {printable(names[found])}")
    prefix = "Required: " if required else ""
    return Line(f'    {key}: ""  # not found', missing=f"{prefix}{wanted} Then set {key}.", blocks_sync=required)


def file_text(lines: Iterable[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines if line.text is not None)


def notes(lines: list[Line]) -> list[str]:
    """One paragraph for the choices and one for what is missing."""
    groups = {
        "Choices to check": [line.choice for line in lines if line.choice],
        "Missing; ask your Collibra admin": [line.missing for line in lines if line.missing],
    }
    paragraphs = []
    for title, items in groups.items():
        if items:
            paragraphs.append("\n".join([f"{title}:", *(f"  - {printable(item)}" for item in items)]))
    return paragraphs
