"""Steps that change Soda Cloud or Soda Core's results, or let time pass."""

from datetime import timedelta

from hypothesis.stateful import rule
from hypothesis.strategies import booleans

from tests.stateful.choices import checks, columns, datasets, names, needs_a_check, one_of, results, tables
from tests.stateful.in_process import CLOCK
from tests.stateful.world import RESULTS

ATTRIBUTES = (
    {},
    {"description": "From Soda", "note": "From Soda", "dimension": "Validity"},
    {"business_rule": "Straße"},
    {"business_rule": "STRASSE"},
    {"mentions": "orders"},
)


class SodaSteps:
    @rule(dataset=datasets, name=names, column=columns, result=results, attributes=one_of(*ATTRIBUTES))
    def add_check(self, dataset, name, column, result, attributes):
        self.world.add_check(dataset, name, column, result, attributes)

    @needs_a_check
    @rule(check=checks, name=names)
    def rename_check(self, check, name):
        self.world.soda.checks[check]["name"] = name

    @needs_a_check
    @rule(check=checks, dataset=datasets, column=columns)
    def move_check(self, check, dataset, column):
        soda = self.world.soda
        old = soda.checks[check]
        soda.remove_check(old)
        # Adding it again keeps the datasets' counts of checks right.
        new = soda.add_check(self.world.datasets[dataset], old["name"], old["evaluationStatus"], id=check)
        datasets_of_check = new["datasets"]
        new.clear()
        new.update(old, datasets=datasets_of_check, column=column)

    @needs_a_check
    @rule(check=checks, result=results)
    def recreate_check(self, check, result):
        old = self.world.soda.checks[check]
        self.world.soda.remove_check(old)
        self.world.add_check(old["datasets"][0]["name"], old["name"], old.get("column"), result, old["attributes"])

    @needs_a_check
    @rule(check=checks)
    def delete_check(self, check):
        self.world.soda.remove_check(self.world.soda.checks[check])

    @needs_a_check
    @rule(check=checks, result=results)
    def run_check(self, check, result):
        self.world.soda.set_result(self.world.soda.checks[check], *RESULTS[result])

    @needs_a_check
    @rule(check=checks)
    def leave_check_out_of_scan(self, check):
        self.world.soda.set_result(self.world.soda.checks[check], "excluded")

    @needs_a_check
    @rule(check=checks, attributes=one_of(*ATTRIBUTES))
    def set_check_attributes(self, check, attributes):
        self.world.soda.checks[check]["attributes"] = dict(attributes)

    @needs_a_check
    @rule(check=checks)
    def open_incident(self, check):
        self.world.soda.add_incident(self.world.soda.checks[check], "Late load", number=next(self.world.numbers))

    @rule(dataset=datasets, synced=booleans())
    def set_sync_attribute(self, dataset, synced):
        self.world.datasets[dataset]["attributes"]["collibra_sync"] = synced

    @rule(dataset=datasets)
    def drop_organisation_from_url(self, dataset):
        found = self.world.datasets[dataset]
        found["cloudUrl"] = found["cloudUrl"].replace(f"/o/{self.world.soda.organisation}", "")

    @rule(table=tables, name=names, column=columns, result=one_of("pass", "fail at 95%", "fail at 0.5%"))
    def scan_with_core(self, table, name, column, result):
        self.world.core_checks[table, name] = (column, result, CLOCK.now())

    @rule(table=tables, name=names)
    def delete_core_check(self, table, name):
        self.world.core_checks.pop((table, name), None)

    # No age falls within a day of the limit, where a sync and an expiry may disagree.
    @rule(days=one_of(20, 40))
    def wait(self, days):
        CLOCK.sleep(timedelta(days=days).total_seconds())
        self.world.soda.scan_time = CLOCK.now()
