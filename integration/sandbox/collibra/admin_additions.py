"""What an admin has added to the built-in metamodel, so that checks can be synced as metrics or as rules."""

from integration.sandbox import ids
from integration.sandbox.collibra.metamodel import Metamodel
from integration.sandbox.collibra.rows import AttributeType, RelationType


def apply(metamodel: Metamodel) -> None:
    for_checks = [metamodel.attribute_types.add(each) for each in _check_attribute_types()]
    levels, tags = ("Low", "Medium", "High"), ("Finance", "GDPR", "Marketing", "PII")
    metamodel.attribute_types.add(AttributeType(ids.CRITICALITY, "Criticality", "SingleValueList", allowed=levels))
    metamodel.attribute_types.add(AttributeType(ids.TAGS, "Tags", "MultiValueList", allowed=tags))
    metamodel.relation_types.add(
        RelationType(ids.METRIC_TO_DIMENSION, "is classified by", "classifies", ids.METRIC, ids.DIMENSION)
    )

    metamodel.assign(ids.METRIC, *for_checks, ids.TAGS, ids.PREDICATE, ids.URL, ids.METRIC_TO_DIMENSION)
    metamodel.assign(ids.RULE, *for_checks, ids.TAGS, ids.URL)
    metamodel.assign(ids.RULE, ids.PASSING_FRACTION, ids.RESULT, ids.LAST_SYNC_DATE, ids.THRESHOLD)
    metamodel.assign(ids.DIMENSION, ids.METRIC_TO_DIMENSION, ids.RULE_TO_DIMENSION)
    metamodel.assign(ids.COLUMN, ids.COMPLIES_TO)
    for table_type in (ids.TABLE, ids.VIEW):
        metamodel.assign(table_type, ids.COMPLIES_TO, ids.GOVERNED_BY, ids.CRITICALITY, ids.TAGS)


def _check_attribute_types() -> list[AttributeType]:
    return [
        AttributeType(ids.LAST_RUN_DATE, "Last Run Date", "Date"),
        AttributeType(ids.SODA_STATUS, "Soda Status"),
        AttributeType(ids.MEASURED_VALUE, "Measured Value", "Numeric"),
        AttributeType(ids.OPEN_INCIDENTS, "Open Incidents", rich=True),
        AttributeType(ids.FAILED_ROWS_QUERY, "Failed Rows Query", "Script"),
        AttributeType(ids.FAILED_ROWS_SAMPLE, "Failed Rows Sample", rich=True),
    ]
