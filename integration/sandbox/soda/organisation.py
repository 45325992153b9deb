"""The state of the Soda simulator, and the Python API for changing it."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

from integration.sandbox.soda import attributes as attribute_rules
from integration.sandbox.soda import recording, results
from integration.sandbox.web import Json, Refusal

UpdatePredicate = Callable[[Json, Json], object]


class Soda:
    """One organisation. Datasets, checks, users and groups are the raw reply items: edit them in place."""

    def __init__(self, rate_limits: bool = False) -> None:
        self._random = Random(0)
        self.lock = threading.RLock()
        self.rate_limits = rate_limits
        self.attributes_replace = False  # Soda does not say whether an update merges attributes or replaces them.
        self.null_clears = False  # Soda does not say whether a null attribute is rejected or clears the value.
        # True serves GET /datasets/attributes, as Soda did until 2026, instead of GET /attributes.
        self.old_attributes_route = False
        # False answers GET /datasets/{id} with 404. Only Soda's 2026 reference has that route.
        self.has_dataset_route = True
        self.ignored_fields: set[str] = set()  # A dataset update answers 200, but leaves these fields unchanged.
        self.case_sensitive_search = False  # Soda does not say whether `search` ignores letter case.
        self.ignores_from = False  # True lists every dataset, whatever `from` says.
        self.api_key_id = "sandbox-key-id"
        self.api_key_secret = "sandbox-soda-secret"
        self.organisation = self._new_id()
        self.organisation_name = "Sandbox Shop"
        self.scan_time = datetime.now(UTC)  # The timestamp of results that are added or set from now on.
        self.datasets: dict[str, Json] = {}
        self.checks: dict[str, Json] = {}
        self.users: dict[str, Json] = {}
        self.groups: dict[str, Json] = {}
        self.attribute_definitions: dict[str, Json] = {}
        self.check_attribute_definitions: dict[str, Json] = {}
        self.refusals: list[tuple[UpdatePredicate, Refusal]] = []
        self._statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add_dataset(
        self,
        name: str,
        prefix: str | None = "shop.public",
        datasource: str = "warehouse",
        attributes: Json | None = None,
        **fields: Any,
    ) -> Json:
        """Add a dataset. Undefined attributes are defined, with types inferred from their values."""
        with self.lock:
            dataset_id = fields.get("id") or self._new_id()
            located = {"type": "snowflake", "prefix": prefix} if prefix else {}
            dataset = {
                "id": dataset_id,
                "name": name,
                "label": name,
                "qualifiedName": f"{prefix}.{name}" if prefix else name,
                "lastUpdated": self._timestamp(),
                "datasource": {"name": datasource, "label": datasource, **located},
                "healthStatus": 100,
                "checks": 0,
                "incidents": 0,
                "cloudUrl": self.cloud_url("datasets", dataset_id),
                "owners": [],
                "tags": [],
                **_present(attributes=attributes and dict(attributes)),
                **fields,
            }
            self.datasets[dataset_id] = dataset
            self._define_attributes_of(dataset)
            return dataset

    def add_check(
        self,
        dataset: Json,
        name: str,
        status: str = "pass",
        column: str | None = None,
        tested: int | None = None,
        failed: int | None = None,
        value: float | None = None,
        definition: str | None = None,
        attributes: Json | None = None,
        kind: str = "missing",
        query: str | None = None,
        **fields: Any,
    ) -> Json:
        """Add a check. With row counts it is a v4 check with diagnostics of this `kind`; without, a v3 check."""
        with self.lock:
            check_id = fields.get("id") or self._new_id()
            check = {
                "id": check_id,
                "name": name,
                "evaluationStatus": status,
                "definition": results.plain_definition(dataset["name"], column) if definition is None else definition,
                "datasets": [{key: dataset[key] for key in ("id", "name", "cloudUrl") if key in dataset}],
                "attributes": dict(attributes or {}),
                "incidents": [],
                "cloudUrl": self.cloud_url("checks", check_id),
                "createdAt": self._timestamp(),
                **_present(column=column),
            }
            measured = results.measurement(tested, failed, value, kind, query)
            results.record(check, status, measured, self._new_id(), self._timestamp())
            check.update(fields)
            self.checks[check_id] = check
            self._count(check, +1)
            self._mark_updated(check)
            return check

    def set_result(
        self, check: Json, status: str, tested: int | None = None, failed: int | None = None, value: float | None = None
    ) -> None:
        """Replace the check's last result. Omitted metrics are cleared; the kind and the query are kept."""
        with self.lock:
            self._count(check, -1)
            measured = results.measurement(tested, failed, value, *results.kind_and_query(check))
            results.record(check, status, measured, self._new_id(), self._timestamp())
            self._count(check, +1)
            self._mark_updated(check)

    def add_incident(self, check: Json, name: str, status: str = "reported", number: int = 1) -> Json:
        with self.lock:
            incident_id = self._new_id()
            url = self.cloud_url("incidents", incident_id)
            incident = {"id": incident_id, "number": number, "name": name, "status": status, "cloudUrl": url}
            check["incidents"].append(incident)
            for dataset in self._datasets_of(check):
                dataset["incidents"] += 1
            return incident

    def remove_check(self, check: Json) -> None:
        with self.lock:
            self._count(self.checks.pop(check["id"]), -1)

    def remove_dataset(self, dataset: Json) -> None:
        """Remove a dataset and its checks."""
        with self.lock:
            for check_id in [key for key, check in self.checks.items() if dataset["id"] in dataset_ids(check)]:
                del self.checks[check_id]
            del self.datasets[dataset["id"]]

    def add_user(self, email: str) -> Json:
        with self.lock:
            first, _, last = email.partition("@")[0].title().partition(".")
            names = {"firstName": first, "lastName": last, "fullName": f"{first} {last}".strip()}
            user = {"userId": self._new_id(), **names, "email": email}
            self.users[user["userId"]] = user
            return user

    def add_group(self, name: str, members: Iterable[Json] = ()) -> Json:
        with self.lock:
            group: Json = {"userGroupId": self._new_id(), "name": name, "users": list(members)}
            self.groups[group["userGroupId"]] = group
            return group

    def define_attribute(
        self, name: str, type: str, allowed: Iterable[str] | None = None, resource_type: str = "dataset"
    ) -> Json:
        """Define or redefine an attribute of datasets or of checks."""
        if type not in attribute_rules.TYPES:
            raise ValueError(f"Unknown attribute type {type!r}. Use one of: {', '.join(attribute_rules.TYPES)}.")
        with self.lock:
            definition = {"id": self._new_id(), "name": name, "label": name.replace("_", " ").title(), "type": type}
            definition |= _present(allowedValues=allowed and list(allowed))
            self.definitions_of(resource_type)[name] = definition
            return definition

    def definitions_of(self, resource_type: str) -> dict[str, Json]:
        return {"dataset": self.attribute_definitions, "check": self.check_attribute_definitions}[resource_type]

    def set_owners(self, dataset: Json, owners: Iterable[Json]) -> None:
        """Make these users and groups the owners."""
        dataset["owners"] = [
            {"type": "user", "user": owner}
            if "userId" in owner
            else {"type": "userGroup", "userGroup": {"userGroupId": owner["userGroupId"], "name": owner["name"]}}
            for owner in owners
        ]

    def owners(self, dataset: Json) -> set[str]:
        """The e-mail addresses and group names of a dataset's owners."""
        return {
            owner["user"]["email"] if owner["type"] == "user" else owner["userGroup"]["name"]
            for owner in self.datasets[dataset["id"]].get("owners", [])
        }

    def refuse(self, predicate: UpdatePredicate, status: int = 400, message: str = "The update is refused.") -> None:
        """Refuse each dataset update for which `predicate(dataset, body)` is true."""
        self.refusals.append((predicate, Refusal(status, "forbidden" if status == 403 else "refused", message)))

    def load(self, path: str | Path) -> None:
        """Replace the datasets and checks with a recording's. Raises ValueError if the file is not a recording."""
        recorded = recording.read(Path(path))
        with self.lock:
            self.organisation = recorded.organisation or self.organisation
            self.datasets.clear()
            self.datasets.update(recorded.datasets)
            self.checks.clear()
            self.checks.update(recorded.checks)
            self.users.update(recorded.users)
            self.groups.update(recorded.groups)
            self._statuses.clear()
            for check in self.checks.values():
                for dataset_id in dataset_ids(check):
                    self._statuses[dataset_id][check.get("evaluationStatus", "")] += 1
            for dataset in self.datasets.values():
                self._define_attributes_of(dataset)

    def cloud_url(self, kind: str, item_id: str) -> str:
        return f"https://cloud.soda.io/o/{self.organisation}/{kind}/{item_id}"

    def _new_id(self) -> str:
        return str(UUID(int=self._random.getrandbits(128), version=4))

    def _timestamp(self) -> str:
        return self.scan_time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")

    def _define_attributes_of(self, dataset: Json) -> None:
        for name, value in (dataset.get("attributes") or {}).items():
            if name not in self.attribute_definitions:
                self.define_attribute(name, attribute_rules.type_of(value))

    def _datasets_of(self, check: Json) -> list[Json]:
        return [self.datasets[dataset_id] for dataset_id in dataset_ids(check) if dataset_id in self.datasets]

    def _mark_updated(self, check: Json) -> None:
        """In recordings, a dataset's `lastUpdated` moves when its checks run. What else moves it is unknown."""
        for dataset in self._datasets_of(check):
            if (attribute_rules.parse_time(dataset.get("lastUpdated", "")) or 0) < self.scan_time.timestamp():
                dataset["lastUpdated"] = self._timestamp()

    def _count(self, check: Json, change: int) -> None:
        for dataset in self._datasets_of(check):
            statuses = self._statuses[dataset["id"]]
            statuses[str(check.get("evaluationStatus"))] += change
            results.summarise(dataset, statuses)


def dataset_ids(check: Json) -> list[str]:
    """Return the ids of a check's datasets. Tests corrupt checks on purpose, so any shape is accepted."""
    listed = check.get("datasets")
    return [each["id"] for each in listed if isinstance(each, dict) and "id" in each] if type(listed) is list else []


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
