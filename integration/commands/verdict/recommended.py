"""The attribute types that --init enables where a tenant has them, and that the admin's list asks for otherwise."""

from dataclasses import dataclass

from integration import builtin_ids
from integration.attributes.checks import BUILTIN_ATTRIBUTES, MEASURED, QUALITY_SCORE, STATUS
from integration.attributes.tables import SUMMARY_ATTRIBUTES, TABLE_STATUSES
from integration.builtin_ids import BuiltinId
from integration.collibra.model import Metamodel
from integration.model import EXCLUDED, STALE, VERDICTS, Ownership


@dataclass(frozen=True, kw_only=True, slots=True)
class WantedType:
    default: BuiltinId
    kinds: tuple[str, ...]
    needs_decimals: bool
    # The values that a selection must offer.
    options: tuple[str, ...] = ()
    # Whether no other value can occur. Soda may add a status, so a check's status is better kept as text.
    has_fixed_options: bool = False

    def candidates(self, model: Metamodel) -> dict[str, str]:
        """The names of the types that can hold the value, by id."""
        return {
            each.id: each.name
            for each in model.attribute_types.values()
            if each.kind in self.kinds and not (self.needs_decimals and each.integer)
        }

    def find(self, model: Metamodel) -> str:
        return model.find(self.default, self.candidates(model))


# These two are by config key.
CHECK_TYPES = {
    key: WantedType(
        default=each.default,
        kinds=each.kinds,
        needs_decimals=each.needs_decimals,
        options=(*VERDICTS, "notEvaluated", EXCLUDED, STALE) if key == STATUS else (),
    )
    for key, each in BUILTIN_ATTRIBUTES.items()
}
SUMMARY_TYPES = {
    key: WantedType(
        default=builtin_ids.SUMMARY_TYPES[key],
        kinds=each.kinds,
        needs_decimals=each.needs_decimals,
        options=TABLE_STATUSES if key == "status_attribute" else (),
        has_fixed_options=key == "status_attribute",
    )
    for key, each in SUMMARY_ATTRIBUTES.items()
}


def is_recommended(key: str, checks_are_rules: bool) -> bool:
    """Whether --init enables a check attribute. The status is the only marker that a stale asset has."""
    if key == QUALITY_SCORE:
        return checks_are_rules
    return key != MEASURED and BUILTIN_ATTRIBUTES[key].ownership is not Ownership.OWN_ACCOUNT
