"""Builds the HTML report's rows for the checks by owner and by the table's domain."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from integration.history.figures import domain_labels, grouped, oldest_failures
from integration.report.csv_report import result_of
from integration.report.json_report import Json
from integration.report.write_status import WriteStatus
from integration.sync.plan.changes import Plan, PlannedCheck

# The page's filter for each of the history's groupings.
GROUP_FILTERS = {"owner": "owner", "domain": "table_domain"}


@dataclass(frozen=True, slots=True)
class _Dataset:
    """A dataset's checks share their owners and their table, so they are grouped as one."""

    position: int
    owners: Sequence[str]
    domain: str
    failing_since: datetime | None
    results: Counter[str]


def rollup_tables(plan: Plan, status: WriteStatus, labels: Sequence[str]) -> dict[str, list[Json]]:
    """`labels` names the page's datasets in their order.

    A group lists the positions of its datasets, so that no check's row has to repeat its owners. See data.js.
    """
    datasets = list(_datasets(plan, status, labels))
    tables = {}
    for by, key in GROUP_FILTERS.items():
        groups = sorted(grouped(datasets, by).items(), key=_most_failures_first)
        tables[f"{key}s"] = [{"name": name, key: name, **_group_row(members)} for name, members in groups]
    return tables


def _datasets(plan: Plan, status: WriteStatus, labels: Sequence[str]) -> Iterator[_Dataset]:
    domains = domain_labels({row.table.domain: row.table.domain_name for row in plan.checks if row.table})
    checks: defaultdict[str, list[PlannedCheck]] = defaultdict(list)
    for row in plan.checks:
        checks[status.label(row.check.dataset)].append(row)
    for position, label in enumerate(labels):
        rows = checks[label]
        yield _Dataset(
            position=position,
            owners=plan.owners.get(rows[0].check.dataset.id, ()),
            domain=next((domains[row.table.domain] for row in rows if row.table), ""),
            failing_since=min(filter(None, (row.check.failing_since for row in rows)), default=None),
            results=Counter(map(result_of, rows)),
        )


def _count(datasets: Sequence[_Dataset], result: str) -> int:
    return sum(each.results[result] for each in datasets)


def _most_failures_first(group: tuple[str, list[_Dataset]]) -> tuple[int, int, str]:
    name, datasets = group
    return -_count(datasets, "fail"), -_count(datasets, "warn"), name


def _group_row(datasets: Sequence[_Dataset]) -> Json:
    oldest = next((each.failing_since for each in oldest_failures(datasets)), None)
    return {
        "figures": [
            ("Failing", f"{_count(datasets, 'fail'):,}"),
            ("Warning", f"{_count(datasets, 'warn'):,}"),
            ("Checks", f"{sum(each.results.total() for each in datasets):,}"),
            ("Oldest failure", f"{oldest.astimezone(UTC):%Y-%m-%d}" if oldest else ""),
        ],
        "members": [each.position for each in datasets],
    }
