"""SodaCL checks as Dagster asset checks, with their results published to Collibra."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from pydantic import Field

from integration.config.loading import DEFAULT_CONFIG, named_config
from integration.dagster.results import check_key
from integration.dagster.scan_step import ScanStep
from integration.dagster.sodacl import DeclaredCheck, declared_checks, sanitized
from integration.errors import ConfigError

_SEVERITIES = {
    "warn": dg.AssetCheckSeverity.WARN,
    "warning": dg.AssetCheckSeverity.WARN,
    "error": dg.AssetCheckSeverity.ERROR,
    "fail": dg.AssetCheckSeverity.ERROR,
}


class SodaCollibraComponent(dg.Component, dg.Model, dg.Resolvable):
    """Runs one Soda Core scan, reports each SodaCL check as an asset check, and publishes the results to Collibra."""

    checks_paths: list[str] = Field(description="The SodaCL files.")
    configuration_path: str = Field(description="Soda's configuration.yml.")
    data_source_name: str = Field(description="The data source to scan, as Soda's configuration names it.")
    asset_key_map: dict[str, str] | None = Field(
        default_factory=dict, description="Soda dataset to asset key. If not empty, it also selects the datasets."
    )
    default_severity: str = Field(
        default="warn", description="warn or error: the severity of a check that has no warn or fail condition."
    )
    collibra_config_path: str | None = Field(
        default=None, description="The sync's config. Without it, $SODA_COLLIBRA_CONFIG or config.yaml is read."
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        checks_paths = list(dict.fromkeys(_resolve_path(path, context) for path in self.checks_paths))
        declared = declared_checks(checks_paths, self.asset_key_map or {})
        if not declared:
            among = " for the datasets in asset_key_map" if self.asset_key_map else ""
            raise ConfigError(f"checks_paths: {', '.join(self.checks_paths)} has no `checks for` section{among}.")
        step = ScanStep(
            data_source=self.data_source_name,
            soda_configuration=_resolve_path(self.configuration_path, context),
            checks_paths=checks_paths,
            config_path=_resolve_path(str(named_config(self.collibra_config_path) or DEFAULT_CONFIG), context),
            default_severity=self._severity(),
        )
        return dg.Definitions(asset_checks=[self._asset_checks(declared, step)])

    def _asset_checks(self, declared: list[DeclaredCheck], step: ScanStep) -> dg.AssetChecksDefinition:
        by_key = {check_key(check): check for check in declared}

        @dg.multi_asset_check(
            name=self._step_name(),
            description=f"Scans {self.data_source_name} with Soda Core and publishes the results to Collibra.",
            specs=[dg.AssetCheckSpec(key.name, asset=key.asset_key) for key in by_key],
            can_subset=True,
        )
        def scan(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
            selected = context.selected_asset_check_keys
            yield from step.run([check for key, check in by_key.items() if key in selected])

        return scan

    def _step_name(self) -> str:
        """Include a hash, because several components may scan one data source and step names must be unique."""
        settings = repr((self.checks_paths, sorted((self.asset_key_map or {}).items())))
        return f"soda_scan_{sanitized(self.data_source_name)}_{hashlib.sha256(settings.encode()).hexdigest()[:6]}"

    def _severity(self) -> dg.AssetCheckSeverity:
        severity = _SEVERITIES.get(self.default_severity.strip().lower())
        if severity is None:
            raise ConfigError(f"default_severity: '{self.default_severity}' is neither warn nor error.")
        return severity


def _resolve_path(name: str, context: dg.ComponentLoadContext) -> Path:
    """Resolve a path against the project root, as dagster-soda does, and then against the component's folder."""
    candidates = [Path(folder, Path(name).expanduser()) for folder in (context.project_root, context.path)]
    return next((path for path in candidates if path.exists()), candidates[0])
