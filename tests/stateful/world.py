"""A sandbox with three datasets and two tables. It is small, so that random steps often affect the same things."""

import sqlite3
import uuid
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from integration.sandbox import Sandbox, ids
from integration.sandbox.collibra import downstream_types
from tests.stateful.in_process import CLOCK
from tests.support import CUSTOM_MAPPING, Tool

# No table ever has the name of the last one.
DATASETS = ("orders", "customers", "payroll")
TABLES = ("orders", "customers")
COLUMNS = ("id", "total")
PEOPLE = ("ann@shop.example", "bob@shop.example", "eve@shop.example")
# The owner of a report that uses the table orders.
PRESENTER = "presenter@shop.example"
SCHEMA = "dwh>shop>public>"
STALE_AFTER_DAYS = 35

# Attribute types that an admin added.
NOTE, FAILING_CHECKS, TOTAL_CHECKS, WITHOUT_RESULT, HEALTH = (
    f"01970000-5a4d-7000-8000-00000000090{number}" for number in range(5)
)
SUMMARY_TYPES = {
    "status": HEALTH,
    "checks_without_result": WITHOUT_RESULT,
    "score": ids.QUALITY_SCORE,
    "result": ids.RESULT,
    "failing_checks": FAILING_CHECKS,
    "total_checks": TOTAL_CHECKS,
    "last_run": ids.LAST_RUN_DATE,
}
# By check type, the relation types to a column, to a table and to a dimension.
RELATION_TYPES = {
    ids.METRIC: (ids.COMPLIES_TO, ids.COMPLIES_TO, ids.METRIC_TO_DIMENSION),
    ids.RULE: (ids.RULE_GOVERNS_COLUMN, ids.GOVERNED_BY, ids.RULE_TO_DIMENSION),
}
# The status, the tested rows and the failed rows. A score of 0.5% looks like a fraction.
RESULTS = {
    "pass": ("pass", 100, 0),
    "fail at 95%": ("fail", 100, 5),
    "fail at 0.5%": ("fail", 200, 199),
    "warn": ("warn", 100, 1),
    "pass without rows": ("pass", None, None),
    "not evaluated": ("notEvaluated", None, None),
}


