"""Lists the assets of the check type, all of them or by name."""

import sys
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Literal

from integration.collibra.client import CollibraClient
from integration.collibra.model import ExistingAsset, StoredRelation
from integration.collibra.packed_contents import PackedContents
from integration.collibra.read.catalog import LONGEST_SEARCH
from integration.collibra.read.contents import stream_relations_of_uses, stream_values
from integration.collibra.read.lookup import look_up
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.relation_uses import RelationUse
from integration.collibra.rows import AssetRow
from integration.config.builtin_attributes import DEFINITION, FRACTION, LAST_RUN, LAST_SYNC, QUALITY_SCORE, RESULT
from integration.identity import derived_prefix

_NEEDED_ATTRIBUTES = (RESULT, FRACTION, QUALITY_SCORE, LAST_RUN, LAST_SYNC, DEFINITION)


class CheckListing:
    def __init__(self, client: CollibraClient, resolved: ResolvedConfig) -> None:
        # The listed assets have no contents until those are read into this.
        self.contents = PackedContents()
        self._client = client
        self._resolved = resolved
        self._types = list(filter(None, (resolved.check_type, resolved.former_check_type)))
        # The subtypes belong to Collibra's own quality engine.
        self._query = {"typeIds": self._types, "typeInheritance": "false"}

    def all(self) -> list[ExistingAsset]:
        rows = chain.from_iterable(self._client.pages("/assets", self._query, AssetRow))
        return list(filter(None, map(self._asset, rows)))

    def named(self, texts: Iterable[str], mode: Literal["START", "ANYWHERE"]) -> dict[str, ExistingAsset]:
        """At least the assets whose name has one of the texts, in any letter case, by id."""
        targets = [{"name": text[:LONGEST_SEARCH], "nameMatchMode": mode} for text in sorted(set(texts))]
        found = look_up(self._client, "/assets", self._query, targets, self._asset, row_type=AssetRow)
        return {asset.id: asset for asset in found}

    def _asset(self, row: AssetRow) -> ExistingAsset | None:
        asset = ExistingAsset(
            id=sys.intern(row.id),
            name=row.name,
            display_name=row.display_name or row.name,
            domain=sys.intern(row.domain.id),
            status=sys.intern(row.status.id),
            creator=sys.intern(row.created_by),
            created_on=row.created_on or 0,
            contents=self.contents,
            type=sys.intern(row.type.id),
        )
        if asset.type == self._resolved.check_type:
            return asset
        may_be_managed = asset.domain in self._resolved.domains or derived_prefix(asset.id)
        return asset if asset.type in self._types and may_be_managed else None


def read_links(client: CollibraClient, resolved: ResolvedConfig, subjects: Collection[str]) -> list[StoredRelation]:
    """In each relation, `asset` is the table or column, and `other` may be a check."""
    uses = [RelationUse(use.type, "source" if use.own_end == "target" else "target") for use in resolved.subject_uses()]
    links: list[StoredRelation] = []
    stream_relations_of_uses(client, subjects, uses, links.extend)
    return links


def read_linked_checks(
    client: CollibraClient, resolved: ResolvedConfig, links: Iterable[StoredRelation]
) -> dict[str, ExistingAsset]:
    """Those of the links' other ends that have a check type, by id, with their results and definitions."""
    names = {link.other: link.other_name for link in links}
    listing = CheckListing(client, resolved)
    assets = {asset.id: asset for asset in listing.named(names.values(), "START").values() if asset.id in names}
    types = {resolved.attributes[key].id for key in _NEEDED_ATTRIBUTES if key in resolved.attributes}
    stream_values(client, assets, types, listing.contents.add_values)
    return assets
