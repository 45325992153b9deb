"""A sampler for Soda Core 3's programmatic scans. Only this module imports Soda."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from soda.sampler.sample_context import SampleContext
from soda.sampler.sample_ref import SampleRef
from soda.sampler.sample_schema import SampleSchema
from soda.sampler.sampler import Sampler

from integration.collibra.rich_text import is_web_url
from integration.config import Purpose, load_config
from integration.config.loading import find_config
from integration.failed_rows.sample import Origin, Sample
from integration.failed_rows.store import Receipt, SampleStore
from integration.storage import StorageError
from integration.util.json_values import as_map

__all__ = ["FailedRowsSampler"]


class FailedRowsSampler(Sampler):
    """Stores a scan's failed rows under `failed_rows.location`. Assign it to `scan.sampler`.

    `config` is a file's path or the same content as a mapping. A bad config raises ConfigError.
    `faults` holds the distinct error messages of samples that could not be stored.
    """

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any] | None = None) -> None:
        self.faults: set[str] = set()
        source = config if isinstance(config, Mapping) else find_config(config)
        self._samples = SampleStore(load_config(source, Purpose.SAMPLES))
        # Soda does not call the sampler if no row fails, so expired samples are removed here too.
        self._samples.sweep()

    def store_sample(self, sample_context: SampleContext) -> SampleRef:
        self._samples.sweep()
        columns = sample_context.sample.get_schema().columns
        receipt = self._store(sample_context, [str(column.name) for column in columns])
        link = receipt.address if receipt.address and is_web_url(receipt.address) else None
        return SampleRef(
            name=sample_context.sample_name,
            schema=SampleSchema([column for column in columns if column.name in receipt.columns]),
            # A `failed rows` check uses this as its measurement, however many rows were stored.
            total_row_count=sample_context.sample.get_rows_count(),
            stored_row_count=receipt.rows,
            type=SampleRef.TYPE_NOT_PERSISTED,
            message=receipt.message,
            link=link,
            link_text="Failed rows" if link else None,
        )

    def _store(self, context: SampleContext, columns: list[str]) -> Receipt:
        if not context.check_name:
            return Receipt("Nothing is stored: these are not a check's failed rows.")
        if _is_disabled_in_soda(context):
            return Receipt("Nothing is stored: samples are disabled in Soda's own settings.")
        # Soda does not apply a check's `samples limit` to a user-defined query.
        rows = context.sample.get_rows()[: context.samples_limit]
        sample = Sample(origin=_origin(context), columns=columns, rows=rows, count=context.sample.get_rows_count())
        try:
            receipts = [
                self._samples.keep(replace(sample, origin=replace(sample.origin, check=name)))
                for name in _check_names(context)
            ]
        except StorageError as error:
            # Raising would make Soda report a failed query, and drop the check's result.
            self.faults.add(str(error))
            context.logs.warning(f"The failed rows of '{context.check_name}' are not stored. {error}")
            return Receipt(f"Nothing is stored: {error}")
        return receipts[0]


def _is_disabled_in_soda(context: SampleContext) -> bool:
    """Soda calls a custom sampler even if its configuration or Soda Cloud disables samples."""
    configuration = context.scan._configuration
    source = configuration.data_source_properties_by_name.get(context.data_source.data_source_name, {})
    disabled = as_map(source.get("sampler")).get("disable_samples", source.get("disable_samples"))
    return bool(disabled or (configuration.soda_cloud and configuration.soda_cloud.is_samples_disabled()))


def _origin(context: SampleContext) -> Origin:
    # Soda has no public API for the scan's name and time. Its own HTTP sampler reads these private attributes.
    return Origin(
        check=context.check_name,
        dataset=context.partition.table.table_name if context.partition else None,
        datasource=context.data_source.data_source_name,
        column=context.column.column_name if context.column else None,
        scan_definition=context.scan._scan_definition_name,
        scan_time=context.scan._data_timestamp,
    )


def _check_names(context: SampleContext) -> list[str]:
    """Return all checks that share the sample's metric. Soda takes one sample for them and names only one."""
    running = context.scan._queries[-1]
    return sorted({context.check_name, *(check.name for check in running.metric.checks if check)})
