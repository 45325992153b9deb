from typing import NamedTuple

import pytest


class Pair(NamedTuple):
    dataset: dict
    table: str


class Estate:
    """Adds things to both services at once."""

    def __init__(self, sandbox):
        self._sandbox = sandbox

    def pair(self, name, checked=True, attributes=None, **placing):
        dataset = self._sandbox.soda.add_dataset(name, attributes=attributes)
        if checked:
            self._sandbox.soda.add_check(dataset, f"{name} has rows")
        return Pair(dataset, self._sandbox.collibra.add_table(f"dwh>shop>public>{name}", **placing))

    def person(self, role, enabled=True):
        """Someone with an account on both sides. Returns the one in Collibra."""
        self._sandbox.soda.add_user(f"{role}@shop.example")
        return self._sandbox.collibra.add_user(f"{role}@shop.example", enabled)

    def own(self, resource, role):
        return self._sandbox.collibra.add_responsibility(resource, self.person(role))

    def own_in_soda(self, pair, role):
        self._sandbox.soda.set_owners(pair.dataset, [self._sandbox.soda.add_user(f"{role}@shop.example")])

    def owners(self, pair):
        return {owner.removesuffix("@shop.example") for owner in self._sandbox.soda.owners(pair.dataset)}

    def updates(self):
        """The statuses of the last run's dataset updates."""
        return [each.status for each in self._sandbox.writes() if each.service == "soda"]


@pytest.fixture
def estate(sandbox):
    return Estate(sandbox)


@pytest.fixture
def orders(estate):
    return estate.pair("orders")
