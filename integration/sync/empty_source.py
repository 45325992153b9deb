"""The source of a run that works on Collibra alone, as --expire-stale does."""

from integration.identity import Scope
from integration.model import Capabilities, Snapshot


class EmptySource:
    name = "expiry"
    capabilities = Capabilities(adopts=False, filters=False, removes=False, writes_back=False, lists_all_checks=False)

    def scopes(self) -> frozenset[Scope]:
        return frozenset()

    def read(self) -> Snapshot:
        return Snapshot(datasets=(), checks=(), existing_keys=frozenset())

    def recheck_existing_keys(self) -> frozenset[str]:
        return frozenset()
