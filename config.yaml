# yaml-language-server: $schema=./integration/config/soda-collibra.schema.json
# New users: run `python main.py --init`, and use the config that it writes instead of this one.
# This one has the keys of Soda's script. Like the script, it syncs Metrics, which Collibra's built-in Quality tab
# does not show. docs/configuration.md describes every key.
collibra:
  base_url: ${COLLIBRA_BASE_URL}
  username: ${COLLIBRA_USERNAME}
  password: ${COLLIBRA_PASSWORD}
  general:
    naming_delimiter: ">"
  asset_types:
    table_asset_type: 00000000-0000-0000-0000-000000031007  # Table
    column_asset_type: 00000000-0000-0000-0000-000000031008  # Column
    soda_check_asset_type: 00000000-0000-0000-0000-000000031107  # Data Quality Metric
    dimension_asset_type: 00000000-0000-0000-0000-000000031108  # Data Quality Dimension
  attribute_types:  # An empty id disables that attribute.
    check_evaluation_status_attribute: 00000000-0000-0000-0000-000000000238  # Result
    check_last_sync_date_attribute: 00000000-0000-0000-0000-000000000256  # Last Sync Date
    check_last_run_date_attribute: ""  # A custom Date attribute type
    check_definition_attribute: 00000000-0000-0000-0000-000000000225  # Predicate
    check_cloud_url_attribute: 00000000-0000-0000-0000-000000000258  # URL
    check_loaded_rows_attribute: 00000000-0000-0000-0000-000000000233  # Loaded Rows
    check_rows_failed_attribute: 00000000-0000-0000-0000-000000000237  # Rows Failed
    check_rows_passed_attribute: 00000000-0000-0000-0000-000000000236  # Rows Passed
    check_passing_fraction_attribute: 00000000-0000-0000-0000-000000000240  # Passing Fraction
  relation_types:
    table_column_to_check_relation_type: 00000000-0000-0000-0000-000000007018  # complies to
    check_to_dq_dimension_relation_type: ""  # A custom relation type from the check to a dimension
  responsibilities:
    owner_role_id: 00000000-0000-0000-0000-000000005040  # Owner. An empty id disables owner write-back to Soda.
  domains:
    soda_collibra_default_domain: ""  # Required: the id of a Rulebook domain
    soda_collibra_domain_mapping: {}  # Maps a dataset's `rulebook` attribute to a domain id
    data_quality_dimensions_domain: 00000000-0000-0000-0000-000000006019  # Data Quality Dimensions

soda:
  base_url: https://cloud.soda.io/api/v1  # In the US: https://cloud.us.soda.io/api/v1
  api_key_id: ${SODA_API_KEY_ID}
  api_key_secret: ${SODA_API_KEY_SECRET}
  general:
    filter_datasets_to_sync_to_collibra: true  # Sync only datasets whose `collibra_sync` attribute is set
    soda_no_collibra_dataset_skip_checks: false  # true skips datasets without a unique matching table in Collibra
    sync_monitors: true
  attributes:
    soda_collibra_sync_dataset_attribute: collibra_sync
    soda_collibra_domain_dataset_attribute_name: rulebook
    soda_dimension_attribute_name: dimension
    custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id:
      description: 00000000-0000-0000-0000-000000003114  # Description
