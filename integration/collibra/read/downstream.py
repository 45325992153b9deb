"""Reads which assets use some tables and columns."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.downstream import Affected, DownstreamAsset, DownstreamPath, Subject
from integration.collibra.model import CatalogAsset
from integration.collibra.names import TablesByName
from integration.collibra.read.catalog import read_assets_among
from integration.collibra.read.columns import read_columns_below
from integration.collibra.read.contents import read_relations
from integration.collibra.read.sweep import is_sweep_cheaper
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.rows import RelationRow


class DownstreamReader:
    """Reads each table and column once, however many threads ask.

    A check on a column affects what uses that column or its table. One on the whole table affects every column.
    """

    def __init__(self, client: CollibraClient, resolved: ResolvedConfig) -> None:
        self._client = client
        self._resolved = resolved
        # By the id of a table or column.
        self._users: dict[str, list[DownstreamAsset]] = {}
        # By the id of a table with a check on the whole of it, those of its columns that anything may use.
        self._columns: dict[str, set[str]] = {}
        # By id. Two paths may reach one asset, and the first gives it the name of its type.
        self._assets: dict[str, DownstreamAsset] = {}
        self._lock = threading.Lock()

    def users(self, subjects: Collection[Subject]) -> dict[Subject, list[DownstreamAsset]]:
        """The assets that each subject's failure affects, by name."""
        self._read(subjects)
        return {each: self._merged(each) for each in subjects}

    def affected(self, subjects: Collection[Subject]) -> tuple[Affected, ...]:
        self._read(subjects)
        columns: defaultdict[tuple[DownstreamAsset, str, str], set[str]] = defaultdict(set)
        for each in subjects:
            for asset in self._users.get(each.column_id, ()):
                columns[asset, each.table_id, each.table_name].add(each.column or "")
        for table_id, table_name in {(each.table_id, each.table_name) for each in subjects}:
            for asset in (asset for column in self._columns.get(table_id, ()) for asset in self._users[column]):
                columns.setdefault((asset, table_id, table_name), set())
            columns.update({(asset, table_id, table_name): set() for asset in self._users[table_id]})
        return tuple(Affected(*key, tuple(sorted(names))) for key, names in sorted(columns.items()))

    def _merged(self, subject: Subject) -> list[DownstreamAsset]:
        columns = (subject.column_id,) if subject.column else self._columns[subject.table_id]
        of_table = self._users[subject.table_id]
        of_columns = {asset for column in columns for asset in self._users.get(column, ())}
        return sorted(of_columns.union(of_table)) if of_columns else of_table

    def _read(self, subjects: Collection[Subject]) -> None:
        with self._lock:
            whole = {each for each in subjects if not each.column and each.table_id not in self._columns}
            columns_of = self._read_columns([CatalogAsset(each.table_id, each.table_name) for each in whole])
            tables = {each.table_id for each in subjects} - self._users.keys()
            named = {each.column_id for each in subjects if each.column_id}
            columns = named.union(*columns_of.values()) - self._users.keys()

            def follow(path: DownstreamPath) -> list[tuple[str, DownstreamAsset]]:
                return self._follow(
                    path, {*(tables if path.from_tables else ()), *(columns if path.from_columns else ())}
                )

            found: dict[str, set[DownstreamAsset]] = {each: set() for each in (*tables, *columns)}
            for pairs in self._client.tasks.map(follow, self._resolved.downstream_paths):
                for start, asset in pairs:
                    found[start].add(self._assets.setdefault(asset.id, asset))
            self._users.update({start: sorted(assets) for start, assets in found.items()})
            self._columns.update(columns_of)

    def _read_columns(self, tables: Collection[CatalogAsset]) -> dict[str, set[str]]:
        """The columns by table. For many tables, the paths' relations are fewer than the columns, and name them too."""
        client, known = self._client, TablesByName(tables, self._resolved.delimiter)
        uses = [path.steps[0] for path in self._resolved.downstream_paths if path.from_columns]
        queries = [(use.own_end, {"relationTypeId": use.type}) for use in uses]
        columns: Iterable[CatalogAsset]
        if all(is_sweep_cheaper(client, "/relations", query, tables) for _, query in queries):
            pages = ((end, page) for end, query in queries for page in client.pages("/relations", query, RelationRow))
            ends = (getattr(row, end) for end, page in pages for row in page)
            columns = {CatalogAsset(each.id, each.name) for each in ends}
        else:
            columns = read_columns_below(client, self._resolved, tables, known.delimiter) if tables else ()
        found: dict[str, set[str]] = {table.id: set() for table in tables}
        for column in columns:
            for table in known.of(column):
                found[table.id].add(column.id)
        return found

    def _follow(self, path: DownstreamPath, starts: Collection[str]) -> list[tuple[str, DownstreamAsset]]:
        # By each asset reached so far, the tables and columns that lead to it.
        reached, names = {each: {each} for each in starts}, dict[str, str]()
        for use in path.steps:
            before, reached, names = reached, defaultdict(set), {}
            for relation in read_relations(self._client, before, use.type, use.own_end) if before else ():
                reached[relation.other] |= before[relation.asset]
                names[relation.other] = relation.other_name
        assets = self._describe(path, names)
        return [(start, assets[each]) for each, found in reached.items() for start in found]

    def _describe(self, path: DownstreamPath, full_names: dict[str, str]) -> dict[str, DownstreamAsset]:
        """A relation gives neither the display name, which people know, nor the domain, which passes on its roles."""
        rows = {row["id"]: row for row in read_assets_among(self._client, [path.type_id], full_names)}
        assets = {}
        for key, full_name in full_names.items():
            row = rows.get(key, {})
            name, domain = row.get("displayName") or full_name, id_of(row, "domain")
            assets[key] = DownstreamAsset(name, key, path.type_name, full_name, domain)
        return assets
