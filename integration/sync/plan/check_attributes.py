"""The attribute values that a check's asset should have."""

import logging
from collections.abc import Iterator
from typing import Any

from integration.collibra.attribute_values import AttributeType, InvalidValue
from integration.collibra.config_resolution import ResolvedConfig
from integration.config import Config, builtin_ids
from integration.config.builtin_attributes import (
    BUILTIN_ATTRIBUTES,
    FRACTION,
    LAST_RUN,
    THRESHOLD,
    UNCHANGED,
    ValueSettings,
)
from integration.model import Check, Ownership, Reject, named
from integration.sync.plan.desired import DesiredValue
from integration.sync.plan.inputs import Inputs

log = logging.getLogger(__name__)

_OF_A_RUN = {LAST_RUN, *(key for key, attribute in BUILTIN_ATTRIBUTES.items() if attribute.is_result)}


def value_settings(inputs: Inputs, config: Config) -> ValueSettings:
    threshold = inputs.resolved.attributes.get(THRESHOLD)
    return ValueSettings(
        now=inputs.now,
        percent=uses_percent(inputs, config),
        score_mode=config.collibra.general.score,
        threshold_is_score=threshold is not None and threshold.id == builtin_ids.THRESHOLD.id,
        samples=inputs.samples,
    )


def uses_percent(inputs: Inputs, config: Config) -> bool:
    """Whether scores are percentages. Only Passing Fraction can be a fraction."""
    scale = config.collibra.general.passing_fraction_scale
    if scale is None:
        return inputs.current.has_percentages or FRACTION not in inputs.resolved.attributes
    return scale == "percent"


def describe_values(
    check: Check, resolved: ResolvedConfig, settings: ValueSettings, keeps_result: bool = False
) -> tuple[tuple[DesiredValue, ...], tuple[Reject, ...]]:
    """The values, and a rejected record for each one that its attribute type cannot take."""
    values, rejects = [], []
    is_logged = log.isEnabledFor(logging.DEBUG)
    for name, attribute, raw, ownership, is_sync_date in _raw_values(check, resolved, settings):
        if keeps_result and name in _OF_A_RUN:
            continue
        try:
            encoded = attribute.encode(raw)
        except InvalidValue as error:
            encoded = None
            rejects.append(_invalid_value(check, attribute, raw, error))
        if is_logged and encoded is not None:
            log.debug("Added %s for '%s'", name, check.name)
        # Soda's script fills this custom attribute in its own ways, so a missing value must not remove the stored one.
        if encoded is not None or name.casefold() != "threshold":
            values.append(DesiredValue(attribute, encoded, ownership, is_sync_date))
    return tuple(values), tuple(rejects)


def no_results(resolved: ResolvedConfig) -> tuple[DesiredValue, ...]:
    """The values of an asset that should show no result."""
    values = [
        DesiredValue(type=attribute, value=None, ownership=BUILTIN_ATTRIBUTES[key].ownership)
        for key, attribute in resolved.attributes.items()
        if BUILTIN_ATTRIBUTES[key].is_result
    ]
    return tuple(sorted(values, key=lambda value: value.type.name))


def _raw_values(
    check: Check, resolved: ResolvedConfig, settings: ValueSettings
) -> Iterator[tuple[str, AttributeType, Any, Ownership, bool]]:
    """For each attribute: its key, type, value before encoding, ownership, and whether it is a sync date."""
    for key, attribute in resolved.attributes.items():
        builtin = BUILTIN_ATTRIBUTES[key]
        value = builtin.value(check, settings)
        if value is not UNCHANGED:
            yield key, attribute, value, builtin.ownership, builtin.is_sync_date
    for name, attribute in resolved.custom.items():
        yield name, attribute, _custom_value(check, name), Ownership.OWN_ACCOUNT, False


def _custom_value(check: Check, name: str) -> Any:
    value = named(check.attributes, name)
    if value is not None:
        return value
    return {"description": check.description, "threshold": check.threshold}.get(name.casefold())


def _invalid_value(check: Check, attribute: AttributeType, value: Any, error: InvalidValue) -> Reject:
    return Reject(
        kind="value",
        dataset=check.dataset.qualified_name,
        check=check.name,
        reason=f"{attribute.name}: {error}.",
        record={"checkId": check.id, "typeId": attribute.id, "value": value},
        check_key=check.key,
    )
