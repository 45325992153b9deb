"""The values that a check's asset should hold, compared with those that it holds."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from integration.collibra.asset_contents import StoredValue
from integration.collibra.attribute_values import AttributeType, Code, InvalidValue, Links
from integration.collibra.check_assets import Asset
from integration.collibra.config_resolution import ResolvedConfig
from integration.config import builtin_attributes
from integration.identity import linked_checks
from integration.model import Check, Link, Reject, named
from integration.soda.sodacl import threshold
from integration.sync.plan.changes import ValueChange
from integration.util.warnings import Notices

log = logging.getLogger(__name__)

_THRESHOLD = "threshold"
_DESCRIPTION = "description"


@dataclass(frozen=True)
class AttributePlanner:
    setup: ResolvedConfig
    accounts: frozenset[str]
    now: datetime
    percent: bool
    # None leaves the sample links as they are.
    samples: Mapping[str, Link] | None
    notices: Notices
    rejects: list[Reject] = field(default_factory=list)

    def changes(self, check: Check, asset: Asset | None) -> tuple[ValueChange, ...]:
        stored: defaultdict[str, list[StoredValue]] = defaultdict(list)
        for value in sorted(asset.values, key=lambda each: each.id) if asset else ():
            stored[value.type].append(value)
        return (*self._field_changes(check, stored), *self._custom_changes(check, stored))

    def clearing(self, asset: Asset) -> tuple[ValueChange, ...]:
        """What retiring an asset takes off it."""
        results = {self.setup.fields[name].id: name for name in builtin_attributes.RESULTS if name in self.setup.fields}
        return tuple(
            ValueChange(self.setup.fields[name], value.id, value.value, None)
            for value in asset.values
            if (name := results.get(value.type))
            and (builtin_attributes.USES[name].owned or value.author in self.accounts)
        )

    def _wanted(self, check: Check) -> dict[str, Any]:
        """A field that is absent here is left as it is."""
        rows = check.rows
        wanted = {
            builtin_attributes.RESULT: check.passed,
            builtin_attributes.LAST_SYNC: self.now,
            builtin_attributes.LAST_RUN: check.last_run,
            builtin_attributes.DEFINITION: check.definition and Code(check.definition),
            builtin_attributes.LOADED: rows.loaded,
            builtin_attributes.FAILED: rows.failed,
            builtin_attributes.PASSED: rows.passed,
            builtin_attributes.FRACTION: round(rows.fraction * 100, 2)
            if self.percent and rows.fraction
            else rows.fraction,
            builtin_attributes.STATUS: check.status,
            builtin_attributes.MEASURED: check.value,
            builtin_attributes.THRESHOLD: threshold(check.definition)
            if builtin_attributes.THRESHOLD in self.setup.fields
            else None,
            builtin_attributes.INCIDENTS: Links(check.incidents) if check.incidents else None,
            builtin_attributes.QUERY: check.failed_rows_query and Code(check.failed_rows_query),
        }
        if check.url:
            wanted[builtin_attributes.LINK] = Links((Link(check.url, check.url),))
        if check.passed:
            wanted[builtin_attributes.SAMPLE] = None
        elif self.samples is not None:
            wanted[builtin_attributes.SAMPLE] = Links((self.samples[check.key],)) if check.key in self.samples else None
        return wanted

    def _field_changes(self, check: Check, stored: Mapping[str, list[StoredValue]]) -> Iterator[ValueChange]:
        wanted = self._wanted(check)
        for name, attribute in self.setup.fields.items():
            if name not in wanted:
                continue
            new, held = self._form(check, attribute, wanted[name]), stored[attribute.id]
            if new is not None:
                log.debug("Added %s for '%s'", name, check.name)
            if name == builtin_attributes.LINK:
                # A steward's link to anything else stays beside ours.
                held = [each for each in held if each.author in self.accounts or _links_to(each, check)]
            if builtin_attributes.USES[name].owned:
                for change in _reconcile(attribute, held, new, name in builtin_attributes.DATES):
                    yield change._replace(remove_if_refused=name != builtin_attributes.LINK)
            else:
                yield from self._reconcile_ours(check, attribute, held, new)

    def _custom_changes(self, check: Check, stored: Mapping[str, list[StoredValue]]) -> Iterator[ValueChange]:
        for name, attribute in self.setup.custom.items():
            value, role = named(check.attributes, name), name.casefold()
            if value is None and role == _DESCRIPTION:
                value = check.description
            elif value is None and role == _THRESHOLD:
                value = threshold(check.definition)
            new = self._form(check, attribute, value)
            # Soda's script fills the threshold in ways of its own, so an absent one is no reason to remove it.
            if new is not None or role != _THRESHOLD:
                yield from self._reconcile_ours(check, attribute, stored[attribute.id], new)

    def _reconcile_ours(
        self, check: Check, attribute: AttributeType, held: list[StoredValue], new: Any
    ) -> list[ValueChange]:
        ours = [value for value in held if value.author in self.accounts]
        if ours or not held:
            return _reconcile(attribute, ours, new)
        if new is not None and not any(attribute.holds(value.value, new) for value in held):
            self.notices.warn(
                "Values that another account wrote differ from Soda's, and stay. If the account is an earlier one of"
                " this sync, list it in collibra.previous_accounts",
                f"{check.dataset.qualified_name}: {check.name}: {attribute.name}",
            )
        return []

    def _form(self, check: Check, attribute: AttributeType, value: Any) -> Any:
        try:
            return attribute.form(value)
        except InvalidValue as error:
            record = {"checkId": check.id, "typeId": attribute.id, "value": value}
            reason = f"{attribute.name}: {error}."
            dataset = check.dataset.qualified_name
            self.rejects.append(Reject("value", dataset, check.name, reason, record, check_key=check.key))
            return None


def _links_to(value: StoredValue, check: Check) -> bool:
    return any(check_id == check.id for _, check_id, _ in linked_checks(str(value.value)))


def _reconcile(attribute: AttributeType, held: list[StoredValue], new: Any, is_date: bool = False) -> list[ValueChange]:
    if not held:
        return [] if new is None else [ValueChange(attribute, None, None, new, is_date)]
    kept, *surplus = held
    changes = [ValueChange(attribute, value.id, value.value, None) for value in surplus]
    if new is None or not attribute.holds(kept.value, new):
        changes.append(ValueChange(attribute, kept.id, kept.value, new, is_date))
    return changes
