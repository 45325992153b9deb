"""Decides what --setup creates. Nothing here sends a request."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from integration import builtin_ids
from integration.collibra.model import Assignment, Metamodel, RelationUse
from integration.collibra.resolve.config import ids_named
from integration.commands.setup.assignment import copied_assignment
from integration.commands.verdict.recommended import OWN_TYPES, WantedType
from integration.commands.verdict.steps import quoted
from integration.util.json_values import Json, as_maps

_KINDS = {
    "Boolean": "BOOLEAN",
    "Date": "DATE",
    "Numeric": "NUMERIC",
    "Script": "SCRIPT",
    "SingleValueList": "SINGLE_VALUE_LIST",
    "String": "STRING",
}
_DESCRIPTION = "Created for soda-collibra-sync."


@dataclass(frozen=True, slots=True)
class Creation:
    route: str
    # It has an id that derives from what it creates, so that nothing can be created twice.
    body: Json
    text: str
    items: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class SetupPlan:
    creations: tuple[Creation, ...] = ()
    # What --setup should have created, and had to leave.
    problems: tuple[str, ...] = ()

    def __add__(self, other: "SetupPlan") -> "SetupPlan":
        return SetupPlan(self.creations + other.creations, self.problems + other.problems)


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckDomain:
    id: str
    name: str
    # The check type's assignment that applies in it now, or None if that is unknown.
    assignment: Assignment | None


@dataclass(frozen=True, kw_only=True, slots=True)
class WantedAssignment:
    check_type: str
    # The names by id. Some of the types may be about to be created.
    attribute_types: Mapping[str, str]
    relations: Collection[RelationUse] = field(default_factory=tuple)


def plan_domain(domain: CheckDomain, community: Json, rulebook_type: str) -> SetupPlan:
    body = {"id": domain.id, "name": domain.name, "communityId": community["id"], "typeId": rulebook_type}
    text = f'the Rulebook domain "{domain.name}" in the community "{community.get("name")}"'
    return SetupPlan((Creation("/domains", body | {"description": _DESCRIPTION}, text),))


def plan_attribute_types(model: Metamodel) -> SetupPlan:
    names = {each.id: each.name for each in model.attribute_types.values()}
    plan = SetupPlan()
    for wanted in (each for each in OWN_TYPES if not each.find(model)):
        name = wanted.default.name
        if taken := model.find(wanted.default, names) or next(iter(ids_named(names, [name])), ""):
            found = f'The attribute type "{names[taken]}" is not of the kind {wanted.kind_name}, so it is left alone.'
            plan += SetupPlan(problems=(f'{found} To get "{name}", rename or remove it and run --setup again.',))
        else:
            text = f'the attribute type "{name}" ({wanted.default.public_id}): {wanted.kind_name}'
            plan += SetupPlan((Creation("/attributeTypes", _attribute_type(wanted, model), text),))
    return plan


def plan_assignments(
    domains: Sequence[CheckDomain], wanted: WantedAssignment, scopes: Sequence[Json], model: Metamodel
) -> SetupPlan:
    """Domains share a scope only if the same assignment applied in them."""
    plan, type_name = SetupPlan(), model.asset_types[wanted.check_type]
    groups: defaultdict[Assignment, list[CheckDomain]] = defaultdict(list)
    needed = {*wanted.attribute_types, *(each.type for each in wanted.relations)}
    for domain in domains:
        if (before := domain.assignment) is None:
            problem = f'The assignment of "{type_name}" in "{domain.name}" could not be read, so it cannot be copied.'
            plan += SetupPlan(problems=(problem,))
        # A domain's own assignment could only be changed, which the admin's list asks for.
        elif not needed <= before.characteristics and not (before.scope and domain.id in before.scope.domains):
            groups[before].append(domain)
    taken = [str(each.get("name")) for each in scopes]
    for before, members in groups.items():
        for scope, scope_plan in _scopes(members, scopes, taken):
            plan += scope_plan
            if scope:
                plan += SetupPlan((_assignment(before, wanted, scope, model),))
    return plan


def _scopes(
    members: Sequence[CheckDomain], scopes: Sequence[Json], taken: list[str]
) -> Iterator[tuple[Json | None, SetupPlan]]:
    """The scopes to assign in. An existing one serves only if it has nothing but these domains."""
    names = {each.id: each.name for each in members}
    free = dict(names)
    for scope in scopes:
        inside = {str(each.get("id")) for each in as_maps(scope.get("domains"))}
        if shared := sorted(inside & names.keys()):
            free = {key: name for key, name in free.items() if key not in inside}
            if inside <= names.keys() and not scope.get("communities"):
                yield scope, SetupPlan()
            else:
                found = f'The scope "{scope.get("name")}" has {quoted(map(names.__getitem__, shared))} and more'
                yield None, SetupPlan(problems=(f"{found}, so an assignment in it would affect others.",))
    if free:
        base = builtin_ids.CHECK_DOMAIN.name
        name = next(each for n in range(1, len(taken) + 2) if (each := base + f" {n}" * (n > 1)) not in taken)
        taken.append(name)
        body = {"id": builtin_ids.own_id("scope", *sorted(free)), "name": name, "domainIds": sorted(free)}
        text = f'the scope "{name}" with {quoted(sorted(free.values()))}'
        yield body, SetupPlan((Creation("/scopes", body | {"description": _DESCRIPTION}, text),))


def _assignment(before: Assignment, wanted: WantedAssignment, scope: Json, model: Metamodel) -> Creation:
    attributes = {key: name for key, name in wanted.attribute_types.items() if key not in before.characteristics}
    relations = [each for each in wanted.relations if each.type not in before.characteristics]
    # A retired asset gets the second status, and the first when its check returns.
    statuses = [model.find(each, model.statuses) for each in (builtin_ids.CANDIDATE, builtin_ids.OBSOLETE)]
    body = copied_assignment(before.row, attributes, relations, filter(None, statuses))
    body |= {"id": builtin_ids.own_id("assignment", scope["id"], wanted.check_type)}
    body |= {"assetTypeId": wanted.check_type, "scopeId": scope["id"]}
    origin = f'the one for the scope "{before.scope.name}"' if before.scope else "the global one"
    return Creation(
        "/assignments",
        body,
        f'an assignment of "{model.asset_types[wanted.check_type]}" in the scope "{scope["name"]}",'
        f" with everything in {origin}, and:",
        (*attributes.values(), *(model.relation_types[each.type].name for each in relations)),
    )


def _attribute_type(wanted: WantedType, model: Metamodel) -> Json:
    kind, builtin = wanted.kind, wanted.default
    body: Json = {"id": builtin.id, "name": builtin.name, "kind": _KINDS[kind], "description": _DESCRIPTION}
    # Older servers have no public ids.
    if model.public_ids:
        body["publicId"] = builtin.public_id
    if kind == "String":
        body["stringType"] = "RICH_TEXT" if wanted.has_links else "PLAIN_TEXT"
    elif kind == "Numeric":
        body["isInteger"] = not wanted.needs_decimals
    elif kind == "SingleValueList":
        body["allowedValues"] = list(wanted.options)
    return body
