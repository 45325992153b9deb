"""Both stand-ins, running side by side."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from integration.sandbox import settings
from integration.sandbox.collibra import api as collibra_api
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.faults import Faults
from integration.sandbox.gateway import Gateway
from integration.sandbox.server import Tls, serve
from integration.sandbox.soda import api as soda_api
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.traffic import Latency, Record, Traffic
from integration.sandbox.web import Json, Service


class Sandbox:
    """Serves an empty Soda organisation and a stock Collibra tenant for the length of a `with` block.

    `clock` drives the rate limits and the expiry of tokens. `tls` is a certificate file and its key file.
    `latency` is a `Latency`, or True for the usual one.
    """

    def __init__(
        self,
        rate_limits: bool = False,
        latency: Latency | bool | None = None,
        clock: Callable[[], float] = time.monotonic,
        tls: Tls | None = None,
        log_bodies: bool = True,
    ) -> None:
        self.soda = Soda(rate_limits)
        self.collibra = Collibra(clock)
        self.faults = Faults()
        self.soda_url = ""
        self.collibra_url = ""
        self._latency = Latency() if latency is True else latency or None
        self._clock = clock
        self._tls = tls
        self._traffic = Traffic(log_bodies)
        self._servers = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as servers:
            self.soda_url = self._start(soda_api.SodaApi(self.soda, self._clock), servers) + soda_api.PREFIX
            self.collibra_url = self._start(collibra_api.CollibraApi(self.collibra), servers)
            self._servers = servers.pop_all()
        self.collibra.base_url = self.collibra_url
        return self

    def __exit__(self, *exception: object) -> None:
        self.faults.end_hangs()
        self._servers.close()

    def _start(self, service: Service, servers: ExitStack) -> str:
        return servers.enter_context(serve(Gateway(service, self._traffic, self.faults, self._latency), self._tls))

    @property
    def requests(self) -> list[Record]:
        """Every request since the log was cleared, in order of arrival."""
        return list(self._traffic.records)

    def writes(self) -> list[Record]:
        return [each for each in self.requests if each.method != "GET" and each.path != collibra_api.TOKEN_PATH]

    @property
    def overlaps(self) -> int:
        """How many writes arrived while another was in flight on one of their assets."""
        return self._traffic.overlaps

    @property
    def peak_in_flight(self) -> int:
        """The most requests in flight at once, over both services."""
        return self._traffic.peak_in_flight

    def clear_log(self) -> None:
        """Forget the requests, the overlaps and the peak."""
        self._traffic.clear()

    def config(self) -> Json:
        """A whole config that points the sync at this sandbox."""
        return {
            # Variables meant for a real tenant must not redirect a sandbox run.
            "environment_overrides": False,
            "collibra": settings.for_collibra(self.collibra, self.collibra_url),
            "soda": settings.for_soda(self.soda, self.soda_url),
        }

    def rule_config(self) -> Json:
        """Like `config`, but checks are Data Quality Rules, which the built-in aggregations reach."""
        config = self.config()
        settings.use_rules(config["collibra"])
        return config

    def write_config(self, path: str | Path, config: Json | None = None) -> Path:
        return settings.write(Path(path), self.config() if config is None else config)
