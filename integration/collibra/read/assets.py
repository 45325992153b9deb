"""Reads the assets of the check types: all of them, by name, or from the tables and columns that they are on."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from typing import Literal

from integration.attributes.checks import LINK
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, CurrentState, ExistingAsset, StoredRelation
from integration.collibra.names import KnownTables
from integration.collibra.packed_contents import PackedContents
from integration.collibra.read.columns import read_table_of_each
from integration.collibra.read.contents import stream_relations, stream_relations_of_each, stream_values
from integration.collibra.read.sweep import LONGEST_SEARCH, has_fewer_rows, is_sweep_cheaper, read_matching
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.relation_uses import FormerUse
from integration.collibra.rows import AssetRow, AttributeRow
from integration.config.fields import is_uuid
from integration.identity import CheckLink, derived_prefix, linked_checks
from integration.util.warnings import RunWarning

NameMatch = Literal["START", "ANYWHERE", "EXACT"]

# Up to this many tables and columns are looked up one by one, at a cost that does not depend on the catalog's size.
_FEW_SUBJECTS = 50
_UNKNOWN_ACCOUNT = (
    "Collibra does not say which account this is, so only the creators of the sync's assets count as its accounts."
    " Name other accounts in collibra.previous_accounts."
)


class CheckAssetReader:
    """Collects assets and their contents over several reads. A listed asset has no contents until they are read."""

    def __init__(self, client: CollibraClient, resolved: ResolvedConfig, previous_accounts: Iterable[str]) -> None:
        self.client = client
        self.resolved = resolved
        self.assets: dict[str, ExistingAsset] = {}
        self.accounts, self.warnings = _read_accounts(client, resolved.account_id, previous_accounts)
        self._types = list(filter(None, (resolved.check_type, resolved.former_check_type)))
        # The subtypes belong to Collibra's own quality engine.
        self._query = {"typeIds": self._types, "typeInheritance": "false"}
        self._has_listed_all = False
        self._contents = PackedContents()
        self._with_contents: set[str] = set()
        # The tables and columns whose relations have been read.
        self._read_subjects: set[str] = set()
        # By attribute type, the other assets whose values of that type have been read.
        self._with_values: defaultdict[str, set[str]] = defaultdict(set)

    def state(self) -> CurrentState:
        return CurrentState(check_assets=dict(self.assets), accounts=self.accounts)

    def has_fewer_than(self, count: int) -> bool:
        """Whether Collibra is known to have fewer check assets."""
        return has_fewer_rows(self.client, "/assets", self._query, count)

    def list_all(self) -> None:
        rows = chain.from_iterable(self.client.pages("/assets", self._query, AssetRow))
        self.assets = {asset.id: asset for asset in map(self._asset, rows) if asset}
        self._has_listed_all = True

    def list_named(self, texts: Iterable[str], mode: NameMatch) -> None:
        """Add at least the assets whose name has one of the texts, in any letter case."""
        targets = [{"name": text[:LONGEST_SEARCH], "nameMatchMode": mode} for text in sorted(set(texts))]
        found = read_matching(self.client, "/assets", self._query, targets, self._asset, row_type=AssetRow)
        self.assets.update((asset.id, asset) for asset in found)

    def read_by_id(self, asset_ids: Iterable[str]) -> None:
        """Add those of the assets that exist, with their contents."""
        wanted = set(asset_ids)
        unlisted = wanted - self.assets.keys()
        rows: Iterable[AssetRow]
        if is_sweep_cheaper(self.client, "/assets", self._query, unlisted):
            pages = self.client.pages("/assets", self._query, AssetRow)
            rows = (row for page in pages for row in page if row.id in unlisted)
        else:
            found = self.client.tasks.map(lambda each: self.client.find(f"/assets/{each}"), unlisted)
            rows = (AssetRow.of(row) for row in found if row)
        self.assets.update((asset.id, asset) for asset in map(self._asset, rows) if asset)
        self.read_contents(wanted & self.assets.keys())

    def read_synced_contents(self, assets: Iterable[ExistingAsset]) -> None:
        """Read the contents of those that any sync may have written. Other tools can have many assets of this type."""
        assets, accounts = list(assets), self.state().sync_accounts()
        if link := self.resolved.attributes.get(LINK):
            self.read_values((asset.id for asset in assets if not derived_prefix(asset.id)), [link.id])
        synced = (each for each in assets if derived_prefix(each.id) or each.creator in accounts or self.links_of(each))
        self.read_contents(asset.id for asset in synced)

    def links_of(self, asset: ExistingAsset) -> set[CheckLink]:
        link = self.resolved.attributes.get(LINK)
        return {
            each for value in asset.values if link and value.type == link.id for each in linked_checks(str(value.value))
        }

    def read_tables_of(self, assets: Iterable[ExistingAsset], known: KnownTables) -> dict[str, CatalogAsset]:
        """By id, the table of each known subject, and of each table or column that the assets are related to."""
        uses = self.resolved.subject_uses(with_former=True)
        relations = (each for asset in assets for each in asset.relations if each.use in uses)
        others = {CatalogAsset(each.other, each.other_name) for each in relations if each.other not in known.of_subject}
        return {**known.of_subject, **read_table_of_each(self.client, self.resolved, others, known.by_name)}

    def read_related(self, subjects: Collection[str], is_wanted: Callable[[str], bool] = bool) -> None:
        """Add the assets on these tables and columns, with their contents. `is_wanted` chooses among them by id."""
        subjects = set(subjects) - self._read_subjects
        may_be_unconverted = not self._has_listed_all or any(map(self._is_unconverted, self.assets.values()))
        uses = [use.reversed() for use in self.resolved.subject_uses(with_former=may_be_unconverted)]
        links: list[StoredRelation] = []
        is_few = not self._has_listed_all and len(subjects) <= _FEW_SUBJECTS
        (stream_relations_of_each if is_few else stream_relations)(self.client, subjects, uses, links.extend)
        names = {link.other: link.other_name for link in links if is_wanted(link.other)}
        if not self._has_listed_all:
            self.list_named((name for asset_id, name in names.items() if asset_id not in self.assets), "START")
        self.read_contents(names.keys() & self.assets.keys())
        self._read_subjects |= subjects

    def read_values(self, asset_ids: Iterable[str], types: Collection[str]) -> None:
        unread = {each for each in asset_ids if each not in self._with_contents}
        unread = {each for each in unread if not all(each in self._with_values[type_id] for type_id in types)}
        stream_values(self.client, unread, types, self._add_new_values)
        for type_id in types:
            self._with_values[type_id] |= unread

    def read_contents(self, asset_ids: Iterable[str]) -> None:
        """Read the values and relations of the configured types, and the relations of an earlier config."""
        unread = set(asset_ids) - self._with_contents
        self._with_contents |= unread
        resolved = self.resolved
        subject_uses = resolved.subject_uses()
        not_linked = set(unread) if subject_uses else set()

        def add_relations(relations: list[StoredRelation]) -> None:
            self._contents.add_relations(relations)
            not_linked.difference_update(
                [each.asset for each in relations if (each.type, each.own_end) in subject_uses]
            )

        reads: tuple[Callable[[], None], ...] = (
            lambda: stream_values(self.client, unread, resolved.attribute_type_ids(), self._add_new_values),
            lambda: stream_relations(self.client, unread, resolved.relation_uses(), add_relations),
        )
        # `together` would cancel the run on a failure, but some callers can do without these reads.
        self.client.tasks.map(lambda read: read(), reads)
        # Only an asset that is to be converted, or that has no configured relation yet, can have outdated ones.
        unconverted = {each for each in unread if self._is_unconverted(self.assets[each])}

        def read_former(former: FormerUse) -> None:
            chosen = unconverted | not_linked if former.allowed and former.kind == "subject" else unconverted
            stream_relations(self.client, chosen, [former.use], self._contents.add_relations)

        self.client.tasks.map(read_former, resolved.former_relations)

    def _add_new_values(self, rows: list[AttributeRow]) -> None:
        if any(self._with_values.values()):
            rows = [row for row in rows if row.asset.id not in self._with_values.get(row.type.id, ())]
        self._contents.add_values(rows)

    def _is_unconverted(self, asset: ExistingAsset) -> bool:
        return asset.type != self.resolved.check_type

    def _asset(self, row: AssetRow) -> ExistingAsset | None:
        asset = ExistingAsset(
            id=sys.intern(row.id),
            name=row.name,
            display_name=row.display_name or row.name,
            domain=sys.intern(row.domain.id),
            status=sys.intern(row.status.id),
            creator=sys.intern(row.created_by),
            created_on=row.created_on or 0,
            contents=self._contents,
            type=sys.intern(row.type.id),
        )
        if asset.type == self.resolved.check_type:
            return asset
        may_be_managed = asset.domain in self.resolved.domains or derived_prefix(asset.id)
        return asset if asset.type in self._types and may_be_managed else None


def _read_accounts(
    client: CollibraClient, account_id: str, previous_accounts: Iterable[str]
) -> tuple[frozenset[str], list[RunWarning]]:
    accounts = {account_id}
    warnings = [] if account_id else [RunWarning(_UNKNOWN_ACCOUNT)]
    for account in previous_accounts:
        if is_uuid(account.lower()):
            accounts.add(account.lower())
            continue
        users = client.rows("/users", {"name": account, "includeDisabled": "true"})
        found = {user["id"] for user in users if str(user.get("userName")).casefold() == account.casefold()}
        if not found:
            message = "collibra.previous_accounts names users that Collibra does not have"
            warnings.append(RunWarning(message, account, needs_attention=True))
        accounts |= found
    return frozenset(accounts - {""}), warnings
