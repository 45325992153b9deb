"""Tells a liveness probe that the loop is not hung."""

import logging
from pathlib import Path

from integration.errors import ConfigError
from integration.util import clock
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_BEATS = 10


class Heartbeat:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        if error := self._touch():
            raise ConfigError(error)

    def beat(self) -> None:
        if clock.monotonic() >= self._due and (error := self._touch()):
            log.warning("%s", error)

    def _touch(self) -> str | None:
        self._due = clock.monotonic() + _SECONDS_BETWEEN_BEATS
        try:
            if self._file:
                self._file.touch()
        except OSError as error:
            return f"--heartbeat-file: cannot write {self._file}: {error.strerror}."
        return None


class WatchToken(CancelToken):
    """Cancels one run, and is also cancelled by `stop`, which ends the loop.

    A run checks its token before each request and throughout each wait, which makes that check its sign of life.
    """

    def __init__(self, stop: CancelToken, heartbeat: Heartbeat) -> None:
        super().__init__(parent=stop)
        self.stop = stop
        self._heartbeat = heartbeat

    def raise_if_cancelled(self) -> None:
        self._heartbeat.beat()
        super().raise_if_cancelled()
