"""The dataset attributes that Soda should hold, from what stewards set on the table."""

from collections.abc import Iterable, Mapping
from typing import Any

from integration.collibra.attribute_values import InvalidValue, choose, choose_all, to_boolean, to_number, to_text
from integration.config import Config
from integration.model import Dataset, Reject, named
from integration.soda.cloud.directory import DatasetAttribute
from integration.sync.plan.changes import AttributeUpdate
from integration.util.json_values import as_moment
from integration.util.warnings import Notices

# How an attribute of each type says "nothing". The other types have no such value.
_EMPTY: dict[str, Any] = {"text": "", "multi_select": [], "checkbox": False}


def find_targets(
    targets: Iterable[str], defined: list[DatasetAttribute], config: Config, notices: Notices
) -> dict[str, DatasetAttribute]:
    """Each target of the mapping that Soda has, by its name or else its label."""
    by_name, by_label = {each.name: each for each in defined}, {each.label: each for each in defined}
    steering = config.soda.attributes
    taken = {
        steering.soda_collibra_sync_dataset_attribute.casefold(),
        steering.soda_collibra_domain_dataset_attribute_name.casefold(),
    }
    found = {}
    for target in targets:
        attribute = named(by_name, target) or named(by_label, target)
        if attribute and attribute.name.casefold() not in taken:
            found[target] = attribute
            taken.add(attribute.name.casefold())
            continue
        cause = (
            f"'{target}' is {attribute.name}, which steers the sync or is already filled."
            if attribute
            else f"Soda has no dataset attribute '{target}'. It has: {', '.join(sorted(by_name)) or 'none'}."
        )
        notices.warn(config.fault("dataset_attributes", f"{cause} That entry is off."))
    return found


def attribute_updates(
    dataset: Dataset, facts: Mapping[str, list[Any]], targets: Mapping[str, DatasetAttribute], rejects: list[Reject]
) -> tuple[AttributeUpdate, ...]:
    updates = []
    for target, attribute in targets.items():
        old = dataset.attributes.get(attribute.name)
        try:
            new = _form(attribute, facts[target]) if facts[target] else _EMPTY.get(attribute.type)
        except InvalidValue as error:
            record = {"datasetId": dataset.id, "attributes": {attribute.name: facts[target]}}
            rejects.append(Reject("dataset", dataset.qualified_name, "", f"{attribute.name}: {error}.", record))
            continue
        if not same(old, new):
            updates.append(AttributeUpdate(attribute.name, old, new))
    return tuple(updates)


def same(old: Any, new: Any) -> bool:
    if is_empty(old) or is_empty(new):
        return is_empty(old) and is_empty(new)
    if isinstance(new, list):
        return set(map(to_text, old if isinstance(old, list) else [old])) == set(new)
    if isinstance(new, str) and new.endswith("Z") and (moment := as_moment(new)):
        return moment == as_moment(old)
    return to_text(old).strip() == to_text(new).strip()


def is_empty(value: Any) -> bool:
    return value is None or value is False or value in ("", [])


def _form(attribute: DatasetAttribute, values: list[Any]) -> Any:
    if attribute.type == "text":
        return to_text(sorted(values, key=to_text))
    if attribute.type == "multi_select":
        return choose_all(values, attribute.allowed)
    if len(values) > 1:
        raise InvalidValue(f"it takes one value, and the table has {len(values)}")
    match attribute.type:
        case "single_select":
            return choose(values[0], attribute.allowed)
        case "checkbox":
            return to_boolean(values[0])
        case "number":
            number = to_number(values[0])
            return int(number) if number.is_integer() else number
        case "datetime" if moment := as_moment(values[0]):
            return moment.isoformat().replace("+00:00", "Z")
    raise InvalidValue(f"{to_text(values[0])!r} does not fit the type {attribute.type}")
