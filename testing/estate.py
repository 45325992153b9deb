"""Generates test data in the sandbox, and verifies the catalog against it without using the sync's code."""

import re
from random import Random

from integration.sandbox import ids

CHECKS_PER_DATASET = 10
COLUMNS_PER_TABLE = 20
DATASETS_WITH_OTHER_OWNERS = 50
_PEOPLE = 25
_DIMENSIONS = list(ids.DIMENSIONS)


class Estate:
    def __init__(self, sandbox, checks):
        self._soda, self._collibra = sandbox.soda, sandbox.collibra
        self._random = Random(checks)
        self._subjects = {}
        self._owners = {}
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
        in_soda, in_collibra = self._people[number % _PEOPLE]
        collibra.add_responsibility(table, in_collibra)
        other = self._people[(number + 1) % _PEOPLE][0]
        soda.set_owners(dataset, [other if number < DATASETS_WITH_OTHER_OWNERS else in_soda])
        self._owners[dataset["id"]] = {in_soda["email"]}
        for place in range(CHECKS_PER_DATASET):
            column = f"column_{place}" if place % 5 else None
            attributes = {"dimension": self._random.choice(_DIMENSIONS), "description": f"Rule {place} of {name}."}
            check = soda.add_check(dataset, f"Rule {place} of {name}", column=column, attributes=attributes)
            self._scan(check)
            self._subjects[check["id"]] = f"{table_name}>{column}(column)" if column else table_name

    def _scan(self, check):
        failed = self._random.randrange(1, 900) if self._random.random() < 0.2 else 0
        self._soda.set_result(check, "fail" if failed else "pass", self._random.randrange(1_000, 5_000_000), failed)

    def rescan(self, share):
        for check in self._random.sample(list(self._soda.checks.values()), round(share * len(self._soda.checks))):
            self._scan(check)

    def crowd(self, columns):
        """Add unrelated tables whose columns each have a Description."""
        for number in range(columns // 50):
            table = self._collibra.add_table(f"lake>raw>events>feed_{number:05d}")
            for place in range(50):
                column = self._collibra.add_column(table, f"field_{place}")
                self._collibra.add_attribute(column, ids.DESCRIPTION, f"Field {place} of feed {number}.")

    def mismatches(self):
        collibra = self._collibra
        found = {}
        for asset in collibra.assets_of(ids.METRIC):
            link = re.search(r"/checks/([\w-]+)", "".join(collibra.values(asset.id, ids.URL)))
            if not link or found.setdefault(link[1], asset) is not asset:
                yield f"{asset.name} has no link, or the link of another asset"
        for check_id in found.keys() ^ self._soda.checks.keys():
            yield f"check {check_id} is on one side only"
        for check_id in found.keys() & self._soda.checks.keys():
            held, wanted = self._actual(found[check_id]), self._expected(self._soda.checks[check_id])
            if held != wanted:
                yield f"{found[check_id].name}: {held} instead of {wanted}"
        for dataset_id, dataset in self._soda.datasets.items():
            if self._soda.owners(dataset) != self._owners[dataset_id]:
                yield f"{dataset['name']} has the wrong owners"

    def _actual(self, asset):
        types = (ids.RESULT, ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION, ids.DESCRIPTION)
        once = [
            len(self._collibra.values(asset.id, each))
            for each in (ids.LAST_SYNC_DATE, ids.LAST_RUN_DATE, ids.PREDICATE)
        ]
        related = [self._collibra.related(asset.id, each) for each in (ids.COMPLIES_TO, ids.METRIC_TO_DIMENSION)]
        return [asset.display_name, once, *(self._collibra.values(asset.id, each) for each in types), *related]

    def _expected(self, check):
        figures = check["lastCheckResultValue"]["diagnostics"]["missing"]
        tested, failed = figures["checkRowsTested"], figures["failedRowsCount"]
        values = (not failed, tested, failed, tested - failed, round((tested - failed) / tested, 4))
        texts = (check["attributes"]["description"], self._subjects[check["id"]], check["attributes"]["dimension"])
        return [check["name"], [1, 1, 1], *([each] for each in (*values, *texts))]
