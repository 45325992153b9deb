"""What each recipient is owed and has read, by the test's own account."""

import re
from collections import defaultdict

from tests.stateful.in_process import RECEIVERS
from tests.stateful.world import PRESENTER

_ENDINGS = ("Recovered", "Removed while failing")
# The position of the mail URL's `to`.
_FALLBACK = "0"


class Inboxes:
    def __init__(self, world):
        RECEIVERS.reset()
        self._world = world
        # By asset id, who must still get news of it. "mail" is anyone on that channel.
        self._owed = defaultdict(set)
        # The pairs of a recipient and an asset where the last news was of an open failure.
        self._believed_open = set()
        # By asset id, who has had its latest news.
        self._informed = defaultdict(set)
        self._repeats_allowed = 0
        # A check can change its asset while it fails. The asset that it had first stands for the later ones.
        self._first_asset, self._aliases = {}, {}

    def expect(self, run, is_routed):
        """A killed run may leave it to a later one to find the owners, who can change in between."""
        for row in run.report["checks"] if run.kind != "core" else ():
            self._aliases[row["asset_id"]] = self._first_asset.setdefault(row["id"], row["asset_id"])
        for each in run.report["transitions"]:
            asset = self._known_as(each["asset_id"])
            self._informed[asset].clear()
            if each["kind"] != "lost" or each["failing_since"]:
                owners = self._owners(each["table_id"]) if is_routed and each["kind"] == "failing" else {"mail"}
                is_upstream = (
                    is_routed and each["kind"] == "failing" and each["table_id"] == self._world.tables["orders"]
                )
                self._owed[asset] = {"hook", *owners, *[PRESENTER] * is_upstream}
            elif self._owed[asset]:
                self._owed[asset] = {"hook"} & self._owed[asset]

    def read(self, may_repeat=False):
        for recipient, text in RECEIVERS.messages:
            is_repeated = False
            for entry in (each for each in text.split("\n\n")[:-1] if not each.startswith("Yours: ")):
                heading, asset = entry.partition(":")[0], self._known_as(re.search(r"/asset/(\S+)", entry)[1])
                is_repeated |= recipient in self._informed[asset] and heading != "Still failing"
                self._informed[asset].add(recipient)
                self._owed[asset] -= {recipient} if recipient in ("hook", PRESENTER) else {recipient, "mail"}
                if heading in _ENDINGS:
                    self._believed_open.discard((recipient, asset))
                elif "\nFailing since" in entry:
                    self._believed_open.add((recipient, asset))
            self._repeats_allowed -= is_repeated
            assert self._repeats_allowed >= 0, f"{recipient} got this again, without a crash:\n{text}"
        self._repeats_allowed += may_repeat and bool(RECEIVERS.messages)
        RECEIVERS.messages.clear()

    def assert_everyone_knows(self, run, open_failures):
        assert run.report["notifications"]["failures"] == [], run
        assert {asset: owed for asset, owed in self._owed.items() if owed} == {}, run
        still_open = set(map(self._known_as, open_failures))
        assert {each for each in self._believed_open if each[1] not in still_open} == set(), run

    def _known_as(self, asset):
        return self._aliases.get(asset, asset)

    def _owners(self, table_id):
        holders = {each.owner_id for each in self._world.collibra.responsibilities_by_resource.get(table_id, ())}
        return {email for email, user in self._world.people.items() if user in holders} or {_FALLBACK}
