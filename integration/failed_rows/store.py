"""Filters and stores samples according to the settings, and removes expired ones."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from integration.config import Config
from integration.errors import ConfigError
from integration.failed_rows import layout
from integration.failed_rows.csv_file import to_csv
from integration.failed_rows.names import Exclusion
from integration.failed_rows.sample import Reason, Sample
from integration.storage import StorageError
from integration.util import clock

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SWEEPS = 3600


@dataclass(frozen=True, slots=True)
class Receipt:
    message: str
    address: str | None = None
    rows: int = 0
    columns: frozenset[str] = frozenset()


class SampleStore:
    def __init__(self, config: Config) -> None:
        for warning in config.warnings:
            log.warning("%s", warning)
        self._settings = config.failed_rows
        self._next_sweep = clock.monotonic()
        try:
            self.store = layout.open_store(self._settings)
        except StorageError as error:
            raise ConfigError(str(error)) from None

    def keep(self, sample: Sample) -> Receipt:
        """Store the sample unless the settings forbid it. Raises StorageError if the write fails."""
        origin = sample.origin
        exclusion = Exclusion(self._settings.exclude_columns, origin.dataset)
        indexes = [index for index, column in enumerate(sample.columns) if not exclusion.covers(column)]
        if skip_reason := self._skip_reason(sample, has_columns=bool(indexes)):
            return Receipt(f"Nothing is stored: {skip_reason}.")
        columns = [sample.columns[index] for index in indexes]
        rows = [[row[index] for index in indexes] for row in sample.rows[: self._settings.samples_limit]]
        if origin.column and exclusion.covers(origin.column):
            origin = replace(origin, column=None)
        reason = Reason(
            origin=origin,
            stored_at=clock.now(),
            rows_sampled=sample.count,
            rows_stored=len(rows),
            columns_excluded=len(sample.columns) - len(columns),
        )
        stem = layout.new_stem(origin.check)
        file = self.store.write(reason.moment, stem, "csv", to_csv(columns, rows), reason.encode())
        address = layout.address(self.store, self._settings.link_template, file)
        return Receipt(
            message=f"Stored {len(rows):,} of {sample.count:,} rows: {address}",
            address=address,
            rows=len(rows),
            columns=frozenset(columns),
        )

    def sweep(self) -> None:
        """Remove expired samples, at most once an hour. Errors are only logged, so new samples are still stored."""
        if self._settings.retention_days is None or clock.monotonic() < self._next_sweep:
            return
        self._next_sweep = clock.monotonic() + _SECONDS_BETWEEN_SWEEPS
        try:
            expired = [folder for timestamp, folder in self.store.folders() if self._is_expired(timestamp)]
        except StorageError as error:
            log.warning("Old samples are not removed. %s", error)
            return
        for folder in expired:
            try:
                sample_files = [name for name in self.store.names(folder) if layout.FILE_NAME.fullmatch(name)]
                if sample_files:
                    self.store.remove(folder, sample_files)
            except StorageError as error:
                log.warning("The old samples in %s are not removed. %s", folder, error)

    def _skip_reason(self, sample: Sample, has_columns: bool) -> str | None:
        if self._settings.disable_samples:
            return "failed_rows.disable_samples is set"
        if not self._settings.samples_limit:
            return "failed_rows.samples_limit is 0"
        if not sample.rows:
            return "the sample has no rows"
        if not has_columns:
            return "failed_rows.exclude_columns leaves no column"
        if sample.origin.scan_time and self._is_expired(sample.origin.scan_time):
            return "the scan is older than failed_rows.retention_days"
        return None

    def _is_expired(self, timestamp: datetime) -> bool:
        days = self._settings.retention_days
        return days is not None and clock.now() - timestamp > timedelta(days=days)
