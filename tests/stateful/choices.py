"""Strategies for the arguments of steps. They give labels, so that a printed history can be read and replayed."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition

from tests.stateful.world import COLUMNS, DATASETS, PEOPLE, RESULTS, TABLES

datasets = st.sampled_from(DATASETS)
tables = st.sampled_from(TABLES)
columns = st.sampled_from((*COLUMNS, None))
names = st.sampled_from("ABC")
results = st.sampled_from(list(RESULTS))
people = st.sampled_from(PEOPLE)

checks = st.runner().flatmap(lambda machine: st.sampled_from(list(machine.world.soda.checks)))
needs_a_check = precondition(lambda machine: machine.world.soda.checks)

assets = st.runner().flatmap(lambda machine: st.sampled_from(sorted(machine.world.check_assets())))
needs_an_asset = precondition(lambda machine: machine.world.check_assets())


def one_of(*values):
    return st.sampled_from(values)
