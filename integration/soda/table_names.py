"""Rules for dotted table names that Soda Cloud and Soda Core share."""

import re
from collections.abc import Sequence

_DOMAIN_SCOPED_PROJECT = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+:[a-z0-9-]+", re.IGNORECASE)


def with_project_joined(parts: Sequence[str]) -> tuple[str, ...]:
    """Undo the split of a BigQuery project id that has a domain, such as `firm.example:freight`."""
    # The last part is the table.
    for end in range(2, len(parts)):
        project = ".".join(parts[:end])
        if _DOMAIN_SCOPED_PROJECT.fullmatch(project):
            return (project, *parts[end:])
    return tuple(parts)
