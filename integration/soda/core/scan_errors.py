"""Names the cause of a scan's errors. Soda's texts may quote secrets or row values, so no part of them is repeated."""

import re
from collections.abc import Iterable

# The first pattern that matches an error decides its cause.
_CAUSES = (
    (r"query (execution )?error|error .*executing|could not execute|sql", "a query failed"),
    (r"connect", "Soda could not connect to the data source"),
    (r"data.?source", "the data source is not configured correctly"),
    (r"(file|path).*(not exist|not found)|no such file", "a file is missing"),
    (r"variable", "a variable is missing or invalid"),
    (r"yaml|syntax|invalid|unknown|pars(e|ing)", "a check or configuration file is invalid"),
)


def causes_of(errors: Iterable[str]) -> tuple[str, ...]:
    causes = []
    for error in errors:
        first_line = error.strip().partition("\n")[0][:500]
        matches = (cause for pattern, cause in _CAUSES if re.search(pattern, first_line, re.IGNORECASE))
        if cause := next(matches, None):
            causes.append(cause)
    return tuple(dict.fromkeys(causes))
