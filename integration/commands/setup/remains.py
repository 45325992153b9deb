"""Says what an uninstall leaves in Collibra's operating model, which only an admin can remove."""

from collections.abc import Iterator

from integration.collibra.client import CollibraClient
from integration.collibra.read.assignments import read_scopes
from integration.collibra.read.metamodel import read_metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.verdict.recommended import OWN_TYPES
from integration.commands.verdict.steps import quoted
from integration.util.json_values import Json, as_maps
from integration.util.optional_reads import read_optional


def remains(client: CollibraClient, resolved: ResolvedConfig) -> Iterator[str]:
    """In the order in which they can be removed."""
    for scope in read_optional(lambda: read_scopes(client), list[Json]()):
        domains = {each.get("id") for each in as_maps(scope.get("domains"))}
        if domains and domains <= resolved.domains and not scope.get("communities"):
            yield f'The scope "{scope.get("name")}", with its assignment.'
    model = read_optional(lambda: read_metamodel(client, "", (), ("/roles", "/statuses")), None)
    found = (model.attribute_types[each] for wanted in OWN_TYPES if model and (each := wanted.find(model)))
    if names := quoted(each.name for each in found):
        yield f"The attribute types {names}, also from assignments and page layouts."
    names = quoted(sorted(resolved.names[each] for each in resolved.domains))
    yield f"The domains for checks, once they are empty: {names}."
    yield f'The account "{resolved.account_name or resolved.account_id}", with its roles.'
