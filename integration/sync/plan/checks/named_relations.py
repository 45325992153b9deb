"""The relations from a check to the assets that its attributes name: its dimensions, and `check_relations`."""

from collections.abc import Iterable, Iterator, Sequence

from integration.collibra.model import CatalogAsset, RelationUse
from integration.collibra.names import listed
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.model import Check
from integration.sync.inputs import Inputs, Matches
from integration.sync.match.selection import check_texts, split_at_commas
from integration.sync.match.tables import only
from integration.sync.plan.changes import Unlinked
from integration.sync.plan.desired import DesiredRelations
from integration.util.warnings import RunWarning


def names_to_match(checks: Iterable[Check], relation: AttributeRelation) -> set[str]:
    texts = {text for check in checks for text in check_texts(check, relation.attribute)}
    return texts.union(*map(split_at_commas, texts))


def describe_named(
    check: Check, matches: Matches, resolved: ResolvedConfig
) -> tuple[tuple[DesiredRelations, ...], tuple[Unlinked, ...]]:
    # Entries may share a relation type, and each would otherwise remove the other's relations.
    by_use: dict[RelationUse, DesiredRelations] = {}
    unlinked = []
    for relation in resolved.attribute_relations:
        assets = []
        for name, candidates in _candidates(check, relation, matches):
            if asset := only(candidates):
                assets.append(asset)
            else:
                unlinked.append(_unmatched(name, candidates, relation, resolved.names.get(relation.domain)))
        if first := by_use.get(relation.use):
            kinds = {asset.id: relation.kind for asset in assets if asset not in first.others}
            by_use[relation.use] = first._replace(others=(*first.others, *assets), kinds={**first.kinds, **kinds})
        else:
            by_use[relation.use] = DesiredRelations(relation.kind, *relation.use, tuple(assets))
    return tuple(by_use.values()), tuple(dict.fromkeys(unlinked))


def unused_attribute_warnings(inputs: Inputs) -> Iterator[RunWarning]:
    """A mistyped attribute looks as if every check had dropped its names."""
    if not inputs.selection.checks:
        return
    for relation in inputs.resolved.attribute_relations:
        if relation.kind == "other" and not inputs.matches.named_assets[relation.key]:
            yield RunWarning("Attributes in check_relations that no synced check has", relation.attribute)


def _candidates(
    check: Check, relation: AttributeRelation, matches: Matches
) -> Iterator[tuple[str, Sequence[CatalogAsset]]]:
    """Commas separate names, unless an asset has the whole text as its name."""
    found = matches.named_assets[relation.key]
    for text in check_texts(check, relation.attribute):
        for name in (text,) if found[text] else split_at_commas(text):
            yield name, found[name]


def _unmatched(
    name: str, candidates: Sequence[CatalogAsset], relation: AttributeRelation, domain: str | None
) -> Unlinked:
    effect = "checks are not linked to them"
    if candidates:
        return Unlinked(
            f"Several assets fit the {relation.noun} {name}: {listed(candidates)}.",
            "Ask the check's author to give the asset's id, or your Collibra admin to give the assets different names.",
            RunWarning(f"{relation.plural} that fit several assets: {effect}", f"{name}: {listed(candidates)}"),
        )
    place = f" to the domain {domain}" if domain else ""
    searched = f"the domain {domain}" if domain and relation.kind == "other" else "Collibra"
    return Unlinked(
        f"Collibra has no {relation.noun} {name}.",
        f"Ask the check's author to correct the name, or your Collibra admin to add the {relation.noun}{place}.",
        RunWarning(f"{relation.plural} that {searched} does not have: {effect}", name),
    )
