"""`POST /datasets/{id}`: the whole request is validated before anything changes."""

from typing import Any

from integration.sandbox.soda import attributes
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.web import Json, Refusal, invalid

_MODELLED = {"attributes": dict, "label": str, "owners": list, "tags": list}
_IGNORED = {"diagnosticsWarehouse": dict, "metricMonitoring": dict, "partitionColumn": str, "profiling": dict}
_FIELDS = _MODELLED | _IGNORED


def find_dataset(soda: Soda, dataset_id: str) -> Json:
    dataset = soda.datasets.get(dataset_id)
    if dataset is None:
        raise Refusal(404, "dataset_not_found", f"There is no dataset {dataset_id}.")
    return dataset


def update_dataset(soda: Soda, dataset_id: str, body: Any) -> Json:
    dataset = find_dataset(soda, dataset_id)
    _check_shape(body)
    for predicate, refusal in soda.refusals:
        if predicate(dataset, body):
            raise Refusal(refusal.status, refusal.code, refusal.message)
    owners = [_owner(soda, each) for each in body.get("owners", [])]
    _check_attributes(soda, body.get("attributes", {}))

    body = {name: value for name, value in body.items() if name not in soda.ignored_fields}
    if "owners" in body:
        soda.set_owners(dataset, owners)
    if "attributes" in body:
        kept = {} if soda.attributes_replace else dataset.get("attributes") or {}
        dataset["attributes"] = {
            name: value for name, value in (kept | body["attributes"]).items() if value is not None
        }
    dataset.update({name: body[name] for name in ("label", "tags") if name in body})
    return dataset


def _check_shape(body: Any) -> None:
    if not isinstance(body, dict):
        raise invalid("The body must be a JSON object.")
    for name, value in body.items():
        if name not in _FIELDS:
            raise invalid(f"Unknown field: {name}.")
        if not isinstance(value, _FIELDS[name]):
            raise invalid(f"{name} cannot be {value!r}.")


def _owner(soda: Soda, requested: Any) -> Json:
    match requested:
        case {"type": "user", "userId": str(owner_id), **rest} if not any(rest.values()):
            owner = soda.users.get(owner_id)
        case {"type": "userGroup", "userGroupId": str(owner_id), **rest} if not any(rest.values()):
            owner = soda.groups.get(owner_id)
        case _:
            raise invalid("An owner is of the type user with a userId, or userGroup with a userGroupId.")
    if owner is None:
        raise invalid(f"There is no {requested['type']} {owner_id}.")
    return owner


def _check_attributes(soda: Soda, values: Json) -> None:
    for name, value in values.items():
        definition = soda.attribute_definitions.get(name)
        if definition is None:
            raise invalid(f"There is no dataset attribute {name!r}.")
        if not (soda.null_clears if value is None else attributes.accepts(definition, value)):
            raise invalid(f"The {definition['type']} attribute {name!r} cannot be {value!r}.")
