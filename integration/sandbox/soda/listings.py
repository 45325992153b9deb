"""Soda's list endpoints, sorted by name and paginated by page number."""

from collections.abc import Callable

from integration.sandbox.soda.attributes import parse_time
from integration.sandbox.soda.organisation import Soda, dataset_ids
from integration.sandbox.web import Json, Query, Reply, invalid

_MAX_PAGE_SIZE = 1000
_TYPES_SINCE_2026 = {"single_select": "singleSelect", "multi_select": "multiSelect"}


class Listings:
    def __init__(self, soda: Soda) -> None:
        self._soda = soda
        self._sorted_from: tuple[list[str], list[object]] = ([], [])
        self._check_order: list[str] = []

    def checks(self, query: Query) -> Reply:
        query.allow_only(("page", "size", "datasetId", "checkIds"))
        checks, order = self._soda.checks, self._sorted_check_ids()
        if (listed := query.text("checkIds")) is not None:
            wanted = set(listed.split(","))
            if len(query) > 1 or len(wanted) > _MAX_PAGE_SIZE:
                raise invalid("checkIds takes up to 1000 ids and no other parameter.")
            return _page(checks, [key for key in order if key in wanted], query, default_size=_MAX_PAGE_SIZE)
        if dataset_id := query.text("datasetId"):
            order = [key for key in order if dataset_id in dataset_ids(checks[key])]
        return _page(checks, order, query, default_size=10)

    def datasets(self, query: Query) -> Reply:
        query.allow_only(("page", "size", "search", "datasourceName", "from"))
        datasets = self._soda.datasets
        order = self._search(datasets, query, "name")
        order.sort(key=lambda key: (str(datasets[key].get("name")), _datasource(datasets[key])))
        if datasource := query.text("datasourceName"):
            order = [key for key in order if _datasource(datasets[key]) == datasource]
        if (text := query.text("from")) is not None and not self._soda.ignores_from:
            if (since := parse_time(text)) is None:
                raise invalid(f"from must be an ISO 8601 timestamp, not {text!r}.")
            order = [key for key in order if (parse_time(datasets[key].get("lastUpdated", "")) or 0) > since]
        return _page(datasets, order, query, default_size=10)

    def attributes(self, query: Query) -> Reply:
        query.allow_only(("page", "size", "resourceType"))
        resource_type = query.text("resourceType") or ""
        if resource_type not in ("dataset", "check"):
            raise invalid("The sandbox has only the attributes of resourceType=dataset and resourceType=check.")
        definitions = {
            name: each | {"type": _TYPES_SINCE_2026.get(each["type"], each["type"])}
            for name, each in self._soda.definitions_of(resource_type).items()
        }
        return _page(definitions, sorted(definitions), query, default_size=_MAX_PAGE_SIZE)

    def dataset_attributes(self, query: Query) -> Reply:
        query.allow_only(("page", "size"))
        definitions = self._soda.attribute_definitions
        return _page(definitions, sorted(definitions), query, default_size=_MAX_PAGE_SIZE)

    def users(self, query: Query) -> Reply:
        query.allow_only(("page", "size", "search"))
        users = self._soda.users
        order = sorted(self._search(users, query, "firstName", "lastName", "email"), key=_by(users, "fullName"))
        return _page(users, order, query, default_size=_MAX_PAGE_SIZE, smallest=1)

    def groups(self, query: Query) -> Reply:
        query.allow_only(("page", "size", "search"))
        groups = self._soda.groups
        order = sorted(self._search(groups, query, "name"), key=_by(groups, "name"))
        return _page(groups, order, query, default_size=_MAX_PAGE_SIZE)

    def _search(self, items: dict[str, Json], query: Query, *fields: str) -> list[str]:
        fold: Callable[[str], str] = str if self._soda.case_sensitive_search else str.lower
        text = fold(query.text("search") or "")
        if not text:
            return list(items)
        return [key for key, item in items.items() if any(text in fold(str(item.get(name, ""))) for name in fields)]

    def _sorted_check_ids(self) -> list[str]:
        # Checks are renamed in place, so the cached order is validated against every name.
        checks = self._soda.checks
        current: tuple[list[str], list[object]] = (list(checks), [check.get("name") for check in checks.values()])
        if current != self._sorted_from:
            self._sorted_from = current
            self._check_order = sorted(checks, key=_by(checks, "name"))
        return self._check_order


def _by(items: dict[str, Json], field: str) -> Callable[[str], str]:
    return lambda key: str(items[key].get(field))


def _datasource(dataset: Json) -> str:
    datasource = dataset.get("datasource")
    return str(datasource.get("name")) if isinstance(datasource, dict) else ""


def _page(items: dict[str, Json], order: list[str], query: Query, default_size: int, smallest: int = 10) -> Reply:
    size = query.integer("size", default_size, smallest, _MAX_PAGE_SIZE)
    number = query.integer("page", 0, 0)
    content = [items[key] for key in order[number * size : (number + 1) * size]]
    pages = -(-len(order) // size)
    body = {
        "content": content,
        "totalElements": len(order),
        "totalPages": pages,
        "number": number,
        "size": size,
        "first": number == 0,
        "last": number >= pages - 1,
    }
    return Reply(200, body, items_read=len(content))
