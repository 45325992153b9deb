"""Ids that are the same in every Collibra tenant."""

from typing import NamedTuple


class Stock(NamedTuple):
    id: str
    name: str


def _stock(number: int, name: str) -> Stock:
    return Stock(f"00000000-0000-0000-0000-{number:012d}", name)


TABLE = _stock(31007, "Table")
COLUMN = _stock(31008, "Column")
METRIC = _stock(31107, "Data Quality Metric")
DIMENSION = _stock(31108, "Data Quality Dimension")
MISPRINTED_COLUMN = _stock(31109, "the column type that Soda's docs print")

RESULT = _stock(238, "Result")
LAST_SYNC = _stock(256, "Last Sync Date")
PREDICATE = _stock(225, "Predicate")
URL = _stock(258, "URL")
LOADED_ROWS = _stock(233, "Loaded Rows")
ROWS_PASSED = _stock(236, "Rows Passed")
ROWS_FAILED = _stock(237, "Rows Failed")
PASSING_FRACTION = _stock(240, "Passing Fraction")
DESCRIPTION = _stock(3114, "Description")

COMPLIES_TO = _stock(7018, "complies to")
OWNER = _stock(5040, "Owner")
ACCEPTED = _stock(5009, "Accepted")
OBSOLETE = _stock(5011, "Obsolete")
DIMENSIONS_DOMAIN = _stock(6019, "Data Quality Dimensions")
