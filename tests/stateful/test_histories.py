import logging
import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.stateful import in_process
from tests.stateful.machine import SyncMachine

HISTORIES = int(os.environ.get("HISTORIES", "25"))
SEED = int(os.environ.get("SEED", "0"))
SHRINK = bool(os.environ.get("SHRINK"))


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    in_process.install(monkeypatch)
    # The log of hundreds of runs would hide the steps of the history that failed.
    logging.disable(logging.CRITICAL)
    yield
    logging.disable(logging.NOTSET)


def test_invariants_hold_in_random_histories():
    run_state_machine_as_test(
        seed(SEED)(lambda: SyncMachine()),
        settings=settings(
            max_examples=HISTORIES,
            stateful_step_count=25,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink] if SHRINK else [Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
