"""Finds Collibra's people and groups among Soda's users and groups."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from integration.collibra.model import Group, Person
from integration.config.schema import Owners
from integration.model import Owner


class Directory:
    """Soda's users by e-mail and its groups by name, in any letter case."""

    def __init__(self, owners: Iterable[Owner]) -> None:
        self._owners: defaultdict[tuple[str, str], dict[str, Owner]] = defaultdict(dict)
        for owner in owners:
            self._owners[owner.kind, owner.label.strip().casefold()][owner.id] = owner

    def find(self, kind: str, label: str | None) -> Owner | None:
        label = (label or "").strip()
        found = list(self._owners.get((kind, label.casefold()), {}).values())
        found = [owner for owner in found if owner.label == label] or found
        return found[0] if len(found) == 1 else None


def resolve_owners(
    holders: Iterable[Person | Group], directory: Directory, settings: Owners
) -> Iterator[Owner | Person]:
    """Each of Collibra's owners as a Soda user or group. A person that Soda does not know stays a Person."""
    for holder in holders:
        if isinstance(holder, Person):
            yield directory.find("user", holder.email) or holder
        elif settings.groups and (group := directory.find("userGroup", holder.name)):
            yield group
        else:
            yield from resolve_owners(holder.members, directory, settings)
