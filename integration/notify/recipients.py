"""Decides who gets which notice. Nothing here does I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from integration.collibra.downstream import Subject
from integration.history.notices import ENDINGS, Audience, Notice, Receipt, Subscription
from integration.history.records import CheckState

_HEARD_THE_START = "you were told when the failure began"


@dataclass(frozen=True, slots=True)
class OwnRecipients:
    """The recipients that a URL itself names."""

    # Their positions. A service other than e-mail counts as one recipient.
    addresses: tuple[str, ...] = ("0",)
    # Without `to`, a mail URL sends to its sender, whom nobody may read.
    is_explicit: bool = True


def route(
    notices: Iterable[Notice],
    subscription: Subscription,
    own: OwnRecipients,
    holders_of: Callable[[CheckState], Iterable[Audience]],
) -> Iterator[Notice]:
    """`holders_of` gives the holders of the subscription's roles."""
    has_default = (own.is_explicit or not subscription.roles) and not subscription.is_downstream
    default = [Audience(_reason(subscription), own.addresses)] if has_default else []
    for notice in notices:
        audiences = list(holders_of(notice.state)) if concerns(subscription, notice) else []
        if subscription.roles and notice.kind in ENDINGS:
            current = set(audiences)
            reachable = (each for each in notice.heard if each not in current and _is_reachable(each, own))
            audiences += [replace(each, reason=_HEARD_THE_START) for each in reachable]
        audiences = audiences or default
        heard = notice.heard if notice.kind in ENDINGS else (*notice.heard, *audiences)
        yield replace(notice, audiences=tuple(audiences), heard=tuple(dict.fromkeys(heard)))


def subject_of(state: CheckState) -> Subject:
    return Subject(state.table_id, state.table_name, state.column_id, state.column)


def concerns(subscription: Subscription, notice: Notice) -> bool:
    """Those downstream hear only of failures, and not of a passing check that lost its result."""
    return not subscription.is_downstream or notice.kind != "lost" or notice.state.failing_since is not None


def _is_reachable(audience: Audience, own: OwnRecipients) -> bool:
    """An audience may have positions in an earlier URL, which this one lacks."""
    return all(own.is_explicit and each in own.addresses for each in audience.addresses if each.isdecimal())


def _reason(subscription: Subscription) -> str:
    if subscription.roles:
        return "these checks have no table, or nobody holds a notified role for it"
    patterns = [pattern for each in subscription.filters for pattern in each.patterns]
    datasets = ", ".join(patterns) if all(each.patterns for each in subscription.filters) else "all datasets"
    return f"this destination is subscribed to {datasets}"


class Mailing:
    """Which of a channel's routed notices each address lacks. It holds no list of notices for each address."""

    def __init__(self, notices: Sequence[Notice], receipts: Mapping[str, Receipt]) -> None:
        self.receipts = defaultdict(Receipt, receipts)
        self._all = notices
        self._notices: defaultdict[str, list[Notice]] = defaultdict(list)
        self._audiences: dict[str, Audience] = {}
        for notice in (each for each in notices if not each.is_outdated):
            for audience in notice.audiences:
                self._notices[audience.id].append(notice)
                self._audiences[audience.id] = audience
        self._last = {key: max(each.sequence or 0 for each in found) for key, found in self._notices.items()}
        self._memberships: defaultdict[str, list[str]] = defaultdict(list)
        for key, audience in self._audiences.items():
            for address in audience.addresses:
                self._memberships[address].append(key)

    def waiting(self) -> list[str]:
        return sorted(each for each in self._memberships if self.last_sequence(each) > self.receipts[each].delivered)

    def last_sequence(self, address: str) -> int:
        return max(self._last[key] for key in self._memberships[address])

    def news_for(self, address: str) -> Iterator[tuple[Audience, list[Notice]]]:
        delivered = self.receipts[address].delivered
        for key in self._memberships[address]:
            if found := [each for each in self._notices[key] if (each.sequence or 0) > delivered]:
                yield self._audiences[key], found

    def notices_for(self, addresses: Iterable[str]) -> Iterator[Notice]:
        """Those of the audiences to which the addresses belong. A notice comes once for each such audience."""
        for key in {key for address in addresses for key in self._memberships[address]}:
            yield from self._notices[key]

    def settled(self) -> Iterator[Notice]:
        reached = {
            key: min(self.receipts[address].delivered for address in audience.addresses)
            for key, audience in self._audiences.items()
        }
        for notice in self._all:
            if notice.is_outdated or all(reached[each.id] >= (notice.sequence or 0) for each in notice.audiences):
                yield notice
