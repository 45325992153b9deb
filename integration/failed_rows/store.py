"""Applies the settings to a sample, stores what is left, and removes samples past their retention."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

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


class Receipt(NamedTuple):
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
        """Raises StorageError if the sample should be stored and cannot be."""
        origin, now = sample.origin, clock.now()
        exclusion = Exclusion(self._settings.exclude_columns, origin.dataset)
        places = [place for place, column in enumerate(sample.columns) if not exclusion.covers(column)]
        if objection := self._objection(sample, bool(places)):
            return Receipt(f"Nothing is stored: {objection}.")
        columns = [sample.columns[place] for place in places]
        rows = [[row[place] for place in places] for row in sample.rows[: self._settings.samples_limit]]
        if origin.column and exclusion.covers(origin.column):
            origin = replace(origin, column=None)
        reason = Reason(origin, now, sample.count, len(rows), len(sample.columns) - len(columns))
        stem = layout.new_stem(origin.check)
        file = self.store.write(reason.moment, stem, "csv", to_csv(columns, rows), reason.encode())
        address = layout.address(self.store, self._settings.link_template, file)
        return Receipt(
            f"Stored {len(rows):,} of {sample.count:,} rows: {address}", address, len(rows), frozenset(columns)
        )

    def sweep(self) -> None:
        """Remove the samples past their retention, at most once an hour. A failure must not cost a new sample."""
        if self._settings.retention_days is None or clock.monotonic() < self._next_sweep:
            return
        self._next_sweep = clock.monotonic() + _SECONDS_BETWEEN_SWEEPS
        try:
            expired = [folder for moment, folder in self.store.folders() if self._is_expired(moment)]
        except StorageError as error:
            log.warning("Old samples are not removed. %s", error)
            return
        for folder in expired:
            try:
                if ours := list(filter(layout.FILE_NAME.fullmatch, self.store.names(folder))):
                    self.store.remove(folder, ours)
            except StorageError as error:
                log.warning("The old samples in %s are not removed. %s", folder, error)

    def _objection(self, sample: Sample, has_columns: bool) -> str | None:
        scan_time = sample.origin.scan_time
        objections = {
            "failed_rows.disable_samples is set": self._settings.disable_samples,
            "failed_rows.samples_limit is 0": not self._settings.samples_limit,
            "the sample has no rows": not sample.rows,
            "failed_rows.exclude_columns leaves no column": not has_columns,
            "the scan is older than failed_rows.retention_days": scan_time and self._is_expired(scan_time),
        }
        return next((objection for objection, holds in objections.items() if holds), None)

    def _is_expired(self, moment: datetime) -> bool:
        days = self._settings.retention_days
        return days is not None and clock.now() - moment > timedelta(days=days)
