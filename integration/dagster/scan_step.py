"""The component's Dagster step: run the scan, report each check, and publish to Collibra."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from integration.api import publish_scan
from integration.config import Purpose, load_config
from integration.dagster.reporting import failure_message, report_metadata, warnings_of
from integration.dagster.results import Results, check_key
from integration.dagster.sodacl import DeclaredCheck
from integration.errors import ConfigError
from integration.soda.core.v3 import checks_by_item
from integration.util.json_values import Json


@dataclass(frozen=True)
class ScanStep:
    data_source: str
    soda_configuration: Path
    checks_paths: Sequence[Path]
    config_path: Path
    default_severity: dg.AssetCheckSeverity

    def run(self, selected: Sequence[DeclaredCheck]) -> Iterator[dg.AssetCheckResult]:
        """Yield every check result before raising, so that an error cannot hide a result."""
        collibra_url, sampler, errors = self._prepare()
        result = self._scan({check.table for check in selected}, sampler)
        metadata, asset_ids, publish_errors = self._publish(result) if collibra_url else ({}, {}, [])
        results = Results(result, self.default_severity, collibra_url, asset_ids)
        not_run = []
        for declared in selected:
            if evaluation := results.of(declared):
                yield evaluation
            else:
                not_run.append(check_key(declared).to_user_string())
        if sampler:
            errors += [f"Failed rows were not stored: {error}" for error in sorted(sampler.faults)]
        errors += publish_errors
        if not_run:
            # Soda's error texts may quote row values or connection settings, so they stay out of the event log.
            why = "Its errors are in this step's stderr." if result["hasErrors"] else "Their metrics had no value."
            errors.insert(0, f"Soda did not evaluate these checks: {', '.join(not_run)}. {why}")
        if errors:
            raise dg.Failure("\n".join(errors), metadata)

    def _prepare(self) -> tuple[str | None, Any, list[str]]:
        """Return Collibra's URL, the sampler and any config errors. Whatever cannot be set up is None."""
        try:
            config = load_config(self.config_path, Purpose.PUBLISH)
        except ConfigError as error:
            return None, None, [f"Nothing was published to Collibra: {error}"]
        if not config.failed_rows.location:
            return config.collibra.base_url, None, []
        # Imported lazily, because it loads Soda, which users of the resource alone do not need.
        from integration.failed_rows.sampler import FailedRowsSampler

        try:
            return config.collibra.base_url, FailedRowsSampler(self.config_path), []
        except ConfigError as error:
            return config.collibra.base_url, None, [f"No failed rows were stored: {error}"]

    def _scan(self, tables: set[str], sampler: Any) -> Json:
        from soda.scan import Scan

        scan = Scan()
        scan.sampler = sampler
        scan.set_data_source_name(self.data_source)
        scan.add_configuration_yaml_file(str(self.soda_configuration))
        for path in self.checks_paths:
            scan.add_sodacl_yaml_file(str(path))
        _skip_other_tables(scan, tables)
        scan.execute()
        result: Json = scan.get_scan_results()
        return result

    def _publish(self, result: Json) -> tuple[Json, dict[str, str], list[str]]:
        """Return the report's metadata, the asset ids by check key, and any errors."""
        try:
            published = publish_scan(result, self.config_path)
        except ConfigError as error:
            return {}, {}, [f"Nothing was published to Collibra: {error}"]
        log = dg.get_dagster_logger()
        for warning in warnings_of(published):
            log.warning("%s", warning)
        log.info("%s", published)
        failure = failure_message(published)
        errors = [f"Collibra is not up to date: {failure}"] if failure else []
        by_id = {(each["dataset"], each["id"]): each["asset_id"] for each in published.to_dict()["checks"]}
        asset_ids = {
            check.key: by_id.get((check.dataset.qualified_name, check.id), check.key)
            for check in checks_by_item(result).values()
        }
        return report_metadata(published), asset_ids, errors


def _skip_other_tables(scan: Any, tables: set[str]) -> None:
    """Remove unselected tables from the scan. One may not exist yet, and its SQL error can empty the whole result.

    Soda has no public API to run part of a file.
    """
    # Only Soda knows which table a variable resolves to.
    if any("${" in table for table in tables):
        return
    for data_source in scan._sodacl_cfg.data_source_scan_cfgs.values():
        for table in data_source.tables_cfgs.keys() - tables:
            # A table with no `checks for` section is listed only for its column configurations.
            if any(partition.locations for partition in data_source.tables_cfgs[table].partition_cfgs):
                del data_source.tables_cfgs[table]
