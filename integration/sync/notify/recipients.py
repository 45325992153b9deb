"""Decides who gets which transitions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import SecretStr

from integration.collibra.model import Group, Person
from integration.config.schema import NotifyEntry
from integration.history.records import Transition
from integration.model import Dataset
from integration.util.text import matches_glob, printable
from integration.util.warnings import RunWarning

# By the role as the config gives it, and then by table id.
Holders = Mapping[str, Mapping[str, Collection[Person | Group]]]


@dataclass(frozen=True)
class Recipient:
    url: SecretStr
    # A role holder's e-mail address, which replaces the URL's own recipients.
    address: str = ""
    # The position of the first entry that leads here.
    entry: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        """Holds no part of the URL."""
        return f"{printable(self.address)} (notify.{self.entry})" if self.address else f"notify.{self.entry}"


def route(
    transitions: Collection[Transition], entries: Sequence[NotifyEntry], holders: Holders
) -> dict[Recipient, set[Transition]]:
    """Entries with the same URL, and roles with the same holder, share one digest."""
    routed: dict[Recipient, set[Transition]] = {}
    for index, entry in enumerate(entries):
        for transition in transitions:
            if is_selected(transition, entry):
                for address in _addresses(transition, entry.roles, holders) if entry.roles else [""]:
                    routed.setdefault(Recipient(entry.url, address, index), set()).add(transition)
    return dict(sorted(routed.items(), key=lambda item: (item[0].entry, item[0].address)))


def is_selected(transition: Transition, entry: NotifyEntry) -> bool:
    return not entry.datasets or any(_matches(transition.dataset, pattern) for pattern in entry.datasets)


def unused_patterns(datasets: Collection[Dataset], entries: Iterable[NotifyEntry]) -> Iterator[RunWarning]:
    for pattern in (pattern for entry in entries for pattern in entry.datasets):
        if not any(_matches(dataset.qualified_name, pattern) for dataset in datasets):
            yield RunWarning("Patterns in notify that match no dataset of this run, so that nobody is told", pattern)


def _matches(qualified_name: str, pattern: str) -> bool:
    """As with --dataset, a glob may match the name or the qualified name."""
    return matches_glob(qualified_name, pattern) or matches_glob(qualified_name.rpartition(".")[2], pattern)


def _addresses(transition: Transition, roles: Iterable[str], holders: Holders) -> Iterator[str]:
    for role in roles:
        for holder in holders.get(role, {}).get(transition.table_id, ()):
            people = holder.members if isinstance(holder, Group) else (holder,)
            yield from (person.email.lower() for person in people if person.email)
