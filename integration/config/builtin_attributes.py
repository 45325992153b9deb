"""What each attribute type in the config is used for."""

from typing import NamedTuple

from integration.config import builtin_ids

RESULT = "check_evaluation_status_attribute"
LAST_SYNC = "check_last_sync_date_attribute"
LAST_RUN = "check_last_run_date_attribute"
DEFINITION = "check_definition_attribute"
LINK = "check_cloud_url_attribute"
LOADED = "check_loaded_rows_attribute"
FAILED = "check_rows_failed_attribute"
PASSED = "check_rows_passed_attribute"
FRACTION = "check_passing_fraction_attribute"
STATUS = "check_status_attribute"
MEASURED = "check_measured_value_attribute"
THRESHOLD = "check_threshold_attribute"
INCIDENTS = "check_incidents_attribute"
QUERY = "check_failed_rows_query_attribute"
SAMPLE = "check_failed_rows_sample_attribute"


class Use(NamedTuple):
    # The name that such a type has in a stock tenant, or that we advise.
    name: str
    kinds: tuple[str, ...]
    # Whether the value is ours whoever wrote it.
    owned: bool = True
    builtin_id: str = ""


def _builtin(attribute: builtin_ids.BuiltinId, *kinds: str) -> Use:
    return Use(attribute.name, kinds, True, attribute.id)


USES = {
    RESULT: _builtin(builtin_ids.RESULT, "Boolean"),
    LAST_SYNC: _builtin(builtin_ids.LAST_SYNC, "Date"),
    LAST_RUN: Use("Last Run Date", ("Date",)),
    DEFINITION: _builtin(builtin_ids.PREDICATE, "String", "Script"),
    LINK: _builtin(builtin_ids.URL, "String"),
    LOADED: _builtin(builtin_ids.LOADED_ROWS, "Numeric"),
    FAILED: _builtin(builtin_ids.ROWS_FAILED, "Numeric"),
    PASSED: _builtin(builtin_ids.ROWS_PASSED, "Numeric"),
    FRACTION: _builtin(builtin_ids.PASSING_FRACTION, "Numeric"),
    STATUS: Use("Soda Status", ("String", "SingleValueList"), owned=False),
    MEASURED: Use("Measured Value", ("Numeric",), owned=False),
    THRESHOLD: Use("Threshold", ("Numeric",), owned=False),
    INCIDENTS: Use("Open Incidents", ("String",), owned=False),
    QUERY: Use("Failed Rows Query", ("Script", "String"), owned=False),
    SAMPLE: Use("Failed Rows Sample", ("String",), owned=False),
}
DATES = (LAST_SYNC, LAST_RUN)
NEED_DECIMALS = (FRACTION, MEASURED, THRESHOLD)
# What a retired asset loses, so that roll-ups drop it.
RESULTS = (RESULT, LOADED, FAILED, PASSED, FRACTION, STATUS, MEASURED, INCIDENTS, SAMPLE)
