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
    # The key of this line, if it is empty and a sync cannot run without it.
    blocks_sync: str = ""


def plain(*texts: str) -> list[Line]:
    return [Line(text) for text in texts]


def id_line(key: str, found: str, names: Mapping[str, str], required: bool = False, indent: int = 4) -> Line:
    """A key with an id and its name. If no id was found, the key is empty."""
    start = f"{' ' * indent}{key}:"
    if found:
        return Line(f"{start} {yaml_quoted(found)}  # {printable(names[found])}")
    return Line(f'{start} ""  # not found', blocks_sync=key if required else "")


def file_text(lines: Iterable[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines if line.text is not None)


def choices(lines: list[Line]) -> str:
    return "\n".join(["Choices to check:", *(f"  - {printable(line.choice)}" for line in lines if line.choice)])
