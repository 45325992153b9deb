"""The users, groups and attribute definitions of a Soda organisation."""

from typing import Literal

from integration.errors import ClientError
from integration.model import DatasetAttribute, Owner
from integration.soda.cloud.client import SodaClient
from integration.util.json_values import Json, as_text

_SELECT_TYPES = {"singleSelect": "single_select", "multiSelect": "multi_select"}


def read_users(client: SodaClient) -> list[Owner]:
    return _read_owners(client, "/users", "user", "email")


def read_groups(client: SodaClient) -> list[Owner]:
    return _read_owners(client, "/userGroups", "userGroup", "name")


def _read_owners(client: SodaClient, route: str, kind: Literal["user", "userGroup"], label_field: str) -> list[Owner]:
    owners = []
    for item in client.directory(route, f"{kind}Id"):
        owner_id, label = as_text(item.get(f"{kind}Id")), as_text(item.get(label_field))
        if owner_id and label:
            owners.append(Owner(kind=kind, id=owner_id, label=label))
    return owners


def read_dataset_attributes(client: SodaClient) -> list[DatasetAttribute]:
    return _attributes(_attribute_definitions(client))


def read_check_attributes(client: SodaClient) -> list[DatasetAttribute]:
    return _attributes(client.directory("/attributes", "id", {"resourceType": "check"}))


def _attributes(items: list[Json]) -> list[DatasetAttribute]:
    return [
        DatasetAttribute(name, as_text(item.get("label")) or name, _type(item), _allowed(item))
        for item in items
        if (name := as_text(item.get("name")))
    ]


def _attribute_definitions(client: SodaClient) -> list[Json]:
    """Soda replaced the route in 2026, and does not document which organisations have which one."""
    try:
        return client.directory("/attributes", "id", {"resourceType": "dataset"})
    except ClientError as error:
        current_route_error = error
    try:
        return client.directory("/datasets/attributes", "id")
    except ClientError as error:
        if error.status == 404:
            # The old route is gone, so the first error is the one that the user can fix.
            raise current_route_error from None
        raise


def _type(attribute: Json) -> str:
    name = as_text(attribute.get("type")) or "unknown"
    return _SELECT_TYPES.get(name, name)


def _allowed(attribute: Json) -> tuple[str, ...]:
    """The specification leaves the form of an option open. Where it is not text, Soda judges the value."""
    options = attribute.get("allowedValues")
    return tuple(options) if isinstance(options, list) and all(isinstance(each, str) for each in options) else ()
