"""The parts that rows of different tables in the HTML report share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from integration.collibra.rich_text import is_web_url
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import CheckRow

# Punctuation that can separate a table's full name from its column's name.
_DELIMITER = re.compile(r"\s*[^\w\s$#-]|$")


class DatasetLabels:
    """Finds the values of the dataset filter for a name, which is a dataset's in Soda or its table's in Collibra."""

    def __init__(self, checks: Iterable[CheckRow], status: WriteStatus) -> None:
        self._status = status
        self._by_table: defaultdict[str, set[str]] = defaultdict(set)
        for subject, label in {(row.subject, status.label(row.check.dataset)) for row in checks if row.subject}:
            # A check is linked to its table, or to a column whose full name starts with the table's.
            for delimiter in _DELIMITER.finditer(subject):
                self._by_table[subject[: delimiter.start()]].add(label)

    def of(self, name: str) -> list[str]:
        return sorted({*self._status.labels_for(name), *self._by_table.get(name, ())})


def detail_row(name: str, place: str, lines: Sequence[str | Json], collibra_url: str | None = None) -> Json:
    return {"name": name, "location": place, "lines": lines, "collibra": web_url(collibra_url)}


def domain_labels(names: Mapping[str, str]) -> dict[str, str]:
    """`names` is by id. Domains in different communities can have the same name."""
    counts = Counter(names.values())
    return {domain: name if counts[name] == 1 else f"{name} ({domain})" for domain, name in names.items()}


def location(dataset: str, column: str | None) -> str:
    return " · ".join(filter(None, (dataset, column)))


def web_url(url: str | None) -> str | None:
    return url if url and is_web_url(url) else None
