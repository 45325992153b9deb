"""Generates test data in the sandbox, and verifies the catalog against it without using the sync's code."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice
from random import Random

from integration.sandbox import ids
from integration.sandbox.collibra import downstream_types

CHECKS_PER_DATASET = 10
COLUMNS_PER_TABLE = 20
DATASETS_WITH_OTHER_OWNERS = 50
REPORTS_OF_ONE_TABLE = 5000
_PEOPLE = 25
_DIMENSIONS = list(ids.DIMENSIONS)
_DAY_MILLISECONDS = 86_400_000
_RESULT_TYPES = (ids.RESULT, ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)
_SUMMARY_TYPES = {
    "Soda Table Status": "String",
    "Soda Table Score": "Numeric",
    "Soda Table Result": "Boolean",
    "Soda Failing Checks": "Numeric",
    "Soda Checks Without Result": "Numeric",
    "Soda Total Checks": "Numeric",
    "Soda Last Run Date": "Date",
}


class Estate:
    """With `recommended`, the catalog must be the one for the config that --init writes, and else for the sandbox's."""

    def __init__(self, sandbox, checks, recommended=False):
        self._soda, self._collibra = sandbox.soda, sandbox.collibra
        self._random = Random(checks)
        self._recommended = recommended
        self._check_type = ids.RULE if recommended else ids.METRIC
        now = datetime.now(UTC)
        self._today = now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp() * 1000
        if recommended:
            self._soda.scan_time = now - timedelta(hours=2)  # Neither stale, nor within --since 10m
        # What the asset of each Soda Core check must have, by its name.
        self._core_checks = {}
        self._subjects = {}
        self._owners = {}
        self._tables = {}
        self._summary_types = {}
        emails = [f"steward.{number}@shop.example" for number in range(_PEOPLE)]
        self._people = [(self._soda.add_user(email), self._collibra.add_user(email)) for email in emails]
        for number in range(checks // CHECKS_PER_DATASET):
            self._add_dataset(number)

    def _add_dataset(self, number):
        soda, collibra = self._soda, self._collibra
        schema, name = f"schema_{number % 40}", f"table_{number:05d}"
        dataset = soda.add_dataset(name, prefix=f"shop.{schema}")
        table_name = f"dwh>shop>{schema}>{name}"
        table = collibra.add_table(table_name, (f"column_{each}" for each in range(COLUMNS_PER_TABLE)))
        self._tables[dataset["id"]] = table
        in_soda, in_collibra = self._people[number % _PEOPLE]
        collibra.add_responsibility(table, in_collibra)
        other = self._people[(number + 1) % _PEOPLE][0]
        owner = other if number < DATASETS_WITH_OTHER_OWNERS else in_soda
        soda.set_owners(dataset, [owner])
        self._owners[dataset["id"]] = {in_soda["email"], owner["email"]}
        for place in range(CHECKS_PER_DATASET):
            self._add_check(dataset, place)

    def _add_check(self, dataset, place):
        name, table_name = dataset["name"], "dwh>" + dataset["qualifiedName"].replace(".", ">")
        column = f"column_{place}" if place % 5 else None
        attributes = {"dimension": self._random.choice(_DIMENSIONS), "description": f"Rule {place} of {name}."}
        check = self._soda.add_check(dataset, f"Rule {place} of {name}", column=column, attributes=attributes)
        self._scan(check)
        self._subjects[check["id"]] = f"{table_name}>{column}(column)" if column else table_name

    def _rows_failed(self):
        return self._random.randrange(1, 900) if self._random.random() < 0.2 else 0

    def _rows_tested(self):
        return self._random.randrange(1_000, 5_000_000)

    def _scan(self, check):
        failed = self._rows_failed()
        self._soda.set_result(check, "fail" if failed else "pass", self._rows_tested(), failed)

    def rescan(self, share):
        for check in self._random.sample(list(self._soda.checks.values()), round(share * len(self._soda.checks))):
            self._scan(check)

    def rescan_first_dataset(self):
        """Give each of its checks a new result, and return its name."""
        for check in islice(self._soda.checks.values(), CHECKS_PER_DATASET):
            self._scan(check)
        return next(iter(self._soda.datasets.values()))["name"]

    def rescan_with_new_check(self):
        """Give the last dataset's checks new results, and add a check to it, an hour after the last sync."""
        for attributes in self._collibra.store.attributes_by_type.values():
            for attribute in attributes.values():
                attribute.modified_on -= _DAY_MILLISECONDS // 24
        dataset = next(reversed(self._soda.datasets.values()))
        self._soda.scan_time = datetime.now(UTC)
        for check in islice(reversed(self._soda.checks.values()), dataset["checks"]):
            self._scan(check)
        self._add_check(dataset, dataset["checks"])

    def fail_one_check(self):
        """Fail a check that passes, and return its name and the e-mail address of its table's owner."""
        # It is a random one, because a cycle reads the dataset of the previous failure again at once.
        passing = [
            (position // CHECKS_PER_DATASET, each)
            for position, each in enumerate(self._soda.checks.values())
            if each["evaluationStatus"] == "pass"
        ]
        number, check = self._random.choice(passing)
        self._soda.scan_time = datetime.now(UTC)
        self._soda.set_result(check, "fail", 1000, 1)
        return check["name"], self._people[number % _PEOPLE][0]["email"]

    def fail_tables_with_reports(self):
        """Give each table a report, and fail a column of every fifth table only. Returns the affected reports."""
        collibra = self._collibra
        downstream_types.add(collibra)
        domains = [collibra.add_domain(f"Reports {each}", ids.GOVERNANCE_DOMAIN_TYPE) for each in range(_PEOPLE)]
        for number, domain in enumerate(domains):
            collibra.add_responsibility(domain, collibra.add_user(f"presenter.{number}@shop.example"))
        affected = set()
        for number, table in enumerate(self._tables.values()):
            for place in range(1 if number else REPORTS_OF_ONE_TABLE):
                report = collibra.add_asset(f"Report {number}.{place}", ids.BI_REPORT, self._random.choice(domains))
                collibra.add_relation(ids.SOURCE_FOR_REPORT, table, report)
                if number % 5 == 0:
                    affected.add(report)
        for position, check in enumerate(self._soda.checks.values()):
            failed = int(position % (5 * CHECKS_PER_DATASET) == 1)
            self._soda.set_result(check, "fail" if failed else "pass", self._rows_tested(), failed)
        return affected

    def core_scan(self):
        """A new Soda Core 3 result for ten checks on the first table. The catalog must have it from now on."""
        # A table is linked by name only if its database and schema are given.
        table, tested = "shop.schema_0.table_00000", self._rows_tested()
        prefix = f"metric-warehouse-{table}"
        metrics = [{"identity": f"{prefix}-row_count", "metricName": "row_count", "value": tested}]
        checks = []
        for place in range(CHECKS_PER_DATASET):
            name, column, failed = f"Core rule {place}", f"column_{place}", self._rows_failed()
            metric = f"{prefix}-{column}-missing_count"
            metrics.append({"identity": metric, "metricName": "missing_count", "value": failed})
            check = {
                "identity": f"{place:08x}",
                "name": name,
                "definition": f"checks for {table}:\n  missing_count({column}) = 0",
                "dataSource": "warehouse",
                "table": table,
                "column": column,
                "metrics": [metric],
                "outcome": "fail" if failed else "pass",
                "diagnostics": {"blocks": [], "value": failed},
            }
            checks.append(check)
            subject = f"dwh>{table.replace('.', '>')}>{column}(column)"
            self._core_checks[name] = [self._expected_results(tested, failed), [subject]]
        times = dict.fromkeys(("scanStartTimestamp", "scanEndTimestamp"), datetime.now(UTC).isoformat())
        return {"defaultDataSource": "warehouse", **times, "hasErrors": False, "metrics": metrics, "checks": checks}

    def age_sync_dates(self):
        """Set every last-sync date back by a day, so that the next run is the first of its day."""
        for attribute in self._collibra.store.attributes_by_type[ids.LAST_SYNC_DATE].values():
            self._collibra.change_attribute(attribute.id, attribute.value - _DAY_MILLISECONDS, attribute.modified_by)

    def add_summary_types(self):
        """Do what the admin's list asks for, so that --init enables the table summary."""
        for name, kind in _SUMMARY_TYPES.items():
            self._summary_types[name] = self._collibra.add_attribute_type(name, kind, assigned_to=(ids.TABLE,))

    def crowd(self, columns):
        """Add unrelated tables whose columns each have a Description."""
        for number in range(columns // 50):
            table = self._collibra.add_table(f"lake>raw>events>feed_{number:05d}")
            for place in range(50):
                column = self._collibra.add_column(table, f"field_{place}")
                self._collibra.add_attribute(column, ids.DESCRIPTION, f"Field {place} of feed {number}.")

    def mismatches(self):
        collibra = self._collibra
        found, from_core = {}, {}
        for asset in collibra.assets_of(self._check_type):
            if asset.display_name in self._core_checks and asset.display_name not in from_core:
                from_core[asset.display_name] = [self._results(asset), self._related_subjects(asset)]
                continue
            link = re.search(r"/checks/([\w-]+)", "".join(collibra.values(asset.id, ids.URL)))
            if not link or found.setdefault(link[1], asset) is not asset:
                yield f"{asset.name} has no link, or the link of another asset"
        for check_id in found.keys() ^ self._soda.checks.keys():
            yield f"check {check_id} is on one side only"
        for check_id in found.keys() & self._soda.checks.keys():
            held, wanted = self._actual(found[check_id]), self._expected(self._soda.checks[check_id])
            if held != wanted:
                yield f"{found[check_id].name}: {held} instead of {wanted}"
        for name, wanted in self._core_checks.items():
            if from_core.get(name) != wanted:
                yield f"{name}: {from_core.get(name)} instead of {wanted}"
        for dataset_id, dataset in self._soda.datasets.items():
            if self._soda.owners(dataset) != self._owners[dataset_id]:
                yield f"{dataset['name']} has the wrong owners"
            for name, wanted in self._expected_summary(dataset).items():
                if collibra.values(self._tables[dataset_id], self._summary_types[name]) != [wanted]:
                    yield f"{dataset['name']}: {name} is not {wanted}"

    def _expected_summary(self, dataset):
        status = "Failing" if dataset["dataQualityStatus"] == "fail" else "Passing"
        return {"Soda Table Status": status, "Soda Total Checks": dataset["checks"]} if self._summary_types else {}

    def _actual(self, asset):
        collibra = self._collibra
        dimension_relation = ids.RULE_TO_DIMENSION if self._recommended else ids.METRIC_TO_DIMENSION
        return {
            "name": asset.display_name,
            "synced today": [date >= self._today for date in collibra.values(asset.id, ids.LAST_SYNC_DATE)],
            "value counts": [len(collibra.values(asset.id, each)) for each in (ids.LAST_RUN_DATE, ids.PREDICATE)],
            "results": self._results(asset),
            "description": collibra.values(asset.id, ids.DESCRIPTION),
            "subjects": self._related_subjects(asset),
            "dimensions": collibra.related(asset.id, dimension_relation),
        }

    def _results(self, asset):
        return [self._collibra.values(asset.id, each) for each in _RESULT_TYPES]

    def _related_subjects(self, asset):
        types = (ids.RULE_GOVERNS_COLUMN, ids.GOVERNED_BY) if self._recommended else (ids.COMPLIES_TO,)
        return [name for each in types for name in self._collibra.related(asset.id, each)]

    def _expected(self, check):
        figures = check["lastCheckResultValue"]["diagnostics"]["missing"]
        return {
            "name": check["name"],
            "synced today": [True],
            "value counts": [1, 1],
            "results": self._expected_results(figures["checkRowsTested"], figures["failedRowsCount"]),
            "description": [check["attributes"]["description"]],
            "subjects": [self._subjects[check["id"]]],
            "dimensions": [check["attributes"]["dimension"]],
        }

    def _expected_results(self, tested, failed):
        passed = tested - failed
        fraction = min(round(passed / tested, 4), 0.9999) if failed else 1
        # Rounding the percentage directly can go the other way at an exact half, such as 98.565.
        return [[not failed], [tested], [failed], [passed], [round(100 * fraction, 2)]]
