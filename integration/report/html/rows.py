"""The parts that rows of different tables in the HTML report share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, TypeVar

from integration.collibra.rich_text import is_web_url
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import PlannedCheck

T = TypeVar("T")


class LazyRows(Generic[T]):
    """The rows of a long table. Each is built only while it is written, because all of them may not fit in memory."""

    def __init__(self, records: Sequence[T], row_of: Callable[[T], Json]) -> None:
        self.records = records
        self._row_of = row_of

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Json]:
        return map(self._row_of, self.records)

    def first(self, count: int) -> list[Json]:
        return list(islice(self, count))


Rows = list[Json] | LazyRows[Any]


class DatasetLabels:
    """Finds the values of the dataset filter for rows that are about a table."""

    def __init__(self, checks: Iterable[PlannedCheck], status: WriteStatus) -> None:
        self._status = status
        self._by_id: defaultdict[str, set[str]] = defaultdict(set)
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)
        for row in checks:
            if row.table:
                label = status.label(row.check.dataset)
                self._by_id[row.table.id].add(label)
                self._by_name[row.table.name].add(label)

    def of_table(self, table_id: str) -> list[str]:
        return sorted(self._by_id.get(table_id, ()))

    def of_name(self, name: str) -> list[str]:
        """A reject has only a name, which is a dataset's or a table's."""
        return sorted({*self._status.labels_for(name), *self._by_name.get(name, ())})


def detail_row(name: str, place: str, lines: Sequence[str | Json], collibra_url: str | None = None) -> Json:
    return {"name": name, "location": place, "lines": lines, "collibra": web_url(collibra_url)}


def location(dataset: str, column: str | None) -> str:
    return " · ".join(filter(None, (dataset, column)))


def web_url(url: str | None) -> str | None:
    return url if url and is_web_url(url) else None
