"""Lists the assets of the check type, all of them or by name."""

import sys
from collections.abc import Iterable
from typing import Literal

from integration.collibra.client import CollibraClient, id_of
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.lookup import look_up
from integration.collibra.matching import LONGEST_SEARCH
from integration.collibra.model import ExistingAsset
from integration.collibra.packed_contents import PackedContents
from integration.identity import derived_prefix
from integration.util.json_values import Json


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
        return list(filter(None, map(self._asset, self._client.rows("/assets", self._query))))

    def named(self, texts: Iterable[str], mode: Literal["START", "ANYWHERE"]) -> dict[str, ExistingAsset]:
        """At least the assets whose name has one of the texts, in any letter case, by id."""
        targets = [{"name": text[:LONGEST_SEARCH], "nameMatchMode": mode} for text in sorted(set(texts))]
        return {asset.id: asset for asset in look_up(self._client, "/assets", self._query, targets, self._asset)}

    def _asset(self, row: Json) -> ExistingAsset | None:
        asset = ExistingAsset(
            id=sys.intern(row["id"]),
            name=row.get("name") or "",
            display_name=row.get("displayName") or row.get("name") or "",
            domain=sys.intern(id_of(row, "domain")),
            status=sys.intern(id_of(row, "status")),
            creator=sys.intern(row.get("createdBy") or ""),
            created_on=row.get("createdOn") or 0,
            contents=self.contents,
            type=sys.intern(id_of(row, "type")),
        )
        if asset.type == self._resolved.check_type:
            return asset
        may_be_managed = asset.domain in self._resolved.domains or derived_prefix(asset.id)
        return asset if asset.type in self._types and may_be_managed else None
