"""Finds what Collibra refuses in a batch: one record, or everything of a kind.

A few refusals in a row only cast suspicion on a kind, since neighbours in a batch are often bad for the same reason.
Its other writes then wait until all batches are through, and a sample drawn from all of them decides.
"""

import random
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

from integration.collibra.config_resolution import ResolvedConfig
from integration.errors import ServiceError
from integration.sync.apply.sender import Refusal, Sender
from integration.sync.apply.writes import Step, Write
from integration.sync.plan.changes import RelationChange, ValueChange
from integration.util.warnings import Notices

K = TypeVar("K", bound=Hashable)

_SUSPICION = 5
_PROOF = 5
# Where records like them were accepted before, a run of bad ones is likelier, and more proof is needed.
_STRONG_PROOF = 20
# These can have a cause beyond the record's type, and can begin in mid-run.
_WHOLE_DOMAIN = (403, 500)


class _Kind(NamedTuple):
    step: Step
    domain: str
    # None for all types.
    type: str | None


class Triage:
    def __init__(
        self,
        sender: Sender,
        setup: ResolvedConfig,
        standing_kinds: set[str],
        notices: Notices,
        on_rejected: Callable[[Write, str, int | None], None],
        on_waiting: Callable[[Write], None],
    ) -> None:
        """`standing_kinds` has the ids of the types that our assets hold, and of the domains that hold our assets."""
        # A 500 for everything of a kind: the service's failure, and so the run's.
        self.outage: ServiceError | None = None
        self._sender = sender
        self._setup = setup
        self._standing = standing_kinds
        self._notices = notices
        self._on_rejected = on_rejected
        self._on_waiting = on_waiting
        self._accepted: set[_Kind] = set()
        # The single records refused since one of their kind was last accepted.
        self._refused: dict[_Kind, list[Write]] = {}
        self._last: dict[_Kind, Refusal] = {}
        self._suspected: set[_Kind] = set()
        self._acquitted: set[_Kind] = set()
        self._one_at_a_time = threading.Lock()

    def land(self, writes: list[Write]) -> None:
        """Land or reject each of these writes of one step, or make it wait."""
        if refusal := self._send(writes):
            with self._one_at_a_time:
                self._narrow(self._without_others_work(refusal))

    def reconsider(self, waiting: list[Write]) -> list[Write]:
        """Reject the writes that have a general cause, and return those that are worth sending after all."""
        groups = _grouped(waiting, self._suspect_of)
        return [
            write for kind, writes in groups.items() for write in (self._try_kind(kind, writes) if kind else writes)
        ]

    def _send(self, writes: list[Write]) -> Refusal | None:
        writes = self._unsuspected(writes)
        return self._attempt(writes) if writes else None

    def _attempt(self, writes: list[Write]) -> Refusal | None:
        refusal = self._sender.send(writes)
        for kind in () if refusal else {kind for write in writes for kind in _kinds(write)}:
            self._accepted.add(kind)
            self._suspected.discard(kind)
            self._refused.pop(kind, None)
        return refusal

    def _suspect_of(self, write: Write) -> _Kind | None:
        return next((kind for kind in reversed(_kinds(write)) if kind in self._suspected), None)

    def _unsuspected(self, writes: list[Write]) -> list[Write]:
        if not self._suspected:
            return writes
        hopeful = []
        for write in writes:
            if self._suspect_of(write):
                self._on_waiting(write)
            else:
                hopeful.append(write)
        return hopeful

    def _without_others_work(self, refusal: Refusal) -> Refusal | None:
        if refusal.error.status in _WHOLE_DOMAIN or refusal.writes[0].step.method == "PATCH":
            return refusal
        writes = self._unsuspected(refusal.writes)
        missing = self._sender.missing_after_refusal(writes) if writes else []
        return refusal if len(missing) == len(refusal.writes) else self._send(missing)

    def _narrow(self, refusal: Refusal | None) -> None:
        if refusal is None:
            return
        if len(refusal.writes) == 1:
            self._judge(refusal.writes[0], refusal.error)
        elif writes := self._unsuspected(refusal.writes):
            for part in self._parts(writes, refusal.error.status):
                self._narrow(self._send(part))

    def _parts(self, writes: list[Write], status: int | None) -> Iterator[list[Write]]:
        """Smaller calls to try. It is lazy, since each one's fate decides what is worth trying next."""
        domains = _grouped(writes, lambda write: write.change.domain).values()
        if len(domains) > 1:
            yield from domains
            return
        types = list(_grouped(random.sample(writes, len(writes)), lambda write: write.type).values())
        whole_domain, one_type = _kinds(writes[0])
        if status in _WHOLE_DOMAIN and whole_domain not in self._accepted:
            yield from self._probes(whole_domain, [write for write in chain(*zip_longest(*types)) if write])
        elif len(types) > 1:
            yield from types
        elif one_type not in self._accepted:
            yield from self._probes(one_type, types[0])
        else:
            middle = len(writes) // 2
            yield from (writes[:middle], writes[middle:])

    def _probes(self, kind: _Kind, writes: list[Write]) -> Iterator[list[Write]]:
        """Single records until one lands or the kind is suspected, and then the rest."""
        while writes and kind not in self._accepted and kind not in self._suspected:
            yield [writes.pop(0)]
        yield writes

    def _judge(self, write: Write, error: ServiceError) -> None:
        others_may_have = write.step.method != "PATCH" and error.status not in _WHOLE_DOMAIN
        if others_may_have and not self._sender.missing_after_refusal([write]):
            return
        self._on_rejected(write, error.reason, error.status)
        whole_domain, one_type = _kinds(write)
        for kind in (whole_domain, one_type) if error.status in _WHOLE_DOMAIN else (one_type,):
            refused = self._refused.setdefault(kind, [])
            refused.append(write)
            self._last[kind] = Refusal(error, [write])
            if len(refused) >= _SUSPICION and self._may_be_general(kind, refused, error):
                self._suspected.add(kind)

    def _may_be_general(self, kind: _Kind, refused: list[Write], error: ServiceError) -> bool:
        if kind in self._acquitted:
            return False
        if kind not in self._accepted:
            return True
        return error.status in _WHOLE_DOMAIN and (kind.type is not None or len({each.type for each in refused}) > 1)

    def _try_kind(self, kind: _Kind, writes: list[Write]) -> list[Write]:
        """Send a sample one by one. If any lands, the rest are returned; if none does, the cause is general."""
        stands = self._last[kind].error.status not in _WHOLE_DOMAIN and (kind.type or kind.domain) in self._standing
        proof = _STRONG_PROOF if stands or kind in self._accepted else _PROOF
        random.shuffle(writes)
        tried = Counter(trait for write in self._refused.get(kind, ()) for trait in _traits(write))
        for _ in range(min(len(writes), max(proof, len({write.type for write in writes})))):
            probe = _take_least_like(tried, writes)
            self._narrow(self._attempt([probe]))
            if kind not in self._suspected:
                self._acquitted.add(kind)
                return writes
        if writes or (self._last[kind].error.status in _WHOLE_DOMAIN and kind not in self._accepted):
            self._conclude(kind, writes)
        return []

    def _conclude(self, kind: _Kind, unsent: list[Write]) -> None:
        (error, [refused]), domain = self._last[kind], self._setup.names.get(kind.domain, kind.domain)
        typed = kind.type is not None or kind in self._accepted
        advice = " Ask your Collibra admin for the permission." if error.status == 403 else ""
        for write in (refused, *unsent):
            things = _things_like(write) if typed else kind.step.things
            cause = f"Collibra refuses every {kind.step.method} of {things} in the domain {domain}"
            self._notices.warn(f"{cause}, so no more were sent: {error.reason}{advice}")
            if write is not refused:
                self._on_rejected(write, f"{cause}: {error.reason}", None)
        if error.status == 500:
            self.outage = error


def _kinds(write: Write) -> tuple[_Kind, _Kind]:
    return _Kind(write.step, write.change.domain, None), _Kind(write.step, write.change.domain, write.type)


def _things_like(write: Write) -> str:
    if isinstance(write.part, RelationChange):
        return "relations to dimensions" if write.part.kind == "dimension" else "relations to tables and columns"
    return f"attributes of the type {write.part.type.name}" if write.part else "assets"


def _traits(write: Write) -> tuple[str, str, str]:
    """What bad records tend to share."""
    if isinstance(write.part, ValueChange):
        return write.type, write.change.dataset, repr(write.part.new)
    return write.type, write.change.dataset, write.part.other if write.part else write.change.check


def _take_least_like(tried: Counter[str], writes: list[Write]) -> Write:
    def likeness(place: int) -> tuple[int, int]:
        same_type, *others = (tried[trait] for trait in _traits(writes[place]))
        return same_type, sum(others)

    place = min(range(len(writes)), key=likeness)
    tried.update(_traits(writes[place]))
    return writes.pop(place)


def _grouped(writes: Iterable[Write], key: Callable[[Write], K]) -> dict[K, list[Write]]:
    groups = defaultdict(list)
    for write in writes:
        groups[key(write)].append(write)
    return groups
