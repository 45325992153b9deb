"""Builds the request for a copy of an assignment. In its scope the copy replaces the original, so it omits nothing."""

from collections.abc import Iterable, Iterator

from integration.collibra.client import id_of
from integration.collibra.model import RelationUse
from integration.collibra.read.assignments import with_traits
from integration.util.json_values import Json, as_map, as_maps

_REFERENCES = "assignedCharacteristicTypeReferences"
_ID_LISTS = {
    "domainTypeIds": "domainTypes",
    "dataQualityRuleIds": "dataQualityRules",
    "validationRuleIds": "validationRules",
}


def copied_assignment(
    row: Json, attribute_types: Iterable[str], relations: Iterable[RelationUse], statuses: Iterable[str]
) -> Json:
    """The other arguments are what the copy has in addition."""
    is_old_server = _REFERENCES not in row
    kind_field = "type" if is_old_server else "resourceDiscriminator"
    characteristics: dict[tuple[object, ...], Json] = {}
    for each in (found for holder in with_traits(row) for found in _characteristics(holder, kind_field)):
        key = each["id"], each.get("relationTypeDirection"), each.get("relationTypeRestriction")
        characteristics.setdefault(key, each)
    # The types get no maximum, because the sync keeps a value that a steward added beside its own.
    added = [{"id": each, kind_field: "AttributeType", "min": 0} for each in attribute_types]
    for use in relations:
        direction = "TO_TARGET" if use.own_end == "source" else "TO_SOURCE"
        added.append({"id": use.type, kind_field: "RelationType", "min": 0, "relationTypeDirection": direction})
    # The first status is the default one. Only older servers name it instead.
    default = [row["defaultStatusId"]] if is_old_server and row.get("defaultStatusId") else []
    return {
        "statusIds": list(dict.fromkeys([*default, *_ids(row.get("statuses")), *statuses])),
        "characteristicTypes": [*characteristics.values(), *added],
        "articulationRules": [_articulation_rule(each) for each in as_maps(row.get("articulationRules"))],
        **{name: _ids(row.get(field)) for name, field in _ID_LISTS.items()},
    }


def _characteristics(holder: Json, kind_field: str) -> Iterator[Json]:
    """Older servers send only the deprecated list, whose fields have other names."""
    for each in as_maps(holder.get(_REFERENCES)) or as_maps(holder.get("characteristicTypes")):
        reference = as_map(each.get("assignedResourceReference"))
        kind = (
            reference.get("resourceDiscriminator") or reference.get("resourceType") or each.get("assignedResourceType")
        )
        yield _without_empty(
            {
                "id": reference.get("id") or each.get("assignedResourceId"),
                kind_field: "AttributeType" if str(kind).endswith("AttributeType") else kind,
                "min": each.get("minimumOccurrences"),
                "max": each.get("maximumOccurrences"),
                "relationTypeDirection": each.get("relationTypeDirection") or each.get("roleDirection"),
                "relationTypeRestriction": id_of(each, "relationTypeRestriction") or id_of(each, "restriction"),
            }
        )


def _articulation_rule(rule: Json) -> Json:
    condition = {"statusId": id_of(rule, "status"), "attributeTypeId": id_of(rule, "attributeType")}
    return _without_empty({"operation": rule.get("operation"), "score": rule.get("score"), **condition})


def _ids(references: object) -> list[str]:
    return [str(each.get("id")) for each in as_maps(references)]


def _without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "")}
