"""The ids of Collibra's built-in types, roles and statuses, which are the same in every tenant."""

import uuid
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class BuiltinId:
    id: str
    name: str
    # Unlike a name, a public id is the same in every tenant. Only types have one.
    public_id: str = ""


def own_id(*parts: str) -> str:
    """The id of something that --setup creates, which is then the same in every tenant too."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, "/".join(("soda-collibra-sync", *parts))))


def own_type(name: str, public_name: str) -> BuiltinId:
    """An attribute type that Collibra lacks. The public id of a custom type must end in _C."""
    return BuiltinId(own_id("attribute type", public_name), name, f"{public_name}_C")


def _builtin(number: int, name: str, public_id: str = "") -> BuiltinId:
    return BuiltinId(f"00000000-0000-0000-0000-{number:012d}", name, public_id)


TABLE = _builtin(31007, "Table", "Table")
COLUMN = _builtin(31008, "Column", "Column")
METRIC = _builtin(31107, "Data Quality Metric", "DataQualityMetric")
RULE = _builtin(31205, "Data Quality Rule", "DataQualityRule")
DIMENSION = _builtin(31108, "Data Quality Dimension", "DataQualityDimension")
CODE_VALUE = _builtin(21001, "Code Value", "CodeValue")
CRITICAL_DATA_ELEMENT = _builtin(11007, "Critical Data Element", "CriticalDataElement")
MISPRINTED_COLUMN = _builtin(31109, "the column type that Soda's docs print")

RESULT = _builtin(238, "Result", "Result")
LAST_SYNC = _builtin(256, "Last Sync Date", "LastSyncDate")
PREDICATE = _builtin(225, "Predicate", "Predicate")
URL = _builtin(258, "URL", "Url")
LOADED_ROWS = _builtin(233, "Loaded Rows", "LoadedRows")
ROWS_PASSED = _builtin(236, "Rows Passed", "RowsPassed")
ROWS_FAILED = _builtin(237, "Rows Failed", "RowsFailed")
PASSING_FRACTION = _builtin(240, "Passing Fraction", "PassingFraction")
THRESHOLD = _builtin(239, "Threshold", "Threshold")
QUALITY_SCORE = BuiltinId(id="", name="Data Quality Score", public_id="DataQualityScore")
RESULT_LINK = BuiltinId(id="", name="Link to Data Quality Result Page", public_id="LinkToDataQualityResultPage")
DESCRIPTION = _builtin(3114, "Description", "Description")
IS_NULLABLE = BuiltinId(id="", name="Is Nullable", public_id="IsNullable")
IS_PRIMARY_KEY = BuiltinId(id="", name="Is Primary Key", public_id="IsPrimaryKey")
TECHNICAL_DATA_TYPE = BuiltinId(id="", name="Technical Data Type", public_id="TechnicalDataType")

COMPLIES_TO = _builtin(7018, "complies to", "AssetCompliesToGovernanceAsset")
# A relation type has no name, so these are named by their source, role and target.
GOVERNED_BY = BuiltinId(id="", name="Asset governed by Governance Asset", public_id="AssetGovernedByGovernanceAsset")
RULE_GOVERNS_COLUMN = _builtin(90000010022, "Data Quality Rule governs Column", "DataQualityRuleGovernsColumn")
RULE_CLASSIFIED_BY_DIMENSION = BuiltinId(
    id="",
    name="Data Quality Rule classified by Data Quality Dimension",
    public_id="DataQualityRuleClassifiedByDataQualityDimension",
)
IMPLEMENTED_BY = BuiltinId("", "Rule is implemented by Business Rule", "RuleIsImplementedByBusinessRule")
REPRESENTS = BuiltinId("", "Business Asset represents Data Asset", "BusinessAssetRepresentsDataAsset")
ALLOWED_VALUE = BuiltinId("", "Data Element allowed value Code Value", "DataElementAllowedValueCodeValue")
ALLOWED_VALUE_SET = BuiltinId("", "Data Element allowed value set Code Set", "DataElementAllowedValueSetCodeSet")
CODE_PART_OF_SET = BuiltinId("", "Code Value is part of Code Set", "CodeValueIsPartOfCodeSet")
SOURCE_FOR_REPORT = BuiltinId("", "Data Asset is source for BI Report", "DataAssetIsSourceForBIReport")
SOURCE_FOR_VIEW = BuiltinId("", "Table is source for Database View", "TableIsSourceForDatabaseView")
DATA_SET_CONTAINS = BuiltinId("", "Data Set contains Data Element", "DataSetContainsDataElement")
PORT_IMPLEMENTED_BY = BuiltinId("", "Output Port implemented by Asset", "OutputPortImplementedByAsset")
HAS_OUTPUT_PORT = BuiltinId("", "Data Product has Output Port", "DataProductHasOutputPort")

COLUMN_PART_OF_TABLE = _builtin(7042, "is part of", "ColumnIsPartOfTable")
OWNER = _builtin(5040, "Owner")
CANDIDATE = _builtin(5008, "Candidate")
OBSOLETE = _builtin(5011, "Obsolete")
DIMENSIONS_DOMAIN = _builtin(6019, "Data Quality Dimensions")
CHECK_DOMAIN = BuiltinId(own_id("domain"), "Soda Checks")

# The values in Soda's example config that mean nothing in other tenants. Its script made every key mandatory, so real
# configs still have them.
SODA_PLACEHOLDERS = frozenset(
    (
        "01975dd9-a7b0-79fb-bb74-2c1f76402663",
        "f7e0a26b-eed6-4ba9-9152-4a1363226640",
        "abc-123",
        "0197377f-e595-7434-82c7-3ce1499ac620",
        "01975b4a-0ace-79f6-b5ec-68656ca60b11",
        "01975f7b-0c04-7b98-9fb8-6635261a7c7b",
        MISPRINTED_COLUMN.id,
    )
)

# By the key under table_summary. Each name has "Soda" in it, because another tool may fill a general type such as
# Data Quality Score on the same table.
SUMMARY_TYPES = {
    "status_attribute": own_type("Soda Table Status", "SodaTableStatus"),
    "score_attribute": own_type("Soda Table Score", "SodaTableScore"),
    "result_attribute": own_type("Soda Table Result", "SodaTableResult"),
    "failing_checks_attribute": own_type("Soda Failing Checks", "SodaFailingChecks"),
    "checks_without_result_attribute": own_type("Soda Checks Without Result", "SodaChecksWithoutResult"),
    "total_checks_attribute": own_type("Soda Total Checks", "SodaTotalChecks"),
    "last_run_attribute": own_type("Soda Last Run Date", "SodaLastRunDate"),
}
