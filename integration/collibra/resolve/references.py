"""Finds what a config value refers to: by id, or by public id or name in any letter case."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from integration.collibra.model import Metamodel, NameIndex
from integration.config.fields import is_uuid
from integration.errors import InvalidSettingError

ResourceKind = Literal["asset type", "attribute type", "relation type", "role", "status", "domain"]

_COMMUNITY_SEPARATOR = ">"


@dataclass(frozen=True, slots=True)
class Lookup:
    # The ids of everything that the reference fits.
    candidates: tuple[str, ...]
    # Empty if there is exactly one candidate.
    error: str = ""

    @property
    def id(self) -> str:
        return "" if self.error else self.candidates[0]

    def require(self, key: str) -> str:
        if self.error:
            raise InvalidSettingError(key, self.error)
        return self.id


def find_reference(model: Metamodel, kind: ResourceKind, reference: str) -> Lookup:
    """A public id has no priority over a name, because in any letter case the two cannot be told apart."""
    index = _index(model, kind)
    if reference in index.names:
        return Lookup((reference,))
    candidates = tuple(index.ids.get(_folded(reference), ())) if is_name(reference) else ()
    if len(candidates) == 1:
        return Lookup(candidates)
    if not candidates:
        shown = f'named "{reference}", in any letter case' if is_name(reference) else reference
        return Lookup((), f"Collibra has no {kind} {shown}.")
    listed = ", ".join(f'"{index.unique_names.get(each, index.names[each])}" ({each})' for each in candidates)
    return Lookup(candidates, f'More than one {kind} matches "{reference}": {listed}. Give one of these.')


def is_name(reference: str) -> bool:
    """Whether a reference is a name or a public id, rather than an id or empty."""
    return bool(reference) and not is_uuid(reference)


def domain_search_text(reference: str) -> str:
    """Text that is in the name of every domain that the reference fits."""
    return reference.rpartition(_COMMUNITY_SEPARATOR)[2].strip()


def names_of(model: Metamodel, kind: ResourceKind) -> Mapping[str, str]:
    """The names by id."""
    return _index(model, kind).names


def _index(model: Metamodel, kind: ResourceKind) -> NameIndex:
    if kind not in model.name_indexes:
        names, unique_names, ids = _names(model, kind), model.public_ids, defaultdict(list)
        if kind == "domain":
            unique_names = {
                key: f"{each.community}{_COMMUNITY_SEPARATOR}{each.name}" for key, each in model.domains.items()
            }
        for each in sorted(names):
            for name in {_folded(names[each]), _folded(unique_names.get(each, ""))}:
                ids[name].append(each)
        model.name_indexes[kind] = NameIndex(names, unique_names, ids)
    return model.name_indexes[kind]


def _names(model: Metamodel, kind: ResourceKind) -> Mapping[str, str]:
    match kind:
        case "asset type":
            return model.asset_types
        case "attribute type":
            return {key: each.name for key, each in model.attribute_types.items()}
        case "relation type":
            return {key: each.name for key, each in model.relation_types.items()}
        case "role":
            return model.roles
        case "status":
            return model.statuses
        case "domain":
            return {key: each.name for key, each in model.domains.items()}


def _folded(name: str) -> str:
    return _COMMUNITY_SEPARATOR.join(part.strip() for part in name.casefold().split(_COMMUNITY_SEPARATOR))