class World:
    def __init__(self):
        CLOCK.seconds = 0
        # In process, a sandbox holds nothing that needs closing.
        self.sandbox = Sandbox(clock=CLOCK.monotonic).__enter__()
        self.soda, self.collibra = self.sandbox.soda, self.sandbox.collibra
        self.tool = Tool(self.sandbox, Path.cwd())
        self.numbers = count(1)
        # The assets that steps added, by id: a label, and the id of the check that the asset links to, or None.
        self.added_assets = {}
        # What Soda Core last found, by table and check name: a column, a key of RESULTS and the time of the scan.
        self.core_checks = {}
        self._fill_soda()
        self._fill_collibra()
        self._configure()

    def _fill_soda(self):
        self.soda.scan_time = CLOCK.now()
        self.soda.define_attribute("score", "text")
        self.soda.define_attribute("catalog_status", "text")
        self.datasets = {name: self.soda.add_dataset(name, attributes={"collibra_sync": True}) for name in DATASETS}
        users = [self.soda.add_user(email) for email in PEOPLE]
        self.soda.set_owners(self.datasets["payroll"], users[-1:])
        # The owners that were not added by the sync.
        self.own_owners = {name: self.soda.owners(each) for name, each in self.datasets.items()}

    def _fill_collibra(self):
        collibra = self.collibra
        collibra.add_attribute_type("Note", id=NOTE, assigned_to=RELATION_TYPES)
        collibra.add_attribute_type("Health", id=HEALTH, assigned_to=[ids.TABLE])
        counts = {"Failing Checks": FAILING_CHECKS, "Total Checks": TOTAL_CHECKS, "Without Result": WITHOUT_RESULT}
        for name, type_id in counts.items():
            collibra.add_attribute_type(name, "Numeric", is_integer=True, id=type_id, assigned_to=[ids.TABLE])
        self.mentions = collibra.add_relation_type("mentions", ids.PARENT_OF_RULES, ids.TABLE)
        self.business_rule = collibra.add_asset("Straße", ids.BUSINESS_RULE, ids.SALES_DOMAIN)
        self._pipeline_account = collibra.add_user("pipeline@shop.example")
        self.people = {email: collibra.add_user(email) for email in PEOPLE}
        # Both are by the table's first name, which stays its label after a rename.
        self.tables = {name: collibra.add_table(SCHEMA + name) for name in TABLES}
        self.columns = {
            (name, column): collibra.add_column(self.tables[name], column) for name in TABLES for column in COLUMNS
        }
        downstream_types.add(collibra)
        report = collibra.add_asset("Board report", ids.BI_REPORT, ids.PHYSICAL_DOMAIN)
        collibra.add_relation(ids.SOURCE_FOR_REPORT, self.tables["orders"], report)
        collibra.add_responsibility(report, collibra.add_user(PRESENTER))
        for column_id in self.columns.values():
            collibra.add_tags(column_id, "critical")
        for name, email in zip(TABLES, PEOPLE, strict=False):
            collibra.add_responsibility(self.tables[name], self.people[email])

    def _configure(self):
        for key, value in {
            "http.max_workers": 1,
            "history.url": f"sqlite:///{Path.cwd() / f'{uuid.uuid4()}.db'}",
            # Soda Core 3 names a table without its database.
            "collibra.general.datasource_prefixes": {"shop": "dwh"},
            "collibra.attribute_types.check_status_attribute": ids.SODA_STATUS,
            "collibra.attribute_types.check_incidents_attribute": ids.OPEN_INCIDENTS,
            "soda.general.filter_datasets_to_sync_to_collibra": True,
            CUSTOM_MAPPING: {"description": ids.DESCRIPTION},
            "critical_columns.tag": "critical",
            "notify": [
                {"url": "json://hook.invalid"},
                {
                    "url": "mailto://mail.invalid?from=sync@shop.example&to=team@shop.example",
                    "roles": ["Owner"],
                    "downstream": True,
                },
            ],
        }.items():
            self.tool.set(key, value)

    def setting(self, key):
        """The value in the config, or None."""
        value = self.tool.config
        for name in key.split("."):
            value = (value or {}).get(name)
        return value

    @property
    def check_type(self):
        return self.setting("collibra.asset_types.soda_check_asset_type")

    @contextmanager
    def as_pipeline(self):
        """Runs within this block use a second account, which the config never lists."""
        own, self.collibra.account = self.collibra.account, self._pipeline_account
        try:
            yield
        finally:
            self.collibra.account = own

    def add_check(self, dataset, name, column, result, attributes=None):
        status, tested, failed = RESULTS[result]
        check_id = f"check-{next(self.numbers)}"
        self.soda.add_check(
            self.datasets[dataset], name, status, column, tested, failed, attributes=attributes, id=check_id
        )

    def check_assets(self):
        """The sandbox's rows of all Metrics and Rules, by a label that is the same in every replay."""
        return {self._label(asset): asset for type_id in RELATION_TYPES for asset in self.collibra.assets_of(type_id)}

    def check_of(self, asset):
        """The id of the asset's check in Soda Cloud, or None."""
        if asset.id in self.added_assets:
            return self.added_assets[asset.id][1]
        links = self.collibra.values(asset.id, ids.URL)
        return links[0].rpartition("/checks/")[2].partition("<")[0] if links else None

    def recorded_runs(self):
        with closing(sqlite3.connect(self.setting("history.url").removeprefix("sqlite:///"))) as database:
            return database.execute("SELECT count(*) FROM soda_collibra_runs").fetchone()[0]

    def has_asset_of_deleted_check(self):
        return any(self.check_of(asset) not in (None, *self.soda.checks) for asset in self.check_assets().values())

    def _label(self, asset):
        if asset.id in self.added_assets:
            return self.added_assets[asset.id][0]
        check_id = self.check_of(asset)
        return f"asset {asset.id[-4:]} of {check_id}" if check_id else asset.name
