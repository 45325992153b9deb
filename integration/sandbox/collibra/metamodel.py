"""The types, statuses and roles that a tenant starts with: Collibra's built-in ones, and a few custom ones."""

from integration.sandbox import ids
from integration.sandbox.collibra.rows import AssetType, AttributeType, Named, RelationType, Rows

KINDS = ("Boolean", "Date", "Numeric", "String", "Script", "SingleValueList", "MultiValueList")


class Metamodel:
    def __init__(self) -> None:
        self.asset_types = Rows("asset type", "assetTypeNotFoundId", *_asset_types())
        self.attribute_types = Rows(
            "attribute type", "attTypeNotFoundId", *_builtin_attributes(), *_custom_attributes()
        )
        self.relation_types = Rows("relation type", "relationTypeNotFoundId", *_relation_types())
        self.statuses = Rows("status", "statusNotFoundId", *_statuses())
        self.domain_types = Rows("domain type", "domainTypeNotFoundId", *_domain_types())
        self.roles = Rows(
            "role", "roleNotFoundId", Named(ids.OWNER, "Owner"), Named(ids.DATA_STEWARD_ROLE, "Data Steward")
        )

    def lineage(self, asset_type_id: str | None) -> list[str]:
        """Return an asset type and its ancestors."""
        found = []
        while asset_type_id and asset_type_id in self.asset_types:
            found.append(asset_type_id)
            asset_type_id = self.asset_types[asset_type_id].parent_id
        return found

    def with_subtypes(self, asset_type_ids: list[str]) -> list[str]:
        return [each for each in self.asset_types if not set(asset_type_ids).isdisjoint(self.lineage(each))]


def _asset_types() -> list[AssetType]:
    return [
        AssetType(ids.ASSET, "Asset"),
        AssetType(ids.GOVERNANCE_ASSET, "Governance Asset", ids.ASSET),
        AssetType(ids.TABLE, "Table", ids.ASSET),
        AssetType(ids.VIEW, "View", ids.TABLE),
        AssetType(ids.COLUMN, "Column", ids.ASSET),
        AssetType(ids.METRIC, "Data Quality Metric", ids.GOVERNANCE_ASSET, domain_type_id=ids.RULEBOOK),
        AssetType(ids.DIMENSION, "Data Quality Dimension", ids.GOVERNANCE_ASSET),
    ]


def _builtin_attributes() -> list[AttributeType]:
    metric = (ids.METRIC,)
    return [
        AttributeType(ids.RESULT, "Result", "Boolean", maximum=1, assigned_to=metric),
        AttributeType(ids.LOADED_ROWS, "Loaded Rows", "Numeric", is_integer=True, assigned_to=metric),
        AttributeType(ids.ROWS_PASSED, "Rows Passed", "Numeric", is_integer=True, assigned_to=metric),
        AttributeType(ids.ROWS_FAILED, "Rows Failed", "Numeric", is_integer=True, assigned_to=metric),
        AttributeType(ids.THRESHOLD, "Threshold", "Numeric", assigned_to=metric),
        AttributeType(ids.PASSING_FRACTION, "Passing Fraction", "Numeric", assigned_to=metric),
        AttributeType(ids.LAST_SYNC_DATE, "Last Sync Date", "Date", assigned_to=metric),
        AttributeType(ids.PREDICATE, "Predicate", rich=True, assigned_to=metric),
        AttributeType(ids.URL, "URL", rich=True, assigned_to=metric),
        AttributeType(ids.DESCRIPTION, "Description", rich=True, assigned_to=(ids.ASSET,)),
    ]


def _custom_attributes() -> list[AttributeType]:
    metric, table = (ids.METRIC,), (ids.TABLE,)
    levels, tags = ("Low", "Medium", "High"), ("Finance", "GDPR", "Marketing", "PII")
    return [
        AttributeType(ids.LAST_RUN_DATE, "Last Run Date", "Date", assigned_to=metric),
        AttributeType(ids.SODA_STATUS, "Soda Status", assigned_to=metric),
        AttributeType(ids.MEASURED_VALUE, "Measured Value", "Numeric", assigned_to=metric),
        AttributeType(ids.OPEN_INCIDENTS, "Open Incidents", rich=True, assigned_to=metric),
        AttributeType(ids.FAILED_ROWS_QUERY, "Failed Rows Query", "Script", assigned_to=metric),
        AttributeType(ids.FAILED_ROWS_SAMPLE, "Failed Rows Sample", rich=True, assigned_to=metric),
        AttributeType(ids.CRITICALITY, "Criticality", "SingleValueList", allowed=levels, assigned_to=table),
        AttributeType(ids.TAGS, "Tags", "MultiValueList", allowed=tags, assigned_to=metric + table),
    ]


def _relation_types() -> list[RelationType]:
    return [
        RelationType(ids.COMPLIES_TO, "complies to", "applies to", ids.ASSET, ids.GOVERNANCE_ASSET),
        RelationType(ids.METRIC_TO_DIMENSION, "is classified by", "classifies", ids.METRIC, ids.DIMENSION),
    ]


def _statuses() -> list[Named]:
    return [
        Named(ids.CANDIDATE, "Candidate"),
        Named(ids.ACCEPTED, "Accepted"),
        Named(ids.OBSOLETE, "Obsolete"),
        Named(ids.MISSING_FROM_SOURCE, "Missing from source"),
    ]


def _domain_types() -> list[Named]:
    return [
        Named(ids.RULEBOOK, "Rulebook"),
        Named(ids.PHYSICAL_DOMAIN_TYPE, "Physical Data Dictionary"),
        Named(ids.GOVERNANCE_DOMAIN_TYPE, "Governance Asset Domain"),
    ]
