"""Reads which assets use some tables and columns."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.downstream import Affected, DownstreamAsset, DownstreamPath, Subject
from integration.collibra.model import CatalogAsset
from integration.collibra.read.contents import read_relations
from integration.collibra.read.sweep import is_sweep_cheaper
from integration.collibra.rows import AssetRow


class DownstreamReader:
    """Reads each table and column once, however many threads ask."""

    def __init__(self, client: CollibraClient, paths: Sequence[DownstreamPath]) -> None:
        self._client = client
        self._paths = paths
        # By the id of a table or column.
        self._users: dict[str, list[DownstreamAsset]] = {}
        # By id. Two paths may reach one asset, and the first gives it the name of its type.
        self._assets: dict[str, DownstreamAsset] = {}
        self._lock = threading.Lock()

    def users(self, subjects: Collection[Subject]) -> dict[Subject, list[DownstreamAsset]]:
        """The assets that use each subject's table or its column, by name."""
        self._read(subjects)
        return {each: self._merged(each) for each in subjects}

    def affected(self, subjects: Collection[Subject]) -> tuple[Affected, ...]:
        self._read(subjects)
        columns: defaultdict[tuple[DownstreamAsset, str, str], set[str]] = defaultdict(set)
        for each in subjects:
            for asset in self._users.get(each.column_id, ()):
                columns[asset, each.table_id, each.table_name].add(each.column or "")
        for table_id, table_name in {(each.table_id, each.table_name) for each in subjects}:
            columns.update({(asset, table_id, table_name): set() for asset in self._users[table_id]})
        return tuple(Affected(*key, tuple(sorted(names))) for key, names in sorted(columns.items()))

    def _merged(self, subject: Subject) -> list[DownstreamAsset]:
        of_table, of_column = self._users[subject.table_id], self._users.get(subject.column_id)
        return sorted({*of_table, *of_column}) if of_column else of_table

    def _read(self, subjects: Iterable[Subject]) -> None:
        with self._lock:
            tables = {each.table_id for each in subjects} - self._users.keys()
            columns = {each.column_id for each in subjects if each.column_id} - self._users.keys()

            def follow(path: DownstreamPath) -> list[tuple[str, DownstreamAsset]]:
                return self._follow(
                    path, {*(tables if path.from_tables else ()), *(columns if path.from_columns else ())}
                )

            found: dict[str, set[DownstreamAsset]] = {each: set() for each in (*tables, *columns)}
            for pairs in self._client.tasks.map(follow, self._paths):
                for start, asset in pairs:
                    found[start].add(self._assets.setdefault(asset.id, asset))
            self._users.update({start: sorted(assets) for start, assets in found.items()})

    def _follow(self, path: DownstreamPath, starts: Collection[str]) -> list[tuple[str, DownstreamAsset]]:
        # By each asset reached so far, the tables and columns that lead to it.
        reached, names = {each: {each} for each in starts}, dict[str, str]()
        for use in path.steps:
            before, reached = reached, defaultdict(set)
            for relation in read_relations(self._client, before, use.type, use.own_end) if before else ():
                reached[relation.other] |= before[relation.asset]
                names[relation.other] = relation.other_name
        assets = {each: DownstreamAsset(names[each], each, path.type_name, path.type_id) for each in reached}
        return [(start, assets[each]) for each, found in reached.items() for start in found]


def read_with_domains(client: CollibraClient, assets: Iterable[DownstreamAsset]) -> list[CatalogAsset]:
    """A relation does not name an asset's domain, from which the asset inherits role holders."""
    by_type: defaultdict[str, set[str]] = defaultdict(set)
    for asset in assets:
        by_type[asset.type_id].add(asset.id)
    found: list[CatalogAsset] = []
    for type_id, ids in by_type.items():
        if is_sweep_cheaper(client, "/assets", query := {"typeIds": [type_id]}, ids):
            rows = (row for page in client.pages("/assets", query, AssetRow) for row in page if row.id in ids)
            found += (CatalogAsset(row.id, row.name, row.domain.id) for row in rows)
        else:
            replies = filter(None, client.tasks.map(lambda each: client.find(f"/assets/{each}"), ids))
            found += (CatalogAsset(each["id"], str(each.get("name")), id_of(each, "domain")) for each in replies)
    return found
