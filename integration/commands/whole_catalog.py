"""Reads and classifies every source's check assets, for the commands that do not read Soda."""

from integration.collibra.client import CollibraClient
from integration.collibra.names import TablesByName
from integration.collibra.read.assets import CheckAssetReader
from integration.config import Config
from integration.sync.execute import phase
from integration.sync.inputs import Matches
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Catalog, Rules, classify
from integration.sync.plan.changes import Plan
from integration.sync.read.assets import read_all_assets
from integration.sync.read.inputs import read_summarised_tables
from integration.sync.resolve import config_warnings, resolve
from integration.util import clock


def read_without_source(collibra: CollibraClient, config: Config) -> tuple[Catalog, Plan]:
    """The plan has only the warnings and names for the reports."""
    with phase("Reading Collibra"):
        rules = Rules.of(config, resolve(collibra, config), clock.now())
        reader = CheckAssetReader(collibra, rules.resolved, config.collibra.previous_accounts)
        read_all_assets(reader, reads_links=True)
        no_tables = TablesByName((), config.collibra.general.naming_delimiter)
        state = read_summarised_tables(reader, Matches(known_tables=no_tables))
    warnings = (*config_warnings(rules.resolved, config), *reader.warnings)
    return classify(state, KnownChecks(), rules), Plan(warnings=warnings, names=rules.resolved.names)
