"""The checks that a dataset already has: in Soda Cloud, or published to Collibra from Soda Core."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from integration.collibra.client import CollibraClient
from integration.collibra.names import without_cast
from integration.collibra.read.assets import read_linked_checks, read_links
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.drafts.rules import Column, ExistingCheck
from integration.config import Config
from integration.config.builtin_attributes import DEFINITION
from integration.identity import Scope, derived_prefix, scope_prefix
from integration.model import Check, unquoted
from integration.soda.check_kinds import check_kind
from integration.sync.plan.results import shows_current_result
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
    links = [link for link in read_links(client, resolved, subjects) if derived_prefix(link.other) not in own_prefixes]
    assets = read_linked_checks(client, resolved, links)
    attribute, now = resolved.attributes.get(DEFINITION), clock.now()
    found: defaultdict[str, set[ExistingCheck]] = defaultdict(set)
    for link in links:
        asset = assets.get(link.other)
        if asset and shows_current_result(asset, resolved, now, config):
            table_id, column = subjects[link.asset]
            texts = (
                attribute.plain_with_lines(each.value)
                for each in asset.values
                if attribute and each.type == attribute.id
            )
            found[table_id].add(_existing(str(next(texts, "")), column))
    return found


def _existing(definition: str | None, column: str | None) -> ExistingCheck:
    kind, columns = check_kind(definition)
    names = columns or filter(None, [column])
    return ExistingCheck(kind, frozenset(unquoted(without_cast(name)).lower() for name in names))
