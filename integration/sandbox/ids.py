"""The ids that every sandbox tenant starts with."""

STOCK_PREFIX = "00000000-0000-0000-"


def _builtin(number: int) -> str:
    return f"{STOCK_PREFIX}0000-{number:012d}"


def _custom(number: int) -> str:
    """Return a tenant-specific id. It differs in every real tenant, so no client may rely on it."""
    return f"01970000-5a4d-7000-8000-{number:012d}"


# Asset types
ASSET = _builtin(31000)
GOVERNANCE_ASSET = _builtin(31201)
TABLE = _builtin(31007)
COLUMN = _builtin(31008)
METRIC = _builtin(31107)
DIMENSION = _builtin(31108)
PARENT_OF_RULES = _builtin(31203)  # Collibra names it "Rule".
BUSINESS_RULE = _builtin(31204)
RULE = _builtin(31205)
DATA_ASSET = _builtin(31002)
DATA_STRUCTURE = _builtin(31025)
DATA_ELEMENT = _builtin(31026)
CODE_VALUE = _builtin(21001)
CODE_SET = _builtin(21002)
BUSINESS_ASSET = _builtin(31101)
BUSINESS_TERM = _builtin(11001)
CRITICAL_DATA_ELEMENT = _builtin(11007)
VIEW = f"{STOCK_PREFIX}0001-000400000009"

# Attribute types
PREDICATE = _builtin(225)
LOADED_ROWS = _builtin(233)
ROWS_PASSED = _builtin(236)
ROWS_FAILED = _builtin(237)
RESULT = _builtin(238)
THRESHOLD = _builtin(239)
PASSING_FRACTION = _builtin(240)
LAST_SYNC_DATE = _builtin(256)
URL = _builtin(258)
DESCRIPTION = _builtin(3114)
LAST_RUN_DATE = _custom(201)
SODA_STATUS = _custom(202)
MEASURED_VALUE = _custom(203)
OPEN_INCIDENTS = _custom(204)
FAILED_ROWS_QUERY = _custom(205)
FAILED_ROWS_SAMPLE = _custom(206)
CRITICALITY = _custom(207)
TAGS = _custom(208)
# These are built in, but their real ids are unconfirmed, so a client must find them by public id.
QUALITY_SCORE = _custom(251)
RESULT_PAGE_LINK = _custom(252)
IS_NULLABLE = _custom(253)
IS_PRIMARY_KEY = _custom(254)
TECHNICAL_DATA_TYPE = _custom(259)

# Relation types
COMPLIES_TO = _builtin(7018)
COLUMN_PART_OF_TABLE = _builtin(7042)
METRIC_TO_DIMENSION = _custom(301)
# These are built in too, with unconfirmed ids.
RULE_GOVERNS_COLUMN = _custom(351)
GOVERNED_BY = _custom(352)
RULE_TO_DIMENSION = _custom(353)
IMPLEMENTED_BY = _custom(354)
REPRESENTS = _custom(355)
ALLOWED_VALUE = _custom(356)
ALLOWED_VALUE_SET = _custom(357)
CODE_PART_OF_SET = _custom(358)

# Quality score aggregations
COLUMN_AGGREGATION = _custom(371)
TABLE_AGGREGATION = _custom(372)

# Roles
OWNER = _builtin(5040)
DATA_STEWARD_ROLE = _custom(401)

# Statuses
CANDIDATE = _builtin(5008)
ACCEPTED = _builtin(5009)
OBSOLETE = _builtin(5011)
MISSING_FROM_SOURCE = _custom(501)

# Domain types
GOVERNANCE_DOMAIN_TYPE = _builtin(30003)
PHYSICAL_DOMAIN_TYPE = _builtin(30011)
RULEBOOK = _builtin(30023)

# Communities. The warehouse community lies inside the company's and holds the physical domain.
GOVERNANCE_COMMUNITY = _custom(601)
COMPANY_COMMUNITY = _custom(602)
WAREHOUSE_COMMUNITY = _custom(603)

# Domains
DIMENSIONS_DOMAIN = _builtin(6019)
DEFAULT_DOMAIN = _custom(701)
SALES_DOMAIN = _custom(702)
PHYSICAL_DOMAIN = _custom(703)

# Accounts
SYNC_ACCOUNT = _custom(801)
STEWARD = _custom(802)
ADMIN = _custom(809)

# Assets of the dimensions domain, by name
DIMENSIONS = {
    "Accuracy": _custom(901),
    "Completeness": _custom(902),
    "Consistency": _custom(903),
    "Timeliness": _custom(904),
    "Uniqueness": _custom(905),
    "Validity": _custom(906),
}

BI_REPORT = "00000000-0000-0000-0000-090000000003"
DATA_SET = "00000000-0000-0000-0001-000400000001"
DATA_PRODUCT = "00000000-0000-0000-0000-000000050000"
OUTPUT_PORT = "00000000-0000-0000-0000-000000050002"
SOURCE_FOR_REPORT, SOURCE_FOR_VIEW, DATA_SET_CONTAINS, PORT_IMPLEMENTED_BY, HAS_OUTPUT_PORT = map(
    _custom, range(871, 876)
)
