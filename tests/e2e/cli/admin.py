"""A Collibra admin who has only the printed list."""

import re

_KINDS = {
    "Date": {"kind": "Date"},
    "True/False": {"kind": "Boolean"},
    "Text (plain text)": {"kind": "String"},
    "Number (decimals)": {"kind": "Numeric"},
    "Number (integer)": {"kind": "Numeric", "is_integer": True},
    "Selection": {"kind": "SingleValueList"},
}
# The sandbox has no setting for these.
_NOT_SIMULATED = ("a resource role", "Collibra Console")


def steps_in(output):
    """The text and the items of each step."""
    listed = output.partition("Send this list to your Collibra admin:\n")[2]
    steps = re.findall(r"(?m)^  \d+\. (.+)\n((?: +- .+\n)*)", listed)
    return [(text, re.findall(r"(?m)^ +- (.+)", items)) for text, items in steps]


class Admin:
    def __init__(self, collibra):
        self._collibra = collibra
        # The API has no page layouts, so they are kept here. Each starts empty.
        self._layouts = {}
        self._created = {}

    def follow(self, output):
        for text, items in steps_in(output):
            self._do(text.removeprefix("[not verified] "), items)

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
        elif match := re.fullmatch(r'Create the attribute type ".+" of the kind (.+?)(, with the options .+)?\.', text):
            traits = _KINDS[match[1]]
            self._created[names[0]] = collibra.add_attribute_type(names[0], allowed=names[1:], assigned_to=(), **traits)
        elif text.startswith("Add these to the assignment of"):
            collibra.assign(self._asset_type(names[0]), *map(self._type_id, items))
        elif text.startswith("Add these to the page layout of") and text.endswith("and publish it:"):
            self._layouts[self._asset_type(names[0])] = set(map(self._type_id, items))
        elif match := re.search(r"a global role with the permission (\w+)", text):
            collibra.global_permissions = [*collibra.global_permissions, match[1]]
        else:
            assert any(each in text for each in (*_NOT_SIMULATED, "quality score aggregation")), text

    def _asset_type(self, name):
        (found,) = [each.id for each in self._collibra.asset_types.values() if each.name == name]
        return found

    def _type_id(self, item):
        name, type_id = re.fullmatch(r'\w+ type "(.+)"(?: \((.+)\))?', item).groups()
        return type_id or self._created[name]
