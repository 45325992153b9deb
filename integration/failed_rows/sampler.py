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
    `faults` holds each reason for which the storage did not take a sample.
    """

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any] | None = None) -> None:
        self.faults: set[str] = set()
        source = config if isinstance(config, Mapping) else find_config(config)
        self._keeper = SampleStore(load_config(source, Purpose.SAMPLES))
        # Soda never calls the sampler in a scan where no row fails, and old samples must go all the same.
        self._keeper.sweep()

    def store_sample(self, sample_context: SampleContext) -> SampleRef:
        self._keeper.sweep()
        columns = sample_context.sample.get_schema().columns
        receipt = self._keep(sample_context, [str(column.name) for column in columns])
        link = receipt.address if receipt.address and is_web_url(receipt.address) else None
        return SampleRef(
            name=sample_context.sample_name,
            schema=SampleSchema([column for column in columns if column.name in receipt.columns]),
            # A `failed rows` check takes this as its measurement, whatever was stored.
            total_row_count=sample_context.sample.get_rows_count(),
            stored_row_count=receipt.rows,
            type=SampleRef.TYPE_NOT_PERSISTED,
            message=receipt.message,
            link=link,
            link_text=link and "Failed rows",
        )

    def _keep(self, context: SampleContext, columns: list[str]) -> Receipt:
        if not context.check_name:
            return Receipt("Nothing is stored: these are not a check's failed rows.")
        if _is_disabled_in_soda(context):
            return Receipt("Nothing is stored: samples are disabled in Soda's own settings.")
        # Soda leaves a check's own `samples limit` out of a query that the user wrote.
        rows = context.sample.get_rows()[: context.samples_limit]
        sample = Sample(_origin(context), columns, rows, context.sample.get_rows_count())
        try:
            receipts = [
                self._keeper.keep(replace(sample, origin=replace(sample.origin, check=name)))
                for name in _check_names(context)
            ]
        except StorageError as error:
            # Raising would make Soda report a failed query, and drop the check's result.
            self.faults.add(str(error))
            context.logs.warning(f"The failed rows of '{context.check_name}' are not stored. {error}")
            return Receipt(f"Nothing is stored: {error}")
        return receipts[0]


def _is_disabled_in_soda(context: SampleContext) -> bool:
    """Soda calls an assigned sampler whatever its configuration and Soda Cloud say."""
    configuration = context.scan._configuration
    source = configuration.data_source_properties_by_name.get(context.data_source.data_source_name, {})
    disabled = as_map(source.get("sampler")).get("disable_samples", source.get("disable_samples"))
    return bool(disabled or (configuration.soda_cloud and configuration.soda_cloud.is_samples_disabled()))


def _origin(context: SampleContext) -> Origin:
    # Soda has no public way to the scan's name and time; its own HTTP sampler reads these attributes.
    return Origin(
        check=context.check_name,
        dataset=context.partition.table.table_name if context.partition else None,
        datasource=context.data_source.data_source_name,
        column=context.column.column_name if context.column else None,
        scan_definition=context.scan._scan_definition_name,
        scan_time=context.scan._data_timestamp,
    )


def _check_names(context: SampleContext) -> list[str]:
    """Checks that share a metric get one sample between them, and Soda names any one of them."""
    running = context.scan._queries[-1]
    return sorted({context.check_name, *(check.name for check in running.metric.checks if check)})
