"""The config that points the sync at a sandbox."""

import json
from pathlib import Path

import yaml

from integration.sandbox import ids
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.web import Json

CUSTOM_MAPPING = "custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"

_HEADER = "# Written by integration.sandbox, which may overwrite it. Its URLs last while that sandbox runs.\n"
_ASSET_TYPES = {
    "table_asset_type": ids.TABLE,
    "column_asset_type": ids.COLUMN,
    "soda_check_asset_type": ids.METRIC,
    "dimension_asset_type": ids.DIMENSION,
}
_ATTRIBUTE_TYPES = {
    "check_evaluation_status_attribute": ids.RESULT,
    "check_last_sync_date_attribute": ids.LAST_SYNC_DATE,
    "check_last_run_date_attribute": ids.LAST_RUN_DATE,
    "check_definition_attribute": ids.PREDICATE,
    "check_cloud_url_attribute": ids.URL,
    "check_loaded_rows_attribute": ids.LOADED_ROWS,
    "check_rows_failed_attribute": ids.ROWS_FAILED,
    "check_rows_passed_attribute": ids.ROWS_PASSED,
    "check_passing_fraction_attribute": ids.PASSING_FRACTION,
}


def for_collibra(collibra: Collibra, url: str) -> Json:
    return {
        "base_url": url,
        "username": collibra.username,
        "password": collibra.password,
        "general": {"naming_delimiter": ">"},
        "asset_types": dict(_ASSET_TYPES),
        "attribute_types": dict(_ATTRIBUTE_TYPES),
        "relation_types": {
            "table_column_to_check_relation_type": ids.COMPLIES_TO,
            "check_to_dq_dimension_relation_type": ids.METRIC_TO_DIMENSION,
        },
        "responsibilities": {"owner_role_id": ids.OWNER},
        "domains": {
            "soda_collibra_default_domain": ids.DEFAULT_DOMAIN,
            "soda_collibra_domain_mapping": json.dumps({"Sales": ids.SALES_DOMAIN}),
            "data_quality_dimensions_domain": ids.DIMENSIONS_DOMAIN,
        },
    }


def use_rules(collibra_settings: Json) -> None:
    """Change the result of `for_collibra` so that checks are Data Quality Rules with a score."""
    collibra_settings["general"].update(passing_fraction_scale="percent", score="rows_or_result")
    collibra_settings["asset_types"]["soda_check_asset_type"] = ids.RULE
    collibra_settings["attribute_types"]["check_quality_score_attribute"] = ids.QUALITY_SCORE
    collibra_settings["relation_types"] = {
        "table_column_to_check_relation_type": ids.RULE_GOVERNS_COLUMN,
        "table_to_check_relation_type": ids.GOVERNED_BY,
        "check_to_dq_dimension_relation_type": ids.RULE_TO_DIMENSION,
    }


def for_soda(soda: Soda, url: str) -> Json:
    return {
        "base_url": url,
        "api_key_id": soda.api_key_id,
        "api_key_secret": soda.api_key_secret,
        "general": {
            "filter_datasets_to_sync_to_collibra": False,
            "soda_no_collibra_dataset_skip_checks": False,
            "sync_monitors": True,
        },
        "attributes": {
            "soda_collibra_sync_dataset_attribute": "collibra_sync",
            "soda_collibra_domain_dataset_attribute_name": "rulebook",
            "soda_dimension_attribute_name": "dimension",
            CUSTOM_MAPPING: json.dumps({"description": ids.DESCRIPTION}),
        },
    }


def write(path: Path, config: Json) -> Path:
    path.write_text(_HEADER + yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return path


def may_overwrite(path: Path) -> bool:
    """Return False if the file contains a config that the sandbox did not generate."""
    return not path.exists() or path.read_text(encoding="utf-8", errors="replace").startswith(_HEADER)
