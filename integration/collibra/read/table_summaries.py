"""Reads the summary values on tables, and finds the table of each asset that checks are related to."""

from collections.abc import Collection, Mapping

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.model import CatalogAsset, CurrentState, ExistingAsset, StoredRelation, TableSummaries
from integration.collibra.packed_contents import PackedContents
from integration.collibra.read.catalog import read_tables_among, read_tables_of
from integration.collibra.read.columns import TablesByName
from integration.collibra.read.contents import read_relations, stored_value
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.rows import NamedAttributeRow


def read_table_summaries(
    client: CollibraClient,
    resolved: ResolvedConfig,
    current: CurrentState,
    matched: Collection[CatalogAsset],
    delimiter: str,
) -> TableSummaries:
    """Covers the run's own tables, and every other table that has a summary, since its last check may be gone."""
    if not resolved.table_summary:
        return TableSummaries()
    tables = {table.id: table for table in matched}
    check_assets = {asset.id for asset in (*current.by_id().values(), *current.foreign, *current.stewards_assets)}
    contents = PackedContents()
    summarised: dict[str, str] = {}

    def read_type(type_id: str) -> None:
        for page in client.pages("/attributes", {"typeIds": [type_id]}, NamedAttributeRow):
            rows = [row for row in page if row.asset.id not in check_assets]
            contents.add_values(rows)
            for row in rows:
                if stored_value(row).author in current.accounts and row.asset.id not in tables:
                    summarised[row.asset.id] = row.asset.name

    client.tasks.map(read_type, [attribute.id for attribute in resolved.table_summary.values()])
    # The account may have written the same attribute types on other kinds of asset, for another purpose.
    tables.update(read_tables_among(client, resolved, summarised))
    uses = resolved.subject_uses()
    relations = [each for asset in current.all_checks for each in asset.relations if (each.type, each.own_end) in uses]
    former = _former_relations(client, resolved, current)
    subjects = {relation.other: relation.other_name for relation in (*relations, *former)}
    table_of = _tables_of(client, subjects, tables, delimiter)
    # With a wrong delimiter, no column is found by its name.
    rest = {subject: name for subject, name in subjects.items() if subject not in table_of}
    if rest:
        found = read_tables_of(client, resolved, rest)
        table_of.update((subject, table.id) for subject, table in found.items() if table.id in tables)
    # A check with no configured relation is listed under its own id.
    table_of.update((each.asset, table_of[each.other]) for each in former if each.other in table_of)
    return TableSummaries(
        tables=tuple(_existing_table(table, contents) for table in tables.values()),
        table_of=table_of,
    )


def _former_relations(client: CollibraClient, resolved: ResolvedConfig, current: CurrentState) -> list[StoredRelation]:
    """A check keeps the relation of an earlier config until its own source runs again."""
    uses = resolved.subject_uses()
    not_linked = {
        asset.id
        for asset in current.all_checks
        if not any((each.type, each.own_end) in uses for each in asset.relations)
    }
    relations = []
    for use, kind, _ in resolved.former_relations:
        if not_linked and kind == "subject":
            relations += read_relations(client, not_linked, use.type, use.own_end)
    return [relation for relation in relations if relation.author in current.accounts]


def _tables_of(
    client: CollibraClient, subjects: Mapping[str, str], tables: Mapping[str, CatalogAsset], delimiter: str
) -> dict[str, str]:
    """`subjects` has the full names of tables and columns by id. A column's name starts with its table's."""
    by_name = TablesByName(tables.values(), delimiter)

    def table_of(subject: str) -> str | None:
        if subject in tables:
            return subject
        candidates = by_name.of(subjects[subject])
        if len(candidates) > 1:
            domain = id_of(client.find(f"/assets/{subject}") or {}, "domain")
            candidates = [table for table in candidates if table.domain == domain]
        return candidates[0].id if len(candidates) == 1 else None

    return {subject: table_id for subject in subjects if (table_id := table_of(subject))}


def _existing_table(table: CatalogAsset, contents: PackedContents) -> ExistingAsset:
    return ExistingAsset(
        id=table.id,
        name=table.name,
        display_name=table.name,
        domain=table.domain,
        status="",
        creator="",
        created_on=0,
        contents=contents,
    )
