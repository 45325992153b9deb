"""Random histories of changes and runs, with invariants that must hold after every run.

| File | Job |
|---|---|
| world.py | The datasets, tables and config that a history starts with |
| soda_steps.py, collibra_steps.py, config_steps.py | The changes. To add one, write a method with `@rule` |
| choices.py | The strategies for the steps' arguments |
| machine.py | The steps that run the tool, and the invariants that compare several runs |
| runs.py | Runs the tool once, and records the state before and after |
| state.py | A copy of the sandbox's state, and which assets count in it |
| expected.py | Summaries and coverage, calculated without the tool's code |
| invariants.py | What holds for any single run. To add one, write a function with `@after_every_run` |
| failures.py | Which failures are open, as a model to compare the history database with |
| in_process.py | The sandbox without sockets, on a fake clock |

The variables HISTORIES and SEED choose the histories, and SHRINK=1 shortens one that fails:

    HISTORIES=1000 SEED=1 python -m pytest tests/stateful

A failure prints its steps as Python. To replay them, paste them into a test in test_histories.py.
"""

import pytest

pytest.register_assert_rewrite("tests.stateful.failures", "tests.stateful.invariants", "tests.stateful.machine")
