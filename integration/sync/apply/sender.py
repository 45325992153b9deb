"""One bulk call, seen through to a known end: nothing is sent twice unless a second look shows it missing."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from integration.collibra.client import CollibraClient
from integration.errors import ClientError, ServiceError, TransientError
from integration.sync.apply.recheck import Recheck
from integration.sync.apply.writes import Step, Write

log = logging.getLogger(__name__)

_VERBS = {"POST": "created", "PATCH": "updated", "DELETE": "deleted"}


class Refusal(NamedTuple):
    error: ServiceError
    writes: list[Write]


class Sender:
    def __init__(self, client: CollibraClient, recheck: Recheck, on_landed: Callable[[list[Write]], None]) -> None:
        # POSTs that may stand twice: a late first try, or another run's, can land after we looked.
        self.doubtful: list[Write] = []
        self._client = client
        self._recheck = recheck
        self._on_landed = on_landed
        self._contested: set[str] = set()
        self._busy: set[str] = set()
        self._freed = threading.Condition()

    def send(self, writes: list[Write]) -> Refusal | None:
        """Land writes of one step, or say which were refused. A service that is down raises."""
        context, step = self._client.context, writes[0].step
        for attempt in range(context.tuning.max_retries + 1):
            try:
                self._call(step, writes)
            except ClientError as error:
                return Refusal(error, writes)
            except TransientError as error:
                failure = error
            else:
                return None
            if step.method == "PATCH":
                break  # The transport has retried it.
            log.info("%s; looking at what landed", failure)
            context.cancel.sleep(context.config.http.retry_delay_seconds * 2**attempt)
            self._doubt(writes := self.missing(writes))
            if not writes:
                return None
        # One item can cause a 500 each time; the other faults are the service's own.
        if failure.status == 500:
            return Refusal(failure, writes)
        raise failure

    def missing(self, writes: list[Write]) -> list[Write]:
        landed = self._recheck.landed(writes)
        self._on_landed([write for write, done in zip(writes, landed, strict=True) if done])
        return [write for write, done in zip(writes, landed, strict=True) if not done]

    def missing_after_refusal(self, writes: list[Write]) -> list[Write]:
        """An id that is taken, a value that stands or a row that is gone may be another run's doing."""
        missing = self.missing(writes)
        if len(missing) < len(writes):
            self._contested.update(write.change.asset_id for write in writes)
        return missing

    def uncontested(self, writes: list[Write]) -> list[Write]:
        """Leave out the POSTs that another run has made, on assets where we have met it."""
        return self.missing(writes) if writes[0].step.method == "POST" and self._any_contested(writes) else writes

    def doubt_contested(self, writes: list[Write]) -> None:
        if self._any_contested(writes):
            self._doubt(writes)

    def _any_contested(self, writes: list[Write]) -> bool:
        return any(write.change.asset_id in self._contested for write in writes)

    def _doubt(self, writes: list[Write]) -> None:
        self.doubtful += [write for write in writes if write.step in (Step.CREATE_VALUES, Step.CREATE_RELATIONS)]

    def _call(self, step: Step, writes: list[Write]) -> None:
        with self._alone_on({asset for write in writes for asset in write.assets}):
            self._client.write(step.method, step.route, [write.item for write in writes])
        log.debug("Successfully %s %d %s", _VERBS[step.method], len(writes), step.things)
        self._on_landed(writes)

    @contextmanager
    def _alone_on(self, assets: set[str]) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: self._busy.isdisjoint(assets))
            self._busy |= assets
        try:
            yield
        finally:
            with self._freed:
                self._busy -= assets
                self._freed.notify_all()
