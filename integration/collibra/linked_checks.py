"""Reads the check assets of any source from the side of their tables and columns, without listing all checks."""

from collections.abc import Collection, Iterable

from integration.collibra.asset_contents import stream_relations_of_uses, stream_values
from integration.collibra.check_listing import CheckListing
from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.model import ExistingAsset, StoredRelation
from integration.collibra.relation_uses import RelationUse
from integration.config.builtin_attributes import DEFINITION, FRACTION, LAST_RUN, LAST_SYNC, QUALITY_SCORE, RESULT

_NEEDED_ATTRIBUTES = (RESULT, FRACTION, QUALITY_SCORE, LAST_RUN, LAST_SYNC, DEFINITION)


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
