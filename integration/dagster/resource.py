"""The Soda Cloud sync as a Dagster resource."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import dagster as dg
from pydantic import Field

from integration.api import run_sync
from integration.dagster.reporting import failure_message, report_metadata, warnings_of
from integration.errors import ConfigError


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
        since: str | datetime | timedelta | None = None,
        allow_removals: int | None = None,
        allow_owner_changes: int | None = None,
    ) -> dg.MaterializeResult:
        """Run one sync, and raise Failure unless it succeeds. Either way, the report is attached as metadata."""
        try:
            result = run_sync(
                self.config_path,
                dry_run=dry_run,
                datasets=datasets,
                datasources=datasources,
                since=since,
                allow_removals=allow_removals,
                allow_owner_changes=allow_owner_changes,
            )
        except ConfigError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        for warning in warnings_of(result):
            dg.get_dagster_logger().warning("%s", warning)
        if message := failure_message(result):
            # Rejected records and held changes need a person to act, so a retry would not help.
            raise dg.Failure(message, report_metadata(result), allow_retries=result.error is not None)
        return dg.MaterializeResult(metadata=report_metadata(result))
