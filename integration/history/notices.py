"""The records of the outbox. Nothing here does I/O.

A notice is the latest news about one check for one `notify` entry. It is queued before a run writes, then routed to
its audiences, and settled once each of their addresses has accepted a digest with it. It stays while its failure is
open, for the reminders and so that the same people hear the end.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from typing import Literal

from integration.history.records import CheckState, Transition, TransitionKind, result_of
from integration.util.text import matches_glob

NoticeKind = TransitionKind | Literal["reminder"]
ENDINGS = ("recovered", "removed")


@dataclass(frozen=True, slots=True)
class DatasetFilter:
    # Without any, the filter matches every dataset.
    patterns: tuple[str, ...]
    remind_after: timedelta | None

    def matches(self, qualified_name: str, name: str) -> bool:
        return not self.patterns or any(matches_dataset(qualified_name, name, each) for each in self.patterns)


@dataclass(frozen=True, kw_only=True, slots=True)
class Subscription:
    """The `notify` entries that have the same URL and roles."""

    # A hash of the URL.
    channel: str
    roles: tuple[str, ...]
    filters: tuple[DatasetFilter, ...]
    # Whether it is for the holders of the roles on the assets that use a table, and not on the table itself.
    is_downstream: bool = False

    @property
    def key(self) -> str:
        """Tells the subscriptions of one channel apart. It decodes to an empty value if there are no roles."""
        return json.dumps({"downstream": self.roles} if self.is_downstream else self.roles)

    def covers(self, qualified_name: str, name: str) -> bool:
        return any(each.matches(qualified_name, name) for each in self.filters)

    def reminder_interval(self, qualified_name: str, name: str) -> timedelta | None:
        matching = (each.remind_after for each in self.filters if each.matches(qualified_name, name))
        return min(filter(None, matching), default=None)


@dataclass(frozen=True)
class Audience:
    """People who get a notice for the same reason. A group is stored once, however many checks it is told about."""

    # It completes the sentence "You get this because".
    reason: str
    # E-mail addresses or, for the URL's own recipients, their positions in it.
    addresses: tuple[str, ...]
    # For the holders on assets that use a table: the ids and names of a few of those, and how many others there are.
    assets: tuple[tuple[str, str], ...] = ()
    other_assets: int = 0
    table: str = ""
    table_owners: str = ""

    @cached_property
    def id(self) -> str:
        return sha256(json.dumps(asdict(self)).encode()).hexdigest()[:20]


@dataclass(frozen=True, kw_only=True, slots=True)
class Notice:
    kind: NoticeKind
    # The check as it is now, which may be later than the news.
    state: CheckState
    # For a failure that has ended, when it began.
    failed_since: datetime | None = None
    queued_at: datetime
    # These identify the row, and the run that queued this news in it.
    subscription_id: int = 0
    check_id: int = 0
    run: int = 0
    # Rises with each routing on a channel. None until the notice is routed.
    sequence: int | None = None
    audiences: tuple[Audience, ...] = ()
    # Everyone to whom a notice about this failure was routed.
    heard: tuple[Audience, ...] = ()

    @classmethod
    def of(cls, transition: Transition, now: datetime) -> "Notice":
        return cls(kind=transition.kind, state=transition, failed_since=transition.failed_since, queued_at=now)

    @property
    def is_outdated(self) -> bool:
        """A passing check that lost its result and got it back has no transition that would replace the notice."""
        return self.kind == "lost" and not self.state.failing_since and result_of(self.state.status) != "none"


@dataclass(frozen=True, slots=True)
class Receipt:
    """What one address on a channel has got."""

    # The sequence of the last notice that it accepted, or that was given up.
    delivered: int = 0
    refused_since: datetime | None = None
    # From the server's Retry-After.
    not_before: datetime | None = None


def matches_dataset(qualified_name: str, name: str, pattern: str) -> bool:
    """As with --dataset, a glob may match the name or the qualified name. An unknown name may start at any dot."""
    ends = (qualified_name[at + 1 :] for at, char in enumerate(qualified_name) if char == ".")
    return any(matches_glob(each, pattern) for each in (qualified_name, *([name] if name else ends)))
