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
    has_links: bool = False

    @property
    def is_own(self) -> bool:
        return self.default.public_id.endswith("_C")

    @property
    def kind(self) -> str:
        """The kind with which it is created."""
        return "SingleValueList" if self.has_fixed_options else self.kinds[0]

    @property
    def kind_name(self) -> str:
        """As Collibra's settings call it."""
        names = {
            "Boolean": "True/False",
            "Numeric": "Number (decimals)" if self.needs_decimals else "Number (integer)",
            "SingleValueList": f"Selection ({', '.join(self.options)})",
            "String": "Text (rich text)" if self.has_links else "Text (plain text)",
        }
        return names.get(self.kind, self.kind)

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
        has_links=each.has_links,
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

OWN_TYPES = [each for each in (*CHECK_TYPES.values(), *SUMMARY_TYPES.values()) if each.is_own]


def is_recommended(key: str, checks_are_rules: bool) -> bool:
    """Whether --init enables a check attribute. The status is the only marker that a stale asset has."""
    if key == QUALITY_SCORE:
        return checks_are_rules
    return key != MEASURED and BUILTIN_ATTRIBUTES[key].ownership is not Ownership.OWN_ACCOUNT
