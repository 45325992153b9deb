"""Searches for tables with a similar name, to suggest them for datasets that match none."""

import logging
from collections.abc import Sequence

from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.matching import LONGEST_SEARCH, catalog_asset
from integration.collibra.model import CatalogAsset
from integration.errors import ServiceError

log = logging.getLogger(__name__)

_ROWS_PER_SEARCH = 200


def search_tables(
    client: CollibraClient, resolved: ResolvedConfig, texts: Sequence[str]
) -> dict[str, list[CatalogAsset]]:
    """For each text, one page of the tables whose full name contains it."""

    def search(text: str) -> list[CatalogAsset]:
        query = {"typeIds": list(resolved.table_types), "name": text[:LONGEST_SEARCH], "nameMatchMode": "ANYWHERE"}
        try:
            return list(map(catalog_asset, client.first_rows("/assets", query, _ROWS_PER_SEARCH)))
        except ServiceError as error:
            # Only the suggestions depend on this, so the sync goes on.
            log.info("The search for tables like %s failed: %s", text, error)
            return []

    return dict(zip(texts, client.tasks.map(search, texts), strict=True))
