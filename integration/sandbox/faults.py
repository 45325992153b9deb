"""Fault injection for selected requests, before or after the service handles them."""

import errno
import threading
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, NoReturn

from integration.sandbox.web import Call, Refusal, Reply, Service, sign_in_page

KINDS = ("status", "drop", "lose_reply", "hang", "html", "redirect", "call")


@dataclass
class Fault:
    """One kind of fault and the requests it applies to. `struck` counts how often it was injected."""

    kind: str
    service: str | None = None
    method: str | None = None
    path: str | None = None
    times: int | None = 1
    after: int = 0
    status: int | None = None
    retry_after: float | str | None = None
    seconds: float = 1.0
    when: Literal["before", "after"] = "before"
    location: str = "/signin"
    callback: Callable[[], object] | None = None
    seen: int = 0
    struck: int = 0

    def matches(self, service: str, call: Call) -> bool:
        return self.service in (None, service) and self.method in (None, call.method) and (self.path or "") in call.path

    @property
    def due(self) -> bool:
        return self.seen > self.after and (self.times is None or self.struck < self.times)


class Faults:
    """The active faults. A request gets at most one: the earliest added that applies to it."""

    def __init__(self) -> None:
        self._planned: list[Fault] = []
        self._draw: Callable[[], Fault | None] | None = None
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def add(
        self,
        kind: str,
        service: str | None = None,
        method: str | None = None,
        path: str | None = None,
        times: int | None = 1,
        after: int = 0,
        **options: Any,
    ) -> Fault:
        """Let `after` matching requests pass, then inject the fault into `times` of them, or all if it is None.

        | Kind | Effect | Options |
        |---|---|---|
        | status | An error instead of the work | status (500), retry_after |
        | drop | The connection closes before the work | |
        | lose_reply | The work is done, then the connection closes | status, to send an error instead |
        | hang | A wait before or after the work | seconds, when ("before" or "after") |
        | html | A sign-in page with status 200 | |
        | redirect | A redirect instead of the work | location, status (302) |
        | call | A function runs before the work | callback, which takes no arguments |
        """
        fault = Fault(kind, service, method, path, times, after, **options)
        if kind not in KINDS:
            raise ValueError(f"Unknown kind of fault {kind!r}. Use one of: {', '.join(KINDS)}.")
        if service not in (None, "soda", "collibra"):
            raise ValueError(f"Unknown service {service!r}. Use soda or collibra.")
        if kind == "call" and fault.callback is None:
            raise ValueError("A fault of the kind 'call' needs a callback.")
        with self._lock:
            self._planned.append(fault)
        return fault

    def random(self, rate: float, seed: int, retry_after: float | None = None) -> None:
        """Inject a mix of 5xx, 429, dropped connections and lost replies into this fraction of all requests."""
        dice = Random(seed)
        mix = [
            *(Fault("status", status=status) for status in (500, 502, 503)),
            Fault("status", status=429, retry_after=retry_after),
            Fault("drop"),
            Fault("lose_reply"),
            Fault("lose_reply", status=504),
        ]
        self._draw = lambda: dice.choice(mix) if dice.random() < rate else None

    def clear(self) -> None:
        with self._lock:
            self._planned.clear()
            self._draw = None

    def end_hangs(self) -> None:
        """Interrupt all injected hangs, so that the servers can stop immediately."""
        self._stopping.set()

    def pick(self, service: str, call: Call) -> Fault | None:
        with self._lock:
            matching = [fault for fault in self._planned if fault.matches(service, call)]
            for fault in matching:
                fault.seen += 1
            for fault in matching:
                if fault.due:
                    fault.struck += 1
                    return fault
            return self._draw() if self._draw else None

    def strike(self, fault: Fault, service: Service, work: Callable[[], Reply]) -> Reply:
        match fault.kind:
            case "status":
                return _error(fault, service)
            case "drop":
                _close_connection()
            case "lose_reply":
                work()
                return _error(fault, service) if fault.status else _close_connection()
            case "hang":
                return self._hang(fault, work)
            case "html":
                return sign_in_page()
            case "redirect":
                return Reply(fault.status or 302, headers={"Location": fault.location})
        if fault.callback:
            fault.callback()
        return work()

    def _hang(self, fault: Fault, work: Callable[[], Reply]) -> Reply:
        reply = work() if fault.when == "after" else None
        if self._stopping.wait(fault.seconds):
            _close_connection()
        return reply or work()


def _error(fault: Fault, service: Service) -> Reply:
    status = fault.status or 500
    code = {401: "authenticationFailed", 403: "authorizationFailed"}.get(status, "injectedFault")
    reply = service.error(Refusal(status, code, f"The sandbox was told to answer {status}."))
    if fault.retry_after is not None:
        reply.headers["Retry-After"] = str(fault.retry_after)
    return reply


def _close_connection() -> NoReturn:
    # The server treats this as a client that hung up, and closes the socket without a reply.
    raise ConnectionResetError(errno.ECONNRESET, "The sandbox was told to drop this connection.")
