"""Finds out whether a run is the first load of the catalog, in which a new check that fails is no transition."""

from integration.collibra.client import CollibraClient
from integration.identity import derived_prefix
from integration.sync.match.classify import Catalog
from integration.util.json_values import as_map
from integration.util.optional_reads import read_optional

_SAMPLE_SIZE = 100


def is_first_load(catalog: Catalog, covers_source: bool, client: CollibraClient) -> bool:
    """Call this before the write. If in doubt, the answer is no, so that no failure goes unreported."""
    if catalog.by_key or covers_source:
        return not catalog.by_key
    if any(map(derived_prefix, catalog.assets)):
        return False
    # The run may have read only its own datasets' assets, and a new dataset has none.
    resolved = catalog.rules.resolved
    query = {"typeIds": [resolved.check_type], "typeInheritance": "false"}
    rows = read_optional(lambda: client.first_rows("/assets", query, _SAMPLE_SIZE), None)
    if rows is None or len(rows) >= _SAMPLE_SIZE:
        return False
    return not any(derived_prefix(row["id"]) or as_map(row.get("domain")).get("id") in resolved.domains for row in rows)
