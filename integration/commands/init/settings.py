"""The settings of a generated config, and their text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from integration.collibra.model import Metamodel
from integration.collibra.resolve.references import ResourceKind, find_reference, names_of
from integration.config import Config
from integration.util.text import printable, yaml_quoted


@dataclass(frozen=True, kw_only=True, slots=True)
class Setting:
    # The path from the top of the file.
    key: tuple[str, ...]
    value: str | bool
    comment: str = ""
    # A suggestion is written as a comment.
    is_suggestion: bool = False
    # What the value refers to, if anything. The id is empty if the tenant lacks it.
    kind: ResourceKind | None = None
    id: str = ""
    is_required: bool = False

    def value_in(self, config: Config) -> Any:
        return reduce(
            lambda part, name: part.get(name) if isinstance(part, dict) else getattr(part, name), self.key, config
        )

    @property
    def is_default(self) -> bool:
        default = self.value_in(Config()) or type(self.value)()
        return default in ((self.id, (self.id,)) if self.kind else (self.value,)) and not self.is_required


# Text is a decision that the user should review.
Drafted = Setting | str


def reference(key: str | tuple[str, ...], kind: ResourceKind, found: str, model: Metamodel, **traits: Any) -> Setting:
    """Refers by what is the same in every tenant, so that one config serves several. An id is the last resort."""
    name = names_of(model, kind).get(found, "")
    qualified = f"{model.domains[found].community}>{name}" if kind == "domain" and found else ""
    # The config's reader would substitute a variable, and split a list at its commas.
    usable = (each for each in (model.public_ids.get(found, ""), name, qualified) if _is_plain(each))
    value = next((each for each in usable if find_reference(model, kind, each.strip().lower()).id == found), found)
    comment = "" if name in (value, "") or value == qualified or name.replace(" ", "") == value else name
    path = tuple(key.split(".")) if isinstance(key, str) else key
    return Setting(key=path, value=value, kind=kind, id=found, comment=comment if found else "not found", **traits)


def _is_plain(text: str) -> bool:
    return bool(text) and text.isprintable() and "${" not in text and "," not in text


def yaml_lines(settings: Iterable[Setting]) -> Iterator[str]:
    """A section that has only suggestions is a comment too."""
    return _section_lines(list(settings), depth=0)


def _section_lines(settings: Sequence[Setting], depth: int) -> Iterator[str]:
    by_name: dict[str, list[Setting]] = {}
    for setting in settings:
        by_name.setdefault(setting.key[depth], []).append(setting)
    for name, members in by_name.items():
        # Only the keys of a map come from users, and they are the deepest.
        key = yaml_quoted(name) if depth > 2 else name
        indent = "  " * depth
        if len(members[0].key) > depth + 1:
            start = f"{indent}{'# ' * all(each.is_suggestion for each in members)}{key}:"
            yield from ("", start) if depth == 0 else (start,)
            yield from _section_lines(members, depth + 1)
            continue
        for each in members:
            value = yaml_quoted(each.value) if isinstance(each.value, str) else str(each.value).lower()
            yield f"{indent}{'# ' * each.is_suggestion}{key}: {value}" + (
                each.comment and f"  # {printable(each.comment)}"
            )
