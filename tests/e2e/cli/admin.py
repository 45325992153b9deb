"""A Collibra admin who has only the printed list."""

import re

_KINDS = {
    "Date": {"kind": "Date"},
    "True/False": {"kind": "Boolean"},
    "Text (plain text)": {"kind": "String"},
    "Text (rich text)": {"kind": "String", "rich": True},
    "Number (decimals)": {"kind": "Numeric"},
    "Number (integer)": {"kind": "Numeric", "is_integer": True},
    "Selection": {"kind": "SingleValueList"},
}
# The sandbox has no setting for these.
_NOT_SIMULATED = ("a resource role", "Collibra Console")


def steps_in(output):
    """The text and the items of each step. The text of a step that the API cannot confirm starts with a star."""
    listed = output.partition("For your Collibra admin\n")[2] + "\n"
    steps = re.findall(r"(?m)^ +(?:\d+\.|(\*)) (?:\[.+?\] )?(.+)\n((?: +- .+\n)*)", listed)
    return [(star + text, re.findall(r"(?m)^ +- (.+)", items)) for star, text, items in steps]


class Admin:
    def __init__(self, collibra):
        self._collibra = collibra
        # The API has no page layouts, so they are kept here. Each starts empty.
        self._layouts = {}
        self._created = {}

    def follow(self, output):
        for text, items in steps_in(output):
            self._do(text.removeprefix("*"), items)

    def page(self, asset_id):
        """The values of an asset whose types are both assigned and on the layout, by name."""
        collibra, asset = self._collibra, self._collibra.asset(asset_id)
        return {
            collibra.attribute_types[each.type_id].name: each.value
            for each in asset.attributes
            if each.type_id in self._layouts[asset.type_id] and collibra.is_assigned(each.type_id, asset.type_id)
        }

    def _do(self, text, items):
        collibra, names = self._collibra, re.findall(r'"(.+?)"', text)
        if text.startswith("Create a Rulebook domain"):
            collibra.add_domain(names[0])
        elif text.startswith("Run --setup, or create these attribute types"):
            for name, kind, options in (
                re.fullmatch(r'"(.+)": (Selection|.+)(?: \((.+)\))?', each).groups() for each in items
            ):
                allowed = options.split(", ") if options else ()
                self._created[name] = collibra.add_attribute_type(name, allowed=allowed, assigned_to=(), **_KINDS[kind])
        elif text.startswith("Add these to the assignment of"):
            collibra.assign(self._asset_type(names[0]), *map(self._type_id, items))
        elif text.startswith("Publish a page layout"):
            shown = (each.id for each in collibra.attribute_types.values() if each.name in names[1:])
            self._layouts[self._asset_type(names[0])] = set(shown)
        elif match := re.search(r"a global role with (.+)\.", text):
            collibra.global_permissions = [*collibra.global_permissions, *match[1].split(", ")]
        else:
            assert any(each in text for each in (*_NOT_SIMULATED, "quality score aggregation")), text

    def _asset_type(self, name):
        (found,) = [each.id for each in self._collibra.asset_types.values() if each.name == name]
        return found

    def _type_id(self, item):
        name, type_id = re.fullmatch(r'\w+ type "(.+)"(?: \((.+)\))?', item).groups()
        return type_id or self._created[name]
