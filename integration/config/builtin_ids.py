"""The ids of Collibra's built-in types, roles and statuses, which are the same in every tenant."""

from typing import NamedTuple


class BuiltinId(NamedTuple):
    id: str
    name: str


def _builtin(number: int, name: str) -> BuiltinId:
    return BuiltinId(f"00000000-0000-0000-0000-{number:012d}", name)


TABLE = _builtin(31007, "Table")
COLUMN = _builtin(31008, "Column")
METRIC = _builtin(31107, "Data Quality Metric")
DIMENSION = _builtin(31108, "Data Quality Dimension")
MISPRINTED_COLUMN = _builtin(31109, "the column type that Soda's docs print")

RESULT = _builtin(238, "Result")
LAST_SYNC = _builtin(256, "Last Sync Date")
PREDICATE = _builtin(225, "Predicate")
URL = _builtin(258, "URL")
LOADED_ROWS = _builtin(233, "Loaded Rows")
ROWS_PASSED = _builtin(236, "Rows Passed")
ROWS_FAILED = _builtin(237, "Rows Failed")
PASSING_FRACTION = _builtin(240, "Passing Fraction")
DESCRIPTION = _builtin(3114, "Description")

COMPLIES_TO = _builtin(7018, "complies to")
OWNER = _builtin(5040, "Owner")
ACCEPTED = _builtin(5009, "Accepted")
OBSOLETE = _builtin(5011, "Obsolete")
DIMENSIONS_DOMAIN = _builtin(6019, "Data Quality Dimensions")
