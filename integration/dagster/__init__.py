"""Soda checks and the Collibra sync in Dagster. Needs the extra `dagster`."""

from integration.dagster.component import SodaCollibraComponent
from integration.dagster.resource import SodaCollibraResource

__all__ = ["SodaCollibraComponent", "SodaCollibraResource"]
