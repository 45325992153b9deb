"""Finds what Collibra refuses in a batch: one record, or everything of a kind."""

import random
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from integration.changes import ValueChange
from integration.collibra.setup import Setup
from integration.errors import ServiceError
from integration.notices import Notices
from integration.sync.sender import Refusal, Sender
from integration.sync.writes import Step, Write

# So many single records refused, with none accepted, show a general cause.
_PROOF = 5
# Where records like them stand already, a run of bad ones is likelier, and more proof is needed.
_STRONG_PROOF = 25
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
        setup: Setup,
        standing_kinds: set[str],
        notices: Notices,
        on_rejected: Callable[[Write, str, bool], None],
    ) -> None:
        """`standing_kinds` has the ids of the types that our assets hold, and of the domains that hold our assets."""
        self._sender = sender
        self._setup = setup
        self._standing = standing_kinds
        self._notices = notices
        self._on_rejected = on_rejected
        self._accepted: set[_Kind] = set()
        self._refused: defaultdict[_Kind, list[tuple[Write, ServiceError]]] = defaultdict(list)
        self._causes: dict[_Kind, str] = {}
        self._one_at_a_time = threading.Lock()

    def land(self, writes: list[Write]) -> None:
        """Land or reject each of these writes of one step."""
        if refusal := self._send(writes):
            with self._one_at_a_time:
                self._narrow(self._without_others_work(refusal))

    def _send(self, writes: list[Write]) -> Refusal | None:
        writes = self._without_known_causes(writes)
        refusal = self._sender.send(writes) if writes else None
        if refusal is None:
            self._accepted.update(kind for write in writes for kind in _kinds(write))
        return refusal

    def _without_known_causes(self, writes: list[Write]) -> list[Write]:
        if not self._causes:
            return writes
        hopeful = []
        for write in writes:
            if cause := next(filter(None, map(self._causes.get, _kinds(write))), None):
                self._on_rejected(write, cause, False)
            else:
                hopeful.append(write)
        return hopeful

    def _without_others_work(self, refusal: Refusal) -> Refusal | None:
        step = refusal.writes[0].step
        if refusal.error.status in _WHOLE_DOMAIN or (step.method != "DELETE" and step is not Step.CREATE_ASSETS):
            return refusal
        writes = self._without_known_causes(refusal.writes)
        missing = self._sender.missing_after_refusal(writes) if writes else []
        return refusal if len(missing) == len(refusal.writes) else self._send(missing)

    def _narrow(self, refusal: Refusal | None) -> None:
        if refusal is None:
            return
        error, writes = refusal.error, self._without_known_causes(refusal.writes)
        if len(refusal.writes) == 1 and writes:
            self._judge(writes[0], error)
            return
        for part in self._parts(writes, error.status) if writes else ():
            self._narrow(self._send(part))

    def _parts(self, writes: list[Write], status: int | None) -> Iterator[list[Write]]:
        """Smaller calls to try. It is lazy, since each one's fate decides what is worth trying next."""
        domains = _grouped(writes, lambda write: write.change.domain)
        if len(domains) > 1:
            yield from domains
            return
        types = _grouped(random.sample(writes, len(writes)), lambda write: write.type)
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
        """Single records until one lands or the cause is known, and then the rest."""
        while writes and kind not in self._accepted and kind not in self._causes:
            yield [writes.pop(0)]
            tried = {write.type for write, _ in self._refused[kind]}
            if tried and all(write.type in tried for write in writes):
                self._conclude(kind)
        yield writes

    def _judge(self, write: Write, error: ServiceError) -> None:
        if write.step.method == "POST" and error.status == 400 and not self._sender.missing_after_refusal([write]):
            return
        self._on_rejected(write, error.reason, error.status == 400)
        whole_domain, one_type = _kinds(write)
        self._refused[one_type].append((write, error))
        if error.status in _WHOLE_DOMAIN:
            self._refused[whole_domain].append((write, error))
        self._conclude(one_type)

    def _conclude(self, kind: _Kind) -> None:
        write, error = self._refused[kind][-1]
        doubtful = error.status not in _WHOLE_DOMAIN and (kind.type or kind.domain) in self._standing
        proven = len(self._refused[kind]) >= (_STRONG_PROOF if doubtful else _PROOF)
        if kind in self._accepted or kind in self._causes or not proven:
            return
        if error.status == 500:
            raise error
        typed = f" of the type {write.part.type.name}" if kind.type and isinstance(write.part, ValueChange) else ""
        domain = self._setup.names.get(kind.domain, kind.domain)
        cause = f"Collibra refuses every {write.step.method} of {write.step.things}{typed} in the domain {domain}"
        self._causes[kind] = f"{cause}: {error.reason}"
        advice = " Ask your Collibra admin for the permission." if error.status == 403 else ""
        self._notices.warn(f"{cause}, so no more were sent: {error.reason}{advice}")


def _kinds(write: Write) -> tuple[_Kind, _Kind]:
    return _Kind(write.step, write.change.domain, None), _Kind(write.step, write.change.domain, write.type)


def _grouped(writes: list[Write], key: Callable[[Write], str]) -> list[list[Write]]:
    groups = defaultdict(list)
    for write in writes:
        groups[key(write)].append(write)
    return list(groups.values())
