"""The users, groups and dataset attributes of a Soda organisation."""

from integration.model import DatasetAttribute, Owner
from integration.soda.cloud.client import SodaClient
from integration.util.json_values import Json, as_text


def read_users(client: SodaClient) -> list[Owner]:
    users = client.directory("/users", "userId")
    return [Owner("user", user["userId"], email) for user in users if (email := as_text(user.get("email")))]


def read_groups(client: SodaClient) -> list[Owner]:
    groups = client.directory("/userGroups", "userGroupId")
    return [Owner("userGroup", group["userGroupId"], name) for group in groups if (name := as_text(group.get("name")))]


def read_dataset_attributes(client: SodaClient) -> list[DatasetAttribute]:
    return [
        DatasetAttribute(name, as_text(item.get("label")) or name, str(item.get("type")), _allowed(item))
        for item in client.directory("/datasets/attributes", "id")
        if (name := as_text(item.get("name")))
    ]


def _allowed(attribute: Json) -> tuple[str, ...]:
    """The specification leaves the form of an option open. Where it is not text, Soda judges the value."""
    options = attribute.get("allowedValues")
    return tuple(options) if isinstance(options, list) and all(isinstance(each, str) for each in options) else ()
