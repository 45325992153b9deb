"""The checks that a dataset already has: in Soda Cloud, or published to Collibra from Soda Core."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from integration.collibra.client import CollibraClient
from integration.collibra.names import without_cast
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.drafts.rules import Column, ExistingCheck
from integration.config import Config
from integration.config.builtin_attributes import DEFINITION
from integration.identity import Scope, derived_prefix, scope_prefix
from integration.model import Check, unquoted
from integration.soda.check_kinds import check_kind
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Rules, classify
from integration.util import clock


def checks_in_soda(checks: Iterable[Check]) -> set[ExistingCheck]:
    return {_existing(check.definition, check.column) for check in checks}


def read_published_checks(
    client: CollibraClient,
    resolved: ResolvedConfig,
    columns: Mapping[str, list[Column]],
    cloud_scopes: Collection[Scope],
    config: Config,
) -> defaultdict[str, set[ExistingCheck]]:
    """By table id. Without a current result, nothing shows that a check of another source still exists."""
    subjects: dict[str, tuple[str, str | None]] = {table_id: (table_id, None) for table_id in columns}
    subjects.update((each.id, (table_id, each.name)) for table_id, of_table in columns.items() for each in of_table)
    own_prefixes = {None, *map(scope_prefix, cloud_scopes)}
    reader = CheckAssetReader(client, resolved, previous_accounts=())
    reader.read_related(subjects, is_wanted=lambda asset_id: derived_prefix(asset_id) not in own_prefixes)
    catalog = classify(reader.state(), KnownChecks(), Rules.of(config, resolved, clock.now()))
    attribute = resolved.attributes.get(DEFINITION)
    found: defaultdict[str, set[ExistingCheck]] = defaultdict(set)
    for asset in (each for each in catalog.counted() if catalog.result_of(each).is_current):
        texts = (
            attribute.plain_with_lines(each.value) for each in asset.values if attribute and each.type == attribute.id
        )
        definition = str(next(texts, ""))
        for table_id, column in (subjects[each.other] for each in catalog.subjects_of(asset) if each.other in subjects):
            found[table_id].add(_existing(definition, column))
    return found


def _existing(definition: str | None, column: str | None) -> ExistingCheck:
    kind, columns = check_kind(definition)
    names = columns or filter(None, [column])
    return ExistingCheck(kind, frozenset(unquoted(without_cast(name)).lower() for name in names))
