"""The ids that every sandbox tenant starts with."""

STOCK_PREFIX = "00000000-0000-0000-"


def _stock(number: int) -> str:
    return f"{STOCK_PREFIX}0000-{number:012d}"


def _own(number: int) -> str:
    """An id that a real tenant would have chosen for itself, so no client may count on it."""
    return f"01970000-5a4d-7000-8000-{number:012d}"


# Asset types
ASSET = _stock(31000)
GOVERNANCE_ASSET = _stock(31003)
TABLE = _stock(31007)
COLUMN = _stock(31008)
METRIC = _stock(31107)
DIMENSION = _stock(31108)
VIEW = _own(101)

# Attribute types
PREDICATE = _stock(225)
LOADED_ROWS = _stock(233)
ROWS_PASSED = _stock(236)
ROWS_FAILED = _stock(237)
RESULT = _stock(238)
THRESHOLD = _stock(239)
PASSING_FRACTION = _stock(240)
LAST_SYNC_DATE = _stock(256)
URL = _stock(258)
DESCRIPTION = _stock(3114)
LAST_RUN_DATE = _own(201)
SODA_STATUS = _own(202)
MEASURED_VALUE = _own(203)
OPEN_INCIDENTS = _own(204)
FAILED_ROWS_QUERY = _own(205)
FAILED_ROWS_SAMPLE = _own(206)
CRITICALITY = _own(207)
TAGS = _own(208)

# Relation types
COMPLIES_TO = _stock(7018)
METRIC_TO_DIMENSION = _own(301)

# Roles
OWNER = _stock(5040)
DATA_STEWARD_ROLE = _own(401)

# Statuses
CANDIDATE = _stock(5008)
ACCEPTED = _stock(5009)
OBSOLETE = _stock(5011)
MISSING_FROM_SOURCE = _own(501)

# Domain types
GOVERNANCE_DOMAIN_TYPE = _stock(30003)
PHYSICAL_DOMAIN_TYPE = _stock(30011)
RULEBOOK = _stock(30023)

# Communities. The warehouse community lies inside the company's and holds the physical domain.
GOVERNANCE_COMMUNITY = _own(601)
COMPANY_COMMUNITY = _own(602)
WAREHOUSE_COMMUNITY = _own(603)

# Domains
DIMENSIONS_DOMAIN = _stock(6019)
DEFAULT_DOMAIN = _own(701)
SALES_DOMAIN = _own(702)
PHYSICAL_DOMAIN = _own(703)

# Accounts
SYNC_ACCOUNT = _own(801)
STEWARD = _own(802)

# Assets of the dimensions domain, by name
DIMENSIONS = {
    "Accuracy": _own(901),
    "Completeness": _own(902),
    "Consistency": _own(903),
    "Timeliness": _own(904),
    "Uniqueness": _own(905),
    "Validity": _own(906),
}
