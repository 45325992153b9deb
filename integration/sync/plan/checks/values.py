"""The attribute values that a check's asset should have."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from integration import builtin_ids
from integration.attributes.checks import (
    BUILTIN_ATTRIBUTES,
    LAST_RUN,
    LAST_SYNC,
    STATUS,
    THRESHOLD,
    UNCHANGED,
    ValueSettings,
)
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType, InvalidValue
from integration.config import Config
from integration.model import STALE, Check, Ownership, Reject, named
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog
from integration.sync.plan.checks.results import CurrentResult
from integration.sync.plan.desired import DesiredValue

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Source:
    """Where the value of one attribute type comes from."""

    name: str
    type: AttributeType
    value: Callable[[Check, ValueSettings], Any]
    ownership: Ownership
    is_sync_date: bool = False
    is_of_a_run: bool = False
    is_custom: bool = False
    removes_when_empty: bool = True


def value_settings(inputs: Inputs, catalog: Catalog, config: Config) -> ValueSettings:
    threshold = inputs.resolved.attributes.get(THRESHOLD)
    perfect_score = 1 if config.collibra.general.passing_fraction_scale == "fraction" else 100
    return ValueSettings(
        now=catalog.staleness.now,
        percent=inputs.resolved.uses_percent,
        score_mode=config.collibra.general.score,
        perfect_score=perfect_score if threshold and threshold.id == builtin_ids.THRESHOLD.id else None,
        samples=inputs.samples,
    )


class ValueDescriber:
    """Describes the values of many checks. What is the same for all of them is worked out once."""

    def __init__(self, resolved: ResolvedConfig, settings: ValueSettings) -> None:
        self._settings = settings
        self._resolved = resolved
        self._is_logged = log.isEnabledFor(logging.DEBUG)
        self._all = list(_sources(resolved))

    def describe(self, result: CurrentResult) -> tuple[tuple[DesiredValue, ...], tuple[Reject, ...]]:
        """The values, and a rejected record for each one that its attribute type cannot take."""
        check, rejects = result.check, []
        values = list(stale_values(check.status, self._resolved) if result.is_stale else ())
        decided = {each.type.id for each in values}
        for source in self._all:
            if source.type.id in decided or (result.kept and source.is_of_a_run):
                continue
            raw = source.value(check, self._settings)
            if raw is UNCHANGED:
                continue
            try:
                encoded = source.type.encode(raw)
            except InvalidValue as error:
                encoded = None
                rejects.append(_invalid_value(check, source.type, raw, error))
            if encoded is not None and self._is_logged:
                message = "Successfully set custom attribute: %s for '%s'" if source.is_custom else "Added %s for '%s'"
                log.debug(message, source.name, check.name)
            if encoded is not None or source.removes_when_empty:
                # A steward may fill in a figure that Soda's result lacks.
                is_gap = encoded is None and check.passed is not None and source.is_of_a_run
                ownership = Ownership.ORIGINAL if is_gap and source.ownership is Ownership.ALWAYS else source.ownership
                values.append(DesiredValue(source.type, encoded, ownership, source.is_sync_date, source.is_custom))
        return tuple(values), tuple(rejects)


def no_results(resolved: ResolvedConfig, is_retired: bool = False) -> tuple[DesiredValue, ...]:
    """The values of an asset that should show no result."""
    builtins = ((BUILTIN_ATTRIBUTES[key], attribute) for key, attribute in resolved.attributes.items())
    removed = (
        DesiredValue(attribute, None, builtin.ownership)
        for builtin, attribute in builtins
        if builtin.is_result or (is_retired and builtin.ends_with_check)
    )
    return tuple(sorted(removed, key=lambda value: value.type.name))


def stale_values(status: str | None, resolved: ResolvedConfig) -> tuple[DesiredValue, ...]:
    """How a stale result changes. A failure stays and is marked, and a warning keeps the only sign that it is one."""
    values = {} if status in ("fail", "warn") else {each.type.id: each for each in no_results(resolved)}
    if status != "warn" and (attribute := resolved.attributes.get(STATUS)):
        with suppress(InvalidValue):  # A selection may lack this option.
            values[attribute.id] = DesiredValue(attribute, attribute.encode(STALE), Ownership.ALWAYS)
    return tuple(values.values())


def _sources(resolved: ResolvedConfig) -> Iterator[_Source]:
    for key, attribute in resolved.attributes.items():
        builtin = BUILTIN_ATTRIBUTES[key]
        # Without a last-run date, the last-sync date tells how old the result is.
        is_of_a_run = builtin.is_result or key == (LAST_RUN if LAST_RUN in resolved.attributes else LAST_SYNC)
        yield _Source(key, attribute, builtin.value, builtin.ownership, builtin.is_sync_date, is_of_a_run)
    for name, attribute in resolved.custom.items():
        # Soda's script fills this custom attribute in its own ways, so a missing value must not remove the stored one.
        is_threshold = name.casefold() == "threshold"
        value = partial(_custom_value, name)
        yield _Source(
            name, attribute, value, Ownership.OWN_ACCOUNT, is_custom=True, removes_when_empty=not is_threshold
        )


def _custom_value(name: str, check: Check, _settings: ValueSettings) -> Any:
    log.debug("Processing custom attribute: %s", name)
    value = named(check.attributes, name)
    if value is None:
        value = {"description": check.description, "threshold": check.threshold}.get(name.casefold())
    if value is None:
        log.debug("Skipping custom attribute (not found in check): %s", name)
    return value


def _invalid_value(check: Check, attribute: AttributeType, value: Any, error: InvalidValue) -> Reject:
    return Reject(
        kind="value",
        dataset=check.dataset.qualified_name,
        check=check.name,
        reason=f"{attribute.name}: {error}.",
        record={"checkId": check.id, "typeId": attribute.id, "value": value},
        check_key=check.key,
        problem=f'The attribute type "{attribute.name}" cannot take the value',
        fix="Correct the value in Soda, or have your Collibra admin change the type's options or kind.",
    )
