"""The Soda Cloud sync as a Dagster resource."""

from collections.abc import Iterable

import dagster as dg
from pydantic import Field

from integration.api import ConfigError, run_sync
from integration.dagster.reporting import fault_of, report_metadata, warnings_of


class SodaCollibraResource(dg.ConfigurableResource):
    """Runs the sync between Soda Cloud and Collibra."""

    config_path: str | None = Field(
        default=None, description="The sync's config. Without it, $SODA_COLLIBRA_CONFIG or config.yaml is read."
    )

    def sync(
        self,
        *,
        dry_run: bool = False,
        datasets: str | Iterable[str] = (),
        datasources: str | Iterable[str] = (),
        allow_removals: int | None = None,
    ) -> dg.MaterializeResult:
        """Sync once. The report is the metadata of the result, or of the Failure raised unless all is in sync."""
        try:
            result = run_sync(
                self.config_path,
                dry_run=dry_run,
                datasets=datasets,
                datasources=datasources,
                allow_removals=allow_removals,
            )
        except ConfigError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        for warning in warnings_of(result):
            dg.get_dagster_logger().warning("%s", warning)
        if fault := fault_of(result):
            # Rejects and held removals wait for a person, and another try would end the same.
            raise dg.Failure(fault, report_metadata(result), allow_retries=result.error is not None)
        return dg.MaterializeResult(metadata=report_metadata(result))
