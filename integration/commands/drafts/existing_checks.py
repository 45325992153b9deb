"""The checks that a dataset already has: in Soda Cloud, or published to Collibra from Soda Core."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from integration.attributes.checks import DEFINITION
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.drafts.catalog import CatalogColumns
from integration.commands.drafts.rules import ExistingCheck
from integration.config import Config
from integration.identity import IdScope, derived_prefix, scope_prefix
from integration.model import Check
from integration.soda.check_kinds import check_kind
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import classify
from integration.sync.match.stored_results import Staleness
from integration.util import clock


def checks_in_soda(checks: Iterable[Check], table: CatalogAsset, columns: CatalogColumns) -> set[ExistingCheck]:
    return {
        _existing(check.definition, columns.id_of(table, check.column) if check.column else None, table, columns)
        for check in checks
    }


def read_published_checks(
    client: CollibraClient,
    resolved: ResolvedConfig,
    tables: Collection[CatalogAsset],
    columns: CatalogColumns,
    cloud_scopes: Collection[IdScope],
    config: Config,
) -> defaultdict[str, set[ExistingCheck]]:
    """By table id. Without a current result, nothing shows that a check of another source still exists."""
    table_of = {column.id: table for table in tables for column in columns.by_table[table.id]}
    subjects: dict[str, tuple[CatalogAsset, str | None]] = {table.id: (table, None) for table in tables}
    subjects.update((asset_id, (table_of[column], column)) for asset_id, column in columns.column_ids.items())
    own_prefixes = {None, *map(scope_prefix, cloud_scopes)}
    reader = CheckAssetReader(client, resolved, previous_accounts=())
    reader.read_related(subjects, is_wanted=lambda asset_id: derived_prefix(asset_id) not in own_prefixes)
    catalog = classify(reader.state(), KnownChecks(), resolved, Staleness(clock.now(), config.results.stale_after_days))
    attribute = resolved.attributes.get(DEFINITION)
    found: defaultdict[str, set[ExistingCheck]] = defaultdict(set)
    for asset in (each for each in catalog.counted() if each.result.is_current):
        texts = (
            attribute.plain_with_lines(each.value) for each in asset.values if attribute and each.type == attribute.id
        )
        definition = str(next(texts, ""))
        for table, column in (subjects[each.other] for each in catalog.subjects_of(asset) if each.other in subjects):
            found[table.id].add(_existing(definition, column, table, columns))
    return found


def _existing(
    definition: str | None, column_id: str | None, table: CatalogAsset, columns: CatalogColumns
) -> ExistingCheck:
    """A check on one column is on the column that it is linked to, whatever its definition names."""
    kind, names = check_kind(definition)
    if column_id and len(names) <= 1:
        return ExistingCheck(kind, frozenset([column_id]))
    return ExistingCheck(kind, frozenset(columns.id_of(table, name) for name in names))
