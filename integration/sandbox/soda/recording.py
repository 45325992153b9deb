"""Reads a recording: a JSON object with the items of `/datasets` and `/checks`."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from integration.sandbox.web import Json

_ORGANISATION = re.compile(r"/o/([^/]+)/")


@dataclass
class Recording:
    datasets: dict[str, Json]
    checks: dict[str, Json]
    organisation: str | None = None
    users: dict[str, Json] = field(default_factory=dict)
    groups: dict[str, Json] = field(default_factory=dict)


def read(path: Path) -> Recording:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"Cannot read the recording {path}: {error.strerror}.") from error
    except ValueError as error:
        raise ValueError(f"The recording {path} is not JSON: {error}.") from error
    recording = Recording(_items(content, "datasets", path), _items(content, "checks", path))
    for dataset in recording.datasets.values():
        try:
            _learn_from(dataset, recording)
        except (KeyError, TypeError) as error:
            raise ValueError(f"In the recording {path}, dataset {dataset['id']} has unreadable owners.") from error
    return recording


def _items(content: object, key: str, path: Path) -> dict[str, Json]:
    items = content.get(key) if isinstance(content, dict) else None
    if not isinstance(items, list):
        raise ValueError(f'The recording {path} must be a JSON object with the lists "datasets" and "checks".')
    for position, item in enumerate(items):
        if not isinstance(item, dict) or not all(isinstance(item.get(name), str) for name in ("id", "name")):
            raise ValueError(f"In the recording {path}, {key}[{position}] lacks an id or a name.")
        for name in ("attributes", "datasource"):
            if not isinstance(item.get(name) or {}, dict):
                raise ValueError(f"In the recording {path}, {key}[{position}].{name} is not an object.")
    return {item["id"]: item for item in items}


def _learn_from(dataset: Json, recording: Recording) -> None:
    if found := _ORGANISATION.search(str(dataset.get("cloudUrl"))):
        recording.organisation = found[1]
    for owner in dataset.get("owners") or []:
        if owner["type"] == "user":
            recording.users[owner["user"]["userId"]] = owner["user"]
        else:
            recording.groups[owner["userGroup"]["userGroupId"]] = {"users": [], **owner["userGroup"]}
