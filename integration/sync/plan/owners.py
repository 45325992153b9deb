"""The owners that each dataset should have in Soda."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator

from integration.collibra.owners import Group, Person
from integration.config.schema import Owners
from integration.model import Dataset, Owner
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.directory import read_groups, read_users
from integration.util.warnings import Notices

log = logging.getLogger(__name__)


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


def read_directory(
    client: SodaClient, datasets: Iterable[Dataset], holders: set[Person | Group], settings: Owners
) -> Directory:
    """The datasets name their owners, so Soda's listings are read only for someone who owns nothing yet."""
    owners = [owner for dataset in datasets for owner in dataset.owners]
    known = Directory(owners)
    groups = [holder for holder in holders if isinstance(holder, Group)]
    if settings.groups and not all(known.find("userGroup", group.name) for group in groups):
        owners += read_groups(client)
        known = Directory(owners)
    if any(isinstance(each, Person) and each.email for each in _resolve(holders, known, settings)):
        owners += read_users(client)
    return Directory(owners)


def wanted_owners(
    dataset: Dataset, holders: set[Person | Group], directory: Directory, settings: Owners, notices: Notices
) -> tuple[tuple[Owner, ...] | None, int]:
    """The new list of owners, or None to leave it; and how many owners have no Soda account."""
    resolved = set(_resolve(holders, directory, settings))
    strangers = [each for each in resolved if isinstance(each, Person)]
    for person in strangers:
        message = "Owners in Collibra who have no Soda account of the same e-mail are not owners in Soda"
        notices.warn(message, person.email or f"{person.name} (no e-mail in Collibra)")
    wanted = {each.id: each for each in resolved if isinstance(each, Owner)}
    current = {owner.id: owner for owner in dataset.owners}
    if not wanted:
        log.debug("Owners of %s stay: Collibra names none that Soda knows", dataset.qualified_name)
        return None, len(strangers)
    if settings.mode == "add":
        wanted |= current
    differs = wanted.keys() != current.keys()
    log.debug("Owners of %s %s", dataset.qualified_name, "differ from Collibra's" if differs else "are in step")
    return (tuple(sorted(wanted.values(), key=lambda owner: owner.label)) if differs else None), len(strangers)


def _resolve(holders: Iterable[Person | Group], directory: Directory, settings: Owners) -> Iterator[Owner | Person]:
    """Each holder as Soda knows it. A person that Soda does not know stays a Person."""
    for holder in holders:
        if isinstance(holder, Person):
            yield directory.find("user", holder.email) or holder
        elif settings.groups and (group := directory.find("userGroup", holder.name)):
            yield group
        else:
            yield from _resolve(holder.members, directory, settings)
