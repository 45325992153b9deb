"""The dataset attributes that Soda should hold, from what stewards set on the table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from integration.collibra.values import InvalidValue, choose, choose_all, to_boolean, to_number, to_text
from integration.config import Config
from integration.model import Dataset, DatasetAttribute, Reject, named
from integration.util.json_values import as_moment
from integration.util.warnings import RunWarning

# The empty value of each type. The other types have none.
_EMPTY: dict[str, Any] = {"text": "", "multi_select": [], "checkbox": False}


def find_targets(
    targets: Iterable[str], defined: Sequence[DatasetAttribute], config: Config
) -> tuple[dict[str, DatasetAttribute], list[RunWarning]]:
    """Soda's attribute for each target of the mapping, found by its name or else by its label."""
    by_name = {each.name: each for each in defined}
    by_label = {each.label: each for each in defined}
    settings = config.soda.attributes
    # Writing the attributes that the sync itself reads would change what the next run does.
    taken = {
        settings.soda_collibra_sync_dataset_attribute.casefold(),
        settings.soda_collibra_domain_dataset_attribute_name.casefold(),
    }
    found, warnings = {}, []
    for target in targets:
        attribute = named(by_name, target) or named(by_label, target)
        if attribute is None:
            cause = f"Soda has no dataset attribute '{target}'. It has: {', '.join(sorted(by_name)) or 'none'}."
        elif attribute.name.casefold() in taken:
            cause = f"'{target}' is {attribute.name}, which controls the sync or is already filled."
        else:
            found[target] = attribute
            taken.add(attribute.name.casefold())
            continue
        message = config.error_message("dataset_attributes", f"{cause} That entry is off.")
        warnings.append(RunWarning(message, needs_attention=True))
    return found, warnings


def describe_attributes(
    dataset: Dataset, metadata: Mapping[str, list[Any]], targets: Mapping[str, DatasetAttribute]
) -> tuple[dict[str, Any], list[Reject]]:
    """The values by Soda's attribute name, and a rejected record for each one that its attribute cannot take."""
    attributes, rejects = {}, []
    for target, attribute in targets.items():
        values = metadata[target]
        try:
            attributes[attribute.name] = _encode(attribute, values) if values else _EMPTY.get(attribute.type)
        except InvalidValue as error:
            record = {"datasetId": dataset.id, "attributes": {attribute.name: values}}
            reason = f"{attribute.name}: {error}."
            rejects.append(
                Reject(kind="dataset", dataset=dataset.qualified_name, check="", reason=reason, record=record)
            )
    return attributes, rejects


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


def _encode(attribute: DatasetAttribute, values: list[Any]) -> Any:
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
