"""A run's access to the history. The first error turns it off, so that the history never stops a sync."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from integration.config import Config
from integration.errors import HistoryError, NoDefaultLocationError
from integration.history.records import fingerprint
from integration.util.warnings import RunWarning

if TYPE_CHECKING:
    from integration.history.database import Database

T = TypeVar("T")

log = logging.getLogger(__name__)

_SETTING = "history.url or SODA_COLLIBRA_HISTORY_URL"
_NO_LOCATION = (
    "No history is recorded, because {}. Without it, --history and --restore-soda RUN_ID have nothing to read, and"
    f" owners that the sync added are never taken back. Set {_SETTING} to a database, such as"
    " sqlite:////var/lib/soda-collibra-sync/history.db on a volume, or to none."
)
_UNUSABLE = f"The history could not be used, so the run went on without it: {{}}. Check the database, and {_SETTING}."


class History:
    def __init__(self, config: Config, is_read_only: bool) -> None:
        self.tenant = config.collibra.base_url.lower()
        self.filters = fingerprint(config.soda.general, config.soda.attributes.soda_collibra_sync_dataset_attribute)
        self.warnings: list[RunWarning] = []
        self._url = config.history.url.get_secret_value().strip()
        self._is_read_only = is_read_only
        self._database: Database | None = None
        self.is_off = self._url.lower() == "none"

    def open(self) -> "Database | None":
        """None if the history is off, or is read-only and does not exist yet. Raises HistoryError."""
        if self._database is None and not self.is_off:
            # SQLAlchemy takes a fifth of a second to load, which commands without a history need not spend.
            from integration.history.database import Database

            self._database = Database.open(self._url, may_create=not self._is_read_only)
        return None if self.is_off else self._database

    def attempt(self, action: Callable[["Database"], T], default: T) -> T:
        try:
            database = self.open()
            return action(database) if database else default
        except HistoryError as error:
            self.is_off = True
            if isinstance(error, NoDefaultLocationError):
                self.warnings.append(RunWarning(_NO_LOCATION.format(error)))
            else:
                self.warnings.append(RunWarning(_UNUSABLE.format(error), needs_attention=True))
            return default
